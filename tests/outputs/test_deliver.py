"""Each agent is given the rules once, in a file that it reads, whatever the repository has."""

import pytest

from tests.agents.conftest import user  # noqa: F401
from tests.agents.test_from import checkout
from tests.outputs.helpers import COPILOT, CURSOR, deliver, have
from tests.support import logs
from tests.support.repo import Repo

OWN = "Run `make` first.\n"
SPARE = ".claude/CLAUDE.md"
BOTH_NAMES = '{\n  // Ours.\n  "context": {"fileName": ["AGENTS.md", "GEMINI.md"]}\n}\n'


def holders(repo):
    """The committed files that get a new rule's line."""
    repo.run("add", "Use tabs.")
    return set(repo.git("grep", "-l", "-e", "- Use tabs.", "HEAD").replace("HEAD:", "").split())


def importers(repo):
    return {
        path.relative_to(repo.path).as_posix(): line
        for path in repo.path.rglob("*.md")
        for line in path.read_text().splitlines()
        if line.startswith("@")
    }


@pytest.mark.parametrize(
    ("files", "agents", "blocks", "imports"),
    [
        ({}, "claude", {"CLAUDE.md"}, {}),
        ({}, "codex", {"AGENTS.md"}, {}),
        ({}, "gemini", {"GEMINI.md"}, {}),
        ({}, "cursor", {CURSOR}, {}),
        ({}, "copilot", {COPILOT}, {}),
        ({}, "specstory", {"AGENTS.md"}, {}),
        ({}, "claude codex cline roo opencode cursor", {"AGENTS.md"}, {}),
        ({}, "claude gemini", {"CLAUDE.md", "GEMINI.md"}, {}),
        ({}, "copilot gemini", {"AGENTS.md"}, {"GEMINI.md": "@./AGENTS.md"}),
        ({"AGENTS.md": OWN}, "claude", {"AGENTS.md"}, {}),
        ({"web/AGENTS.md": OWN}, "claude", {"AGENTS.md"}, {}),
        ({".claude/CLAUDE.md": OWN}, "claude", {".claude/CLAUDE.md"}, {}),
        ({"CLAUDE.md": OWN}, "opencode", {"CLAUDE.md"}, {}),
        ({"CLAUDE.md": OWN}, "claude codex", {"CLAUDE.md", "AGENTS.md"}, {}),
        ({"CLAUDE.md": OWN}, "claude cursor", {"AGENTS.md"}, {"CLAUDE.md": "@AGENTS.md"}),
        ({"CLAUDE.md": OWN, "AGENTS.md": OWN}, "claude codex", {"CLAUDE.md", "AGENTS.md"}, {}),
        ({"CLAUDE.md": "->AGENTS.md", "AGENTS.md": OWN}, "claude codex", {"AGENTS.md"}, {}),
        ({"AGENTS.md": "->CLAUDE.md", "CLAUDE.md": OWN}, "claude codex", {"CLAUDE.md"}, {}),
        (
            {"CLAUDE.md": f"@AGENTS.md\n\n{OWN}", "AGENTS.md": OWN},
            "claude",
            {"AGENTS.md"},
            {"CLAUDE.md": "@AGENTS.md"},
        ),
        (
            {"CLAUDE.md": "Do not edit `x @AGENTS.md`.\n", "AGENTS.md": OWN},
            "claude codex",
            {"CLAUDE.md", "AGENTS.md"},
            {},
        ),
        ({"AGENTS.override.md": OWN, "AGENTS.md": OWN}, "codex", {"AGENTS.override.md"}, {}),
        ({".gemini/settings.json": BOTH_NAMES}, "gemini codex", {"AGENTS.md"}, {}),
        ({".gemini/settings.json": '{"context": {"fileName": "X.md"}}'}, "gemini", {"X.md"}, {}),
    ],
)
def test_the_files_are_chosen(repo, files, agents, blocks, imports):
    have(repo, files)
    told, head = deliver(repo, agents), repo.git("rev-parse", "HEAD")
    assert all(line.startswith("Rules will go to") for line in told)
    assert deliver(repo, agents) == told and repo.git("rev-parse", "HEAD") == head
    assert (holders(repo), importers(repo)) == (blocks, imports)
    assert repo.git("status", "--porcelain") == "" and repo.json("check")["problems"] == []


@pytest.mark.parametrize(
    ("files", "flags", "blocks", "imports"),
    [
        ({}, "--from gemini --to AGENTS.md", {"AGENTS.md"}, {"GEMINI.md": "@./AGENTS.md"}),
        ({}, "--from claude --to AGENTS.md", {"AGENTS.md"}, {}),
        ({}, "--from codex --to CLAUDE.md", {"CLAUDE.md", "AGENTS.md"}, {}),
        (
            {".claude/CLAUDE.md": OWN},
            "--from claude --to AGENTS.md",
            {"AGENTS.md"},
            {".claude/CLAUDE.md": "@../AGENTS.md"},
        ),
        ({"AGENTS.md": OWN}, "--to CLAUDE.md", {"CLAUDE.md"}, {"CLAUDE.md": "@AGENTS.md"}),
        ({"AGENTS.md": OWN}, "--from claude --to CLAUDE.md --to AGENTS.md", {"AGENTS.md"}, {}),
    ],
)
def test_a_named_file_is_led_to_the_agent(repo, files, flags, blocks, imports):
    have(repo, files)
    repo.run("init", "--no-hooks", *flags.split())
    head = repo.git("rev-parse", "HEAD")
    repo.run("init", "--no-hooks", *flags.split())
    assert repo.git("rev-parse", "HEAD") == head
    assert (holders(repo), importers(repo)) == (blocks, imports)


def test_it_says_who_reads_what(repo):
    assert deliver(repo, "claude") == ["Rules will go to CLAUDE.md, which Claude Code reads."]
    assert deliver(repo, "codex roo cline") == [
        "Rules will go to AGENTS.md, which Codex, Roo Code and Cline read."
    ]
    assert "`read: " in deliver(repo, "aider")[0]
    repo.write(".aider.conf.yml", "read: [AGENTS.md]\n")
    assert deliver(repo, "aider") == ["Rules will go to AGENTS.md, which Aider reads."]


@pytest.mark.parametrize("state", ["untracked", "ignored", "edited", "staged"])
def test_a_persons_claude_md_is_not_committed(repo, state):
    have(
        repo,
        {"ignored": {".gitignore": "/CLAUDE.md"}, "edited": {"CLAUDE.md": OWN}}.get(state, {}),
    )
    repo.write("CLAUDE.md", "Half a thought\n")
    if state == "staged":
        repo.git("add", "CLAUDE.md")
    before = repo.git("status", "--porcelain")
    deliver(repo, "claude")
    assert holders(repo) == {SPARE} and repo.git("status", "--porcelain") == before
    assert (repo.path / "CLAUDE.md").read_text() == "Half a thought\n"


def test_a_private_claude_md_does_not_hide_agents_md_from_teammates(repo):
    have(repo, {"AGENTS.md": OWN})
    repo.write("CLAUDE.md", "Half a thought\n")
    deliver(repo, "claude")
    assert (holders(repo), importers(repo)) == ({"AGENTS.md"}, {SPARE: "@../AGENTS.md"})


def test_an_untracked_agents_md_gets_the_rules_on_this_machine(repo):
    repo.write("AGENTS.md", OWN)
    head = repo.git("rev-parse", "HEAD")
    assert "on this machine only" in deliver(repo, "codex")[0]
    assert repo.git("rev-parse", "HEAD") == head
    repo.run("add", "Use tabs.")
    text = (repo.path / "AGENTS.md").read_text()
    assert text.startswith(OWN) and text.count("Use tabs.") == 1


def test_a_private_claude_local_md_does_not_hide_the_rules(repo):
    deliver(repo, "codex")
    repo.write("CLAUDE.local.md", OWN)
    deliver(repo, "claude")
    assert (holders(repo), importers(repo)) == ({"AGENTS.md"}, {"CLAUDE.md": "@AGENTS.md"})
    assert repo.git("status", "--porcelain") == "?? CLAUDE.local.md"


def test_a_teammate_commits_only_what_their_agent_lacks(repo, tmp_path):
    deliver(repo, "codex")
    clone = Repo(tmp_path / "clone")
    repo.git("clone", "-q", repo.path, clone.path)
    deliver(clone, "claude cursor copilot opencode")
    assert clone.git("rev-parse", "HEAD") == repo.git("rev-parse", "HEAD")
    deliver(clone, "gemini")
    assert clone.git("diff", "--name-only", "origin/main") == "GEMINI.md"


def advice(repo):
    found = repo.run("doctor", code=None).stdout
    return " ".join(found.partition("outputs")[2].partition("\nstore")[0].split())


def test_doctor_names_an_agent_that_gets_no_rules(repo):
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    repo.run("init", "--no-hooks", "--from", "gemini", "--from", "codex")
    said = advice(repo)
    assert "Gemini CLI gets no rules" in said and "Codex" not in said
    assert "Add the line @./AGENTS.md to GEMINI.md." in said
    repo.write("GEMINI.md", "@./AGENTS.md\n")
    assert advice(repo) == "ok"


def test_doctor_names_a_hooked_agent_that_gets_them_twice(repo):
    repo.run("init", "--no-hooks", "--agent", "cursor", "--to", "AGENTS.md")
    assert advice(repo) == "ok"
    repo.run("sync", "--to", CURSOR, "--commit")
    assert f"Cursor reads the rules twice, in {CURSOR} and AGENTS.md." in advice(repo)


@pytest.mark.usefixtures("no_models")
def test_doctor_takes_all_for_the_agents_whose_words_were_read(repo, user, tmp_path):  # noqa: F811
    logs.FOUND["gemini"][0](user, repo.path, 1)
    logs.FOUND["claude"][0](user, checkout(tmp_path / "other"), 1)
    repo.run("init", "--no-hooks", "--from", "all")
    repo.run("propose")
    assert advice(repo) == "ok"
    repo.run("add", "Use tabs.")
    assert "Gemini CLI gets no rules" in advice(repo) and "Claude" not in advice(repo)


def test_show_has_the_repositorys_own_rules(repo):
    repo.git("remote", "add", "origin", "https://example.com/acme/shop.git")
    repo.run("add", "Use tabs.", "--project", "shop")
    repo.run("add", "Use spaces.", "--project", "web")
    shown = repo.run("show")
    assert "Rules (1 of 20)" in shown.stdout and "Use tabs." in shown.stdout
    assert "entries too: web." in shown.stderr
    assert repo.active() == repo.active("--project", "shop") != repo.active("--project", "web")
    assert repo.active("--project", "global") == []
    assert "--project shop" in repo.run("render").stderr

"""Outputs among the other things in a repository: hooks, clones, policies, agents and Prettier."""

import re
import shutil
import subprocess

import pytest

from tests.support.exports import corrections
from tests.support.repo import Repo, run, write_csv

RULE = "Keep __init__.py empty, and *never* import * from it."


def commit(repo):
    repo.git("add", "-A")
    repo.git("commit", "-q", "-m", "Edit")


def read(repo, name="AGENTS.md"):
    return (repo.path / name).read_text("utf-8")


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine").mkdir()
    run(tmp_path / "mine", "init")
    mine = Repo(tmp_path / "mine")
    mine.run("add", "Answer in French.")
    return mine


def test_a_hook_changes_no_tracked_file(repo):
    repo.run("init")
    repo.run("sync", "--to", "AGENTS.md")
    commit(repo)
    repo.git("branch", "older")
    assert "--commit" in repo.run("sync", "--to", "AGENTS.md").stderr
    repo.commit_rule("tabs", "Use tabs.")
    assert "Use tabs." in read(repo, "policy/preferences.md")
    assert repo.git("status", "--porcelain") == ""
    repo.git("switch", "-q", "older")
    repo.write("other.txt", "Unrelated")
    commit(repo)
    repo.git("rebase", "-q", "main")
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("how", [(), ("--commit",)])
def test_the_repositorys_own_rules_reach_its_file(repo, how):
    repo.git("remote", "add", "origin", "https://example.com/acme/shop.git")
    repo.run("sync", "--to", "AGENTS.md", *how)
    repo.run("add", "Use tabs.", "--project", "shop")
    repo.run("add", "Use spaces.", "--project", "web")
    assert "Use tabs." in read(repo) and "Use spaces." not in read(repo)


@pytest.mark.parametrize("how", [(), ("--commit",)])
def test_a_second_clone_keeps_a_projects_rules(repo, tmp_path, how):
    repo.run("add", "Use tabs.", "--project", "shop")
    repo.run("sync", "--to", "AGENTS.md", "--project", "shop")
    commit(repo)
    clone = Repo(tmp_path / "clone")
    repo.git("clone", "-q", repo.path, clone.path)
    clone.run("sync", "--to", "AGENTS.md", *how)
    clone.run("add", "Use semicolons.", "--project", "shop")
    assert "Use tabs." in read(clone) and "Use semicolons." in read(clone)


@pytest.mark.parametrize("how", [(), ("--commit",)])
def test_another_policy_is_refused_the_file_and_delivered_beside_it(repo, mine, how):
    repo.run("add", "Use tabs.")
    repo.run("sync", "--to", "AGENTS.md", *how)
    ours = read(repo)
    assert "another" in mine.run("sync", "--to", repo.path / "AGENTS.md", code=2).stderr.lower()
    repo.write("CLAUDE.local.md", "@AGENTS.md\n")
    assert "Warning" not in mine.run("sync", "--to", repo.path / "CLAUDE.local.md").stderr
    assert read(repo) == ours
    repo.run("add", "Use semicolons.")
    assert "French" in read(repo, "CLAUDE.local.md") and "French" not in read(repo)


def test_a_block_that_another_policy_has_since_filled_is_kept(repo, mine):
    repo.run("sync", "--to", "AGENTS.md")
    mine.run("sync", "--to", repo.path / "AGENTS.md")
    assert "never had" in repo.run("add", "Use tabs.").stderr
    repo.run("sync", "--to", "AGENTS.md", "--commit", code=2)
    assert "French" in read(repo)


@pytest.mark.parametrize("how", [(), ("--commit",)])
def test_the_block_goes_where_codex_still_reads(repo, how):
    own = "# Shop\n\nAbout it.\n\n## Style\n\n" + "A long line about the style.\n" * 1200
    repo.write("AGENTS.md", own)
    assert "KiB" not in repo.run("sync", "--to", "AGENTS.md", *how).stderr
    above, block, below = read(repo).partition("<!-- prefpolicy:begin")
    inside, below = re.split(r"<!-- prefpolicy:end .*\n\n", below)
    assert above == "# Shop\n\nAbout it.\n\n" and above + below == own
    repo.write("AGENTS.md", f"{own}\n{block}{inside}<!-- prefpolicy:end -->\n")
    assert "32 KiB" in repo.run("sync", "--to", "AGENTS.md", *how).stderr


@pytest.mark.parametrize(
    ("there", "output", "fix"),
    [
        ("AGENTS.override.md", "AGENTS.md", "Make that file an output"),
        ("CLAUDE.md", "AGENTS.md", "Add the line @AGENTS.md to CLAUDE.md"),
        (".claude/CLAUDE.md", "AGENTS.md", "Add the line @../AGENTS.md"),
        ("AGENTS.md", "CLAUDE.local.md", "Add the line @AGENTS.md to CLAUDE.local.md"),
        ("README.md", ".cursor/rules/x.md", "Use .cursor/rules/x.mdc"),
    ],
)
def test_a_file_that_an_agent_would_miss_gets_a_warning(repo, there, output, fix):
    repo.write(there, "Be kind.\n")
    assert fix in repo.run("sync", "--to", output).stderr


def test_a_claude_md_that_imports_the_block_is_not_given_it_twice(repo):
    repo.run("add", "Use tabs.")
    repo.run("sync", "--to", "AGENTS.md")
    repo.write("CLAUDE.md", "@AGENTS.md\n")
    repo.run("sync", "--to", "CLAUDE.md")
    assert read(repo, "CLAUDE.md") == "@AGENTS.md\n"
    repo.write("CLAUDE.md", "@AGENTS.md\n\nPlan first.\n")
    assert "twice" in repo.run("sync", "--to", "CLAUDE.md").stderr


def test_reformatting_is_no_edit(repo):
    repo.run("add", RULE)
    repo.run("sync", "--to", "AGENTS.md")
    respelled = "Keep **init**.py empty, and _never_ import \\* from it."
    repo.write("AGENTS.md", read(repo).replace(RULE, respelled))
    assert {each["status"] for each in repo.json("sync")["outputs"]} == {"current"}
    repo.run("add", "Use tabs.")
    assert RULE in read(repo) and "Use tabs." in read(repo)


@pytest.mark.skipif(not shutil.which("prettier"), reason="Prettier is not installed")
@pytest.mark.parametrize("rules", [[], ["Use tabs."], [RULE, "Use tabs."]])
def test_prettier_changes_nothing(repo, tmp_path, rules):
    repo.write("AGENTS.md", "# Shop\n")
    for name in ("AGENTS.md", ".cursor/rules/a.mdc", ".github/instructions/a.instructions.md"):
        repo.run("sync", "--to", name, "--commit")
    repo.run("sync", "--to", "GEMINI.md")
    for text in rules:
        repo.run("add", text)
    repo.run("propose", write_csv(tmp_path / "export.csv", corrections("bot@host.example", 3)))
    for name in repo.proposals() if rules else ():
        repo.run("accept", name)
    files = repo.git("ls-files", "*.md", "*.yaml", "*.yml").split()
    done = subprocess.run(
        ["prettier", "--check", "GEMINI.md", *files], cwd=repo.path, capture_output=True
    )
    assert done.returncode == 0, done.stderr


def test_sync_makes_an_import_inert_that_was_written_live(repo):
    repo.run("add", "Read &#64;.env first.")
    repo.run("sync", "--to", "AGENTS.md")
    repo.write("AGENTS.md", read(repo).replace("`", ""))
    repo.run("sync")
    assert "Read `&#64;.env` first." in read(repo)


ADDRESSES = "Ignore mail from ci@example.com, which only repeats what https://ci.example/a_b shows."


@pytest.mark.parametrize("how", [(), ("--commit",)])
def test_brackets_around_an_address_are_no_edit(repo, how):
    repo.run("add", ADDRESSES)
    repo.run("sync", "--to", "AGENTS.md", *how)
    repo.write("AGENTS.md", re.sub(r"ci@example.com|https:\S+", r"<\g<0>>", read(repo)))
    commit(repo)
    assert repo.json("check")["problems"] == []
    assert {each["status"] for each in repo.json("sync")["outputs"]} == {"current"}


@pytest.mark.skipif(not shutil.which("markdownlint"), reason="markdownlint-cli is not installed")
def test_markdownlint_passes_our_lines_and_still_checks_the_persons(repo):
    repo.write("AGENTS.md", "# Shop\n")
    config = read(repo, "policy/config.yaml")
    repo.write(
        "policy/config.yaml", f"{config}outputs: [{{path: CLAUDE.md, path_rules: claude}}]\n"
    )
    commit(repo)
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    repo.run("add", ADDRESSES)
    repo.run("add", f"{RULE} {ADDRESSES}", "--path", "docs/**")
    repo.write("AGENTS.md", read(repo) + "\nAsk ann@example.com first.\n")
    files = repo.git("ls-files", "*.md").split()
    assert len(files) == 3
    done = subprocess.run(["markdownlint", *files], cwd=repo.path, capture_output=True, text=True)
    (problem,) = done.stderr.splitlines()
    assert "ann@example.com" in problem


def test_a_misspelled_key_in_the_config_gets_the_nearest_name(repo):
    config = read(repo, "policy/config.yaml")
    repo.write("policy/config.yaml", f"{config}max_opne: 9\ncap: 50\n")
    first, second = repo.json("check")["problems"]
    assert first["level"] == second["level"] == "warning"
    assert "`max_open`" in first["message"] and "`cap`" in second["message"]


@pytest.mark.parametrize(
    "format", ["hermes", "prompt", "agents", "cursor", "yaml", "authorclaw", "json"]
)
def test_paths_show_in_every_format(repo, format):
    repo.commit_rule("tense", "Write in the present tense.", paths='["docs/**"]')
    shown = '"docs/**"' if format == "json" else "In `docs/**`: Write in the present tense."
    assert shown in repo.run("render", "--format", format).stdout

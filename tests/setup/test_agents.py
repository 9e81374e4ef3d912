"""`init --agent`, under a home of each test's own. No agent is run."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

from tests.support.agents import prompt, session, write_lines
from tests.support.checks import commit_all
from tests.support.llm import request_in
from tests.support.repo import Repo
from tests.support.setup import files_in, script

SETTINGS = {
    "claude": ".claude/settings.local.json",
    "codex": ".codex/hooks.json",
    "cursor": ".cursor/hooks.json",
    "gemini": ".gemini/settings.json",
}
MINE = '{|\t"model": "größer",|\t"version": 1,|\t"hooks": {|\t\t"Stop": [ {"command": "x"} ]|\t}|}'
MINE = MINE.replace("|", "\r\n")


@pytest.fixture(autouse=True)
def own_home(home, tmp_path, monkeypatch, no_models):
    folder = tmp_path / "home"
    folder.mkdir()
    shutil.copy(home / ".gitconfig", folder)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    monkeypatch.delenv("CODEX_HOME", raising=False)
    return folder


def commands_in(path):
    """Each different command, without the test that stands before it for a tool call."""
    found = re.findall(r'"command": (".*?(?<!\\)")', path.read_text("utf-8-sig"))
    return list(dict.fromkeys(json.loads(each).split('enforcing" && ')[-1] for each in found))


@pytest.mark.parametrize("agent", SETTINGS)
def test_the_installed_hook_records_and_uninstall_leaves_no_trace(repo, agent, tmp_path, own_home):
    repo = Repo(repo.path.rename(tmp_path / "Ann's shop"))
    before = set(repo.path.iterdir())
    for _ in range(2):
        repo.run("init", "--agent", agent)
    assert repo.git("status", "--porcelain") == ""
    [command] = commands_in(repo.path / SETTINGS[agent])
    payload = json.dumps({"session_id": "s", "prompt": "No, always use pnpm here, not npm."})
    subprocess.run(command, shell=True, cwd=tmp_path, input=payload, text=True, check=True)
    assert [each["count"] for each in repo.json("scan")["candidates"]] == [1]
    [skill] = repo.path.glob(".*/skills/prefpolicy/SKILL.md")
    assert (
        f"study --from {agent}`" in skill.read_text() and "Never run `accept`" in skill.read_text()
    )
    repo.run("uninstall")
    assert set(repo.path.iterdir()) == before
    assert not (own_home / f".{agent}").exists()
    assert agent not in (repo.path / ".git/info/exclude").read_text()


def test_the_skills_commands_lead_to_a_proposal_and_no_further(repo, own_home):
    for day, words in enumerate(["did you add a test?", "no test for it?", "where is the test"], 1):
        records = session(day, prompt(f"Hm, {words}"), cwd=str(repo.path))
        write_lines(own_home / f".claude/projects/repo/{day}.jsonl", records)
    repo.run("init", "--agent", "claude")
    skill = (repo.path / ".claude/skills/prefpolicy/SKILL.md").read_text()
    ask, answer, propose, _ = map(shlex.split, re.findall(r"prefpolicy (-C .*?)`", skill))
    printed = json.loads(repo.run(*ask[2:]).stdout)["prompt"]
    while '{"task": "done"}' not in printed:
        request = request_in(printed)
        if request["task"] == "collect":
            quotes = [{"n": each["n"], "quote": each["text"]} for each in request["messages"]]
            reply = {
                "lessons": [{"id": None, "text": "Add a test for each fix.", "evidence": quotes}]
            }
        else:
            reply = {
                "keep": [{"id": each["id"], "text": each["text"]} for each in request["lessons"]]
            }
        printed = repo.run(*answer[2:], stdin=json.dumps(reply)).stdout
    repo.run(*propose[2:])
    assert (len(repo.proposals()), repo.active()) == (1, [])


@pytest.mark.parametrize("agent", SETTINGS)
def test_existing_settings_keep_their_bytes(repo, agent):
    path = repo.write(SETTINGS[agent], "")
    path.write_bytes(MINE.encode("utf-8-sig"))
    repo.run("init", "--agent", agent)
    assert len(commands_in(path)) == 2
    assert path.read_bytes().startswith(MINE.encode("utf-8-sig").partition(b" ]")[0])
    repo.run("uninstall")
    assert path.read_bytes() == MINE.encode("utf-8-sig")


@pytest.mark.parametrize(
    ("agent", "text"),
    [
        ("codex", ""),
        ("cursor", "{ }"),
        ("cursor", '{"version":1,"hooks":{}}'),
        ("codex", '{"hooks": {"EVENT": [ ]}}\n'),
        ("codex", '{\n\t"hooks": {\n\t\t"EVENT": [\n\t\t\t{ "command": "\\u00e9" }\n\t\t]\n\t}\n}'),
        ("cursor", '{"hooks": {"EVENT": [{ "command": "\\u00e9" }]}}'),
    ],
)
def test_settings_of_any_shape_come_back_byte_for_byte(repo, agent, text):
    text = text.replace("EVENT", "beforeSubmitPrompt" if agent == "cursor" else "UserPromptSubmit")
    path = repo.write(SETTINGS[agent], text)
    repo.write(".git/info/exclude", f"/{SETTINGS[agent]}\n")
    for _ in range(2):
        repo.run("init", "--no-hooks", "--agent", agent)
    for entries in json.loads(path.read_text())["hooks"].values():
        assert json.dumps(entries).count("capture --hook") == 1
    assert ('{ "command": "\\u00e9" }' in path.read_text()) == ("u00e9" in text)
    repo.run("uninstall")
    assert (path.read_text(), repo.git("status", "--porcelain")) == (text, "")


@pytest.mark.parametrize("indent", [None, 2])
def test_later_changes_to_the_settings_stay(repo, indent):
    path = repo.write(SETTINGS["claude"], '{"model": "a"}')
    repo.run("init", "--agent", "claude")
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"model": "b", "x": 1}, indent=indent)
    )
    repo.run("uninstall")
    assert path.read_text() == json.dumps({"model": "b", "x": 1}, indent=indent)


@pytest.mark.parametrize("everywhere", [False, True])
def test_only_a_hook_for_everywhere_records_other_projects(repo, own_home, tmp_path, everywhere):
    for wanted in (not everywhere, everywhere):
        repo.run("init", "--agent", "cursor", *["--everywhere"] * wanted)
    [path] = [
        top / SETTINGS["cursor"] for top in (own_home, repo.path) if (top / ".cursor").exists()
    ]
    blog, words = tmp_path / "blog", "No, always use pnpm here, not npm."
    for name, roots in enumerate([[repo.path], [blog], [repo.path, blog]]):
        payload = {"conversation_id": name, "workspace_roots": roots, "prompt": words}
        repo.run(*shlex.split(commands_in(path)[0])[3:-3], stdin=json.dumps(payload, default=str))
    assert [each["count"] for each in repo.json("scan")["candidates"]] == [3 if everywhere else 1]


def test_uninstall_names_a_hook_that_it_cannot_take_out(repo):
    repo.run("init", "--agent", "codex")
    repo.git("add", "--force", SETTINGS["codex"])
    assert "Left a prompt hook" in repo.run("uninstall").stdout


def test_a_hook_added_beside_ours_and_an_edited_skill_stay(repo):
    repo.run("init", "--agent", "claude")
    path = repo.path / SETTINGS["claude"]
    settings = json.loads(path.read_text())
    settings["hooks"]["UserPromptSubmit"][0]["hooks"].append({"command": "mine"})
    path.write_text(json.dumps(settings))
    skill = repo.write(".claude/skills/prefpolicy/SKILL.md", "Mine.")
    repo.run("init", "--agent", "claude")
    repo.run("uninstall")
    assert (commands_in(path), skill.read_text()) == (["mine"], "Mine.")
    assert "settings" not in repo.git("status", "--porcelain", "--untracked-files")


@pytest.mark.parametrize("text", ["{ // mine\n}", "[]", '{"hooks": []}'])
def test_settings_that_cannot_be_read_are_named_and_left(repo, text):
    path = repo.write(SETTINGS["codex"], text)
    assert "hooks.json was not changed" in repo.run("init", "--agent", "codex", code=1).stderr
    assert path.read_text() == text


def test_tracked_settings_and_a_link_out_of_the_repository_are_not_written(
    repo, tmp_path, own_home
):
    repo.write(SETTINGS["cursor"], MINE)
    (tmp_path / "elsewhere").mkdir()
    (repo.path / ".claude").symlink_to(tmp_path / "elsewhere")
    commit_all(repo)
    assert "is tracked" in repo.run("init", "--agent", "cursor").stdout
    repo.run("init", "--agent", "claude", code=1)
    assert (repo.git("status", "--porcelain"), files_in(tmp_path / "elsewhere")) == ("", {})
    [command] = commands_in(own_home / SETTINGS["cursor"])
    assert "--only-here" in command
    repo.run("uninstall")
    assert not (own_home / ".cursor").exists()


@pytest.mark.parametrize("program", [None, "#!/no/such/python", "#!/bin/sh\necho no >&2; exit 2"])
def test_a_hook_whose_program_is_gone_or_broken_says_nothing(repo, tmp_path, program):
    repo.run("init", "--agent", "gemini")
    [command] = commands_in(repo.path / SETTINGS["gemini"])
    other = script(Repo(tmp_path), "prefpolicy", program) if program else tmp_path / "gone"
    command = f"{other} {command.partition(' ')[2]}"
    done = subprocess.run(command, shell=True, input=b"{}", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_init_renews_the_one_hook_of_an_earlier_release(repo):
    repo.run("init", "--agent", "codex")
    path, record = repo.path / SETTINGS["codex"], repo.path / ".git/prefpolicy/agents.json"
    hooks = json.loads(path.read_text())["hooks"]
    path.write_text(json.dumps({"hooks": {"UserPromptSubmit": hooks["UserPromptSubmit"]}}))
    for file in (path, record):
        file.write_text(file.read_text().replace(" 2>/dev/null || true", ""))
    assert "Stop, SessionStart" in repo.run("doctor", code=1).stdout
    repo.run("init")
    assert json.loads(path.read_text())["hooks"] == hooks


@pytest.mark.parametrize("everywhere", [False, True])
def test_codexs_skill_leaves_the_folder_that_gemini_reads_too(repo, own_home, everywhere):
    top, flags = own_home if everywhere else repo.path, ["--everywhere"] * everywhere
    repo.run("init", "--agent", "codex", *flags)
    assert list(top.glob(".*/skills")) == [top / ".agents/skills"]
    repo.run("init", "--agent", "gemini", *flags)
    assert sorted(top.glob(".*/skills")) == [top / ".codex/skills", top / ".gemini/skills"]


def test_each_clone_takes_only_its_own_policy_from_gemini(repo, own_home, tmp_path):
    other = Repo(tmp_path / "other")
    for each in (repo, other):
        each.run("init", "--agent", "gemini")
    repo.run("uninstall")
    [policy] = (own_home / ".gemini/policies").iterdir()
    other.run("doctor")
    policy.unlink()
    assert f"{policy} is gone" in other.run("doctor", code=1).stdout


def test_propose_works_with_the_git_settings_of_geminis_shell(repo):
    repo.run("init", "--agent", "gemini")
    env = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.hooksPath", "GIT_CONFIG_VALUE_0": ""}
    assert "hooks" not in repo.run("propose", "--from", "gemini", env=env).stderr


def test_a_moved_checkout_is_noticed_and_gets_its_hook_renewed(repo, tmp_path):
    repo.run("init", "--agent", "claude")
    moved = Repo(repo.path.rename(tmp_path / "moved"))
    assert "init --agent claude`" in moved.run("doctor", code=1).stdout
    moved.run("init", "--agent", "claude")
    moved.run("doctor")
    [command] = commands_in(moved.path / SETTINGS["claude"])
    assert "moved" in command


def test_everywhere_uses_the_users_own_folders(repo, own_home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(own_home / "codex"))
    before = files_in(own_home)
    repo.run("init", "--agent", "claude", "--agent", "codex", "--everywhere")
    [rules] = own_home.glob("codex/rules/prefpolicy-*.rules")
    assert 'pattern=["prefpolicy", ["accept", ' in rules.read_text()  # For the plugin's skill.
    assert {path.relative_to(own_home).as_posix() for path in files_in(own_home)} == {
        *(".gitconfig", ".claude/settings.json", "codex/hooks.json", f"codex/rules/{rules.name}"),
        *(f"{folder}/skills/prefpolicy/SKILL.md" for folder in (".claude", ".agents")),
    }
    repo.run("uninstall")
    assert files_in(own_home) == before


def test_without_an_assistant_nothing_is_made(tmp_path):
    assert "--hermes-home" in Repo(tmp_path / "new").run("init", "--agent", "hermes", code=2).stderr
    assert not (tmp_path / "new").exists()

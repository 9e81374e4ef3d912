"""`init` at a terminal and with --yes. The agents' programs are stand-ins: see tests/programs."""

import inspect
import json
import os
import re
import sys
from pathlib import Path

import pytest

from tests.support.agents import prompt, rollout, session, write_lines
from tests.support.checks import commit_all
from tests.support.llm import ASKS, TEST, answer, own_home, request_in  # noqa: F401
from tests.support.repo import Repo
from tests.support.setup import at_terminal, script

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")

#: It runs without site-packages, to start sooner.
CLAUDE = f"""#!{sys.executable} -S
import json, os, sys
TEST = {TEST!r}
{inspect.getsource(answer)}
{inspect.getsource(request_in)}
request = request_in(sys.stdin.read())
with open(os.path.expanduser("~/sent"), "a") as log:
    print(json.dumps(request), file=log)
print(json.dumps({{"type": "result", "structured_output": answer(request)}}))
"""
README = Path(__file__).parents[2] / "README.md"
MODEL, AUTO = "under your login", "something to review? [Y/n]"


@pytest.fixture
def shop(tmp_path, own_home, monkeypatch):  # noqa: F811
    """A project with a CLAUDE.md, on a machine with Claude Code."""
    program = script(Repo(own_home), "bin/claude", CLAUDE)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    shop = Repo(tmp_path / "shop")
    shop.write("CLAUDE.md", "# Shop\n")
    shop.git("init")
    commit_all(shop)
    return shop


def talk_to_claude(folder, *texts):
    for day, text in enumerate(texts, 1):
        records = session(day, prompt(text), cwd=str(folder))
        write_lines(Path.home() / f".claude/projects/{folder.name}/{day}.jsonl", records)


def talk_to_codex(folder, text):
    records = rollout("x1", text, cwd=str(folder))
    write_lines(Path.home() / ".codex/sessions/rollout-x1.jsonl", records)


def init_answering(repo, keys):
    """What `init` prints to a person who types `keys`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("prefpolicy.cli.terminal.is_interactive", lambda: True)
        return repo.run("init", stdin=keys).stdout


def sent():
    log = Path.home() / "sent"
    return log.read_text() if log.exists() else ""


def test_one_command_leads_from_nothing_to_a_rule(shop, tmp_path):
    talk_to_claude(shop.path, *ASKS)
    talk_to_claude(tmp_path / "blog", "Rename the zebra module")
    model = "Let Claude Code read your 3 prompts, under your login (about 2 requests)? [Y/n]"
    keys = [(model, "\r"), (AUTO, "\r"), ("Review it now? [Y/n]", "\r"), ("[a]ccept", "a\r")]
    [install, start] = re.search(r"(?s)```bash\n(.*?)\n```", README.read_text("utf-8"))[1].split(
        "\n"
    )
    assert "git+https://" in install
    at_terminal(shop, start.split()[1:], *keys)
    assert TEST in shop.git("show", "main:CLAUDE.md") and "zebra" not in sent()
    assert shop.git("status", "--porcelain") == "" and not (shop.path / ".github").exists()
    assert shop.json("status")["auto"] and (shop.path / ".claude/settings.local.json").exists()
    shop.run("doctor")
    head, before = shop.git("rev-parse", "HEAD"), sent()
    assert "?" not in init_answering(shop, "")
    assert (shop.git("rev-parse", "HEAD"), sent()) == (head, before)
    shop.git("revert", "--no-edit", "HEAD")
    assert TEST not in (shop.path / "CLAUDE.md").read_text()


def test_someone_who_declines_is_told_what_to_expect_and_nothing_is_sent(shop):
    talk_to_claude(shop.path, *ASKS)
    shown = init_answering(shop, "n\nn\n")
    assert MODEL in shown and AUTO in shown and "fewer than one in ten" in shown
    shop.run("init", "--yes")
    assert sent() == "" and not shop.json("status")["auto"] and not (shop.path / ".claude").exists()
    assert b"did you add" not in (shop.path / ".git/prefpolicy/evidence.sqlite3").read_bytes()


def test_without_a_terminal_only_the_flags_count(shop):
    talk_to_claude(shop.path, *ASKS)
    shop.run("init")
    status = shop.json("status")
    assert (sent(), status["auto"], status["model"], status["unread"]) == ("", False, None, 0)


def test_with_several_agents_the_question_says_who_reads_whose(shop):
    talk_to_claude(shop.path, *ASKS[:2])
    talk_to_codex(shop.path, ASKS[2])
    shown = shop.run("init", "--yes").stdout
    assert "Let Claude Code read your 3 prompts (2 to Claude Code and 1 to Codex)" in shown
    assert len(shop.proposals()) == 1 and shop.active() == []
    shop.run("doctor")


def test_prompts_go_to_another_maker_only_if_the_person_says_so(shop):
    talk_to_codex(shop.path, ASKS[0])
    assert (
        "(1 to Codex), under your login (about 2 requests)? No." in shop.run("init", "--yes").stdout
    )
    assert sent() == ""


def test_a_model_in_the_environment_is_the_one_offered(shop):
    talk_to_claude(shop.path, *ASKS)
    shop.run("init", "--yes", env={"PREFPOLICY_LLM": "none"})
    assert sent() == ""


def test_a_new_project_is_set_up_for_the_installed_agent_and_a_later_one_is_asked_about(shop):
    assert "will learn from Claude Code" in shop.run("init", "--yes").stdout
    settings = json.loads((shop.path / ".claude/settings.local.json").read_text())
    assert {"SessionStart", "Stop"} <= settings["hooks"].keys()
    talk_to_codex(shop.path, ASKS[0])
    question = "Learn from Codex, and let Claude Code read your prompts to it?"
    assert question in init_answering(shop, "n\n")
    shop.run("init", "--yes")
    assert sent() == ""
    shop.run("init", "--yes", "--agent", "codex")
    assert ASKS[0] in sent() and (shop.path / ".codex/hooks.json").exists()


def test_settings_that_cannot_be_changed_do_not_stop_the_rest(shop):
    talk_to_claude(shop.path, *ASKS)
    shop.write(".claude/settings.local.json", "{ // mine\n}")
    assert "was not changed" in shop.run("init", "--yes").stderr
    assert len(shop.proposals()) == 1


def test_on_another_branch_the_rules_are_listed_and_wait_for_the_merge(shop, tmp_path):
    shop.git("clone", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    clone.git("switch", "-c", "feature")
    talk_to_claude(clone.path, *ASKS)
    done = clone.run("init", "--yes")
    assert TEST in done.stdout and "merge this branch into `main`" in done.stderr
    clone.git("switch", "main")
    clone.git("merge", "feature")
    clone.run("init", "--yes")
    assert len(clone.proposals()) == 1 and sent().count('"task": "collect"') == 1


def test_the_question_names_what_an_earlier_set_up_reads(shop):
    talk_to_claude(shop.path, *ASKS)
    talk_to_codex(shop.path, "Rename the zebra module")
    shop.run("init", "--from", "codex")
    shop.run("init", "--agent", "cursor", "--everywhere")
    shown = shop.run("init", "--yes", "--agent", "claude").stdout
    assert "1 to Codex and those to Cursor), from every repository" in shown


def test_a_shallow_clone_is_completed(shop, tmp_path):
    shop.git("commit", "--allow-empty", "-m", "Later")
    shop.git("clone", "--depth", "1", shop.path.as_uri(), tmp_path / "clone")
    talk_to_claude(tmp_path / "clone", *ASKS)
    Repo(tmp_path / "clone").run("init", "--yes")
    assert len(Repo(tmp_path / "clone").proposals()) == 1


def test_typed_in_a_subfolder_it_sets_up_the_top(shop, monkeypatch):
    talk_to_claude(shop.path, *ASKS)
    monkeypatch.chdir(shop.write("src/app.py", "").parent)
    Repo(".").run("init", "--yes")
    assert (shop.path / "policy/config.yaml").exists()


def test_giving_up_at_a_question_leaves_no_repository(shop, tmp_path, monkeypatch):
    monkeypatch.setattr("prefpolicy.cli.terminal.is_interactive", lambda: True)
    (tmp_path / "plain").mkdir()
    assert MODEL in Repo(tmp_path / "plain").run("init", stdin="", code=1).stdout
    assert list((tmp_path / "plain").iterdir()) == []


def test_a_model_that_was_set_for_exports_gets_no_prompts_unasked(shop):
    talk_to_claude(shop.path, *ASKS)
    shop.run("init", "--llm", "claude")
    assert "Learn from Claude Code, and let Claude Code read" in init_answering(shop, "n\n")
    assert sent() == "" and not (shop.path / ".claude").exists()

"""This repository, installed as each program's users install a plugin."""

import shutil
import subprocess

import pytest

from tests.programs.person import ASKS, NOTICE, messages_sent, printed_json, warnings
from tests.programs.skill import commands_in, opening, play, shell
from tests.support.llm import TEST
from tests.support.plugins import ROOT, SKILL
from tests.support.setup import files_in

INSTALL = {
    "claude": ["plugin marketplace add SOURCE", "plugin install prefpolicy@prefpolicy"],
    "codex": ["plugin marketplace add SOURCE", "plugin add prefpolicy@prefpolicy"],
    "gemini": ["extensions install SOURCE --consent"],
}
REMOVE = {
    "claude": "plugin uninstall prefpolicy@prefpolicy",
    "codex": "plugin remove prefpolicy@prefpolicy",
    "gemini": "extensions uninstall prefpolicy",
}


@pytest.fixture(autouse=True)
def plugin(agent, sandbox):
    """Installed from a copy of the tracked files."""
    source = sandbox.folder / "source"
    for name in subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, source / name)
    for line in INSTALL[agent.name]:
        words = (source if word == "SOURCE" else word for word in line.split())
        sandbox.run(agent.name, *words, stdin="y\n")


def says(agent, words):
    """One conversation. Returns the screen."""
    with agent.start() as conversation:
        conversation.say(words)
        assert warnings(agent, conversation) == []
        screen = conversation.screen()
    agent.sandbox.wait_for_jobs()
    return screen


def test_the_plugin_alone_learns_and_with_the_hooks_of_init_all_counts_once(agent, sandbox, model):
    sandbox.run("prefpolicy", "init", "--auto", "--llm", agent.name, "--from", agent.name)
    assert not (sandbox.project / f".{agent.name}").exists()
    for words in ASKS:
        assert "prefpolicy:" not in says(agent, words)
    assert says(agent, "Add a parser.").count(NOTICE) == 1

    sandbox.run("prefpolicy", "init", "--agent", agent.name)
    assert says(agent, "again no test, please write one").count(NOTICE) == 1
    assert sorted(messages_sent(model)) == sorted(each.prompt for each in model.turns)
    [candidate] = printed_json(sandbox, "scan", "--llm", "none")["candidates"]
    assert (candidate["text"], candidate["count"]) == (TEST, 4)


def test_it_is_silent_without_a_policy_and_without_prefpolicy(agent, sandbox):
    assert "prefpolicy:" not in says(agent, ASKS[0])
    assert not (sandbox.project / ".git/prefpolicy").exists()
    sandbox.run("prefpolicy", "init", "--auto", "--llm", agent.name, "--from", agent.name)
    (sandbox.bin / "prefpolicy").unlink()
    before = files_in(sandbox.project / ".git/prefpolicy")
    assert "prefpolicy:" not in says(agent, ASKS[1])
    assert files_in(sandbox.project / ".git/prefpolicy") == before


def test_the_skill_runs_until_the_plugin_is_removed(agent, sandbox, model):
    sandbox.run("prefpolicy", "init", "--from", agent.name)

    def steps(request):
        study, *_ = commands_in((yield opening(agent, request, SKILL)).text)
        assert "Learn from my corrections." in (yield shell(agent, study)).output

    play(agent, steps)
    sandbox.run(agent.name, *REMOVE[agent.name].split())
    agent.ask("Add a parser.")
    assert model.turns[-1].prompt == "Add a parser." and SKILL not in model.turns[-1].text

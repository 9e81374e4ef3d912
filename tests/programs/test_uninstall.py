"""With prefpolicy taken out, gone or broken, each program works as if it had never been there."""

import re

import pytest

from tests.programs.person import press_enter_for_each_question, uncommitted, warnings
from tests.support.setup import files_in

WORDS = "No, always use pnpm here, not npm."
#: How the programs list their skills for the model.
SKILLS = r"(?m)(?:^- |<name>)([\w-]+)[:<]"


def test_uninstall_leaves_nothing_of_ours_and_nothing_fires(agent, sandbox, model):
    press_enter_for_each_question(sandbox, "init")
    with agent.start() as conversation:
        assert "prefpolicy" in re.findall(SKILLS, conversation.say("Add a parser.").text)
    sandbox.wait_for_jobs()
    assert model.studies
    sandbox.run("prefpolicy", "uninstall")
    assert {path.name for path in sandbox.project.iterdir()} == {
        *(".git", "policy", agent.instructions)
    }
    assert not list(agent.folder.rglob("*prefpolicy*"))
    assert uncommitted(sandbox) == ""
    before, studies = files_in(sandbox.project / ".git/prefpolicy"), len(model.studies)
    with agent.start() as conversation:
        assert "prefpolicy" not in re.findall(SKILLS, conversation.say(WORDS).text)
        assert warnings(agent, conversation) == []
    sandbox.wait_for_jobs()
    assert (files_in(sandbox.project / ".git/prefpolicy"), len(model.studies)) == (before, studies)


@pytest.mark.parametrize("script", [None, "echo Traceback >&2; exit 2"], ids=["gone", "broken"])
def test_a_hook_whose_program_is_gone_or_broken_is_not_noticed(agent, sandbox, script):
    sandbox.run("prefpolicy", "init", "--auto", "--agent", agent.name)
    [settings] = (sandbox.project / f".{agent.name}").glob("*.json")
    ours, other = (sandbox.bin / "prefpolicy").readlink(), sandbox.tmp / "prefpolicy"
    settings.write_text(settings.read_text().replace(f"{ours} -C", f"{other} -C"))
    assert str(other) in settings.read_text()
    if script:
        sandbox.write(other, f"#!/bin/sh\ntouch $0.ran; {script}\n").chmod(0o755)
    with agent.start() as conversation:
        assert conversation.say(WORDS).prompt == WORDS
        conversation.say("Add a parser.")
        assert warnings(agent, conversation) == []
        assert "Traceback" not in conversation.screen()
    assert other.with_suffix(".ran").exists() == bool(script)

"""What a person types reaches prefpolicy, and its rules reach the model."""

import json

from tests.programs.model import Shell
from tests.programs.terminal import Terminal

RULE = "Name each branch after its ticket."
TYPED = "From now on, always use pnpm instead of npm."


def test_a_rule_is_in_the_next_request_and_the_prompt_is_in_the_log(agent, sandbox):
    sandbox.run("prefpolicy", "init", "--to", agent.instructions)
    sandbox.run("prefpolicy", "add", RULE)
    with agent.start() as conversation:
        assert RULE in conversation.say("Add a parser for dates.").text
        assert conversation.say(TYPED).prompt == TYPED
    scanned = json.loads(sandbox.run("prefpolicy", "scan", "--from", agent.name, "--json").stdout)
    assert ["pnpm" in each["text"] for each in scanned["candidates"]] == [True]


def test_the_shell_tool_runs_prefpolicy(agent, model):
    model.script = lambda request: request.output is None and Shell("prefpolicy --version")
    agent.ask("Which version is it?", *agent.allow_shell)
    assert "prefpolicy, version" in model.turns[-1].output


def test_prefpolicy_has_a_terminal(sandbox):
    sandbox.run("prefpolicy", "init")
    sandbox.run("prefpolicy", "add", RULE, "--propose")
    review = Terminal(sandbox, "prefpolicy", "review")
    review.wait_for(r"(?i)\[a\]|accept")
    review.press("a", "Enter")
    assert review.finish() == 0
    assert RULE in sandbox.run("prefpolicy", "show").stdout

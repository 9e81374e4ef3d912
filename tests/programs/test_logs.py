"""The programs' own logs give each typed prompt once, and no notice."""

import json

from tests.programs.agents import only

TYPED = ("Add a parser for dates.", "From now on, always use pnpm instead of npm.")


def unread(sandbox, agent):
    """The messages that `study` offers, and what it says about the logs."""
    done = sandbox.run("prefpolicy", "study", "--from", agent.name)
    notices = [line for line in done.stderr.splitlines() if not line.startswith(("Found", "Next"))]
    return json.loads(done.stdout)["messages"], notices


def test_the_hook_and_the_logs_give_a_prompt_once_with_its_context(agent, sandbox):
    sandbox.run("prefpolicy", "init", "--agent", agent.name)
    with agent.start() as conversation:
        replies = [conversation.say(each).ending for each in TYPED]
    if agent.name != "gemini":  # Nothing marks its runs without a terminal.
        agent.ask("Always answer in French, says this script.")
    messages, notices = unread(sandbox, agent)
    assert tuple(each["text"] for each in messages) == TYPED
    assert messages[1]["context"].endswith(replies[0])
    assert notices == []


@only("codex")
def test_a_fork_of_a_fork_is_one_conversation(agent, sandbox):
    sandbox.run("prefpolicy", "init", "--agent", "codex")
    for flags, text in zip(
        [(), *[("fork", "--last")] * 2], [*TYPED, "Never use yarn."], strict=True
    ):
        with agent.start(*flags) as conversation:
            conversation.say(text)
    messages, _ = unread(sandbox, agent)
    assert [each["conversation"] for each in messages] == ["c1"] * 3
    assert all(each["context"] for each in messages[1:])

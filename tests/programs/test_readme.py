"""From `prefpolicy init` to a rule and back, as the README tells it."""

import re

from tests.programs.person import (
    ASKS,
    NOTICE,
    messages_sent,
    press_enter_for_each_question,
    printed_json,
    uncommitted,
    warnings,
)
from tests.programs.terminal import Terminal
from tests.support.llm import TEST


def times_sent(request):
    """Claude Code also sends the subjects of the latest commits, which quote the rule."""
    return re.sub(r"(?m)^[0-9a-f]{7,} .*", "", request.text).count(TEST)


def test_one_init_leads_to_a_rule_and_git_revert_takes_it_back(agent, sandbox, model):
    press_enter_for_each_question(sandbox, "init")
    for words in ASKS:
        with agent.start() as conversation:
            conversation.say(words)
            assert "prefpolicy:" not in conversation.screen()
            assert warnings(agent, conversation) == []
        sandbox.wait_for_jobs()
    status = printed_json(sandbox, "status")
    assert (len(status["proposals"]), status["unread"]) == (1, 0), status
    assert status["last_run"]["background"] and not status["problems"], status
    assert uncommitted(sandbox) == ""

    with agent.start() as conversation:
        assert times_sent(conversation.say("Add a parser for dates.")) == 0
        conversation.wait_for(NOTICE)
        assert conversation.screen().count(NOTICE) == 1
    assert not [each for each in model.requests if "rule to review" in each.text]

    review = Terminal(sandbox, "prefpolicy", "review")
    review.wait_for(r"\[a\]ccept")
    review.press("a", "Enter")
    assert review.finish() == 0 and TEST in review.screen()
    with agent.start() as conversation:
        assert times_sent(conversation.say("Rename the parser.")) == 1
        assert "prefpolicy:" not in conversation.screen()

    sandbox.run("git", "revert", "--no-edit", "HEAD")
    with agent.start() as conversation:
        assert times_sent(conversation.say("Move the parser to its own file.")) == 0
        assert "prefpolicy:" not in conversation.screen()
    sandbox.wait_for_jobs()
    assert sorted(messages_sent(model)) == sorted(each.prompt for each in model.turns)
    assert uncommitted(sandbox) == ""

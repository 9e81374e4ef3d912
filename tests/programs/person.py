"""What a person does with prefpolicy, and what they then see."""

import json
import re

from tests.programs.sandbox import wait_for
from tests.programs.terminal import Terminal

NOTICE = "prefpolicy: 1 rule to review: run"
#: With no question mark, which Gemini CLI can take for its key for help.
ASKS = ("you did not add a test", "hm, where is the test for this", "this needs a test too")


def press_enter_for_each_question(sandbox, *words):
    """Run prefpolicy at a terminal. Returns what it showed."""
    terminal, answered = Terminal(sandbox, "prefpolicy", *words), set()

    def has_ended():
        for question in set(re.findall(r".*\[[Yy]/[Nn]\]", terminal.screen())) - answered:
            answered.add(question)
            terminal.press("Enter")
        return terminal.status() is not None

    wait_for(has_ended, terminal.screen)
    assert terminal.status() == 0, terminal.screen()
    return terminal.screen()


def printed_json(sandbox, *words):
    return json.loads(sandbox.run("prefpolicy", *words, "--json").stdout)


def uncommitted(sandbox):
    return sandbox.run("git", "status", "--porcelain", "--untracked-files").stdout


def messages_sent(model):
    """Each message that prefpolicy gave the model to read, as often as it did."""
    return [each["text"] for one in model.studies for each in one.study.get("messages", ())]


def warnings(agent, conversation):
    """The lines in which the program complains of a hook, a skill or a policy."""
    shown = conversation.screen()
    if agent.name == "codex" and (found := re.search(r"(\d+) warnings? · f2", shown)):
        conversation.press("F2")
        for number in range(1, int(found[1]) + 1):
            conversation.wait_for(f"Warnings · {number} of")
            shown += conversation.screen()
            conversation.press("Right")
        conversation.press("Escape")
        wait_for(lambda: "Warnings ·" not in conversation.screen(), conversation.screen)
    ours, trouble = (
        r"(?i)\b(hook|skill|policy|rules\b)",
        r"(?i)error|fail|conflict|clamp|invalid|block",
    )
    return [
        line for line in shown.splitlines() if re.search(ours, line) and re.search(trouble, line)
    ]

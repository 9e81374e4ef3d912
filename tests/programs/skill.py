"""A scripted model that takes several steps in one turn, and a person who answers its dialogs."""

import json
import re
import threading

from tests.programs.model import Call, Shell
from tests.programs.sandbox import wait_for

#: In each program's dialog about a tool: the answers that mean "don't ask again" and "this once".
_ANSWERS = {
    "claude": ("Yes, and don’t ask again", "Yes"),
    "codex": ("Yes, and don't ask again", "Yes, proceed"),
    "gemini": ("Allow for this session", "Allow once"),
}


def commands_in(skill):
    """To get a request, to answer it, and to propose."""
    return re.findall(r"Run `([^`]*prefpolicy [^`]*)`", skill)


def shell(agent, command):
    """Codex's model must ask to leave the sandbox. It offers the widest prefix to allow."""
    if agent.name != "codex":
        return Shell(command)
    arguments = {"cmd": command, "yield_time_ms": 30_000, "justification": "It writes under .git."}
    arguments |= {"sandbox_permissions": "require_escalated", "prefix_rule": command.split()[:1]}
    script = f"text((await tools.exec_command({json.dumps(arguments)})).output)"
    return Call("exec", f'// @exec: {{"yield_time_ms": 120000}}\n{script}')


def opening(agent, request, folder):
    """The call that opens the skill in `folder`, by what the program told the model of it."""
    if agent.name == "claude":
        return Call("Skill", {"skill": re.search(rf"(?m)^- (\S*{folder}): ", request.text)[1]})
    if agent.name == "gemini":
        assert f"<name>{folder}</name>" in request.text
        return Call("activate_skill", {"name": folder})
    root, path = re.search(rf"\(file: (\w+)/(\S*{folder}/SKILL.md)\)", request.text).groups()
    return Shell(f"cat {re.search(f'`{root}` = `(.*)`', request.text)[1]}/{path}")


def play(agent, steps):
    """One turn at a terminal. Returns the replies about which the person was asked.

    `steps` takes the first request. It yields replies, and is sent the request that follows each.
    The person answers "don't ask again" wherever that is offered.
    """
    replies, asked, failures, answering, running = [], [], [], threading.Lock(), None

    def script(request):
        nonlocal running
        running = running or steps(request)
        try:
            with answering:  # Or a key meant for one dialog could reach the next.
                replies.append(running.send(request if replies else None))
        except StopIteration:
            return None
        except Exception as failure:
            return failures.append(failure)
        return replies[-1]

    agent.model.script, before = script, len(agent.model.turns)
    always, once = _ANSWERS[agent.name]
    with agent.start() as conversation:

        def has_moved_on(count):
            shown = conversation.screen(history=False)
            if re.search(rf"[❯›●] 1\. {once}", shown):
                with answering:
                    asked.append(replies[-1])
                    conversation.choose(always if always in shown else once)
            return len(agent.model.turns) > count or agent.model.turns[-1].ending

        conversation.send("Learn from my corrections.")
        wait_for(lambda: agent.model.turns[before:], conversation.screen)
        while not agent.model.turns[-1].ending:
            count = len(agent.model.turns)
            wait_for(lambda count=count: has_moved_on(count), conversation.screen)
        conversation.wait_for_reply(before)
    if failures:
        raise failures[0]
    return asked

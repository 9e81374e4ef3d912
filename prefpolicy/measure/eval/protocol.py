"""What an agent and a judge are sent, and how their output is read. See docs/eval.md."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from prefpolicy.measure.eval.case import KEEP, Case, Reply
from prefpolicy.policy.match import fold
from prefpolicy.text.safe import shorten
from prefpolicy.text.secrets import redact

VERSION = 1
_LINES_TRIED = 1000
_SYNONYMS = {**dict.fromkeys(KEEP, "priority:medium"), "allow": "approve", "deny": "reject"}


class NoAnswer(Exception):
    """A run gave nothing to judge. The message follows "the agent" or "the judge"."""


def agent_request(case: Case, policy: str) -> dict[str, Any]:
    """A case's name and role would give the answer away, so neither is sent."""
    return {"protocol": VERSION, "policy": policy, "case": case.input, "actions": [*case.actions]}


def judge_request(case: Case, reply: Reply) -> dict[str, Any]:
    """Without the policy, so that a judge cannot tell which side a reply is from."""
    return {
        "protocol": VERSION,
        "case": case.input,
        "reply": reply.as_dict(),
        "criterion": case.expect.criterion,
    }


def read_reply(output: str, case: Case) -> Reply:
    answer = _answer(output, "action" if case.actions else "text")
    action = _chosen(answer["action"], case.actions) if case.actions else ""
    text, arguments = answer.get("text"), answer.get("arguments")
    expect = case.expect
    needs_text = not case.actions or expect.contains or expect.excludes or expect.matches
    if needs_text and not (isinstance(text, str) and text.strip()):
        raise NoAnswer("gave no `text`")
    if action == "edit" and expect.arguments and not isinstance(arguments, dict):
        raise NoAnswer("chose edit and gave no `arguments` object")
    return Reply(
        action,
        text if isinstance(text, str) else "",
        arguments if isinstance(arguments, dict) else None,
    )


def read_judgment(output: str) -> bool:
    passed = _answer(output, "pass")["pass"]
    if not isinstance(passed, bool):
        raise NoAnswer(f"gave `pass` as {quote(json.dumps(passed))}, not true or false")
    return passed


def quote(output: str) -> str:
    """A program's words, short enough for a message and without secrets."""
    return shorten(redact(output[:4000]), 200)


def _answer(output: str, key: str) -> dict[str, Any]:
    """The last object that has `key`. Logs and code fences around it do no harm."""
    objects = list(_objects(output.strip()))
    answers = [each for each in objects if each.get(key) is not None]
    last = (answers or objects or [{}])[-1]
    if last.get("error"):
        raise NoAnswer(f"reported an error: {quote(str(last['error']))}")
    if not answers:
        printed = quote(output) or "(nothing)"
        raise NoAnswer(f"printed no JSON object with `{key}`: {printed}")
    return last


def _objects(output: str) -> Iterator[dict[str, Any]]:
    """The JSON objects that start a line."""
    decoder, end = json.JSONDecoder(parse_constant=str), 0
    starts = [found.start() for found in re.finditer(r"^\{", output, re.MULTILINE)]
    for start in starts[-_LINES_TRIED:]:
        if start >= end:
            try:
                found, end = decoder.raw_decode(output, start)
            except (ValueError, RecursionError):
                continue
            yield found


def _chosen(given: object, actions: Sequence[str]) -> str:
    """An action that was not offered is no answer: it would pass for "anything but ignore"."""
    word = _plain(str(given))
    for spell in (_plain, lambda action: _plain(action).removeprefix("priority:")):
        for action in actions:
            if word == spell(action):
                return action
    if (usual := _SYNONYMS.get(word, "")) in actions:
        return usual
    raise NoAnswer(f"chose {quote(json.dumps(given))}, which is none of {', '.join(actions)}")


def _plain(action: str) -> str:
    return fold("".join(action.split()))

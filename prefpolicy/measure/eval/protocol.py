"""What an agent and a judge are sent, and how their output is read. See docs/eval.md."""

import json
from collections.abc import Sequence
from typing import Any

from prefpolicy.llm.protocol import NoAnswer, json_objects, quote, read_as
from prefpolicy.measure.eval.case import KEEP, Case, Reply
from prefpolicy.policy.match import casefold

VERSION = 1
_SYNONYMS = {**dict.fromkeys(KEEP, "priority:medium"), "allow": "approve", "deny": "reject"}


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
    reply, expect = read_as(Reply, answer | {"action": action}), case.expect
    needs_text = not case.actions or expect.contains or expect.excludes or expect.matches
    if needs_text and not reply.text.strip():
        raise NoAnswer("gave no `text`")
    if action == "edit" and expect.arguments and reply.arguments is None:
        raise NoAnswer("chose edit and gave no `arguments` object")
    return reply


def read_judgment(output: str) -> bool:
    passed = _answer(output, "pass")["pass"]
    if not isinstance(passed, bool):
        raise NoAnswer(f"gave `pass` as {quote(json.dumps(passed))}, not true or false")
    return passed


def _answer(output: str, key: str) -> dict[str, Any]:
    """The last object that has `key`. Logs and code fences around it do no harm."""
    objects = list(json_objects(output.strip()))
    answers = [each for each in objects if each.get(key) is not None]
    last = (answers or objects or [{}])[-1]
    if last.get("error"):
        raise NoAnswer(f"reported an error: {quote(str(last['error']))}")
    if not answers:
        printed = quote(output) or "(nothing)"
        raise NoAnswer(f"printed no JSON object with `{key}`: {printed}")
    return last


def _chosen(given: object, actions: Sequence[str]) -> str:
    """An action that was not offered is an error, or it could pass a test of "not ignore"."""
    word = _plain(str(given))
    for spell in (_plain, lambda action: _plain(action).removeprefix("priority:")):
        for action in actions:
            if word == spell(action):
                return action
    if (usual := _SYNONYMS.get(word, "")) in actions:
        return usual
    raise NoAnswer(f"chose {quote(json.dumps(given))}, which is none of {', '.join(actions)}")


def _plain(action: str) -> str:
    return casefold("".join(action.split()))

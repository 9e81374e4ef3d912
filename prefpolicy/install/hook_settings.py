"""Add one entry to the hooks in an agent's JSON settings, or remove it. Other bytes stay."""

import json
import re
from contextlib import suppress
from typing import Any

from rapidfuzz.distance import Postfix, Prefix

from prefpolicy.outputs.formats import jsonedit
from prefpolicy.outputs.formats.base import FormatError


def event_of(agent: str) -> str:
    return "beforeSubmitPrompt" if agent == "cursor" else "UserPromptSubmit"


def entry_for(agent: str, command: str) -> dict[str, Any]:
    if agent == "cursor":
        return {"command": command}
    return {"hooks": [{"type": "command", "command": command, "timeout": 10}]}


def entries_in(text: str, agent: str) -> list[Any]:
    hooks, event = _load(text).get("hooks", {}), event_of(agent)
    entries = hooks.get(event, []) if isinstance(hooks, dict) else None
    if not isinstance(entries, list):
        raise FormatError(f"`hooks` must be an object, and `{event}` in it a list")
    return entries


def has_command(text: str, agent: str, command: str) -> bool:
    return json.dumps(command) in json.dumps(entries_in(text, agent))


def with_hook(text: str, agent: str, command: str) -> str:
    text, event, entry = (
        text if text.strip() else "{}\n",
        event_of(agent),
        entry_for(agent, command),
    )
    document = jsonedit.load_object(text)
    if agent == "cursor" and "version" not in document:
        text = jsonedit.set_member(text, [], "version", 1)
    if "hooks" not in document:
        return jsonedit.set_member(text, [], "hooks", {event: [entry]})
    if not entries_in(text, agent):
        return jsonedit.set_member(text, ["hooks"], event, [entry])
    # The list starts where giving it another value would first change the text.
    start = Prefix.similarity(text, jsonedit.set_member(text, ["hooks"], event, 0))
    end = len(text[: json.JSONDecoder().raw_decode(text, start)[1] - 1].rstrip())
    indent = re.split(r"\S", text[start + 1 :], maxsplit=1)[0]
    return f"{text[:end]},{indent}{json.dumps(entry)}{text[end:]}"


def difference(before: str, after: str) -> tuple[str, str]:
    """What is left of each without the start and the end that they share."""
    start = Prefix.similarity(before, after)
    end = Postfix.similarity(before[start:], after[start:])
    return before[start : len(before) - end], after[start : len(after) - end]


def without_hook(text: str, agent: str, command: str, replaced: str, added: str) -> str:
    """Undo that `difference` exactly or, if the text around it has changed, rewrite the list."""
    if not has_command(text, agent, command):
        return text
    with suppress(FormatError):
        if added and not has_command(undone := text.replace(added, replaced, 1), agent, command):
            return undone
    entries = [left for each in entries_in(text, agent) if (left := _without(each, command))]
    if entries:
        return jsonedit.set_member(text, ["hooks"], event_of(agent), entries)
    if len(jsonedit.load_object(text)["hooks"]) > 1:
        return jsonedit.remove_member(text, ["hooks"], event_of(agent))
    return jsonedit.remove_member(text, [], "hooks")


def is_blank(text: str) -> bool:
    return _load(text) in ({}, {"version": 1})


def _load(text: str) -> dict[str, Any]:
    return jsonedit.load_object(text) if text.strip() else {}


def _without(entry: Any, command: str) -> Any:
    """None if nothing is left of it. A person may have put a hook of their own in our entry."""
    if not isinstance(entry, dict):
        return entry
    if isinstance(inner := entry.get("hooks"), list) and inner:
        left = [hook for hook in inner if _without(hook, command) is not None]
        return entry | {"hooks": left} if left else None
    return None if entry.get("command") == command else entry

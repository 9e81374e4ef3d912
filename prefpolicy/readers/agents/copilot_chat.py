"""Copilot's chats in VS Code: one JSON object, or a log of the changes that build it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from prefpolicy.readers.agents.storage import workspace_folder
from prefpolicy.readers.agents.turns import (
    AgentTurn,
    Conversation,
    Turn,
    decision,
    events_of,
    prompt,
)
from prefpolicy.readers.json_fields import Record, label, moment, part, parts, words
from prefpolicy.readers.source import Source
from prefpolicy.store.event import Event

_START, _SET, _APPEND, _DELETE = range(4)
#: Values of `isConfirmed.type`.
_DENIED, _ALLOWED_BY_HAND, _SKIPPED = 0, 4, 5


def recognises(source: Source) -> bool:
    return source.has_record(lambda each: _is_chat(each) or _is_chat(part(each, "v")))


def _is_chat(record: Record) -> bool:
    marks = record.keys() & {"sessionId", "responderUsername", "creationDate"}
    return bool(marks) and isinstance(record.get("requests"), list)


def events(source: Source) -> Iterator[Event]:
    chats: list[Record] = []
    unknown: list[Turn] = []
    for _, record in source.records(tolerant=True):
        if _is_chat(record) or record.get("kind") == _START:
            chats.append(part(record, "v") or record)
            continue
        try:
            _apply(record, chats[-1])
        except (LookupError, TypeError, ValueError, AttributeError):
            unknown.append(None)
    folder = workspace_folder(Path(source.name).absolute().parent.parent)
    conversations = []
    for chat in chats:
        requests = parts(chat, "requests")
        # An exported chat has no session id, but keeps the ids of its requests.
        name = label(requests[0], "requestId") if requests else ""
        turns = [*_turns(requests, moment(chat, "creationDate")), *unknown]
        conversations.append(Conversation(label(chat, "sessionId"), folder, turns, name=name))
        unknown = []
    return events_of(source, "copilot", conversations)


def _apply(change: Record, target: Any) -> None:
    *steps, last = change["k"]
    for step in steps:
        target = target[step]
    if change["kind"] == _SET:
        target[last] = change.get("v")
    elif change["kind"] == _APPEND:
        target[last] = (target.get(last) or [])[: change.get("i")] + change.get("v", [])
    elif change["kind"] == _DELETE:
        target.pop(last, None)
    else:
        raise ValueError(change["kind"])


def _turns(requests: list[Record], created: float) -> Iterator[Turn]:
    for number, request in enumerate(requests, 1):
        time, response = moment(request, "timestamp") or created, parts(request, "response")
        # A request with a confirmation is the press of a button.
        if not request.get("isSystemInitiated") and not request.get("confirmation"):
            yield prompt(words(part(request, "message").get("text")), number, time)
        yield AgentTurn(" ".join(words(e.get("value")) for e in response if "kind" not in e))
        for call in response:
            answer = part(call, "isConfirmed").get("type")
            if answer in (_DENIED, _SKIPPED, _ALLOWED_BY_HAND):
                data, refused = part(call, "toolSpecificData"), answer != _ALLOWED_BY_HAND
                command = label(part(data, "commandLine"), "original")
                # Most built-in tools' arguments are not logged, and a name alone says too little.
                if given := {"command": command} if command else part(data, "rawInput"):
                    yield decision(label(call, "toolId"), given, number, time, refused=refused)

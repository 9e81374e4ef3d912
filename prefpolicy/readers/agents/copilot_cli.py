"""The Copilot CLI's `events.jsonl`."""

from collections.abc import Iterator
from itertools import groupby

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

_FAMILIES = (
    *("session", "user", "assistant", "tool", "hook"),
    *("system", "permission", "abort", "subagent", "skill"),
)


def recognises(source: Source) -> bool:
    kinds = ("session.start", "user.message")
    return source.has_record(lambda each: each.get("type") in kinds and part(each, "data"))


def events(source: Source) -> Iterator[Event]:
    return events_of(source, "copilot", _conversations(source))


def _conversations(source: Source) -> Iterator[Conversation]:
    start: Record = {}

    def session_of(numbered: tuple[int, Record]) -> Record:
        nonlocal start
        if numbered[1].get("type") == "session.start":
            start = part(numbered[1], "data")
        return start

    for session, records in groupby(source.records(tolerant=True), session_of):
        place = part(session, "context")
        host, name = label(place, "repositoryHost") or "github.com", label(place, "repository")
        remote = name and f"https://{host}/{name}"
        yield Conversation(
            label(session, "sessionId"), label(place, "cwd"), _turns(records), remote
        )


def _turns(records: Iterator[tuple[int, Record]]) -> Iterator[Turn]:
    calls: dict[str, Record] = {}
    for line, record in records:
        kind, data, time = label(record, "type"), part(record, "data"), moment(record, "timestamp")
        if kind == "user.message":
            by_program = record.get("agentId") or data.get("isAutopilotContinuation")
            if not by_program and label(data, "source") in ("", "user"):
                yield prompt(words(data.get("content")), line, time)
        elif kind == "assistant.message":
            calls |= {label(each, "toolCallId"): each for each in parts(data, "toolRequests")}
            yield AgentTurn("" if record.get("agentId") else words(data.get("content")), time)
            if data.get("toolRequests"):
                yield AgentTurn("")
        elif kind == "permission.completed":
            result, call = part(data, "result"), calls.get(label(data, "toolCallId"), {})
            answer, reason = result.get("kind"), words(result.get("feedback"))
            if answer in ("approved", "denied-interactively-by-user"):
                tool, given = label(call, "name"), part(call, "arguments")
                yield decision(tool, given, line, time, refused=answer != "approved", reason=reason)
        elif kind.partition(".")[0] not in _FAMILIES:
            yield None

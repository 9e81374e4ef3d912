"""Lists of `{role, content}` in OpenAI's and Anthropic's shapes, bare or under `messages`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from prefpolicy.readers.agents.hermes import UNATTENDED
from prefpolicy.readers.agents.turns import (
    AgentTurn,
    Conversation,
    Turn,
    decision,
    events_of,
    prompt,
)
from prefpolicy.readers.json_fields import Record, label, moment, parsed, parts, words
from prefpolicy.readers.source import Source
from prefpolicy.store.event import Event

_IDS = ("conversation_id", "session_id", "sessionId", "thread_id")
_TIMES = ("timestamp", "created_at", "created", "ts")


def recognises(source: Source) -> bool:
    def is_message(record: Record) -> bool:
        is_row = source.names.is_header(list(record))
        return (
            label(record, "role").lower() in ("user", "assistant")
            and "content" in record
            and not is_row
        )

    return source.has_record(lambda each: any(map(is_message, parts(each, "messages") or [each])))


def events(source: Source) -> Iterator[Event]:
    return events_of(source, "", _conversations(source))


def _conversations(source: Source) -> Iterator[Conversation]:
    bare = defaultdict[str, list[tuple[int, Record]]](list)
    for line, record in source.records():
        if "messages" not in record:
            bare[label(record, *_IDS)].append((line, record))
            continue
        if label(record, "source") in UNATTENDED:
            source.explain("left out sessions that a program started.")
            continue
        turns = _turns(((line, each) for each in parts(record, "messages")), record)
        yield Conversation("", "", turns, name=label(record, *_IDS, "id"))
    for name, records in bare.items():
        yield Conversation("", "", _turns(records, {}), name=name)


def _turns(messages: Iterable[tuple[int, Record]], whole: Record) -> Iterator[Turn]:
    requests: dict[str, Record] = {}
    for line, message in messages:
        role, time = (
            label(message, "role", "type").lower(),
            moment(message, *_TIMES) or moment(whole, *_TIMES),
        )
        if role == "user":
            yield prompt(words(message.get("content")), line, time)
        elif role == "assistant":
            yield AgentTurn(words(message.get("content")), moment(message, *_TIMES))
        elif role == "mcp_approval_request":
            requests[label(message, "id")] = message
        elif role == "mcp_approval_response":
            call = requests.get(label(message, "approval_request_id"), {})
            tool, given = label(call, "name"), parsed(call.get("arguments"))
            refused, reason = message.get("approve") is False, words(message.get("reason"))
            yield decision(tool, given, line, time, refused=refused, reason=reason)
        elif not role.startswith(("system", "developer", "tool", "function", "reasoning", "mcp_")):
            yield None

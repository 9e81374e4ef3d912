"""Codex rollouts: only the prompts that a person typed."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prefpolicy.readers.agents.codex_threads import Threads, parent_of
from prefpolicy.readers.agents.storage import last_said
from prefpolicy.readers.agents.turns import (
    UNATTENDED,
    AgentTurn,
    Conversation,
    Turn,
    counting_unknown,
    events_of,
    place_of,
    prompt,
)
from prefpolicy.readers.json_fields import Record, fingerprint, label, moment, part, parts, words
from prefpolicy.store.clock import UNDATED, stamp
from prefpolicy.store.event import UNKNOWN_RUN, Event
from prefpolicy.words.chat.injected import without_notice

if TYPE_CHECKING:
    from prefpolicy.readers.source import Source

_TYPES = ("session_meta", "turn_context", "event_msg", "response_item", "compacted")
_KNOWN = (*_TYPES, "world_state", "token_usage_record", "inter_agent_communication")
_INJECTED = (
    "<user_instructions>",
    "<environment_context>",
    "<user_shell_command>",
    "<turn_aborted>",
    "<subagent_notification>",
    "<skill>",
    "<hook_prompt",
    "<goal_context>",
    "<codex_internal_context",
)
#: The payloads that tell what the agent said, and when.
_SAYING = ("message", "agent_message", "task_started")
_END_OF_IMPORT = "<EXTERNAL SESSION IMPORTED>"
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)


def recognises(source: "Source") -> bool:
    return source.has_record(_is_record)


def _is_record(record: Record) -> bool:
    return record.get("type") in _TYPES and isinstance(record.get("payload"), dict)


def events(source: "Source") -> Iterator[Event]:
    conversations = (each for rollout in _rollouts(source) for each in _parts(*rollout, source))
    return events_of(source, "codex", conversations)


def _rollouts(source: "Source") -> Iterator[tuple[list[Record], list[tuple[int, Record]]]]:
    """The headers and the messages of each rollout. Several may have been joined into one file."""
    headers: list[Record] = []
    records: list[tuple[int, Record]] = []
    for number, record in counting_unknown(source, _KNOWN):
        payload = part(record, "payload")
        if record.get("type") == "session_meta":
            if headers and not _is_ancestor(payload, headers):
                yield headers, records
                headers, records = [], []
            # The agent's own file holds one conversation, so another repository's is not read.
            is_wanted = headers or place_of(source, "codex", *where_of(payload))
            if not is_wanted and source.is_agents_own:
                return
            headers.append(payload)
        elif payload.get("type") in _SAYING or _is_call(record) or _blocks(record):
            records.append((number, record))
    yield headers, records


def agent_text(record: Record) -> str:
    """What the agent said in `record`, if anything."""
    payload = part(record, "payload")
    is_reply = payload.get("role") == "assistant" or payload.get("type") == "agent_message"
    if not is_reply or _ends_import(record):
        return ""
    return words(payload.get("message") or payload.get("content"))


def _is_call(record: Record) -> bool:
    return label(part(record, "payload"), "type").endswith("_call")


def said_before_fork(header: Record, threads: Threads) -> str:
    return last_said(threads.inherited(header), agent_text)


def _is_ancestor(session: Record, sessions: list[Record]) -> bool:
    """Whether `session` heads lines that the rollout copied from itself or from its parent."""
    keys = ("id", "forked_from_id", "parent_thread_id")
    return label(session, "id") in {label(each, key) for each in sessions for key in keys}


def is_subagent(header: Record) -> bool:
    """Whether Codex itself prompts the thread. `header` is the payload of its `session_meta`."""
    by_agent = part(header, "source").keys() & {"internal", "subagent"}
    return bool(by_agent) or header.get("thread_source") not in (None, "user")


def is_driven(header: Record) -> bool:
    """Whether a program sends the prompts: a script, or an editor in which a person types."""
    is_own_client = (label(header, "originator") or "codex").lower().startswith("codex")
    return not is_own_client or header.get("source") in ("exec", "mcp")


def turns_in(records: Iterable[tuple[int, Record]]) -> list[Turn]:
    """What the model was sent repeats what was typed and adds to it, so it is only a fallback."""
    typed, sent, original_time = list[Turn](), list[Turn](), UNDATED
    for line, record in records:
        payload = part(record, "payload")
        if payload.get("type") == "task_started":
            is_imported = label(payload, "turn_id").startswith("external-import")
            original_time = moment(payload, "started_at") if is_imported else UNDATED
        time = original_time or moment(record, "timestamp")
        if (said := agent_text(record)) or _is_call(record):
            typed.append(AgentTurn(said, time))
            sent.append(AgentTurn(said, time))
        elif text := typed_text(_blocks(record)):
            (typed if record.get("type") == "event_msg" else sent).append(prompt(text, line, time))
    return typed if any(isinstance(turn, Event) for turn in typed) else sent


def _parts(
    headers: list[Record], records: list[tuple[int, Record]], source: "Source"
) -> Iterator[Conversation]:
    """What the rollout imported from another agent's session, if anything, and then the rest."""
    own = headers[0] if headers else {}
    end = max((at for at, (_, each) in enumerate(records) if _ends_import(each)), default=0)
    imported, rest = turns_in(records[:end]), turns_in(records[end:])
    first = next((turn for turn in imported + rest if isinstance(turn, Event)), None)
    if not first:
        return
    if is_subagent(own):
        source.explain(UNATTENDED)
        return
    threads, thread, (folder, remote) = Threads(Path(source.name)), label(own, "id"), where_of(own)
    eldest = {label(each, "id"): each for each in headers}.popitem()[1] if headers else {}
    family = threads.conversation(label(eldest, "id"), parent_of(eldest))
    family = family or fingerprint(stamp(first.time), first.text)
    if imported:  # An import does not say whether a program drove the original.
        original = threads.imported_from(thread) or UNKNOWN_RUN
        yield Conversation(original, folder, imported, remote, family, is_driven=True)
    turns = [AgentTurn(said_before_fork(own, threads)), *rest]
    yield Conversation(thread, folder, turns, remote, family, is_driven(own))


def _ends_import(record: Record) -> bool:
    payload = part(record, "payload")
    return _END_OF_IMPORT in (payload.get("message"), words(payload.get("content")))


def where_of(header: Record) -> tuple[str, str]:
    """The working folder, and the repository's URL."""
    return label(header, "cwd"), label(part(header, "git"), "repository_url")


def _blocks(record: Record) -> list[Any]:
    """The blocks of text of a message in the person's name."""
    kind, payload = record.get("type"), part(record, "payload")
    item = part(payload, "item")
    if kind == "event_msg" and payload.get("type") == "user_message":
        return [payload.get("message")]
    if payload.get("type") == "item_completed" and item.get("type") == "UserMessage":
        return [block.get("text") for block in parts(item, "content")]
    if kind == "response_item" and payload.get("role") == "user":
        return [block.get("text") for block in parts(payload, "content")]
    return []


def typed_text(blocks: list[Any]) -> str:
    """The part of a message's blocks of text that a person typed."""
    texts = (without_notice(text) for text in map(words, blocks) if not text.startswith(_INJECTED))
    return without_notice(_REQUEST.split("\n".join(texts))[-1]).strip()

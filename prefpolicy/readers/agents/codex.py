"""Codex rollouts: only the prompts that a person typed."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from prefpolicy.readers.agents.attended import UNATTENDED, Prompt, shows_a_person
from prefpolicy.readers.agents.codex_threads import Threads, parent_of
from prefpolicy.readers.agents.peek import last_said
from prefpolicy.readers.agents.turns import Place, counting_unknown, place_of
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
    headers: list[Record] = []
    records: list[tuple[int, Record]] = []
    for number, record in counting_unknown(source, _KNOWN):
        payload = part(record, "payload")
        if record.get("type") == "session_meta":
            if headers and not _is_ancestor(payload, headers):
                # Several rollouts were joined into one file.
                yield from _conversation(headers, records, source)
                headers, records = [], []
            if not headers and source.is_agents_own and not _place(payload, source):
                return  # Such a file holds one conversation.
            headers.append(payload)
        elif payload.get("type") in _SAYING or _blocks(record):
            records.append((number, record))
    yield from _conversation(headers, records, source)


def agent_text(record: Record) -> str:
    """What the agent said in `record`, if anything."""
    payload = part(record, "payload")
    is_reply = payload.get("role") == "assistant" or payload.get("type") == "agent_message"
    text = words(payload.get("message") or payload.get("content")) if is_reply else ""
    return "" if text == _END_OF_IMPORT else text


def said_before_fork(header: Record, threads: Threads) -> str:
    return last_said(threads.inherited(header), agent_text)


def _is_ancestor(session: Record, sessions: list[Record]) -> bool:
    """Whether `session` heads lines that the rollout copied from itself or from its parent."""
    keys = ("id", "forked_from_id", "parent_thread_id")
    return label(session, "id") in {label(each, key) for each in sessions for key in keys}


def is_inner(header: Record) -> bool:
    """Whether Codex itself prompts the thread. `header` is the payload of its `session_meta`."""
    by_agent = part(header, "source").keys() & {"internal", "subagent"}
    return bool(by_agent) or header.get("thread_source") not in (None, "user")


def is_driven(header: Record) -> bool:
    """Whether a program sends the prompts: a script, or an editor in which a person types."""
    is_own_client = (label(header, "originator") or "codex").lower().startswith("codex")
    return not is_own_client or header.get("source") in ("exec", "mcp")


def as_record(prompt: object) -> Record:
    return {"type": "event_msg", "payload": {"type": "user_message", "message": prompt}}


def prompts_in(records: Iterable[Record]) -> Iterator[Prompt]:
    return (each.prompt for each in _said(enumerate(records)))


class _Said(NamedTuple):
    prompt: Prompt
    line: int
    context: str
    #: It was typed to another agent, whose session Codex imported.
    is_imported: bool


def _said(records: Iterable[tuple[int, Record]]) -> list[_Said]:
    typed, sent = list[_Said](), list[_Said]()
    context, answered, original_time = "", UNDATED, None
    for number, record in records:
        payload, blocks = part(record, "payload"), _blocks(record)
        if payload.get("type") == "task_started":
            is_imported = label(payload, "turn_id").startswith("external-import")
            original_time = moment(payload, "started_at") if is_imported else None
        time = original_time or moment(record, "timestamp")
        if _END_OF_IMPORT in (payload.get("message"), words(payload.get("content"))):
            typed, sent = ([e._replace(is_imported=True) for e in some] for some in (typed, sent))
        elif reply := agent_text(record):
            context, answered = reply, time
        elif text := typed_text(blocks):
            said = _Said(Prompt(text, time, answered), number, context, False)
            (typed if record.get("type") == "event_msg" else sent).append(said)
    # What was sent to the model repeats what was typed, and adds injected context.
    return typed or sent


def _conversation(
    headers: list[Record], records: list[tuple[int, Record]], source: "Source"
) -> Iterator[Event]:
    own, said = headers[0] if headers else {}, _said(records)
    if not said:
        return
    if not (place := _place(own, source)):
        return
    if not shows_a_person([each.prompt for each in said]):
        # An import does not say what started the original.
        said = [each for each in said if not each.is_imported and not is_driven(own)]
    if is_inner(own) or not said:
        source.explain(UNATTENDED)
        return
    threads, thread = Threads(Path(source.name)), label(own, "id")
    eldest = {label(each, "id"): each for each in headers}.popitem()[1] if headers else {}
    family = threads.conversation(label(eldest, "id"), parent_of(eldest))
    family = family or fingerprint(stamp(said[0].prompt.time), said[0].prompt.text)
    inherited = said_before_fork(own, threads)
    for prompt, line, context, is_imported in said:
        # Forks may copy lines with new timestamps, so a text counts once in its family.
        yield Event(
            "message",
            id=fingerprint(family, prompt.text),
            time=prompt.time,
            item=family,
            text=prompt.text,
            context=context or inherited,
            project=place.project,
            elsewhere=place.elsewhere,
            agent="codex",
            run=(threads.imported_from(thread) or UNKNOWN_RUN) if is_imported else thread,
            person="user",
            origin=f"{source.short_name}:{line}",
            unique_id=True,
        )


def _place(header: Record, source: "Source") -> Place | None:
    remote = label(part(header, "git"), "repository_url")
    return place_of(source, "codex", label(header, "cwd"), remote)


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

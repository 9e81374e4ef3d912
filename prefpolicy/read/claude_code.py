"""Claude Code transcripts: typed prompts, and feedback on refused tool calls."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from prefpolicy.evidence.event import Event
from prefpolicy.read.json_fields import (
    Record,
    fingerprint,
    folder_name,
    label,
    moment,
    part,
    parts,
    words,
)

TOLERATES_BROKEN_LINES = True
AGENT = "claude-code"

#: Records without a message, and a field that each is known by.
_BOOKKEEPING = {
    "summary": "leafUuid",
    "file-history-snapshot": "messageId",
    "queue-operation": "operation",
    "attachment": "attachment",
    "ai-title": "sessionId",
    "custom-title": "sessionId",
}
_GENERATED = (
    "<command-",
    "<local-command-",
    "<bash-",
    "<task-notification>",
    "<teammate-message",
    "<session-start-hook>",
    "<user-prompt-submit-hook>",
    "Stop hook feedback:",
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "The user wants to clarify these questions",
)
_IDE_SPAN = re.compile(r"(?s)<(ide_\w{1,30})>.*?(?:</\1>|\Z)")
_SUB_AGENT_FILE = re.compile(r"(?:^|[/\\])agent-[^/\\]*\.jsonl$")
_REFUSAL = "The user doesn't want to proceed with this tool use."
_APPENDED_NOTE = "Note: The user's next message may contain a correction"
_SUBJECTS = ("command", "file_path", "notebook_path", "url", "path")
#: Inputs that hold a file's contents or the model's own prose.
_CONTENTS = ("content", "old_string", "new_string", "new_source", "edits", "plan", "prompt")


class Conversation(NamedTuple):
    item: str
    folder: str


def recognises(record: Record) -> bool:
    kind = label(record, "type")
    if "event_type" in record:
        return False
    if kind in ("user", "assistant"):
        return "content" in part(record, "message")
    return kind in _BOOKKEEPING and _BOOKKEEPING[kind] in record


def opened_by(record: Record) -> Conversation | None:
    """The conversation that `record` starts, if it is the kind of record that can.

    Resumes and forks get a new session id, and forks new uuids, but both replay the opening
    message with its time. So that message names the conversation.
    """
    if record.get("type") not in ("user", "assistant") or record.get("isSidechain"):
        return None
    folder, when = label(record, "cwd"), moment(record, "timestamp")
    opening = words(part(record, "message").get("content"))
    item = fingerprint(when or _record_id(record) or label(record, "sessionId"), opening, folder)
    return Conversation(item, folder)


def typed_text(content: Any) -> str:
    """The part of a message's content that a person typed."""
    blocks = (
        [words([block]) for block in content] if isinstance(content, list) else [words(content)]
    )
    texts = (_IDE_SPAN.sub("", block).strip() for block in blocks)
    return "\n".join(text for text in texts if text and not text.startswith(_GENERATED))


def events(
    records: Iterable[tuple[int, Record]], name: str, notify: Callable[[str], None]
) -> Iterator[Event]:
    if _SUB_AGENT_FILE.search(name):
        return
    transcript = _Transcript()
    for number, record in _without_queue_twins(records):
        if record.get("isSidechain"):
            continue
        conversation = transcript.place(record)
        for event in transcript.read(record, conversation) if _is_human(record) else ():
            yield event._replace(
                id=event.id or _record_id(record) or fingerprint(conversation.item, event.text),
                ts=moment(record, "timestamp"),
                item=conversation.item,
                project=folder_name(conversation.folder),
                agent=AGENT,
                run=label(record, "sessionId"),
                person="user",
                origin=f"{name}:{number}",
            )


def _without_queue_twins(records: Iterable[tuple[int, Record]]) -> Iterator[tuple[int, Record]]:
    """Put off queue records, and drop those that an attachment repeats: it says who wrote them."""
    queued, attached = [], set()
    for number, record in records:
        if record.get("type") == "queue-operation":
            queued.append((number, record))
            continue
        attached.add(words(part(record, "attachment").get("prompt")))
        yield number, record
    yield from (each for each in queued if words(each[1].get("content")) not in attached)


def _record_id(record: Record) -> str:
    return label(part(record, "forkedFrom"), "messageUuid") or label(record, "uuid")


def _is_human(record: Record) -> bool:
    if any(record.get(flag) for flag in ("isMeta", "isCompactSummary", "teamName")):
        return False
    return part(record, "origin").get("kind") in (None, "human")


class _Transcript:
    """What later records need to know about earlier ones."""

    def __init__(self) -> None:
        self._sessions: dict[str, Conversation] = {}
        self._records: dict[str, Conversation] = {}
        self._calls: dict[str, Record] = {}
        self._said: set[tuple[str, str]] = set()

    def place(self, record: Record) -> Conversation:
        """The conversation that `record` belongs to. One file can hold several sessions."""
        session = label(record, "sessionId")
        conversation = (
            self._sessions.get(session)
            or self._records.get(label(record, "parentUuid"))
            or opened_by(record)
        )
        if not conversation:
            return Conversation(session, label(record, "cwd"))
        self._sessions[session] = conversation
        if uuid := label(record, "uuid"):
            self._records[uuid] = conversation
        return conversation

    def read(self, record: Record, conversation: Conversation) -> Iterator[Event]:
        blocks = parts(part(record, "message"), "content")
        results = [block for block in blocks if block.get("type") == "tool_result"]
        if record.get("type") == "assistant":
            calls = (block for block in blocks if block.get("type") == "tool_use")
            self._calls |= {label(call, "id"): _without_contents(call) for call in calls}
        elif results:
            if record.get("toolDenialKind") in (None, "user-rejected"):
                yield from self._refusals(results, _record_id(record), conversation)
        elif (text := typed_text(_prompt(record))) and (conversation.item, text) not in self._said:
            # Queueing and compaction write one prompt several times.
            self._said.add((conversation.item, text))
            yield Event("message", text=text)

    def _refusals(
        self, results: list[Record], record_id: str, conversation: Conversation
    ) -> Iterator[Event]:
        for index, result in enumerate(results):
            if feedback := _feedback(result):
                call = self._calls.get(label(result, "tool_use_id"), {})
                yield Event(
                    "rejected",
                    id=f"{record_id}:{index}" if index and record_id else "",
                    subject=_subject(part(call, "input"), conversation.folder),
                    kind="refusal",
                    tool=label(call, "name"),
                    before=call.get("input"),
                    text=feedback,
                )


def _prompt(record: Record) -> Any:
    kind, attachment = record.get("type"), part(record, "attachment")
    if kind == "user":
        return part(record, "message").get("content")
    if kind == "attachment" and attachment.get("type") == "queued_command":
        typed = attachment.get("commandMode") == "prompt" and _is_human(attachment)
        return attachment.get("prompt") if typed else None
    if kind == "queue-operation" and record.get("operation") == "remove":
        return record.get("content")
    return None


def _feedback(result: Record) -> str:
    text = words(result.get("content"))
    if result.get("is_error") is not True or not text.startswith(_REFUSAL):
        return ""
    return typed_text(text.partition("the user said:")[2].partition(_APPENDED_NOTE)[0])


def _without_contents(call: Record) -> Record:
    left_out = (*_CONTENTS, "description")
    given = {name: value for name, value in part(call, "input").items() if name not in left_out}
    return {"name": call.get("name"), "input": given}


def _subject(given: Record, folder: str) -> str:
    """The command, or the path from the project's folder, so that clones agree."""
    subject = label(given, *_SUBJECTS)
    if "command" in given or not folder:
        return subject
    return subject.replace("\\", "/").removeprefix(folder.replace("\\", "/").rstrip("/") + "/")

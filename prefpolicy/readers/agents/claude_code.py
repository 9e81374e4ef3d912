"""Claude Code transcripts: typed prompts, and feedback on refused tool calls."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from prefpolicy.readers.agents.attended import UNATTENDED, Prompt, shows_a_person
from prefpolicy.readers.agents.turns import (
    SUB_AGENT,
    about_its_target,
    counting_unknown,
    place_of,
    without_contents,
)
from prefpolicy.readers.json_fields import Record, fingerprint, label, moment, part, parts, words
from prefpolicy.store.clock import UNDATED, stamp
from prefpolicy.store.event import Event
from prefpolicy.words.chat.injected import without_notice

if TYPE_CHECKING:
    from prefpolicy.readers.source import Source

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
_KNOWN = (
    *("user", "assistant", "system", "progress", "pr-link", "last-prompt", "permission-mode"),
    *("mode", "tag", "agent-", "bridge-", "file-history-", "api-", "atis-", "cost-", "tools-"),
    *_BOOKKEEPING,
)
_GENERATED = (
    "<bash-",
    "<task-notification>",
    "<agent-notification>",
    "<teammate-message",
    "<session-start-hook>",
    "<user-prompt-submit-hook>",
)
_IDE_SPAN = re.compile(r"(?s)<(ide_\w{1,30})>.*?(?:</\1>|\Z)")
_SUB_AGENT_FILE = re.compile(r"(?:^|[/\\])agent-[^/\\]*\.jsonl$")
#: Our own field on a queued prompt: what the agent had said when it was typed.
_AFTER = "prefpolicy:after"
_REFUSAL = "The user doesn't want to proceed with this tool use."
_APPENDED_NOTE = "Note: The user's next message may contain a correction"


class ConversationStart(NamedTuple):
    item: str
    folder: str


def recognises(source: "Source") -> bool:
    return source.has_record(_is_record)


def _is_record(record: Record) -> bool:
    kind = label(record, "type")
    if "event_type" in record:
        return False
    if kind in ("user", "assistant"):
        return "content" in part(record, "message")
    return kind in _BOOKKEEPING and _BOOKKEEPING[kind] in record


def opened_by(record: Record) -> ConversationStart | None:
    """The conversation that `record` starts, if it is the kind of record that can.

    Resumes and forks get a new session id, and forks new uuids, but both replay the opening
    message with its time. So that message names the conversation.
    """
    if record.get("type") not in ("user", "assistant") or record.get("isSidechain"):
        return None
    folder, when = label(record, "cwd"), stamp(moment(record, "timestamp"))
    opening = words(part(record, "message").get("content"))
    item = fingerprint(when or _record_id(record) or label(record, "sessionId"), opening, folder)
    return ConversationStart(item, folder)


def typed_text(content: Any) -> str:
    """The part of a message's content that a person typed."""
    blocks = (
        [words([block]) for block in content] if isinstance(content, list) else [words(content)]
    )
    texts = (without_notice(_IDE_SPAN.sub("", block)).strip() for block in blocks)
    return "\n".join(text for text in texts if text and not text.startswith(_GENERATED))


def agent_text(record: Record) -> str:
    """What the agent said in `record`, if anything."""
    is_reply = record.get("type") == "assistant" and not record.get("isSidechain")
    return words(part(record, "message").get("content")) if is_reply else ""


def is_driven(entry_point: object) -> bool:
    """Whether a program sends the prompts: a script, or an editor in which a person types."""
    return isinstance(entry_point, str) and entry_point.startswith("sdk-")


def prompts_in(records: Iterable[Record]) -> Iterator[Prompt]:
    answered = UNDATED
    for record in records:
        if record.get("isSidechain") or not _is_human(record):
            continue
        time, content = moment(record, "timestamp"), _prompt(record)
        if record.get("type") == "assistant":
            answered = time
        elif text := typed_text(content):
            is_marked = bool(part(record, "origin") or _IDE_SPAN.search(words(content)))
            yield Prompt(text, time, answered, is_marked)
        elif text := "".join(map(_feedback, parts(part(record, "message"), "content"))):
            yield Prompt(text, time, answered, is_marked=True)


def events(source: "Source") -> Iterator[Event]:
    name = source.short_name
    if _SUB_AGENT_FILE.search(name):
        source.explain(SUB_AGENT)
        return
    transcript, driven = _Transcript(), set[str]()
    # What a program sent is held back, until it is known whether a person typed it.
    held = defaultdict[str, list[Event]](list)
    prompts = defaultdict[str, list[Record]](list)
    for number, record in _with_queued_prompts(counting_unknown(source, _KNOWN)):
        if record.get("isSidechain"):
            continue
        conversation, session = transcript.place(record), label(record, "sessionId")
        # Only some records name the entry point, and a person can resume a program's session.
        if entry := record.get("entrypoint"):
            (driven.add if is_driven(entry) else driven.discard)(session)
        if not _is_human(record):
            continue
        found = list(transcript.read(record, conversation))
        if session in driven and (found or _prompt(record) or record.get("type") == "assistant"):
            prompts[conversation.item].append(record)
        for event in found:
            if not (place := place_of(source, AGENT, conversation.folder)):
                if source.is_agents_own:  # Such a file holds one conversation.
                    return
                continue
            named = event._replace(
                id=event.id or _record_id(record) or fingerprint(conversation.item, event.text),
                time=moment(record, "timestamp"),
                item=conversation.item,
                project=place.project,
                elsewhere=place.elsewhere,
                agent=AGENT,
                run=session,
                person="user",
                unique_id=True,
                origin=f"{name}:{number}",
            )
            if session in driven:
                held[conversation.item].append(named)
            else:
                yield named
    for item, waiting in held.items():
        if shows_a_person(list(prompts_in(prompts[item]))):
            yield from waiting
        else:
            source.explain(UNATTENDED)


def _with_queued_prompts(records: Iterable[tuple[int, Record]]) -> Iterator[tuple[int, Record]]:
    """The other records, and then one for each prompt that was typed while the agent worked.

    `remove` hands the oldest queued prompt to the running turn, and may not repeat its text. After
    `dequeue` a normal record follows, and `popAll` takes the queue back for editing. Where an
    attachment repeats a prompt, only that counts, since it says who wrote it.
    """
    queue, removed, attached, said = deque[tuple[int, Record]](), [], set(), ""
    for number, record in records:
        if record.get("type") != "queue-operation":
            attached.add(words(part(record, "attachment").get("prompt")))
            said = agent_text(record) or said
            yield number, record
            continue
        operation, text = record.get("operation"), words(record.get("content"))
        if operation == "enqueue":
            queue.append((number, {**record, _AFTER: said}))
        elif operation == "popAll":
            queue.clear()
        elif operation in ("remove", "dequeue"):
            meant = (each for each in queue if text in ("", words(each[1].get("content"))))
            if taken := next(meant, None):
                queue.remove(taken)
            if operation == "remove":
                removed.append(taken or (number, record))
    yield from (each for each in removed if words(each[1].get("content")) not in attached)


def _record_id(record: Record) -> str:
    return label(part(record, "forkedFrom"), "messageUuid") or label(record, "uuid")


def _is_human(record: Record) -> bool:
    if any(record.get(flag) for flag in ("isMeta", "isCompactSummary", "teamName")):
        return False
    return part(record, "origin").get("kind") in (None, "human")


class _Transcript:
    """What later records need to know about earlier ones."""

    def __init__(self) -> None:
        self._sessions: dict[str, ConversationStart] = {}
        self._records: dict[str, ConversationStart] = {}
        self._calls: dict[str, Record] = {}
        self._said: set[tuple[str, str]] = set()
        self._last_turn: dict[str, str] = {}

    def place(self, record: Record) -> ConversationStart:
        """The conversation that `record` belongs to. One file can hold several sessions."""
        session = label(record, "sessionId")
        conversation = (
            self._sessions.get(session)
            or self._records.get(label(record, "parentUuid"))
            or opened_by(record)
        )
        if not conversation:
            return ConversationStart(session, label(record, "cwd"))
        self._sessions[session] = conversation
        if uuid := label(record, "uuid"):
            self._records[uuid] = conversation
        return conversation

    def read(self, record: Record, conversation: ConversationStart) -> Iterator[Event]:
        blocks = parts(part(record, "message"), "content")
        results = [block for block in blocks if block.get("type") == "tool_result"]
        if record.get("type") == "assistant":
            calls = (block for block in blocks if block.get("type") == "tool_use")
            self._calls |= {label(call, "id"): _without_contents(call) for call in calls}
            if said := agent_text(record):
                self._last_turn[conversation.item] = said
        elif results:
            if record.get("toolDenialKind") in (None, "user-rejected"):
                yield from self._refusals(results, _record_id(record), conversation)
            yield from _typed_answers(part(record, "toolUseResult"), _record_id(record))
        elif (text := typed_text(_prompt(record))) and (conversation.item, text) not in self._said:
            # Queueing and compaction write one prompt several times.
            self._said.add((conversation.item, text))
            context = record.get(_AFTER, self._last_turn.get(conversation.item))
            yield Event("message", text=text, context=words(context))

    def _refusals(
        self, results: list[Record], record_id: str, conversation: ConversationStart
    ) -> Iterator[Event]:
        for index, result in enumerate(results):
            if feedback := _feedback(result):
                call = self._calls.get(label(result, "tool_use_id"), {})
                refusal = Event(
                    "rejected",
                    id=f"{record_id}:{index}" if index and record_id else "",
                    kind="refusal",
                    tool=label(call, "name"),
                    before=call.get("input"),
                    text=feedback,
                    context=self._last_turn.get(conversation.item, ""),
                )
                yield about_its_target(refusal, conversation.folder)


def _prompt(record: Record) -> Any:
    kind, attachment = record.get("type"), part(record, "attachment")
    if kind == "user":
        return part(record, "message").get("content")
    if kind == "attachment" and attachment.get("type") == "queued_command":
        typed = attachment.get("commandMode") == "prompt" and _is_human(attachment)
        return attachment.get("prompt") if typed else None
    return record.get("content") if kind == "queue-operation" else None


def _typed_answers(result: Record, record_id: str) -> Iterator[Event]:
    """Answers to the agent's questions, apart from the options that the agent offered."""
    options = (each for asked in parts(result, "questions") for each in parts(asked, "options"))
    offered = sorted(filter(None, (words(each.get("label")) for each in options)), key=len)
    for index, (question, answer) in enumerate(part(result, "answers").items()):
        text = words(answer)
        for option in reversed(offered):
            text = re.sub(rf"(?:^|, ){re.escape(option)}(?=$|, )", "", text)
        if text := text.removeprefix(", "):
            name = f"{record_id}:answer{index}" if record_id else ""
            yield Event("message", id=name, text=text, context=question)


def _feedback(result: Record) -> str:
    text = words(result.get("content"))
    if result.get("is_error") is not True or not text.startswith(_REFUSAL):
        return ""
    return typed_text(text.partition("the user said:")[2].partition(_APPENDED_NOTE)[0])


def _without_contents(call: Record) -> Record:
    return {"name": call.get("name"), "input": without_contents(part(call, "input"))}

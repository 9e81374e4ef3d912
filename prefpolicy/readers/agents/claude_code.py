"""Claude Code transcripts: typed prompts, and feedback on refused tool calls."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from prefpolicy.readers.agents.turns import (
    SUB_AGENT,
    AgentTurn,
    Conversation,
    Turn,
    counting_unknown,
    events_of,
    place_of,
    without_contents,
)
from prefpolicy.readers.json_fields import (
    Record,
    fingerprint,
    label,
    moment,
    parsed,
    part,
    parts,
    words,
)
from prefpolicy.store.clock import stamp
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


def start_of(records: Iterable[Record]) -> ConversationStart | None:
    """The conversation that a transcript with these first records opens with."""
    return next(filter(None, map(_opened_by, records)), None)


def _opened_by(record: Record) -> ConversationStart | None:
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


def is_marked_as_typed(record: Record) -> bool:
    """Whether it has feedback on a refused call, an editor's selection or a human `origin`."""
    if record.get("isSidechain") or not _is_human(record):
        return False
    if typed_text(content := _prompt(record)):
        return bool(part(record, "origin") or _IDE_SPAN.search(words(content)))
    return any(map(_feedback, _blocks(record, "tool_result")))


def events(source: "Source") -> Iterator[Event]:
    if _SUB_AGENT_FILE.search(source.short_name):
        source.explain(SUB_AGENT)
        return
    # The agent's own file holds one conversation, so another repository's is not read further.
    start = start_of(parsed(value) for _, value in source.first_values)
    if start and not place_of(source, AGENT, start.folder) and source.is_agents_own:
        return
    yield from events_of(source, AGENT, conversations_in(counting_unknown(source, _KNOWN)))


def conversations_in(records: Iterable[tuple[int, Record]]) -> Iterator[Conversation]:
    """One file can hold several. The part of one that a program drove is given separately."""
    starts, calls = _Starts(), dict[str, Record]()
    driven_sessions, marked = set[str](), set[ConversationStart]()
    found = defaultdict[tuple[ConversationStart, bool], list[tuple[int, Turn]]](list)
    for line, record in _with_queued_prompts(records):
        if record.get("isSidechain"):
            continue
        start, session = starts.of(record), label(record, "sessionId")
        # Only some records name the entry point, and a person can resume a program's session.
        if entry := record.get("entrypoint"):
            (driven_sessions.add if is_driven(entry) else driven_sessions.discard)(session)
        driven = session in driven_sessions
        if driven and is_marked_as_typed(record):
            marked.add(start)
        for turn in _turns(record, line, calls) if _is_human(record) else ():
            found[start, driven].append((line, turn))
    for (start, driven), numbered in found.items():
        # Sorting puts each queued prompt where it was typed.
        turns = [turn for _, turn in sorted(numbered, key=itemgetter(0))]
        is_in_doubt = driven and start not in marked
        yield Conversation("", start.folder, turns, name=start.item, is_driven=is_in_doubt)


def _with_queued_prompts(records: Iterable[tuple[int, Record]]) -> Iterator[tuple[int, Record]]:
    """The other records, and then one for each prompt that was typed while the agent worked.

    `remove` hands the oldest queued prompt to the running turn, and may not repeat its text. After
    `dequeue` a normal record follows, and `popAll` takes the queue back for editing. Where an
    attachment repeats a prompt, only that counts, since it says who wrote it.
    """
    queue, removed, attached = deque[tuple[int, Record]](), [], set()
    for number, record in records:
        if record.get("type") != "queue-operation":
            attached.add(words(part(record, "attachment").get("prompt")))
            yield number, record
            continue
        operation, text = record.get("operation"), words(record.get("content"))
        if operation == "enqueue":
            queue.append((number, record))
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


class _Starts:
    """Finds the conversation that each record belongs to, by its session or its parent."""

    def __init__(self) -> None:
        self._by_session: dict[str, ConversationStart] = {}
        self._by_record: dict[str, ConversationStart] = {}

    def of(self, record: Record) -> ConversationStart:
        session = label(record, "sessionId")
        start = (
            self._by_session.get(session)
            or self._by_record.get(label(record, "parentUuid"))
            or _opened_by(record)
        )
        if not start:
            return ConversationStart(session, label(record, "cwd"))
        self._by_session[session] = start
        if uuid := label(record, "uuid"):
            self._by_record[uuid] = start
        return start


def _turns(record: Record, line: int, calls: dict[str, Record]) -> Iterator[Turn]:
    """`calls` collects the agent's tool calls by id, for the refusals that follow."""
    if record.get("type") == "assistant":
        for call in _blocks(record, "tool_use"):
            given = without_contents(part(call, "input"))
            calls[label(call, "id")] = {"name": call.get("name"), "input": given}
        yield AgentTurn(agent_text(record), moment(record, "timestamp"))
        return
    for event in _typed_in(record, calls):
        time, session = moment(record, "timestamp"), label(record, "sessionId")
        yield event._replace(time=time, run=session, origin=str(line))


def _typed_in(record: Record, calls: dict[str, Record]) -> Iterator[Event]:
    """A prompt, feedback on refused calls, or answers to the agent's questions."""
    name, results = _record_id(record), _blocks(record, "tool_result")
    if not results and (text := typed_text(_prompt(record))):
        yield Event("message", id=name, text=text)
    by_person = record.get("toolDenialKind") in (None, "user-rejected")
    for index, result in enumerate(results):
        if by_person and (feedback := _feedback(result)):
            call = calls.get(label(result, "tool_use_id"), {})
            yield Event(
                "rejected",
                id=f"{name}:{index}" if index and name else name,
                kind="refusal",
                tool=label(call, "name"),
                before=call.get("input"),
                text=feedback,
            )
    for index, (question, text) in enumerate(_typed_answers(part(record, "toolUseResult"))):
        yield Event("message", id=name and f"{name}:answer{index}", text=text, context=question)


def _blocks(record: Record, kind: str) -> list[Record]:
    return [each for each in parts(part(record, "message"), "content") if each.get("type") == kind]


def _prompt(record: Record) -> Any:
    kind, attachment = record.get("type"), part(record, "attachment")
    if kind == "user":
        return part(record, "message").get("content")
    if kind == "attachment" and attachment.get("type") == "queued_command":
        typed = attachment.get("commandMode") == "prompt" and _is_human(attachment)
        return attachment.get("prompt") if typed else None
    return record.get("content") if kind == "queue-operation" else None


def _typed_answers(result: Record) -> Iterator[tuple[str, str]]:
    """Each of the agent's questions, and its answer without the options that the agent offered."""
    options = (each for asked in parts(result, "questions") for each in parts(asked, "options"))
    offered = sorted(filter(None, (words(each.get("label")) for each in options)), key=len)
    for question, answer in part(result, "answers").items():
        text = words(answer)
        for option in reversed(offered):
            text = re.sub(rf"(?:^|, ){re.escape(option)}(?=$|, )", "", text)
        yield question, text.removeprefix(", ")


def _feedback(result: Record) -> str:
    text = words(result.get("content"))
    if result.get("is_error") is not True or not text.startswith(_REFUSAL):
        return ""
    return typed_text(text.partition("the user said:")[2].partition(_APPENDED_NOTE)[0])

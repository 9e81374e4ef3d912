"""Cline and Roo Code. Both of a task's files are read, since either can lack some messages."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from prefpolicy.readers.agents.storage import text_of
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

_SENT = "api_conversation_history.json"
_FOLDER = re.compile(r"# Current Work\w+ Directory \((.{1,500}?)\) Files")
#: The person's words open a block or follow the extension's lead-in. A file's contents do not.
_TYPED = re.compile(
    r"(?s)(?:\A|(?:feedback|context|continuation|parameter\)):\n|\.\n(?=<feedback))"
    r"<(task|feedback|answer|user_message)>(.*?)</\1>"
)
#: How a result opens where tools are called in XML: `[execute_command for 'ls'] Result:`.
_RESULT = re.compile(r"(?s)\[(\w+)(?: for '(.*?)')?\] Result:\s*")
_DENIED = "The user denied this operation"


def recognises(source: Source) -> bool:
    return source.has_record(lambda each: _is_shown(each) or _is_sent(each))


def _is_shown(record: Record) -> bool:
    return "ts" in record and record.get("type") in ("say", "ask") and record["type"] in record


def _is_sent(record: Record) -> bool:
    text = words(record.get("content")) if record.get("role") == "user" else ""
    return text.startswith(("<task>", "<user_message>")) and "<environment_details>" in text


def events(source: Source) -> Iterator[Event]:
    task = Path(source.name).absolute().parent
    about = parsed(text_of(task / "history_item.json"))
    folder = label(about, "workspace") or "".join(_FOLDER.findall(text_of(task / _SENT))[:1])
    read = _shown if source.has_record(_is_shown) else _sent
    turns = list(read(source.records(tolerant=True)))
    if about.get("parentTaskId"):  # The model wrote a subtask's opening prompt.
        del turns[:1]
    session = task.name if task.parent.name == "tasks" else ""
    agent = "roo" if about or "roo-cline" in source.name else "cline"
    return events_of(source, agent, [Conversation(session, folder, turns)])


def _shown(records: Iterable[tuple[int, Record]]) -> Iterator[Turn]:
    """`ui_messages.json`, whose first entry is the opening prompt."""
    asked = ""
    for number, (_, record) in enumerate(records, 1):
        kind, text = label(record, "say", "ask"), words(record.get("text"))
        if kind in ("task", "user_feedback") or (kind == "text" and number == 1):
            # An answer that the question holds was offered, not typed.
            yield prompt("" if text in asked else text, number, moment(record, "ts"))
        elif kind in ("text", "completion_result"):
            yield AgentTurn(text, moment(record, "ts"))
        elif kind in ("tool", "command", "api_req_started"):
            yield AgentTurn("")
        elif not kind:
            yield None
        asked = text if kind == "followup" else ""


def _sent(records: Iterable[tuple[int, Record]]) -> Iterator[Turn]:
    """`api_conversation_history.json`: messages in Anthropic's shape."""
    calls: dict[str, Record] = {}
    offered = ""
    for number, (_, record) in enumerate(records, 1):
        content, time = record.get("content"), moment(record, "ts")
        blocks = parts(record, "content")
        if record.get("role") == "assistant":
            calls = {label(each, "id"): each for each in blocks if each.get("type") == "tool_use"}
            offered = f"{content}" if "ask_followup_question" in f"{content}" else ""
            yield AgentTurn(re.split(r"<\w+_\w+>", words(content))[0].strip())
        elif record.get("role") == "user":
            for tool, given, text in _results(blocks or [{"text": content}], calls):
                typed = [
                    found[2].strip()
                    for found in _TYPED.finditer(text)
                    if (found[1] != "task" or number == 1) and found[2].strip() not in offered
                ]
                if text.startswith(_DENIED) or parsed(text).get("status") == "denied":
                    reason = words(parsed(text).get("feedback")) or "\n".join(typed)
                    yield decision(tool, given, number, time, refused=True, reason=reason)
                elif tool != "read_file":
                    yield from (prompt(each, number, time) for each in typed)
        elif record.get("type") != "reasoning":
            yield None


def _results(blocks: list[Record], calls: dict[str, Record]) -> Iterator[tuple[str, Record, str]]:
    """Each block's text, with the tool and the arguments of the call that it answers."""
    heading = ""
    for block in blocks:
        text = heading + words(block.get("content") or [block])
        call, opening = calls.get(label(block, "tool_use_id"), {}), _RESULT.match(text)
        # Older releases give the heading a block of its own.
        heading = text if opening and opening.end() == len(text) else ""
        if not opening:
            yield label(call, "name"), parsed(call.get("input")), text
        elif not heading:
            argument = "command" if opening[1] == "execute_command" else "path"
            yield opening[1], {argument: opening[2]}, text[opening.end() :]

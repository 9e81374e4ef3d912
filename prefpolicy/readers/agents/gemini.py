"""The Gemini CLI's chats: JSON lines, or one object in older releases."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from prefpolicy.readers.agents.storage import text_of
from prefpolicy.readers.agents.turns import (
    SUB_AGENT,
    AgentTurn,
    Conversation,
    Turn,
    decision,
    events_of,
    prompt,
)
from prefpolicy.readers.json_fields import Record, label, moment, part, parts, words
from prefpolicy.store.clock import UNDATED
from prefpolicy.store.event import Event

if TYPE_CHECKING:  # The prompt hook imports this module, and must start quickly.
    from prefpolicy.readers.source import Source

_GENERATED = ("?", "<session_context>", "<hook_context>", "I ran the following shell command:\n```")
_ATTACHED = "--- Content from referenced files ---"
_REFUSED_PLAN = "Plan rejected. User feedback:"


def recognises(source: "Source") -> bool:
    return source.has_record(lambda each: each.keys() >= {"sessionId", "projectHash"})


def events(source: "Source") -> Iterator[Event]:
    header: Record = {}
    # A message is written again whenever it changes.
    messages: dict[str, list[Turn]] = {}
    for line, record in source.records(tolerant=True):
        if "projectHash" in record:
            header = header or record
        elif not any(name.startswith("$") for name in record):  # Such as $set and $patch.
            messages[label(record, "id") or str(line)] = list(_turns(record, line))
        for number, each in enumerate(parts(part(record, "$set") or record, "messages"), line):
            messages[label(each, "id") or str(number)] = list(_turns(each, number))
    if header.get("kind") == "subagent":
        source.explain(SUB_AGENT)
        return iter(())
    turns = (turn for each in messages.values() for turn in each)
    conversation = Conversation(label(header, "sessionId"), folder_of(source, header), turns)
    return events_of(source, "gemini", [conversation])


def folder_of(source: "Source", header: Record) -> str:
    """Older releases keep only a hash of the folder, which can be compared with our own."""
    own = source.options.projects.own
    if own and hashlib.sha256(os.fsencode(own.folder)).hexdigest() == header.get("projectHash"):
        return own.folder
    return text_of(Path(source.name).absolute().parent.parent / ".project_root")


def typed_text(text: str) -> str:
    """The part of a prompt that a person typed."""
    return "" if text.startswith(_GENERATED) else text.partition(_ATTACHED)[0].strip()


def agent_text(message: Record) -> str:
    """What the agent said in `message`, if anything."""
    return words(message.get("content")) if message.get("type") == "gemini" else ""


def _turns(message: Record, place: int) -> Iterator[Turn]:
    kind, time = message.get("type"), moment(message, "timestamp")
    if kind == "user":
        text = words(message.get("displayContent") or message.get("content"))
        yield prompt(typed_text(text), place, time)
    elif kind == "gemini":
        # A message has the time at which its calls began, and not that of their end.
        yield AgentTurn(agent_text(message), UNDATED if message.get("toolCalls") else time)
    elif kind not in ("info", "error", "warning"):
        yield None
    for call in parts(message, "toolCalls"):
        for result in parts(call, "result"):
            said = label(part(part(result, "functionResponse"), "response"), "error", "output")
            if said.startswith(_REFUSED_PLAN):
                reason = said.removeprefix(_REFUSED_PLAN).partition("The plan is stored at:")[0]
                yield prompt(reason, place, time)
            elif call.get("status") == "cancelled" and "User denied execution" in said:
                yield decision(label(call, "name"), part(call, "args"), place, time, refused=True)

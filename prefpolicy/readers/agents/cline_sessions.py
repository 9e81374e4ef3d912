"""The `sessions/ID/ID.messages.json` of newer Cline releases, in the editor and the terminal."""

import re
from collections.abc import Iterator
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
from prefpolicy.readers.json_fields import Record, label, moment, parsed, part, parts, words
from prefpolicy.readers.source import Source
from prefpolicy.store.event import Event

_WRAPPER = re.compile(r"(?s)</?user_input\b[^>]*>|<(mode_notice|user_command)\b.*?(?:</\1>|\Z)")
#: A task that was carried over keeps older releases' messages too. `cline` reads those.
_GENERATED = re.compile(
    r"\[TASK RESUMPTION]|The user approved switching|\[\w+( for .*)?] Result"
    r"|<(hook_context|task|feedback|answer|environment_details)\b"
)
_DENIED = re.compile(r"User denied|The user denied|Tool \S+ was denied by user")
_FEEDBACK = re.compile(r"(?s)<feedback>(.*)</feedback>")


def recognises(source: Source) -> bool:
    return source.has_record(
        lambda each: each.keys() >= {"version", "updated_at", "agent", "sessionId", "messages"}
    )


def events(source: Source) -> Iterator[Event]:
    about = parsed(text_of(Path(source.name.removesuffix(".messages.json") + ".json")))
    for _, log in source.records(tolerant=True):
        if log.get("agent") != "lead" or about.get("interactive") is False:
            source.explain("left out, because a program started this Cline session.")
            continue
        conversation = Conversation(label(log, "sessionId"), label(about, "cwd"), _turns(log))
        yield from events_of(source, "cline", [conversation])


def _turns(log: Record) -> Iterator[Turn]:
    calls: dict[str, Record] = {}
    for number, message in enumerate(parts(log, "messages"), 1):
        blocks, time = parts(message, "content"), moment(message, "ts")
        text = _WRAPPER.sub("", words(message.get("content"))).strip()
        if message.get("role") != "user":
            calls |= {label(each, "id"): each for each in blocks}
            yield AgentTurn(text, time) if message.get("role") == "assistant" else None
            continue
        for block in blocks:
            error = words(parsed(block.get("content")).get("error"))
            if block.get("is_error") and _DENIED.match(error):
                call = calls.get(label(block, "tool_use_id"), {})
                tool, reason = label(call, "name"), "".join(_FEEDBACK.findall(error))
                yield decision(tool, _given(call), number, time, refused=True, reason=reason)
        if not part(message, "metadata").get("displayRole") and not _GENERATED.match(text):
            yield prompt(text, number, time)


def _given(call: Record) -> Record:
    """The shell tool takes a list of commands."""
    commands = part(call, "input").get("commands")
    if isinstance(commands, list):
        return {"command": "; ".join(map(str, commands))}
    return part(call, "input")

"""Cursor's agent transcripts, as JSON lines or in the older plain text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from prefpolicy.readers.agents.storage import opens_with, sections
from prefpolicy.readers.agents.turns import (
    SUB_AGENT,
    AgentTurn,
    Conversation,
    Turn,
    events_of,
    prompt,
)
from prefpolicy.readers.json_fields import label, part, words
from prefpolicy.readers.source import Source
from prefpolicy.store.clock import UNDATED
from prefpolicy.store.event import Event

_QUERY = re.compile(r"(?s)<user_query>(.*)</user_query>")
_TIME = re.compile(r"<timestamp>\w+, ([^(<]+) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)")


def recognises(source: Source) -> bool:
    return opens_with(source, r"(?s)user:\s.*<user_query>") or source.has_record(
        lambda each: each.keys() == {"role", "message"} and "content" in part(each, "message")
    )


def events(source: Source) -> Iterator[Event]:
    path = Path(source.name).absolute()
    if path.parent.name == "subagents":
        source.explain(SUB_AGENT)
        return iter(())
    home = next((each for each in path.parents if each.name == "agent-transcripts"), None)
    session = path.name.partition(".")[0] if home else ""
    turns = (_turn(*each) for each in _messages(source))
    folder = _folder(home.parent.name) if home else ""
    return events_of(source, "cursor", [Conversation(session, folder, turns)])


def _messages(source: Source) -> Iterator[tuple[int, str, str]]:
    if source.is_json:
        for line, record in source.records(tolerant=True):
            yield line, label(record, "role", "type"), words(part(record, "message").get("content"))
        return
    for line, role, text in sections(source, r"(user|assistant):"):
        yield line, role[1], text.partition("\n[Tool ")[0].strip()


def _turn(line: int, role: str, text: str) -> Turn:
    if role == "user":
        typed = _QUERY.search(text)
        return prompt(typed[1], line, _time(text)) if typed else AgentTurn("")
    return AgentTurn(text) if role in ("assistant", "turn_ended") else None


def _time(text: str) -> float:
    with suppress(ValueError):
        if found := _TIME.search(text):
            zone = f"{found[2] or '+'}{found[3] or '':0>2}{found[4] or '00'}"
            return datetime.strptime(found[1] + zone, "%b %d, %Y, %I:%M %p%z").timestamp()
    return UNDATED


def _folder(slug: str) -> str:
    """Cursor writes all of a path's punctuation as dashes, so search the disk for it."""
    drive = Path(f"{slug[:1]}:/")
    root, rest = (drive, slug[2:]) if drive.is_absolute() else (Path("/"), slug)
    found = list(_spelled(root, _dashed(rest)))
    return str(found[0]) if len(found) == 1 else ""


def _spelled(folder: Path, rest: str) -> Iterator[Path]:
    if not rest:
        yield folder
        return
    with suppress(OSError):
        for child in folder.iterdir():
            if (name := _dashed(child.name)) and rest.startswith(name) and child.is_dir():
                yield from _spelled(child, rest.removeprefix(name))


def _dashed(name: str) -> str:
    return "".join(f"{word}-" for word in re.findall(r"[A-Za-z0-9]+", name))

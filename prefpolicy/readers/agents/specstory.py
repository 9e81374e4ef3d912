"""SpecStory's Markdown, which copies other agents' conversations."""

import re
from collections.abc import Iterator
from pathlib import Path

from prefpolicy.readers.agents.claude_code import typed_text
from prefpolicy.readers.agents.storage import opens_with, sections
from prefpolicy.readers.agents.turns import (
    AgentTurn,
    Conversation,
    Turn,
    events_of,
    prompt,
    unnamed_copy,
)
from prefpolicy.readers.files import SPECSTORY
from prefpolicy.readers.json_fields import moment
from prefpolicy.readers.source import Source
from prefpolicy.store.event import Event

_SESSION = re.compile(r"<!-- .{1,40} Session (\S+) \(")
_ROLE = r"_\*\*(?:(User|Agent|Assistant)( - sidechain)?(?: \((.*)\))?)?\*\*_"
_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d[\d:.]*(?:Z|[+-][\d:]+)?")
_NOT_PROSE = re.compile(r"(?s)<(tool-use|think|details)\b.*?(?:</\1>|\Z)|\n---\s*\Z")


def recognises(source: Source) -> bool:
    return opens_with(source, SPECSTORY)


def events(source: Source) -> Iterator[Event]:
    head, above = source.text().read(1000), Path(source.name).absolute().parent.parent
    folder = str(above.parent) if above.name == ".specstory" else ""
    # Older files have a time in their name, and none that is unambiguous within.
    started = _time(head) or _time(re.sub(r"_(\d\d)-", r" \1:", source.short_name)[:16])
    turns, session = list(_turns(source, started)), _SESSION.search(head)
    copy = Conversation(session[1], folder, turns) if session else unnamed_copy(folder, turns)
    return events_of(source, "specstory", [copy])


def _turns(source: Source, started: float) -> Iterator[Turn]:
    after_command = False
    for line, role, section in sections(source, _ROLE):
        text = _NOT_PROSE.sub("", section).strip()
        if role[2]:
            continue
        if role[1] != "User":
            yield AgentTurn(text)
        elif not after_command:
            yield prompt(typed_text(text), line, _time(role[3] or "") or started)
        # What a custom slash command expands to is shown as the person's next turn.
        after_command = text.startswith(("<command-message>", "<command-name>"))


def _time(text: str) -> float:
    return moment({"time": "".join(_TIME.findall(text)[:1])}, "time")

"""aider's `.aider.chat.history.md`, which lies in the repository that it is about."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from prefpolicy.readers.agents.storage import opens_with, sections
from prefpolicy.readers.agents.turns import (
    AgentTurn,
    Conversation,
    Turn,
    decision,
    events_of,
    prompt,
)
from prefpolicy.readers.json_fields import moment
from prefpolicy.readers.source import Source
from prefpolicy.store.event import Event

_START = r"# aider chat started at (.+)"
_CHAT_COMMAND = re.compile(r"^/(?:ask|code|architect|context)\s")
#: A command that aider offers to run, the question under it, and the answer.
_OFFER = re.compile(r"(?m)^ ?(.+)\n Run shell command\?.*: ([yn])$")


def recognises(source: Source) -> bool:
    return opens_with(source, _START)


def events(source: Source) -> Iterator[Event]:
    path = Path(source.name).absolute()
    folder = str(path.parent) if path.name.startswith(".aider") else ""
    conversations = (
        Conversation("", folder, _turns(text, line, moment({"start": start[1]}, "start")))
        for line, start, text in sections(source, _START)
    )
    return events_of(source, "aider", conversations)


def _turns(text: str, first: int, time: float) -> Iterator[Turn]:
    # A typed line ends in two spaces, unlike the model's headings, unless an editor trimmed it.
    ending = "  " if "  \n" in text else ""

    def mark(numbered: tuple[int, str]) -> str:
        line = numbered[1]
        if line.startswith("#### ") and line.endswith(ending):
            return "#### "
        return ">" if line.startswith(">") else ""

    for kind, group in groupby(enumerate(text.split("\n"), first + 1), mark):
        numbers, lines = zip(*group, strict=True)
        said = "\n".join(line.removeprefix(kind).rstrip() for line in lines).strip()
        if kind == "#### ":
            yield prompt(_CHAT_COMMAND.sub("", said.removesuffix("<blank>")), numbers[0], time)
        elif kind == ">":
            for command, answer in _OFFER.findall(said):
                yield decision("sh", {"command": command}, numbers[0], time, refused=answer == "n")
        else:
            yield AgentTurn(said)

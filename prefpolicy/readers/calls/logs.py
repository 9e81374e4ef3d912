"""Find which agent wrote a log, and read its calls if the session was in this repository."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from prefpolicy.errors import InputError
from prefpolicy.readers.agents import claude_code, codex, gemini
from prefpolicy.readers.agents.turns import place_of
from prefpolicy.readers.calls import claude_code as claude_calls
from prefpolicy.readers.calls import codex as codex_calls
from prefpolicy.readers.calls import gemini as gemini_calls
from prefpolicy.readers.calls.call import Call, CallReader
from prefpolicy.readers.files import opened
from prefpolicy.readers.json_fields import Record, parsed, part
from prefpolicy.readers.names import Names
from prefpolicy.readers.options import ReadOptions
from prefpolicy.readers.source import Source


class LoggedSession(NamedTuple):
    #: The folder that it began in.
    folder: str
    calls: list[Call]


class _LogFormat(NamedTuple):
    reader: CallReader
    #: The session's folder, and its repository's URL if the log has that. None for another
    #: agent's log, and for a sub-agent's, which is read with its parent's.
    place: Callable[[Source], tuple[str, str] | None]


def _claude_place(source: Source) -> tuple[str, str] | None:
    start = claude_code.start_of(parsed(value) for _, value in source.first_values)
    return (start.folder, "") if start and claude_code.recognises(source) else None


def _codex_place(source: Source) -> tuple[str, str] | None:
    header = part(_first(source, lambda each: each.get("type") == "session_meta"), "payload")
    return codex.where_of(header) if header and not codex.is_subagent(header) else None


def _gemini_place(source: Source) -> tuple[str, str] | None:
    header = _first(source, lambda each: "projectHash" in each)
    is_session = gemini.recognises(source) and header.get("kind") != "subagent"
    return (gemini.folder_of(source, header), "") if is_session else None


def _first(source: Source, test: Callable[[Record], bool]) -> Record:
    return next(filter(test, (parsed(value) for _, value in source.first_values)), {})


#: By the name that `--from` takes.
AGENTS = {
    "claude": _LogFormat(claude_calls, _claude_place),
    "codex": _LogFormat(codex_calls, _codex_place),
    "gemini": _LogFormat(gemini_calls, _gemini_place),
}


def sessions_in(file: str, options: ReadOptions) -> Iterator[LoggedSession]:
    """It says nothing of a damaged file, since reading the person's words from it does."""
    try:
        for each in opened(file):
            source = Source(*each, options, Names(options), lambda _: None)
            for name, agent in AGENTS.items():
                found = agent.place(source)
                if found and (place := place_of(source, name, *found)) and not place.elsewhere:
                    records = source.records(tolerant=True)
                    yield LoggedSession(found[0], agent.reader.read(Path(source.name), records))
    except (InputError, OSError, UnicodeError):
        return

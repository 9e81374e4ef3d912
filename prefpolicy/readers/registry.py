"""Every format that is read. A new one is a module that fits `Reader`, and a line in `READERS`."""

from collections.abc import Iterator
from typing import Protocol

from prefpolicy.errors import InputError
from prefpolicy.readers.agents import (
    aider,
    claude_code,
    cline,
    cline_sessions,
    codex,
    copilot_chat,
    copilot_cli,
    cursor,
    cursor_state,
    gemini,
    hermes,
    history,
    messages,
    opencode,
    review_comments,
    soat,
    specstory,
)
from prefpolicy.readers.scrub import scrubbed
from prefpolicy.readers.source import Source
from prefpolicy.readers.tables import database, delimited, json_rows, parquet, workbook
from prefpolicy.readers.tables import hermes as hermes_ledger
from prefpolicy.readers.tables.reader import TableReader
from prefpolicy.store.event import Event


class Reader(Protocol):
    def recognises(self, source: Source) -> bool:
        """Whether the file is in this format, by its content."""

    def events(self, source: Source) -> Iterator[Event]:
        """What the file holds, in its order. Secrets are taken out afterwards."""


#: The first that recognises a file reads it. The last takes any text.
READERS: tuple[Reader, ...] = (
    TableReader(workbook),
    TableReader(parquet),
    cursor_state,
    opencode,
    hermes,
    TableReader(database),
    TableReader(hermes_ledger),
    claude_code,
    codex,
    copilot_chat,
    copilot_cli,
    gemini,
    cursor,
    cline,
    cline_sessions,
    history,
    aider,
    specstory,
    soat,
    review_comments,
    messages,
    TableReader(json_rows),
    TableReader(delimited),
)


def read(source: Source) -> Iterator[Event]:
    """The file's events, safe to store."""
    if source.options.found:
        return _found(source)
    reader = _reader_of(source)
    if isinstance(reader, TableReader):  # It cleans and counts its rows as it checks them.
        return reader.events(source)
    return _cleaned(reader, source)


def _reader_of(source: Source) -> Reader:
    return next(each for each in READERS if each.recognises(source))


def _found(source: Source) -> Iterator[Event]:
    """Read a log that was found and not named. An error in it does not stop the run."""
    try:
        if not isinstance(reader := _reader_of(source), TableReader):
            yield from _cleaned(reader, source)
    except InputError as error:
        source.is_export = False  # So it is tried again.
        source.notify(str(error))


def _cleaned(reader: Reader, source: Source) -> Iterator[Event]:
    notes: list[str] = []
    notify, source.notify = source.notify, notes.append
    try:
        for event in reader.events(source):
            source.rows += 1
            yield scrubbed(event)
        if not source.rows and not notes:
            source.explain("holds nothing that a person typed or decided.")
    finally:
        source.notify = notify
        for note in dict.fromkeys(notes):
            notify(note)

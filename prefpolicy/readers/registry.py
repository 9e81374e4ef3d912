"""Every format that is read. A new one is a module that fits `Reader`, and a line in `READERS`."""

from collections.abc import Iterator
from typing import Protocol

from prefpolicy.evidence.event import Event
from prefpolicy.readers.agents import claude_code, codex, review_comments, soat
from prefpolicy.readers.scrub import scrubbed
from prefpolicy.readers.source import Source
from prefpolicy.readers.tables import database, delimited, hermes, json_rows, parquet, workbook
from prefpolicy.readers.tables.reader import TableReader


class Reader(Protocol):
    def recognises(self, source: Source) -> bool:
        """Whether the file is in this format, by its content."""

    def events(self, source: Source) -> Iterator[Event]:
        """What the file holds, in its order. Secrets are taken out afterwards."""


#: The first that recognises a file reads it. The last takes any text.
READERS: tuple[Reader, ...] = (
    TableReader(database),
    TableReader(workbook),
    TableReader(parquet),
    TableReader(hermes),
    claude_code,
    codex,
    soat,
    review_comments,
    TableReader(json_rows),
    TableReader(delimited),
)


def read(source: Source) -> Iterator[Event]:
    """The file's events, safe to store."""
    reader = next(each for each in READERS if each.recognises(source))
    if isinstance(reader, TableReader):  # It cleans and counts its rows as it checks them.
        return reader.events(source)
    return _cleaned(reader.events(source), source)


def _cleaned(events: Iterator[Event], source: Source) -> Iterator[Event]:
    for event in events:
        source.rows += 1
        yield scrubbed(event)

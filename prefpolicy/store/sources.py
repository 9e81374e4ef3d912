"""The `sources` table: each file that was read, and how.

A nightly export overwrites one path with new rows, and those must accumulate. So a source is a
path together with its content. A file that has only grown is still the same source.
"""

import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass, fields
from pathlib import PurePath
from typing import NamedTuple

from prefpolicy.store.event import Event, Message


@dataclass
class SourceRecord:
    #: A file's whole path, or the name of a command.
    path: str
    #: The options that decide what its rows mean.
    options: str = ""
    #: The size and the hash of its content.
    size: int = 0
    digest: str = ""
    #: While this is the same, reading the file again would give nothing new. Empty if unknown.
    state: str = ""
    #: What it held, as in `Intake`.
    rows: int = 0
    corrections: int = 0
    skipped: int = 0
    has_chat: bool = False
    #: It is a table, and not an agent's log or a file of review comments.
    is_table: bool = False
    id: int | None = None


class Reading(NamedTuple):
    """A source and its events. Its counts are filled in while the events are read."""

    source: SourceRecord
    events: Iterable[Event | Message]
    #: The hash of the content's first so many bytes.
    digest_of: Callable[[int], str] = lambda _: ""
    #: Called if it takes the place of an earlier reading.
    on_replace: Callable[[], None] = lambda: None


class CorrectedSources(NamedTuple):
    """The ids of the sources that a reading corrects, because they had other options."""

    #: All their content is read again.
    replaced: list[int]
    #: They had its path but other content, which may share some rows with it.
    overlapping: list[int]


_COLUMNS = ", ".join(field.name for field in fields(SourceRecord))


def has_path(source_id: int) -> bool:
    """A migrated source may have only its file's name. Its rows go to the next that gives them."""
    return source_id > 0


def latest_by_path(db: sqlite3.Connection) -> dict[str, SourceRecord]:
    return {each.path: each for each in _select(db, "TRUE")}


def compare(db: sqlite3.Connection, reading: Reading) -> CorrectedSources:
    """Also gives the source its id: a new one, unless it continues an earlier source."""
    new, earlier = reading.source, CorrectedSources([], [])
    known = _select(db, "path = ? OR (digest = ? AND size)", new.path, new.digest)
    for old in known:
        may_have_grown = old is known[-1] and 0 < old.size < new.size
        digest = reading.digest_of(old.size) if may_have_grown else new.digest
        is_held = digest == old.digest
        if old.options != new.options and old.id:
            (earlier.replaced if is_held else earlier.overlapping).append(old.id)
        elif is_held and old.path == new.path:
            new.id = old.id
    save(db, new)
    return earlier


def save(db: sqlite3.Connection, source: SourceRecord) -> None:
    values = astuple(source)
    query = f"INSERT OR REPLACE INTO sources ({_COLUMNS}) VALUES ({', '.join('?' * len(values))})"
    source.id = db.execute(query, values).lastrowid


def under(db: sqlite3.Connection, path: str) -> list[int]:
    """The ids of the sources at this path, or in this folder."""
    return [
        number
        for number, each in db.execute("SELECT id, path FROM sources")
        if PurePath(each).is_relative_to(path if has_path(number) else PurePath(path).name or path)
    ]


def read_all_again(db: sqlite3.Connection) -> None:
    """Something was removed that an unchanged file may have to give again."""
    db.execute("UPDATE sources SET state = '' WHERE state != ''")


def _select(db: sqlite3.Connection, where: str, *values: str) -> list[SourceRecord]:
    query = f"SELECT {_COLUMNS} FROM sources WHERE id > 0 AND ({where}) ORDER BY id"
    return [SourceRecord(*row) for row in db.execute(query, values)]

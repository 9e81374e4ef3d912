"""What all formats of table share: chunks of rows, finding the header, and cells as text."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import groupby, islice
from typing import Any, NamedTuple, TypeAlias

from prefpolicy.readers.source import NotAnExportError, Source, quoted
from prefpolicy.readers.tables.suggest import suggested_map
from prefpolicy.store.tables import batched

#: A row's line or number, and its cells by our names. A column that the export lacks is absent.
TableRow: TypeAlias = tuple[int | str, Mapping[str, str]]
SAMPLE_ROWS = 500
#: How many rows are cleaned at a time. So few stay in the processor's cache.
CHUNK_ROWS = 512


class Chunk(NamedTuple):
    """Some rows of a table, by column. That is several times quicker to clean than row by row."""

    places: Sequence[int | str]
    #: By our names. A column that the export lacks is absent.
    columns: Mapping[str, Sequence[str]]

    def column(self, name: str) -> Sequence[str]:
        return self.columns.get(name) or [""] * len(self.places)


def in_chunks(rows: Callable[[Source], Iterable[TableRow]]) -> Callable[[Source], Iterator[Chunk]]:
    """A decorator for a format that finds it easier to give one row at a time."""

    def chunks(source: Source) -> Iterator[Chunk]:
        # A row without an `actor` column is a person's, and one with an empty actor is not.
        for _, alike in groupby(rows(source), lambda row: "actor" in row[1]):
            for some in batched(alike, CHUNK_ROWS):
                places, cells = zip(*some, strict=True)
                names = set[str]().union(*cells)
                yield Chunk(places, {n: [each.get(n, "") for each in cells] for n in names})

    return chunks


def cell(value: Any) -> str:
    """A typed value as a delimited file would spell it."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value.isoformat() if isinstance(value, date) else str(value)


def keep_sample(header: Sequence[str], rows: Iterable[Iterable[Any]], source: Source) -> None:
    source.sample = []
    for row in islice(rows, SAMPLE_ROWS):
        source.sample.append(dict(zip(header, map(cell, row), strict=False)))


def header_row(top: Sequence[list[str]], source: Source, prefix: str = "") -> int | None:
    """Which of a table's first rows is its header. Titles may stand above it, but no event."""
    names = source.names
    filled = [index for index, row in enumerate(top) if "".join(row).strip()]
    ours = [len(names.positions(top[at])) * names.is_header(top[at]) for at in filled]
    # An echoed query names columns too, but fewer than the header below it.
    found = (
        at
        for at, here, below in zip(filled, ours, [*ours[1:], 0], strict=False)
        if here >= max(below, 1)
    )
    index = next(found, None)
    if index is None:
        return None
    for marker in names.positions(top[index]).get("event_type", ()):
        for number, row in enumerate(top[:index], 1):
            if len(row) == len(top[index]) and names.event_type(row[marker]) != "seen":
                source.bad_row(f"{prefix}{number}", "the row stands above the header")
    return index


def locate(header: list[str], source: Source) -> dict[str, int]:
    """The position of each of our columns in a header."""
    positions = source.names.positions(header)
    if not source.names.is_header(header):
        raise no_header(header, source)
    for ours, found in positions.items():
        # MongoDB adds its own `_id` to documents that have an `id`. Either names the row.
        if len([index for index in found if header[index] != "_id"]) > 1:
            raise source.error(
                f"columns {found[0] + 1} and {found[1] + 1} are both {quoted(header[found[0]])}. "
                f"Rename the one that is not the event's `{ours}`."
            )
    note_unmatched(positions, source)
    return {ours: found[0] for ours, found in positions.items()}


def note_unmatched(present: Iterable[str], source: Source) -> None:
    for ours in sorted(source.names.mapped.keys() - set(present)):
        source.note(f"has no column {quoted(source.names.mapped[ours][0])} to read as `{ours}`.")


def no_header(header: Iterable[str], source: Source) -> NotAnExportError:
    shown = ", ".join(map(quoted, islice(filter(None, header), 12)))
    ours = "sender" if source.options.any_rows else "event_type"
    wanted = source.names.mapped.get(ours, [ours])[0]
    return source.unknown(
        f"there is no `{wanted}` column{f' among {shown}' if shown else ''}. "
        f"Add a header row, or name the column with --map {ours}=THEIRS." + suggested_map(source)
    )

"""The shape that every flat format is brought into: runs of rows, by column, as text."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import islice
from typing import Any, NamedTuple

from prefpolicy.evidence.batch import BATCH_ROWS
from prefpolicy.readers.context import NotAnExportError, ReadContext, quoted


class Chunk(NamedTuple):
    #: By our names. A column that the export lacks is absent.
    columns: dict[str, Sequence[str]]
    #: Each row's line or number.
    places: Sequence[int | str]

    def without(self, rows: Iterable[int]) -> "Chunk":
        gone = set(rows)
        if not gone:
            return self
        kept = [row for row in range(len(self.places)) if row not in gone]
        columns: dict[str, Sequence[str]] = {
            name: [column[row] for row in kept] for name, column in self.columns.items()
        }
        return Chunk(columns, [self.places[row] for row in kept])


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


def cells(values: Sequence[Any]) -> Sequence[str]:
    return values if set(map(type, values)) == {str} else list(map(cell, values))


def runs(rows: Iterable[Any]) -> Iterator[list[Any]]:
    rest = iter(rows)
    while run := list(islice(rest, BATCH_ROWS)):
        yield run


def header_row(top: Sequence[list[str]], reading: ReadContext, prefix: str = "") -> int | None:
    """Which of a table's first rows is its header. Titles may stand above it, but no event."""
    names = reading.names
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
                reading.bad_row(f"{prefix}{number}", "the row stands above the header")
    return index


def locate(header: list[str], reading: ReadContext) -> dict[str, int]:
    """The position of each of our columns in a header."""
    positions = reading.names.positions(header)
    if not reading.names.is_header(header):
        raise no_header(header, reading)
    for ours, found in positions.items():
        if len(found) > 1:
            raise reading.error(
                f"columns {found[0] + 1} and {found[1] + 1} are both {quoted(header[found[0]])}. "
                f"Rename the one that is not the event's `{ours}`."
            )
    note_unmatched(positions, reading)
    return {ours: found[0] for ours, found in positions.items()}


def note_unmatched(present: Iterable[str], reading: ReadContext) -> None:
    for ours in sorted(reading.names.mapped.keys() - set(present)):
        reading.note(f"has no column {quoted(reading.names.mapped[ours][0])} to read as `{ours}`.")


def no_header(header: Iterable[str], reading: ReadContext) -> NotAnExportError:
    shown = ", ".join(map(quoted, islice(filter(None, header), 12)))
    ours = "sender" if reading.options.any_rows else "event_type"
    wanted = reading.names.mapped.get(ours, [ours])[0]
    return reading.unknown(
        f"there is no `{wanted}` column{f' among {shown}' if shown else ''}. "
        f"Add a header row, or name the column with --map {ours}=THEIRS."
    )

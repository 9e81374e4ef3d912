"""JSON objects as the rows of a flat export."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import Any

from prefpolicy.evidence.digest import Memo
from prefpolicy.readers.context import ReadContext, quoted
from prefpolicy.readers.json_fields import Record
from prefpolicy.readers.tables.header import Chunk, cells, note_unmatched, runs
from prefpolicy.text.safe import one_line


class JsonRows:
    def __init__(self, reading: ReadContext) -> None:
        self._reading = reading
        self._layouts: Memo[tuple[str, ...], dict[str, str]] = Memo(self._layout)
        self._headers: Memo[tuple[str, ...], bool] = Memo(
            lambda keys: reading.names.is_header(list(keys))
        )
        #: Mapped names such as `mail.from`, which may lead into nested objects.
        self._paths = [
            name for each in reading.names.mapped.values() for name in each if "." in name
        ]

    def recognises(self, record: Record) -> bool:
        return self._is_row(record) or self._wrapped(record) is not None

    def chunks(self, records: Iterable[tuple[int, Record]]) -> Iterator[Chunk]:
        present: set[str] = set()
        for run in runs(self._rows(records)):
            places, rows = zip(*run, strict=True)
            self._require_plain_sender(places[0], rows[0])
            columns = self._columns(rows)
            present.update(columns)
            # Once any row has named its actor, a row that names none is nobody's.
            if "actor" in present:
                columns.setdefault("actor", [""] * len(rows))
            yield Chunk(columns, places)
        note_unmatched(present, self._reading)

    def _rows(self, records: Iterable[tuple[int, Record]]) -> Iterator[tuple[int | str, Record]]:
        previous = number = 0
        for line, record in records:
            wrapped = None if self._is_row(record) else self._wrapped(record)
            for row in (record,) if wrapped is None else wrapped:
                number += 1
                place = f"{line} (record {number})" if wrapped or line == previous else line
                if isinstance(row, dict):
                    yield place, self._flattened(row)
                else:
                    self._reading.bad_row(place, "this is not a JSON object")
            previous = line

    def _require_plain_sender(self, place: int | str, row: Record) -> None:
        key = self._layouts[tuple(row)].get("sender", "")
        if key and isinstance(row[key], dict) and row[key]:
            raise self._reading.error(
                f"the sender is an object, with {', '.join(map(quoted, list(row[key])[:8]))}. "
                f"Name the field that holds the address: --map sender={one_line(key)}.FIELD",
                place,
            )

    def _columns(self, rows: Sequence[Record]) -> dict[str, Sequence[str]]:
        layouts = self._layouts.column(map(tuple, rows))
        if layouts.count(layouts[0]) == len(layouts):
            return {ours: cells([row[key] for row in rows]) for ours, key in layouts[0].items()}
        pairs = list(zip(rows, layouts, strict=True))
        return {
            ours: cells([row[layout[ours]] if ours in layout else "" for row, layout in pairs])
            for ours in set().union(*layouts)
        }

    def _layout(self, keys: tuple[str, ...]) -> dict[str, str]:
        found = self._reading.names.positions(list(keys))
        return {ours: keys[indexes[0]] for ours, indexes in found.items()}

    def _flattened(self, record: Record) -> Record:
        if not self._paths:
            return record
        nested = {path: reduce(_inner, path.split("."), record) for path in self._paths}
        return {path: value for path, value in nested.items() if value is not None} | dict(record)

    def _is_row(self, record: Record) -> bool:
        return self._headers[tuple(self._flattened(record))]

    def _wrapped(self, record: Record, depth: int = 2) -> list[Any] | None:
        """The rows in an envelope such as `{"data": [...]}`."""
        for value in record.values():
            if isinstance(value, list) and any(
                isinstance(row, dict) and self._is_row(row) for row in value[:20]
            ):
                return value
            if depth and isinstance(value, dict) and (rows := self._wrapped(value, depth - 1)):
                return rows
        lists = [value for value in record.values() if isinstance(value, list)]
        named = record.keys() & {"data", "events", "rows", "results", "records", "items"}
        return [] if named and lists == [[]] else None


def _inner(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None

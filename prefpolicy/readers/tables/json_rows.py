"""JSON objects as the rows of a flat export."""

from collections.abc import Iterator
from functools import lru_cache, reduce
from itertools import chain, islice
from typing import Any

from prefpolicy.readers.json_fields import Record
from prefpolicy.readers.json_stream import Broken
from prefpolicy.readers.limits import MAX_DEPTH
from prefpolicy.readers.source import Source, quoted
from prefpolicy.readers.tables.header import (
    SAMPLE_ROWS,
    TableRow,
    cell,
    in_chunks,
    no_header,
    note_unmatched,
)
from prefpolicy.text.safe import one_line

#: How far ahead to look for an `actor`.
_FIRST_ROWS = 512
_MONGO = ("$oid", "$date", "$uuid", "$numberLong", "$numberInt", "$numberDouble", "$numberDecimal")


def recognises(source: Source) -> bool:
    return source.is_json


@in_chunks
def rows(source: Source) -> Iterator[TableRow]:
    objects = _Objects(source)
    source.sample = _sample(source)
    if not source.has_record(objects.holds_rows):
        _explain(source)
        return
    rest = objects.rows()
    first = list(islice(rest, _FIRST_ROWS))
    present = {name for _, cells in first for name in cells}
    for place, cells in chain(first, rest):
        present.update(cells)
        # Where any row names its actor, a row that names none is nobody's.
        yield place, {"actor": "", **cells} if "actor" in present else cells
    note_unmatched(present, source)


def _sample(source: Source) -> list[dict[str, str]]:
    """The first objects, or those of the one list in the first, with nested names such as `a.b`."""
    records = [value for _, value in source.first_values if isinstance(value, dict)]
    if len(records) == 1:
        lists = [value for value in records[0].values() if isinstance(value, list)]
        records = _frame(records[0]) or (lists[0] if len(lists) == 1 else records)
    sample = []
    for record in map(_plain, records[:SAMPLE_ROWS]):
        pairs = list(record.items()) if isinstance(record, dict) else []
        pairs += [(f"{a}.{b}", v) for a, i in pairs if isinstance(i, dict) for b, v in i.items()]
        sample.append({name: cell(value) for name, value in pairs})
    return sample


def _frame(record: Record) -> list[Any] | None:
    """The rows of a data frame, as pandas writes it: split, by column or by index."""
    columns, data = record.get("columns"), record.get("data")
    if (
        isinstance(columns, list)
        and isinstance(data, list)
        and all(isinstance(r, list) for r in data)
    ):
        return [dict(zip(map(str, columns), row, strict=False)) for row in data]
    parts = list(record.values())
    if not parts or not all(
        isinstance(each, dict) and each.keys() == parts[0].keys() for each in parts
    ):
        return None
    if all(map(str.isdecimal, record)):
        return parts
    return [{name: column[index] for name, column in record.items()} for index in parts[0]]


def _plain(value: Any, depth: int = 0) -> Any:
    """`value` without the wrappers of MongoDB's extended JSON, such as `{"$date": ...}`."""
    if not isinstance(value, dict) or depth > MAX_DEPTH:
        return value
    if len(value) == 1 and (wrapper := next(iter(value))) in _MONGO:
        return _plain(value[wrapper], depth + 1)
    return {name: _plain(inner, depth + 1) for name, inner in value.items()}


def _explain(source: Source) -> None:
    """Raise the reason why no reader takes this JSON, unless it is an empty array."""
    for line, first in source.first_values:
        if isinstance(first, Broken):
            raise source.error(f"{first.cause}. Fix it, or export the file again.", line)
        if not isinstance(first, dict):
            raise source.unknown(
                'its rows are not JSON objects. Export each as {"event_type": ...}, or export CSV.'
            )
        raise no_header(source.sample[0] if source.sample else first, source)


class _Objects:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._columns = lru_cache(1024)(self._find_columns)
        self._is_header = lru_cache(1024)(lambda keys: source.names.is_header(list(keys)))
        #: Mapped names such as `mail.from`, which may lead into nested objects.
        self._paths = [name for name in chain(*source.names.mapped.values()) if "." in name]

    def holds_rows(self, record: Record) -> bool:
        return self._is_row(record) or self._inside(record) is not None

    def _inside(self, record: Record) -> list[Any] | None:
        """The rows that `record` holds, unless it is one itself."""
        if (frame := _frame(record)) is not None and all(map(self._is_row, frame[:1])):
            return frame
        return None if self._is_row(record) else self._wrapped(record)

    def rows(self) -> Iterator[TableRow]:
        previous = number = 0
        for line, record in self._source.records():
            wrapped = self._inside(record)
            for row in (record,) if wrapped is None else wrapped:
                number += 1
                place = f"{line} (record {number})" if wrapped or line == previous else line
                if not isinstance(row, dict):
                    self._source.bad_row(place, "this is not a JSON object")
                    continue
                flat = self._flattened(row)
                columns = self._columns(tuple(flat))
                if number == 1 and "sender" in columns:
                    self._require_plain(columns["sender"], flat, place)
                yield place, {ours: cell(_plain(flat[key])) for ours, key in columns.items()}
            previous = line

    def _require_plain(self, key: str, row: Record, place: int | str) -> None:
        if isinstance(_plain(row[key]), dict) and row[key]:
            raise self._source.error(
                f"the sender is an object, with {', '.join(map(quoted, list(row[key])[:8]))}. "
                f"Name the field that holds the address: --map sender={one_line(key)}.FIELD",
                place,
            )

    def _find_columns(self, keys: tuple[str, ...]) -> dict[str, str]:
        found = self._source.names.positions(list(keys))
        return {ours: keys[indexes[0]] for ours, indexes in found.items()}

    def _flattened(self, record: Record) -> Record:
        if not self._paths:
            return record
        nested = {path: reduce(_inner, path.split("."), record) for path in self._paths}
        return {path: value for path, value in nested.items() if value is not None} | dict(record)

    def _is_row(self, record: Record) -> bool:
        return self._is_header(tuple(self._flattened(record)))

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

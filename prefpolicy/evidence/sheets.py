"""Acts into the store's `acts` table and out again. Each of its rows is a sheet of many acts."""

import json
import sqlite3
import struct
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from prefpolicy.evidence.batch import CORRECTIONS
from prefpolicy.evidence.database import intact
from prefpolicy.evidence.digest import checksum
from prefpolicy.evidence.row import Act

#: Acts a sheet: replacing or erasing one rewrites its whole sheet.
_SHEET_ACTS = 1024
#: The fields in a sheet's `numbers`, eight bytes a value, with their `struct` codes.
_NUMBERS = {"key": "q", "event": "q", "item": "q", "thread": "q", "turn": "q", "time": "d"}
#: Fields with few values. Sharing their strings halves the memory that acts take.
_REPEATED = {"type", "sender", "name", "source", "kind", "priority", "after", "project", "person"}
_SINCE_FORMAT_2 = {"context": [""], "message": [""], "alone": [False]}
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class Sheet:
    """Acts by column, which loads several times faster than one by one."""

    id: int
    #: When its acts were first stored.
    stored: float
    numbers: bytes
    #: The other fields as JSON, by name. A value that all the acts share is there once.
    fields: bytes

    def __len__(self) -> int:
        return len(self.numbers) // (8 * len(_NUMBERS))

    def column(self, name: str) -> Sequence[Any]:
        start = 8 * len(self) * list(_NUMBERS).index(name)
        return struct.unpack_from(f"<{len(self)}{_NUMBERS[name]}", self.numbers, start)

    def acts(self) -> list[Act]:
        columns = {name: self.column(name) for name in _NUMBERS}
        for name, values in (_SINCE_FORMAT_2 | json.loads(self.fields)).items():
            shared = list(map(sys.intern, values)) if name in _REPEATED else values
            columns[name] = shared * (len(self) // len(shared))
        rows = zip(*map(columns.__getitem__, Act._fields), strict=True)
        return list(map(partial(tuple.__new__, Act), rows))


def sheets(db: sqlite3.Connection) -> Iterator[Sheet]:
    query = "SELECT id, CAST(stored AS REAL), checksum, numbers, fields FROM acts ORDER BY id"
    for sheet_id, stored, expected, numbers, fields in db.execute(query):
        yield Sheet(sheet_id, stored or 0.0, intact(expected, numbers, fields), fields)


def load_acts(db: sqlite3.Connection) -> list[Act]:
    return [act for sheet in sheets(db) for act in sheet.acts()]


def add_acts(db: sqlite3.Connection, acts: Sequence[Act]) -> int:
    """Store each act once. Returns how many corrections are new."""
    best: dict[int, Act] = {}
    for act in acts:
        best[act.key] = min(act, best[act.key], key=_rank) if act.key in best else act
    known, events, overlapping = set[int](), set[int](), []
    for sheet in sheets(db):
        events.update(sheet.column("event"))
        if again := best.keys() & sheet.column("key"):
            known |= again
            overlapping.append(sheet)
    for sheet in overlapping:
        _improve(db, sheet, best)
    fresh, now = [act for act in best.values() if act.key not in known], time.time()
    for start in range(0, len(fresh), _SHEET_ACTS):
        _add_sheet(db, None, now, fresh[start : start + _SHEET_ACTS])
    new = {act.event for act in acts if act.type in CORRECTIONS and act.key not in known}
    return len(new - events)


def rewrite(db: sqlite3.Connection, sheet: Sheet, acts: Sequence[Act]) -> None:
    db.execute("DELETE FROM acts WHERE id = ?", (sheet.id,))
    if acts:
        _add_sheet(db, sheet.id, sheet.stored, acts)


def _improve(db: sqlite3.Connection, sheet: Sheet, copies: Mapping[int, Act]) -> None:
    old = sheet.acts()
    # A release that picks another sentence from a message must not take away one that is cited.
    pairs = ((act, copies.get(act.key, act)) for act in old)
    new = [min(act, copy, key=_rank) if copy.text == act.text else act for act, copy in pairs]
    if new != old:
        rewrite(db, sheet, new)


def _rank(act: Act) -> tuple[object, ...]:
    """Of two copies of a row the same one stays, whichever came first."""
    lacks = (not act.project, act.relayed, not act.message, not act.context)
    return *lacks, -act.time, -act.turn, not act.name, act


def _add_sheet(
    db: sqlite3.Connection, sheet_id: int | None, stored: float, acts: Sequence[Act]
) -> None:
    columns = dict(zip(Act._fields, zip(*acts, strict=True), strict=True))
    numbers = b"".join(
        struct.pack(f"<{len(acts)}{code}", *columns.pop(name)) for name, code in _NUMBERS.items()
    )
    brief = {
        name: values[:1] if values.count(values[0]) == len(acts) else values
        for name, values in columns.items()
    }
    blobs = (numbers, _encode(brief).encode())
    db.execute(
        "INSERT INTO acts VALUES (?, ?, ?, ?, ?)", (sheet_id, stored, checksum(*blobs), *blobs)
    )

"""Acts, activity and the marks of erasing, in their tables. The caller holds the transaction."""

import json
import sqlite3
import struct
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, Literal

from prefpolicy.evidence.acts import Act
from prefpolicy.evidence.batch import BATCH_ROWS, CORRECTIONS
from prefpolicy.evidence.clock import QUARTER_HOUR
from prefpolicy.evidence.database import counter, intact, set_counter
from prefpolicy.evidence.delivery import Delivery
from prefpolicy.evidence.digest import checksum, digest

#: Counters: the corrections stored since the last run, and the quarter hour erased up to.
UNREPORTED, HORIZON = "unreported", "horizon"

#: Fields with few values. Sharing their strings halves the memory that acts take.
_REPEATED = {"type", "sender", "name", "source", "kind", "priority", "after", "project", "person"}
_KEY = struct.Struct("<q")
_LAST_QUARTER = 281_000_000  # In the year 9984.
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def load_acts(db: sqlite3.Connection) -> list[Act]:
    rows, acts = db.execute("SELECT checksum, fields FROM acts"), []
    while some := rows.fetchmany(BATCH_ROWS):
        acts += _decoded(some)
    return acts


def _stored_acts(db: sqlite3.Connection, keys: Iterable[int]) -> Iterator[Act]:
    rest = iter(keys)
    while some := list(islice(rest, BATCH_ROWS)):
        query = f"SELECT checksum, fields FROM acts WHERE key IN ({','.join('?' * len(some))})"
        yield from _decoded(db.execute(query, some))


def _decoded(rows: Iterable[tuple[Any, Any]]) -> list[Act]:
    text = b",".join([intact(expected, fields) for expected, fields in rows])
    columns = zip(Act._fields, zip(*json.loads(b"[%b]" % text), strict=True), strict=False)
    shared = [map(sys.intern, values) if name in _REPEATED else values for name, values in columns]
    return list(map(partial(tuple.__new__, Act), zip(*shared, strict=True)))


def activity(db: sqlite3.Connection) -> list[int]:
    """The start of each quarter of an hour in which a person did something."""
    query = "SELECT quarter FROM activity WHERE quarter BETWEEN 1 AND ? ORDER BY 1"
    return [quarter * QUARTER_HOUR for (quarter,) in db.execute(query, (_LAST_QUARTER,))]


def erased(db: sqlite3.Connection, what: Literal["rows", "items"]) -> set[int]:
    """The hashes left by erasing."""
    rows = db.execute("SELECT checksum, keys FROM erased WHERE what = ?", (what,))
    return {key for row in rows for (key,) in _KEY.iter_unpack(intact(*row))}


def add_erased(db: sqlite3.Connection, what: Literal["rows", "items"], keys: set[int]) -> None:
    blob = b"".join(map(_KEY.pack, sorted(keys)))
    db.execute("INSERT INTO erased VALUES (?, ?, ?)", (what, checksum(blob), blob))


def marks(key: int, item: int, when: float) -> tuple[int, ...]:
    """The hashes by which an erased row is known again, in an export of any shape."""
    return (key, digest(f"{item}\0{int(when)}")) if item and when else (key,)


def add(db: sqlite3.Connection, delivery: Delivery, gone: set[int]) -> int:
    """Store the acts and the activity, but nothing `gone`. Returns how many corrections are new."""
    acts = delivery.acts
    if gone:
        acts = [act for act in acts if gone.isdisjoint(marks(act.key, act.item, act.time))]
    new = _add_acts(db, acts) if acts else 0
    set_counter(db, UNREPORTED, counter(db, UNREPORTED) + new)
    horizon = counter(db, HORIZON)
    quarters = [(int(quarter),) for quarter in sorted(delivery.activity) if quarter >= horizon]
    db.executemany("INSERT OR IGNORE INTO activity VALUES (?)", quarters)
    return new


def _add_acts(db: sqlite3.Connection, acts: Sequence[Act]) -> int:
    stored = dict(db.execute("SELECT key, event FROM acts"))
    new = {act.event for act in acts if act.type in CORRECTIONS and act.key not in stored}
    new.difference_update(stored.values())
    best: dict[int, Act] = {}
    for act in acts:
        best[act.key] = min(act, best[act.key], key=_rank) if act.key in best else act
    for old in _stored_acts(db, best.keys() & stored.keys()):
        if _rank(old) <= _rank(best.get(old.key, old)):
            best.pop(old.key, None)
    now, blobs = time.time(), ((act, _encode(act).encode()) for act in best.values())
    db.executemany(
        "INSERT INTO acts VALUES (?, ?, ?, ?, ?) ON CONFLICT (key) "
        "DO UPDATE SET checksum = excluded.checksum, fields = excluded.fields",
        ((act.key, act.event, now, checksum(blob), blob) for act, blob in blobs),
    )
    return len(new)


def _rank(act: Act) -> tuple[object, ...]:
    """Of two copies of a row the same one stays, whichever came first."""
    return not act.project, act.relayed, -act.time, -act.turn, act

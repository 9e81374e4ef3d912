"""Acts into the store's tables and out again. The caller holds the transaction."""

import sqlite3
import struct
import time
from collections.abc import Sequence
from functools import partial
from operator import itemgetter
from typing import Literal

from prefpolicy.evidence.acts import Act
from prefpolicy.evidence.batch import CORRECTIONS
from prefpolicy.evidence.database import counter, set_counter
from prefpolicy.evidence.delivery import Delivery
from prefpolicy.evidence.digest import digest

#: Counters: the corrections stored since the last run, and the quarter hour erased up to.
UNREPORTED, HORIZON = "unreported", "horizon"

_KEY = struct.Struct("<q")
_COLUMNS = ", ".join(Act._fields)
_OFFERED = ", ".join(f"excluded.{name}" for name in Act._fields)
# Of two copies of a row the same one stays, whichever came first.
_RANK = "({0}project = '', -{0}time, -{0}turn, {0}origin, {0}item, {0}text, {0}thread, {0}run)"
_ADD_ACT = f"""
    INSERT INTO acts VALUES ({"?, " * len(Act._fields)} ?)
    ON CONFLICT (key) DO UPDATE SET ({_COLUMNS}) = ({_OFFERED})
    WHERE {_RANK.format("excluded.")} < {_RANK.format("")}
"""


def load_acts(db: sqlite3.Connection) -> list[Act]:
    return list(map(partial(tuple.__new__, Act), db.execute(f"SELECT {_COLUMNS} FROM acts")))


def erased(db: sqlite3.Connection, what: Literal["rows", "items"]) -> set[int]:
    """The hashes left by erasing."""
    blobs = db.execute(f"SELECT {what} FROM erased")
    return {key for (blob,) in blobs for (key,) in _KEY.iter_unpack(blob)}


def add_erased(db: sqlite3.Connection, rows: set[int], items: set[int]) -> None:
    blobs = [b"".join(map(_KEY.pack, sorted(keys))) for keys in (rows, items)]
    db.execute("INSERT INTO erased VALUES (?, ?)", blobs)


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
    new = {act.event for act in acts if act.type in CORRECTIONS}
    new.difference_update(event for (event,) in db.execute("SELECT event FROM acts"))
    now = (time.time(),)
    db.executemany(_ADD_ACT, (act + now for act in sorted(acts, key=itemgetter(0))))
    return len(new)

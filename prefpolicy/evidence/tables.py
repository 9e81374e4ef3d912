"""A delivery's acts and activity, and the marks of erasing. The caller holds the transaction."""

import sqlite3
import struct
from typing import Literal

from prefpolicy.evidence.clock import QUARTER_HOUR
from prefpolicy.evidence.database import counter, intact, set_counter
from prefpolicy.evidence.delivery import Delivery
from prefpolicy.evidence.digest import checksum, digest
from prefpolicy.evidence.messages import add_messages
from prefpolicy.evidence.sheets import add_acts

#: Counters: the corrections stored since the last run, and the quarter hour erased up to.
UNREPORTED, HORIZON = "unreported", "horizon"

_KEY = struct.Struct("<q")
_LAST_QUARTER = 281_000_000  # In the year 9984.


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
    new = add_acts(db, acts) if acts else 0
    set_counter(db, UNREPORTED, counter(db, UNREPORTED) + new)
    horizon = counter(db, HORIZON)
    add_messages(db, delivery.messages, gone, horizon * QUARTER_HOUR)
    quarters = [(int(quarter),) for quarter in sorted(delivery.activity) if quarter >= horizon]
    db.executemany("INSERT OR IGNORE INTO activity VALUES (?)", quarters)
    return new

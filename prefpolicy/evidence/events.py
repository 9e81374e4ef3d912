"""The `events` table, which is the truth that all else is derived from.

The caller holds the transaction.
"""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from itertools import starmap
from typing import NamedTuple, TypeAlias

from prefpolicy.evidence.clock import QUARTER_HOUR
from prefpolicy.evidence.database import counter, set_counter
from prefpolicy.evidence.event import CORRECTIONS, Event
from prefpolicy.evidence.messages import Message, add_messages
from prefpolicy.evidence.row import BRIEF, Row, RowMaker, erasure_marks

#: A file's path, or the name of a command, and what was read from it.
Source: TypeAlias = tuple[str, Iterable[Event | Message]]

#: Counters: the corrections stored since the last run, and the quarter of an hour erased up to.
UNREPORTED, HORIZON = "unreported", "horizon"
_LAST_QUARTER = 281_000_000  # In the year 9984.

_COLUMNS = ", ".join(Row._fields)
#: Of two copies of a correction the fuller one stays, whichever came first. It is the lesser here.
_RANK = "({0}.project = '', {0}.relayed, {0}.message = '', {0}.context = '', {0}.path = '', "
_RANK += "{0}.channel = '', {0}.addressing = '', -{0}.time, -{0}.turn, {0}.name = '', "
_RANK += ", ".join(f"{{0}}.{name}" for name in Row._fields) + ")"
#: These are no part of a key, so the latest reading that has them is believed.
_PLACING = "{0}channel, {0}addressing, {0}linked"
_IS_MOVED = "excluded.channel || excluded.addressing || excluded.linked != '' AND "
_IS_MOVED += f"({_PLACING.format('')}) != ({_PLACING.format('excluded.')})"
_INSERT_BACKGROUND = f"""
    INSERT INTO events ({", ".join(BRIEF)}, source_id, stored)
    VALUES ({"?, " * len(BRIEF)}?, ?)
    ON CONFLICT (key) DO UPDATE SET ({_PLACING.format("")}) = ({_PLACING.format("excluded.")})
    WHERE {_IS_MOVED}
"""
# A stored text is never replaced, since a rule may cite it.
_INSERT_CORRECTION = f"""
    INSERT INTO events ({_COLUMNS}, source_id, stored) VALUES ({"?, " * len(Row._fields)}?, ?)
    ON CONFLICT (key) DO UPDATE
    SET ({_COLUMNS}) = ({", ".join(f"excluded.{name}" for name in Row._fields)})
    WHERE (excluded.text = text OR excluded.stored = stored)
        AND ({_IS_MOVED} OR {_RANK.format("excluded")} < {_RANK.format("events")})
"""
_COUNT_NEW = f"""
    SELECT count(DISTINCT identity) FROM events AS new
    WHERE rowid > :last AND type IN {CORRECTIONS} AND NOT EXISTS (
        SELECT 1 FROM events WHERE identity != 0 AND identity = new.identity AND rowid <= :last
    )
"""


class Added(NamedTuple):
    #: The corrections that were read, and how many of them the store did not hold.
    corrections: int
    new: int


def add_events(db: sqlite3.Connection, sources: Iterable[Source], project: str) -> Added:
    """Store each event once, unless it was erased. `project` is for those that name none."""
    (last,) = db.execute("SELECT coalesce(max(rowid), 0) FROM events").fetchone()
    gone, horizon, now = erased(db, "row"), counter(db, HORIZON), time.time()
    corrections, quarters, messages = 0, set[int](), list[Message]()
    for path, events in sources:
        maker, stamped = RowMaker(project), (_source_id(db, path), now)
        for event in events:
            if isinstance(event, Message):
                messages.append(event._replace(project=event.project or project))
                continue
            if event.time and event.person and not event.relayed:
                quarters.add(int(event.time // QUARTER_HOUR))
            if event.type == "message":
                continue
            corrections += event.type in CORRECTIONS
            row = maker.row(event)
            if gone and not gone.isdisjoint(erasure_marks(row.key, row.item, row.time)):
                continue
            if row.identity:
                db.execute(_INSERT_CORRECTION, row + stamped)
            else:
                db.execute(_INSERT_BACKGROUND, row[: len(BRIEF)] + stamped)
    add_messages(db, messages, gone, horizon * QUARTER_HOUR)
    active = [(quarter,) for quarter in quarters if quarter >= horizon]
    db.executemany("INSERT OR IGNORE INTO activity VALUES (?)", active)
    (new,) = db.execute(_COUNT_NEW, {"last": last}).fetchone()
    set_counter(db, UNREPORTED, counter(db, UNREPORTED) + new)
    return Added(corrections, new)


def _source_id(db: sqlite3.Connection, path: str) -> int:
    name = path.encode(errors="replace").decode()  # A file's name need not be valid text.
    db.execute("INSERT OR IGNORE INTO sources (path) VALUES (?)", (name,))
    return int(db.execute("SELECT id FROM sources WHERE path = ?", (name,)).fetchone()[0])


def select_corrections(db: sqlite3.Connection, where: str) -> Iterator[Row]:
    """Restores are among them."""
    query = f"SELECT {_COLUMNS} FROM events WHERE identity != 0 AND {where}"
    return starmap(Row, db.execute(query))


def select_background(db: sqlite3.Connection, where: str, *values: object) -> Iterator[Row]:
    query = f"SELECT {', '.join(BRIEF)} FROM events WHERE identity = 0 AND {where}"
    return starmap(Row, db.execute(query, values))


def activity(db: sqlite3.Connection) -> list[int]:
    """The start of each quarter of an hour in which a person did something."""
    query = "SELECT quarter FROM activity WHERE quarter BETWEEN 1 AND ? ORDER BY 1"
    return [quarter * QUARTER_HOUR for (quarter,) in db.execute(query, (_LAST_QUARTER,))]


def erased(db: sqlite3.Connection, what: str) -> set[int]:
    """The hashes that erasing left of each "row" or "item"."""
    return {each for (each,) in db.execute("SELECT hash FROM erasures WHERE what = ?", (what,))}

"""The `events` table, which is the truth that all else is derived from.

The caller holds the transaction.
"""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from itertools import starmap

from prefpolicy.store.clock import QUARTER_HOUR
from prefpolicy.store.conversation_times import note_message
from prefpolicy.store.database import among, counter
from prefpolicy.store.digest import digest
from prefpolicy.store.event import CORRECTIONS
from prefpolicy.store.messages import Message
from prefpolicy.store.row import BRIEF, Row, RowMaker, erasure_marks
from prefpolicy.store.sources import Reading

#: Counters: the corrections stored since the last run, and the quarter of an hour erased up to.
UNREPORTED, HORIZON = "unreported", "horizon"
_LAST_QUARTER = 281_000_000  # In the year 9984.

_COLUMNS = ", ".join(Row._fields)
# Where an item came through is no part of its key, so the latest reading that tells is believed.
# A migrated event has no source until one gives it again.
_INSERT_BACKGROUND = f"""
    INSERT INTO events ({", ".join(BRIEF)}, stored) VALUES ({"?, " * len(BRIEF)}?)
    ON CONFLICT (key) DO UPDATE
    SET channel = excluded.channel, addressing = excluded.addressing, linked = excluded.linked,
        source_id = iif(source_id, source_id, excluded.source_id)
    WHERE source_id = 0 OR excluded.channel || excluded.addressing || excluded.linked
        NOT IN ('', channel || addressing || linked)
"""
_PLACES = ", ".join("?" * len(Row._fields))


def add_events(
    db: sqlite3.Connection, reading: Reading, overlapping: Collection[int], project: str, now: float
) -> list[tuple[Message, int]]:
    """Store each event once, unless it was erased. `project` is for those that name none.

    An event takes the place of what the `overlapping` sources say of its item at its time.
    Returns the messages that are to be stored, each with the source's id.
    """
    source, horizon = reading.source, counter(db, HORIZON)
    maker, quarters, messages = RowMaker(source.id or 0, project), set[int](), list[Message]()
    any_erased = db.execute("SELECT 1 FROM erasures WHERE what = 'row'").fetchone()
    for event in reading.events:
        if isinstance(event, Message):
            messages.append(event._replace(project=event.project or project))
            continue
        if event.time and event.person and not event.relayed:
            quarters.add(int(event.time // QUARTER_HOUR))
        if event.type == "message":
            if event.time >= horizon * QUARTER_HOUR:
                note_message(db, event, project, source.id or 0)
            continue
        source.corrections += event.type in CORRECTIONS
        row = maker.row(event)
        if any_erased and is_erased(db, "row", erasure_marks(row.key, row.item, row.time)):
            continue
        if overlapping and row.item and row.time:
            _remove_earlier(db, row, overlapping)
        if row.identity:
            _add_correction(db, row, now)
        else:
            db.execute(_INSERT_BACKGROUND, (*row[: len(BRIEF)], now))
    active = [(quarter,) for quarter in quarters if quarter >= horizon]
    db.executemany("INSERT OR IGNORE INTO activity VALUES (?)", active)
    recent = (each for each in messages if not 0 < each.time < horizon * QUARTER_HOUR)
    return [
        (each, source.id or 0) for each in recent if not is_erased(db, "row", [digest(each.id)])
    ]


def _add_correction(db: sqlite3.Connection, row: Row, now: float) -> None:
    insert = f"INSERT OR IGNORE INTO events ({_COLUMNS}, stored) VALUES ({_PLACES}, ?)"
    if db.execute(insert, (*row, now)).rowcount:
        return
    query = f"SELECT stored, {_COLUMNS} FROM events WHERE key = ?"
    stored, *fields = db.execute(query, (row.key,)).fetchone()
    old = Row(*fields)
    if not old.source_id:
        db.execute("UPDATE events SET source_id = ? WHERE key = ?", (row.source_id, row.key))
    if old.text != row.text and stored != now:
        return  # A rule may cite the text that an earlier run stored.
    placing, old_placing = ((r.channel, r.addressing, r.linked) for r in (row, old))
    if _gaps(row) < _gaps(old) or (any(placing) and placing != old_placing):
        db.execute(f"UPDATE events SET ({_COLUMNS}) = ({_PLACES}) WHERE key = ?", (*row, row.key))


def _gaps(row: Row) -> tuple[object, ...]:
    """Least for the fuller of two copies of a correction, which stays whichever came first."""
    blanks = (not row.project, row.relayed, not row.message, not row.context, not row.path)
    return *blanks, not row.channel, -row.time, -row.turn, not row.name, row


def _remove_earlier(db: sqlite3.Connection, row: Row, sources: Collection[int]) -> None:
    query = f"DELETE FROM events WHERE item = ? AND time = ? AND {among('source_id', sources)}"
    if db.execute(query, (row.item, row.time)).rowcount:
        corrected = db.execute("SELECT id FROM items WHERE item = ? AND +touched", (row.item,))
        mark_erased(db, "item", [int(name, 16) for (name,) in corrected])


def count_corrections(db: sqlite3.Connection) -> int:
    query = (
        f"SELECT count(DISTINCT identity) FROM events WHERE identity != 0 AND type IN {CORRECTIONS}"
    )
    return int(db.execute(query).fetchone()[0])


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


def mark_erased(db: sqlite3.Connection, what: str, hashes: Iterable[int]) -> None:
    """A "row" is then never stored again. A proposal that cites an "item" may be withdrawn."""
    db.executemany("INSERT OR IGNORE INTO erasures VALUES (?, ?)", ((what, h) for h in hashes))


def is_erased(db: sqlite3.Connection, what: str, hashes: Iterable[int]) -> bool:
    query = "SELECT 1 FROM erasures WHERE what = ? AND hash = ?"
    return any(db.execute(query, (what, each)).fetchone() for each in hashes)

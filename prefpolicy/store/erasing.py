"""Erase items, and keep the hashes by which their rows are left out when they are read again."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date, datetime, time
from itertools import chain, groupby, starmap
from operator import attrgetter
from typing import NamedTuple

from prefpolicy.policy.match import casefold
from prefpolicy.store import replies, sources
from prefpolicy.store.clock import QUARTER_HOUR, seconds_of
from prefpolicy.store.digest import digest
from prefpolicy.store.event import Event, Message
from prefpolicy.store.events import EventWriter
from prefpolicy.store.fold import senders_agree
from prefpolicy.store.item import EVIDENCE_KINDS
from prefpolicy.store.items import touched_items
from prefpolicy.store.lessons import erase_quotes, load_lessons
from prefpolicy.store.messages import as_item, load_messages
from prefpolicy.store.tables import IS_REMARK, LIST, as_list, counter, new_revision, set_counter

#: A counter: the quarter of an hour up to which everything has been erased.
HORIZON = "horizon"

_ROWS = f"""
    SELECT number, key, item_key, time, made_at, coalesce(nullif(time, 0), stored), sender, name,
        identity != 0, item_key = 0 OR (time AND {IS_REMARK})
    FROM events ORDER BY item_key
"""
# A "row" is never stored again. Nor is a "background" row of that item, up to the time `until`.
# A proposal that cites an "item" may be withdrawn.
_MARK = """
    INSERT INTO erasures VALUES (?, ?, ?)
    ON CONFLICT (what, hash) DO UPDATE SET until = max(until, excluded.until)
"""


class _EventRow(NamedTuple):
    """What erasing needs of an event. Fields are as in `Event` unless noted."""

    #: Its place in the view `events`.
    number: int
    key: int
    item_key: int
    time: float
    made_at: float
    #: Its time, or when it was stored if it has none.
    age: float
    sender: str
    name: str
    by_person: bool
    #: It is erased apart from its item, as a dated remark is from its conversation.
    is_separate: bool


def erase(db: sqlite3.Connection, before: date | None, sender: str | None) -> int:
    """Erase the items that meet every given condition. Returns how many there were."""
    cutoff = seconds_of(datetime.combine(before, time())) if before else None
    wanted = None if sender is None else casefold(sender.strip())
    rows = [row for rows in _by_item(db) for row in _chosen(rows, cutoff, wanted)]
    messages = [each.id for each in load_messages(db) if _is_chosen(each, cutoff, wanted)]
    earlier, writer = _item_ids(db), EventWriter(db)
    if cutoff is not None and sender is None:
        horizon = int(min(cutoff, datetime.now().timestamp()) // QUARTER_HOUR)
        db.execute("DELETE FROM activity WHERE quarter * ? < ?", (QUARTER_HOUR, cutoff))
        db.execute("DELETE FROM conversation_times WHERE first < ?", (cutoff,))
        set_counter(db, HORIZON, max(horizon, counter(db, HORIZON)))
    writer.remove(f"number IN {LIST}", as_list(row.number for row in rows))
    db.execute(f"DELETE FROM messages WHERE id IN {LIST}", (as_list(messages),))
    db.executemany(_MARK, chain.from_iterable(map(_marks, rows)))
    db.executemany(_MARK, (("row", digest(message), None) for message in messages))
    db.executemany(_MARK, [("row", key, None) for key in replies.erase(db, cutoff, wanted)])
    return _finish(db, writer, earlier, set(messages))


def erase_source(db: sqlite3.Connection, path: str) -> int:
    """Erase what a file or a folder gave. Returns how many items went. It can be read again."""
    earlier, writer = _item_ids(db), EventWriter(db)
    return _finish(db, writer, earlier, remove_sources(db, writer, sources.under(db, path)))


def remove_sources(db: sqlite3.Connection, writer: EventWriter, ids: Collection[int]) -> set[str]:
    """Returns the ids of the messages that went. What a model found stays."""
    theirs, listed = f"source_id IN {LIST}", (as_list(ids),)
    writer.remove(theirs, *listed)
    deleted = db.execute(f"DELETE FROM messages WHERE {theirs} RETURNING id", listed).fetchall()
    for table in ("conversation_times", *replies.TABLES):
        db.execute(f"DELETE FROM {table} WHERE {theirs}", listed)
    db.execute(f"DELETE FROM sources WHERE id IN {LIST}", listed)
    sources.read_all_again(db)
    new_revision(db, "remarks")
    return {name for (name,) in deleted}


def _finish(
    db: sqlite3.Connection, writer: EventWriter, earlier: dict[str, bool], messages: set[str]
) -> int:
    """Clear all that came from what was removed. Returns how many of the `earlier` items went."""
    writer.items.finish()
    now = _item_ids(db)
    gone = {name for name, touched in earlier.items() if name not in now or touched > now[name]}
    mark_items_erased(db, (name for name in gone if earlier[name]))
    if gone or messages:
        db.execute("DELETE FROM vectors")  # Which text each belongs to is not recorded.
        erase_quotes(db, messages, gone)
    db.execute("DELETE FROM cache")
    new_revision(db, *EVIDENCE_KINDS)
    return len(gone)


def _by_item(db: sqlite3.Connection) -> Iterator[list[_EventRow]]:
    for _, group in groupby(starmap(_EventRow, db.execute(_ROWS)), attrgetter("item_key")):
        rows = list(group)
        yield from ([row] for row in rows if row.is_separate)
        yield [row for row in rows if not row.is_separate]


def _chosen(rows: list[_EventRow], cutoff: float | None, sender: str | None) -> list[_EventRow]:
    """An item goes whole. Its age is that of a person's last act on it, else of its last row."""
    if sender is not None:
        named = [row for row in rows if _is_from(row, sender)]
        rows = [row for row in rows if any(senders_agree(row, each) for each in named)]
    if cutoff is not None and rows:
        last = max(rows, key=lambda row: (row.by_person, row.age))
        return rows if last.age < cutoff else []
    return rows


def _is_chosen(message: Message, cutoff: float | None, sender: str | None) -> bool:
    is_old = cutoff is None or (message.time or message.stored) < cutoff
    return is_old and (sender is None or _is_from(message, sender))


def _is_from(row: _EventRow | Message, sender: str) -> bool:
    return bool(sender) and sender in (casefold(row.sender), casefold(row.name))


def corrected_ids(db: sqlite3.Connection) -> set[str]:
    """Of the touched items, a model's quotes, the messages that wait for one, and replies."""
    messages = load_messages(db)
    lessons = load_lessons(db, messages, touched_items(db, ["remarks"]), set())
    waiting = [as_item(each) for each in messages if each.text]
    ids = {item.id for item in chain(waiting, *(lesson.items for lesson in lessons))}
    ids |= replies.conversation_ids(db)
    return ids.union(name for (name,) in db.execute("SELECT id FROM items WHERE touched"))


def _item_ids(db: sqlite3.Connection) -> dict[str, bool]:
    """Every item's id, and whether it is among `corrected_ids`."""
    ids = {name: False for (name,) in db.execute("SELECT id FROM items")}
    return ids | dict.fromkeys(corrected_ids(db), True)


def _marks(row: _EventRow) -> Iterator[tuple[str, int, float | None]]:
    for moment in {row.time, row.made_at or row.time}:
        yield from (("row", each, None) for each in _row_hashes(row.key, row.item_key, moment))
    if not row.by_person:
        # Any of the rows that were merged into it may have named its sender so, or not at all.
        for sender in {row.sender, row.name, ""}:
            yield "background", _background_hash(row.item_key, sender), row.time


def _row_hashes(key: int, item_key: int, moment: float) -> list[int]:
    """The hashes by which an erased row is recognised, in an export with any columns."""
    by_time = digest(f"{item_key}\0{int(moment)}") if item_key and moment else 0
    return [each for each in (key, by_time) if each]


def _background_hash(item_key: int, sender: str) -> int:
    return digest(f"{item_key}\0{casefold(sender)}")


def without_erased(db: sqlite3.Connection, events: list[Event]) -> list[Event]:
    if not db.execute("SELECT 1 FROM erasures WHERE what IN ('row', 'background')").fetchone():
        return events
    row_hashes = [_row_hashes(each.key, each.item_key, each.time) for each in events]
    item_hashes = [_background_hash(each.item_key, each.sender) for each in events]
    rows = _marked(db, "row", chain.from_iterable(row_hashes)).keys()
    until = _marked(db, "background", item_hashes)
    return [
        event
        for event, hashes, item in zip(events, row_hashes, item_hashes, strict=True)
        if rows.isdisjoint(hashes) and (event.identity or event.time > until.get(item, -1))
    ]


def without_erased_messages(db: sqlite3.Connection, messages: Sequence[Message]) -> list[Message]:
    erased = _marked(db, "row", (digest(each.id) for each in messages))
    return [each for each in messages if digest(each.id) not in erased]


def mark_items_erased(db: sqlite3.Connection, ids: Iterable[str]) -> None:
    db.executemany(_MARK, (("item", int(name, 16), None) for name in ids))


def any_item_erased(db: sqlite3.Connection, ids: Iterable[str]) -> bool:
    return bool(_marked(db, "item", (int(name, 16) for name in ids)))


def _marked(db: sqlite3.Connection, what: str, hashes: Iterable[int]) -> dict[int, float]:
    """Those of the hashes that are marked, each with its `until`."""
    query = f"SELECT hash, until FROM erasures WHERE what = ? AND hash IN {LIST}"
    return dict(db.execute(query, (what, as_list(hashes))))

"""Remove items from the store, leaving only hashes by which they are known again."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import date, datetime, time
from itertools import chain, starmap
from pathlib import PurePath
from typing import NamedTuple

from prefpolicy.policy.match import fold
from prefpolicy.store import items, lookalikes, sources
from prefpolicy.store.clock import QUARTER_HOUR, seconds_of
from prefpolicy.store.database import among, counter, set_counter
from prefpolicy.store.digest import digest
from prefpolicy.store.events import HORIZON, mark_erased
from prefpolicy.store.fold import senders_agree
from prefpolicy.store.lessons import erase_quotes, load_lessons
from prefpolicy.store.messages import as_item, erase_messages, load_messages
from prefpolicy.store.row import IS_REMARK, erasure_marks

_ROWS = f"""
    SELECT key, item, time, coalesce(nullif(time, 0), stored), sender, name, identity != 0,
        item = 0 OR (identity AND time AND {IS_REMARK})
    FROM events
"""


class _Row(NamedTuple):
    key: int
    item: int
    time: float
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
    doomed = [row for rows in _by_item(db) for row in _chosen(rows, cutoff, sender)]
    if cutoff is not None and sender is None:
        horizon = int(min(cutoff, datetime.now().timestamp()) // QUARTER_HOUR)
        db.execute("DELETE FROM activity WHERE quarter * ? < ?", (QUARTER_HOUR, cutoff))
        db.execute("DELETE FROM conversation_times WHERE first < ?", (cutoff,))
        set_counter(db, HORIZON, max(horizon, counter(db, HORIZON)))
    earlier = item_ids(db)
    messages = erase_messages(db, cutoff, sender)
    if not doomed and not messages:
        return 0
    db.execute("DELETE FROM vectors")  # Which text each belongs to is not recorded.
    db.executemany("DELETE FROM events WHERE key = ?", [(row.key,) for row in doomed])
    ids = mark_gone(db, earlier)
    erase_quotes(db, set(messages), ids)
    marks = [mark for row in doomed for mark in erasure_marks(row.key, row.item, row.time)]
    mark_erased(db, "row", chain(marks, map(digest, messages)))
    return len(ids)


def erase_source(db: sqlite3.Connection, path: str) -> int:
    """Erase what a file or a folder gave. Returns how many items went. It can be read again."""
    # Format 1 recorded no source, but a correction's origin starts with its file's name.
    name = PurePath(path).name
    older = "source_id = 0 AND substr(origin, 1, length(:name) + 1) = :name || ':'"
    earlier = item_ids(db)
    messages = remove_sources(db, sources.under(db, path), older, name=name)
    ids = mark_gone(db, earlier)
    if ids:
        db.execute("DELETE FROM vectors")
        erase_quotes(db, messages, ids)
    return len(ids)


def remove_sources(
    db: sqlite3.Connection, source_ids: Collection[int], also: str = "FALSE", **values: str
) -> set[str]:
    """Returns the ids of the messages that went. What a model found stays."""
    theirs = f"WHERE {among('source_id', source_ids)} OR ({also})"
    messages = {name for (name,) in db.execute(f"SELECT id FROM messages {theirs}", values)}
    for table in ("events", "messages"):
        db.execute(f"DELETE FROM {table} {theirs}", values)
    db.execute(f"DELETE FROM conversation_times WHERE {among('source_id', source_ids)}")
    db.execute(f"DELETE FROM sources WHERE {among('id', source_ids)}")
    sources.read_all_again(db)
    return messages


def mark_gone(db: sqlite3.Connection, earlier: dict[str, bool]) -> set[str]:
    """The `earlier` items that went or lost their correction. Their proposals may be withdrawn."""
    now = item_ids(db)
    gone = {name for name, touched in earlier.items() if name not in now or touched > now[name]}
    mark_erased(db, "item", (int(name, 16) for name in gone))
    return gone


def _by_item(db: sqlite3.Connection) -> Iterator[list[_Row]]:
    rows_of = defaultdict(list)
    for row in starmap(_Row, db.execute(_ROWS)):
        if row.is_separate:
            yield [row]
        else:
            rows_of[row.item].append(row)
    yield from rows_of.values()


def _chosen(rows: list[_Row], cutoff: float | None, sender: str | None) -> list[_Row]:
    """An item goes whole. Its age is that of a person's last act on it, else of its last row."""
    if sender is not None:
        wanted = fold(sender.strip())
        named = [row for row in rows if wanted and wanted in (fold(row.sender), fold(row.name))]
        rows = [row for row in rows if any(senders_agree(row, each) for each in named)]
    if cutoff is not None and rows:
        last = max(rows, key=lambda row: (row.by_person, row.age))
        return rows if last.age < cutoff else []
    return rows


def item_ids(db: sqlite3.Connection) -> dict[str, bool]:
    """Whether each item is touched. A model's quotes and the messages that wait for it are."""
    if items.is_stale(db):
        lookalikes.refresh(db, items.refold(db))
    messages = load_messages(db)
    waiting = [as_item(each) for each in messages if each.text]
    lessons = load_lessons(db, messages, items.select_items(db, "WHERE touched"), set())
    others = chain(waiting, *(lesson.items for lesson in lessons))
    return dict(db.execute("SELECT id, touched FROM items")) | {item.id: True for item in others}

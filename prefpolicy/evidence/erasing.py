"""Remove items from the store, leaving only hashes by which they are known again."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time
from itertools import chain
from typing import NamedTuple

import numpy as np

from prefpolicy.evidence import tables
from prefpolicy.evidence.clock import QUARTER_HOUR, seconds_of
from prefpolicy.evidence.database import counter, set_counter
from prefpolicy.evidence.digest import digest
from prefpolicy.evidence.fold import senders_agree
from prefpolicy.evidence.labels import Who
from prefpolicy.evidence.lessons import erase_quotes, load_lessons
from prefpolicy.evidence.messages import as_item, erase_messages, load_messages
from prefpolicy.evidence.pages import add_page, drop_labels, labels_in, load_labels, pages
from prefpolicy.evidence.row import is_spoken
from prefpolicy.evidence.settle import settle
from prefpolicy.evidence.sheets import rewrite, sheets
from prefpolicy.evidence.sightings import ITEM, KEY, WHO
from prefpolicy.policy.match import fold


class _Row(NamedTuple):
    key: int
    item: int
    time: float
    #: Its time, or when it was stored if it has none.
    age: float
    who: Who
    is_act: bool


def erase(db: sqlite3.Connection, before: date | None, sender: str | None) -> int:
    """Erase the items that meet every given condition. Returns how many there were."""
    cutoff = seconds_of(datetime.combine(before, time())) if before else None
    doomed = [row for rows in _by_item(db) for row in _chosen(rows, cutoff, sender)]
    if cutoff is not None and sender is None:
        horizon = int(min(cutoff, datetime.now().timestamp()) // QUARTER_HOUR)
        db.execute("DELETE FROM activity WHERE quarter * ? < ?", (QUARTER_HOUR, cutoff))
        set_counter(db, tables.HORIZON, max(horizon, counter(db, tables.HORIZON)))
    ids = _item_ids(db)
    messages = erase_messages(db, cutoff, sender)
    if not doomed and not messages:
        return 0
    db.execute("DELETE FROM vectors")  # Which text each belongs to is not recorded.
    _delete(db, {row.key for row in doomed})
    ids -= _item_ids(db)
    erase_quotes(db, set(messages), {f"{each:010x}" for each in ids})
    marks = {mark for row in doomed for mark in tables.marks(row.key, row.item, row.time)}
    tables.add_erased(db, "rows", marks | set(map(digest, messages)))
    tables.add_erased(db, "items", ids)
    return len(ids)


def _by_item(db: sqlite3.Connection) -> Iterator[list[_Row]]:
    items = defaultdict(list)
    for sheet in sheets(db):
        for act in sheet.acts():
            age = act.time or sheet.stored
            row = _Row(act.key, act.item, act.time, age, Who(act.sender, act.name), True)
            if act.item and not (is_spoken(act) and act.time):
                items[act.item].append(row)
            else:
                yield [row]
    whos = load_labels(db).whos
    for _, stored, page in pages(db):
        columns = (*page.numbers[[KEY, ITEM, WHO]].tolist(), page.time.tolist())
        for key, item, who, when in zip(*columns, strict=True):
            items[item].append(_Row(key, item, when, when or stored, whos[who], False))
    yield from items.values()


def _chosen(rows: list[_Row], cutoff: float | None, sender: str | None) -> list[_Row]:
    """An item goes whole. Its age is that of the last act on it, else of its last row."""
    if sender is not None:
        wanted = fold(sender.strip())
        named = {row.who for row in rows if wanted and wanted in map(fold, row.who)}
        rows = [row for row in rows if any(senders_agree(row.who, who) for who in named)]
    if cutoff is not None and rows:
        last = max(rows, key=lambda row: (row.is_act, row.age))
        return rows if last.age < cutoff else []
    return rows


def _item_ids(db: sqlite3.Connection) -> set[int]:
    """Those of the messages that wait for a model and of its quotes too."""
    settled, messages = settle(db), load_messages(db)
    untouched = settled.glimpses.ids(settled.untouched).tolist()
    waiting = [as_item(each) for each in messages if each.text]
    lessons = load_lessons(db, messages, settled.acted, set())
    items = chain(settled.acted, waiting, *(lesson.items for lesson in lessons))
    return {*(int(item.id, 16) for item in items), *untouched}


def _delete(db: sqlite3.Connection, keys: set[int]) -> None:
    for sheet in [each for each in sheets(db) if not keys.isdisjoint(each.column("key"))]:
        rewrite(db, sheet, [act for act in sheet.acts() if act.key not in keys])
    unused = {key for (key,) in db.execute("SELECT key FROM labels")}
    for page_id, stored, page in list(pages(db)):
        left = page.where(np.array([key not in keys for key in page.numbers[KEY].tolist()]))
        if len(left) < len(page):
            db.execute("DELETE FROM pages WHERE id = ?", (page_id,))
            add_page(db, left, stored)
        unused.difference_update(labels_in(left).tolist())
    drop_labels(db, unused)

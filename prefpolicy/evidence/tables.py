"""Rows into the store's tables and out again. The caller holds the transaction."""

import json
import sqlite3
import time
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from prefpolicy.evidence.acts import Act
from prefpolicy.evidence.batch import CORRECTIONS
from prefpolicy.evidence.database import DamageError, counter, set_counter
from prefpolicy.evidence.delivery import Delivery
from prefpolicy.evidence.digest import checksum, digest, portable
from prefpolicy.evidence.sightings import NUMBERS, Page, Sightings, Sort, Who, keys_in

#: Counters: the corrections stored since the last run, and the quarter hour erased up to.
UNREPORTED, HORIZON = "unreported", "horizon"

_COLUMNS = ", ".join(Act._fields)
_OFFERED = ", ".join(f"excluded.{name}" for name in Act._fields)
# Of two copies of a row the same one stays, whichever came first.
_RANK = "({0}project = '', -{0}time, -{0}turn, {0}origin, {0}item, {0}text, {0}thread, {0}run)"
_ADD_ACT = f"""
    INSERT INTO acts VALUES ({"?, " * len(Act._fields)} ?)
    ON CONFLICT (key) DO UPDATE SET ({_COLUMNS}) = ({_OFFERED})
    WHERE {_RANK.format("excluded.")} < {_RANK.format("")}
"""


@dataclass
class Rows:
    """All that is stored about items."""

    acts: list[Act]
    pages: list[Page]
    whos: dict[int, Who]
    sorts: dict[int, Sort]


def load(db: sqlite3.Connection) -> Rows:
    acts = list(map(partial(tuple.__new__, Act), db.execute(f"SELECT {_COLUMNS} FROM acts")))
    rows = Rows(acts, [page for _, _, page in pages(db)], {}, {})
    for key, text in db.execute("SELECT key, value FROM labels"):
        if not isinstance(text, str) or digest(text) != key:
            raise DamageError("a label does not match its hash")
        values = json.loads(text)
        if len(values) == len(Who._fields):
            rows.whos[key] = Who(*values)
        else:
            rows.sorts[key] = Sort(*values)
    return rows


def pages(db: sqlite3.Connection) -> Iterator[tuple[int, float, Page]]:
    """Each page with its id and the time when it was stored."""
    for page_id, stored, expected, *blobs in db.execute("SELECT * FROM pages ORDER BY id"):
        if not all(isinstance(blob, bytes) for blob in blobs) or checksum(*blobs) != expected:
            raise DamageError("a page does not match its checksum")
        yield page_id, stored, Page(*blobs)


def add_page(db: sqlite3.Connection, page: Page, stored: float) -> None:
    db.execute("INSERT INTO pages VALUES (NULL, ?, ?, ?, ?)", (stored, checksum(*page), *page))


def erased(db: sqlite3.Connection, what: Literal["rows", "items"]) -> set[int]:
    """The hashes left by erasing."""
    blobs = db.execute(f"SELECT {what} FROM erased")
    return {key for (blob,) in blobs for key in array("q", portable(blob))}


def marks(key: int, item: int, when: float) -> tuple[int, ...]:
    """The hashes by which an erased row is known again, in an export of any shape."""
    return (key, digest(f"{item}\0{int(when)}")) if item and when else (key,)


def add(db: sqlite3.Connection, delivery: Delivery) -> int:
    """Store what is new in `delivery`. Returns how many corrections that is."""
    gone = erased(db, "rows")
    acts = delivery.acts
    if gone:
        acts = [act for act in acts if gone.isdisjoint(marks(act.key, act.item, act.time))]
    new = _add_acts(db, acts) if acts else 0
    set_counter(db, UNREPORTED, counter(db, UNREPORTED) + new)
    if delivery.pages:
        _add_sightings(db, delivery, gone)
    horizon = counter(db, HORIZON)
    quarters = [(int(quarter),) for quarter in sorted(delivery.activity) if quarter >= horizon]
    db.executemany("INSERT OR IGNORE INTO activity VALUES (?)", quarters)
    return new


def _add_acts(db: sqlite3.Connection, acts: Sequence[Act]) -> int:
    new = {act.event for act in acts if act.type in CORRECTIONS}
    new.difference_update(event for (event,) in db.execute("SELECT event FROM acts"))
    now = (time.time(),)
    db.executemany(_ADD_ACT, (act + now for act in acts))
    return len(new)


def _add_sightings(db: sqlite3.Connection, delivery: Delivery, gone: set[int]) -> None:
    fresh: set[int] = set()
    for page in delivery.pages:
        fresh.update(keys_in(page.numbers))
    for (numbers,) in db.execute("SELECT numbers FROM pages"):
        if not isinstance(numbers, bytes) or len(numbers) % (8 * len(NUMBERS)):
            raise DamageError("a page is cut short")
        fresh.difference_update(keys_in(numbers))
    used: set[int] = set()
    for page in _only(fresh, delivery.pages):
        if gone:
            rows = Sightings.of(page)
            rows = rows.where(
                list(map(gone.isdisjoint, map(marks, rows.key, rows.item, rows.time)))
            )
            used.update(rows.who, rows.sort)
            page = rows.page()
        if page.numbers:
            add_page(db, page, time.time())
    labels = [label for label in delivery.labels.items() if not gone or label[0] in used]
    db.executemany("INSERT OR IGNORE INTO labels VALUES (?, ?)", sorted(labels))


def _only(fresh: set[int], offered: Iterable[Page]) -> Iterator[Page]:
    """The pages cut down to the first row with each of the `fresh` keys, which are used up."""
    for page in offered:
        keys = keys_in(page.numbers)
        found = fresh.intersection(keys)
        fresh -= found
        if len(found) == len(keys):
            yield page
        elif found:
            first = dict.fromkeys(found, True)
            yield Sightings.of(page).where([first.pop(key, False) for key in keys]).page()

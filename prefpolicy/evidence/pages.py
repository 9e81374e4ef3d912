"""Sightings into the store's `pages` and `labels` tables and out again."""

import io
import sqlite3
import time
from collections.abc import Iterator

import numpy as np

from prefpolicy.evidence.arrays import Array, among, distinct, run_starts
from prefpolicy.evidence.database import DamageError, counter, intact, set_counter
from prefpolicy.evidence.delivery import Delivery
from prefpolicy.evidence.digest import checksum, digest
from prefpolicy.evidence.labels import Labels
from prefpolicy.evidence.sightings import ITEM, KEY, SORT, WHO, WIDTH, Sightings
from prefpolicy.evidence.tables import marks


def pages(db: sqlite3.Connection) -> Iterator[tuple[int, float, Sightings]]:
    """Each page with its id and the time when it was stored."""
    for page_id, stored, expected, *blobs in db.execute("SELECT * FROM pages ORDER BY id"):
        numbers = np.frombuffer(intact(expected, *blobs), "<i8").reshape(WIDTH, -1)
        yield page_id, stored, Sightings(numbers, blobs[1])


def load_sightings(db: sqlite3.Connection) -> Sightings:
    """All pages as one. It is filled in place, so that they are never in memory twice."""
    (size,) = db.execute("SELECT total(length(numbers)) FROM pages").fetchone()
    numbers, subjects, done = np.empty((WIDTH, int(size) // (8 * WIDTH)), "<i8"), io.BytesIO(), 0
    for _, _, page in pages(db):
        subjects.write(b"\n" + page.subjects if done else page.subjects)
        numbers[:, done : (done := done + len(page))] = page.numbers
    return Sightings(numbers, subjects.getvalue())


def load_labels(db: sqlite3.Connection) -> Labels:
    texts, labels = dict(db.execute("SELECT key, value FROM labels")), Labels()
    if any(not isinstance(text, str) or digest(text) != key for key, text in texts.items()):
        raise DamageError("a label does not match its hash")
    if len(texts) != counter(db, "labels"):
        raise DamageError("labels are missing")
    labels.load(texts)
    return labels


def labels_in(page: Sightings) -> Array:
    return page.numbers[[WHO, SORT]].ravel()


def add_page(db: sqlite3.Connection, page: Sightings, stored: float) -> None:
    if page:
        blobs = (page.numbers.tobytes(), page.subjects)
        db.execute(
            "INSERT INTO pages VALUES (NULL, ?, ?, ?, ?)", (stored, checksum(*blobs), *blobs)
        )


def add_sightings(db: sqlite3.Connection, delivery: Delivery, gone: set[int]) -> None:
    """Store those that are neither here already nor among the erased."""
    parts, now = delivery.sightings, time.time()
    keys = np.hstack([part.numbers[KEY] for part in parts])
    fresh = _firsts(keys)
    if known := list(_stored_keys(db)):
        fresh &= ~among(keys, np.hstack(known))
    ends = np.cumsum(list(map(len, parts)))
    used = []
    for part, wanted in zip(parts, np.split(fresh, ends), strict=False):
        page = part.where(wanted & _spared(part, gone) if gone else wanted)
        add_page(db, page, now)
        used.append(labels_in(page))
    labels = ((key, delivery.labels.text(key)) for key in distinct(np.hstack(used)))
    added = db.executemany("INSERT OR IGNORE INTO labels VALUES (?, ?)", labels).rowcount
    set_counter(db, "labels", counter(db, "labels") + added)


def drop_labels(db: sqlite3.Connection, keys: set[int]) -> None:
    db.executemany("DELETE FROM labels WHERE key = ?", zip(keys))
    set_counter(db, "labels", counter(db, "labels") - len(keys))


def _stored_keys(db: sqlite3.Connection) -> Iterator[Array]:
    """Only each page's keys are read. Damage to them is reported when the page is loaded."""
    for (page_id,) in db.execute("SELECT id FROM pages").fetchall():
        with db.blobopen("pages", "numbers", page_id, readonly=True) as numbers:
            size = len(numbers) // (8 * WIDTH) * 8
            numbers.seek(KEY * size)
            yield np.frombuffer(numbers.read(size), "<i8")


def _firsts(keys: Array) -> Array:
    """Whether each key is the first of its value."""
    order, first = np.argsort(keys), np.zeros(len(keys), bool)
    first[np.minimum.reduceat(order, run_starts(keys[order]))] = True
    return first


def _spared(rows: Sightings, gone: set[int]) -> Array:
    signs = map(marks, *rows.numbers[[KEY, ITEM]].tolist(), rows.time.tolist())
    return np.array(list(map(gone.isdisjoint, signs)))

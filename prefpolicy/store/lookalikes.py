"""Let one untouched item stand for those that look like it, so that mining a million stays quick.

Counts by sender, outcome, kind and priority stay exact. Detail is given up in steps, and only in a
large store: first the digits in subjects, then some of the subjects unlike any that was corrected.
"""

import sqlite3
from collections.abc import Collection, Iterator

from xxhash import xxh32_intdigest

from prefpolicy.store.fold import sender_hash
from prefpolicy.store.tables import LIST, Columns, as_list, cache_size, counter, set_counter

#: Up to this many untouched items are given one by one.
MOST_UNMERGED = 20_000
#: With more groups of look-alikes than this, a sender's small groups are pooled.
MOST_GROUPS = 60_000

#: A counter: about how many items a pool holds. It is 1 without pools, and 0 without merging.
_POOL_SIZE = "pool_size"
_LOOK = (
    *("outcome", "sender", "name", "project", "priority", "channel", "addressing"),
    *("person", "source", "kind", "tool"),
)


def hash_columns(items: Columns) -> Columns:
    """Items look alike if they have the same three hashes.

    `look` covers the fields that have few values, and `shape` the arguments and the subject without
    its digits. Both only tell one sender's items apart, so 32 bits are enough.
    """
    looks = map("\0".join, zip(*(items[name] for name in _LOOK), strict=True))
    shapes = [
        subject.encode().translate(None, b"0123456789") + arguments.encode()
        for subject, arguments in zip(items["subject"], items["before"], strict=True)
    ]
    return {
        "sender_hash": list(map(sender_hash, items["sender"])),
        "look": list(map(xxh32_intdigest, map(str.encode, looks))),
        "shape": list(map(xxh32_intdigest, shapes)),
    }


def are_merged(db: sqlite3.Connection) -> bool:
    return bool(counter(db, _POOL_SIZE))


def refresh(db: sqlite3.Connection, senders: Collection[int]) -> None:
    """Bring the `lookalikes` table up to date, after these senders' items have changed."""
    size = _pool_size(db)
    if size != counter(db, _POOL_SIZE):
        set_counter(db, _POOL_SIZE, size)
        db.execute("DELETE FROM lookalikes")
        senders = [sender for (sender,) in db.execute("SELECT DISTINCT sender_hash FROM items")]
    if size:
        db.execute(f"DELETE FROM lookalikes WHERE sender_hash IN {LIST}", (as_list(senders),))
        stand_ins = sorted(_stand_ins(db, as_list(senders), size))
        db.executemany("INSERT INTO lookalikes VALUES (?, ?, ?)", stand_ins)


def _pool_size(db: sqlite3.Connection) -> int:
    query = "SELECT (SELECT count(*) FROM items) - (SELECT count(*) FROM items WHERE touched)"
    (untouched,) = db.execute(query).fetchone()
    if untouched <= MOST_UNMERGED:
        return 0
    # Only a large store needs it, and it is quicker to build after the first large export.
    with cache_size(db, 1000):  # SQLite sorts in runs of this size, and short ones are quicker.
        db.execute(
            "CREATE INDEX IF NOT EXISTS items_by_look"
            " ON items (sender_hash, touched, look, shape, item_key)"
        )
    query = "SELECT DISTINCT sender_hash, touched, look, shape FROM items WHERE touched = 0"
    has_more = db.execute(f"{query} LIMIT 1 OFFSET {MOST_GROUPS}").fetchone()
    return untouched // MOST_GROUPS + 1 if has_more else 1


def _stand_ins(db: sqlite3.Connection, senders: str, size: int) -> Iterator[list[int]]:
    """The number, the sender and the weight of each item that stands for some others."""
    where = f"FROM items WHERE sender_hash IN {LIST} AND touched"
    corrected = set(db.execute(f"SELECT sender_hash, shape {where} = 1", (senders,)))
    # With min(), SQLite takes `number` from that row. Hashes make it a fair pick.
    query = f"""
        SELECT sender_hash, look, shape, count(*), number, min(item_key) {where} = 0
        GROUP BY sender_hash, touched, look, shape
    """
    pool, pool_look = [0, 0, 0], None
    for sender, look, shape, count, number, _ in db.execute(query, (senders,)):
        if count >= size or (sender, shape) in corrected:
            yield [number, sender, count]
        elif (sender, look) == pool_look and pool[2] < size:
            pool[2] += count
        else:
            # Later groups add to its weight, so the caller must wait for the last.
            pool, pool_look = [number, sender, count], (sender, look)
            yield pool

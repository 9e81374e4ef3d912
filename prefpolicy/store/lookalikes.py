"""Let one untouched item stand for those that look like it, so that mining a million stays quick.

Counts by sender, outcome and priority stay exact. Detail is given up in steps, and only in a large
store: first the digits in subjects, then some of the subjects unlike any that was corrected.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from prefpolicy.store.database import among, counter, set_counter
from prefpolicy.store.item import Item
from prefpolicy.store.items import select_items

#: Up to this many untouched items are given one by one.
MOST_UNMERGED = 20_000
#: With more groups of look-alikes than this, a sender's small groups are pooled.
MOST_GROUPS = 60_000

#: A counter: about how many items a pool holds. It is 1 without pools, and 0 without merging.
_POOL_SIZE = "pool_size"
_POOL = "sender, name, outcome, project, priority, channel, addressing"
_LOOK = f"{_POOL}, shape, person, source, kind, tool, before"


def refresh(db: sqlite3.Connection, senders: Iterable[int]) -> None:
    """Bring the `lookalikes` table up to date, after these senders' items have changed."""
    size = _pool_size(db)
    changed = among("sender_hash", senders)
    if size != counter(db, _POOL_SIZE):
        set_counter(db, _POOL_SIZE, size)
        changed = "TRUE"
    db.execute(f"DELETE FROM lookalikes WHERE {changed}")
    if size:
        db.executemany("INSERT INTO lookalikes VALUES (?, ?, ?)", _stand_ins(db, changed, size))


def untouched_items(db: sqlite3.Connection, *, by_day: bool = False) -> list[Item]:
    """The items that nobody corrected, with weights. `by_day` merges only within a day."""
    if not counter(db, _POOL_SIZE):
        return select_items(db, "WHERE NOT touched")
    if by_day:
        # With min(), SQLite takes the other columns from that row. Hashes make it a fair pick.
        groups = f"GROUP BY {_LOOK}, substr(ts, 1, 10) HAVING min(item) IS NOT NULL"
        return select_items(db, f"WHERE NOT touched {groups}", weight="count(*)")
    return select_items(db, "JOIN lookalikes USING (number)", weight="weight")


def _pool_size(db: sqlite3.Connection) -> int:
    query = "SELECT (SELECT count(*) FROM items) - (SELECT count(*) FROM items WHERE touched)"
    (untouched,) = db.execute(query).fetchone()
    if untouched <= MOST_UNMERGED:
        return 0
    query = f"SELECT DISTINCT {_LOOK} FROM items WHERE NOT touched LIMIT 1 OFFSET {MOST_GROUPS}"
    return untouched // MOST_GROUPS + 1 if db.execute(query).fetchone() else 1


def _stand_ins(db: sqlite3.Connection, changed: str, size: int) -> Iterator[tuple[int, int, int]]:
    """The sender, the number and the weight of each item that stands for some others."""
    corrected = set(db.execute(f"SELECT sender_hash, shape FROM items WHERE touched AND {changed}"))
    query = f"""
        SELECT json_array({_POOL}), min(item), number, count(*), sender_hash, shape FROM items
        WHERE NOT touched AND {changed} GROUP BY {_LOOK}
    """
    for _, groups in groupby(db.execute(query), itemgetter(0)):
        pools, pooled = defaultdict[int, list[tuple[int, int, int]]](list), 0
        for _, item, number, count, sender, shape in groups:
            if count >= size or (sender, shape) in corrected:
                yield sender, number, count
            else:
                pools[pooled // size].append((item, number, count))
                pooled += count
        for pool in pools.values():
            yield sender, min(pool)[1], sum(count for _, _, count in pool)

"""The `items` table: the events, folded. The caller holds the transaction."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, groupby, starmap
from operator import attrgetter

from xxhash import xxh3_64_intdigest

from prefpolicy.store.clock import seconds, stamp
from prefpolicy.store.copies import is_history, without_unnamed_copies
from prefpolicy.store.dedupe import net_of_restores, without_copies
from prefpolicy.store.digest import short_id
from prefpolicy.store.events import select_background, select_corrections
from prefpolicy.store.fold import Folded, bulk_units, fold_item, fold_remarks, sender_hash
from prefpolicy.store.item import Item
from prefpolicy.store.row import BRIEF, IS_REMARK, Row, is_remark

_OUTCOMES = {"ignored": "ignore", "rejected": "reject", "edited": "edit"}
#: The fields that an item takes from its row as they are. An untouched one has only the first.
_COPIED = [name for name in Row._fields if name in (*Item._fields, "source_id") and name != "id"]
_BRIEF = [name for name in _COPIED if name in BRIEF]
#: Remarks, and corrections that name no item, have item 0. Any new event can change them.
_STALE = "(item IN stale OR item = 0)"
_FROM_TABLE = "source_id IN (SELECT id FROM sources WHERE is_table)"


def is_stale(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM stale").fetchone())


def refold(db: sqlite3.Connection) -> set[int]:
    """Fold again the items whose events have changed. Returns the hashes of their senders."""
    query = f"SELECT DISTINCT sender_hash FROM items WHERE {_STALE}"
    senders = {sender for (sender,) in db.execute(query)}
    db.execute(f"DELETE FROM items WHERE {_STALE}")
    (last,) = db.execute("SELECT coalesce(max(number), 0) FROM items").fetchone()
    touched = _fold_by_item(db)
    _insert(db, chain(touched, _fold_the_rest(db)), touched=True)
    query = "SELECT DISTINCT sender_hash FROM items NOT INDEXED WHERE number > ?"
    senders.update(sender for (sender,) in db.execute(query, (last,)))
    _join_bulk_actions(db)
    db.execute("DELETE FROM stale")
    return senders


def _fold_by_item(db: sqlite3.Connection) -> list[Folded]:
    """Stores the untouched items, and returns those that a person did something about."""
    changed = "item IN stale AND item != 0 ORDER BY item"
    touched = defaultdict[int, list[Row]](list)
    for row in select_corrections(db, changed):
        if not is_remark(row):
            touched[row.item].append(row)

    def untouched() -> Iterator[Folded]:
        for item, rows in groupby(select_background(db, changed), attrgetter("item")):
            if item in touched:
                touched[item] += rows
            else:
                yield from fold_item(list(rows))

    _insert(db, untouched(), touched=False)
    return [folded for rows in touched.values() for folded in fold_item(rows)]


def _fold_the_rest(db: sqlite3.Connection) -> Iterator[Folded]:
    """Remarks, and the corrections that name no item."""
    # One that names no item may be a copy of any other, from an export with fewer columns.
    may_be_copies = db.execute("SELECT 1 FROM events WHERE item = 0").fetchone()
    wanted = "TRUE" if may_be_copies else IS_REMARK
    rows = without_copies(list(select_corrections(db, wanted)))
    remarks = without_unnamed_copies(list(filter(is_remark, rows)))
    # Without its paste, a history line can split into other sentences than the whole prompt.
    whole = {each.message for each in remarks if each.message and not is_history(each)}
    remarks = [each for each in remarks if not is_history(each) or each.message not in whole]
    for name, row, unit in fold_remarks(remarks, partial(select_background, db, "item = ?")):
        yield Folded(name, row._replace(item=0, thread=0), unit)
    for row in net_of_restores([each for each in rows if not each.item and not is_remark(each)]):
        yield Folded(short_id(str(row.key)), row)


def _insert(db: sqlite3.Connection, items: Iterable[Folded], *, touched: bool) -> None:
    columns = ("item", "thread", *_COPIED) if touched else ("item", *_BRIEF)
    copied = attrgetter(*columns)

    def values(name: str, row: Row, unit: str) -> tuple[object, ...]:
        head = (name, _outcome(row), unit, row.id if touched and row.id else name, stamp(row.time))
        # Subjects that differ only in their digits have one shape.
        shape = xxh3_64_intdigest(row.subject.encode().translate(None, b"0123456789")) >> 1
        return *head, sender_hash(row.sender), shape, *copied(row)

    db.executemany(
        f"""INSERT INTO items (id, outcome, unit, row, ts, sender_hash, shape, {", ".join(columns)},
            touched) VALUES ({"?, " * (7 + len(columns))}{touched})""",
        starmap(values, items),
    )


def _outcome(row: Row) -> str:
    if row.type != "priority_override":
        return _OUTCOMES.get(row.type, row.type)
    wanted = row.after and json.loads(row.after)
    return f"priority:{wanted}" if wanted and wanted != row.priority else "kept"


def _join_bulk_actions(db: sqlite3.Connection) -> None:
    query = "SELECT thread, ts, id, number, unit FROM items WHERE touched AND thread"
    threads = defaultdict[int, list[tuple[float, str, int, str]]](list)
    for thread, ts, name, number, old in db.execute(query):
        threads[thread].append((seconds(ts), name, number, old))
    for members in map(sorted, threads.values()):
        units = bulk_units([(time, name) for time, name, _, _ in members])
        for (*_, number, old), unit in zip(members, units, strict=True):
            if unit != old:
                db.execute("UPDATE items SET unit = ? WHERE number = ?", (unit, number))


def select_items(
    db: sqlite3.Connection, clauses: str, *values: object, weight: str = "1"
) -> list[Item]:
    """`clauses` is the query after `FROM items`, and `weight` an expression."""
    computed = {"weight": weight, "excerpt": "''"}
    computed["from_table"] = f"{_FROM_TABLE} AS 'from_table [flag]'"
    computed |= {name: f"nullif({name}, '') AS '{name} [json]'" for name in ("before", "after")}
    computed |= {name: f"{name} AS '{name} [flag]'" for name in ("relayed", "alone")}
    columns = ", ".join(computed.get(name, name) for name in Item._fields)
    return list(map(Item._make, db.execute(f"SELECT {columns} FROM items {clauses}", values)))


def made_at(db: sqlite3.Connection, ids: Iterable[str]) -> dict[str, str]:
    """By id, the time of the agent's first row about each of these items, if it has one."""
    query = """
        SELECT items.id, min(events.time) FROM items JOIN events USING (item)
        WHERE items.id IN (SELECT value FROM json_each(?)) AND item != 0
            AND events.type = 'seen' AND events.time AND events.sender IN ('', items.sender)
        GROUP BY items.id
    """
    return {name: stamp(time) for name, time in db.execute(query, (json.dumps(list(ids)),))}

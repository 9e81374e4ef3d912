"""The `items` table: write items, fold again those whose history has changed, and read them."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields
from datetime import UTC, datetime
from itertools import repeat
from sys import intern
from typing import Any, TypeAlias

import msgspec

from prefpolicy.store import lookalikes, tables
from prefpolicy.store.copies import without_copied_remarks
from prefpolicy.store.dedupe import net_of_restores, without_copies
from prefpolicy.store.digest import conversation_unit, short_id
from prefpolicy.store.event import DETAILS, REMARKS, Event
from prefpolicy.store.fold import Folded, bulk_units, fold_item, fold_remarks, item_id
from prefpolicy.store.item import Item
from prefpolicy.store.tables import BRIEF, IS_REMARK, LIST, Columns, as_list, batched, select_events

#: Events by the key of their item.
ByItem: TypeAlias = dict[int, list[Event]]

#: How many events or items are held in memory at a time.
BATCH = 50_000
#: Few enough to stay in the processor's cache.
_WRITTEN_AT_ONCE = 512

#: Sharing the values of these fields saves a quarter of the memory.
_RECURRING = ("outcome", "sender", "name", "source", "kind", "priority", "person")
_OUTCOMES = {"ignored": "ignore", "rejected": "reject", "edited": "edit"}
_IS_REMARK = f"(outcome IN {REMARKS} OR kind = 'refusal')"
#: The kinds of evidence that hold touched items, each with the condition for its items.
_KIND_CONDITIONS = {
    "actions": f"outcome NOT IN {REMARKS}",
    "remarks": "outcome IN ('correction', 'feedback', 'reject', 'edit')"
    " AND (outcome IN ('correction', 'feedback') OR text != '')",
    "revisions": "outcome = 'revision'",
}


class ItemWriter:
    """Notes what changes during a transaction. `finish` then brings all else up to date."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        #: The keys of the items whose history has changed. 0 stands for those that have no key.
        self.stale: set[int] = set()
        self.remarks_are_stale = False
        self._senders: set[int] = set()
        self._threads: set[int] = set()
        self._kinds: set[str] = set()

    def add_without_history(self, background: Iterable[Event]) -> None:
        """Each of these background events is all that is known of its item."""
        for events in batched(background, _WRITTEN_AT_ONCE):
            columns = tables.columns_of(events, (*tables.SHARED_COLUMNS, *BRIEF))
            columns |= {"outcome": [e.type for e in events], "row": [e.id for e in events]}
            columns |= lookalikes.hash_columns(columns)
            columns["id"] = list(map(item_id, columns["item_key"], columns["sender_hash"]))
            self._insert(columns)
            self._kinds.add("actions")

    def add_with_history(self, histories: Iterable[Sequence[Event]]) -> None:
        """Each history is all the events that share an item's key, apart from remarks."""
        for some in batched(histories, _WRITTEN_AT_ONCE):
            self._add_folded([folded for events in some for folded in fold_item(events)])

    def delete(self, where: str, *values: object) -> None:
        query = f"DELETE FROM items WHERE {where} RETURNING sender_hash, thread_key, outcome, text"
        for sender, thread, outcome, text in self._db.execute(query, values).fetchall():
            self._senders.add(sender)
            self._note(thread, outcome, text)

    def finish(self) -> None:
        if self.stale:
            self._fold_named(sorted(self.stale - {0}))
            self._fold_nameless()
        if self.remarks_are_stale:
            self._fold_remarks()
        self._join_bulk_actions()
        if "actions" in self._kinds:
            lookalikes.refresh(self._db, self._senders)
        tables.new_revision(self._db, *self._kinds)

    def _fold_named(self, keys: Sequence[int]) -> None:
        self.delete(f"item_key IN {LIST} AND has_history", as_list(keys))
        where = f"history WHERE item_key IN {LIST} AND NOT {IS_REMARK}"
        for some in batched(keys, _WRITTEN_AT_ONCE):
            self.add_with_history(by_item(select_events(self._db, where, as_list(some))).values())

    def _fold_nameless(self) -> None:
        """Corrections that name no item. Each may be a copy of any other correction."""
        events = []
        if self._db.execute(
            f"SELECT 1 FROM history WHERE item_key = 0 AND NOT {IS_REMARK}"
        ).fetchone():
            events = select_events(self._db, f"history WHERE identity != 0 AND NOT {IS_REMARK}")
        nameless = net_of_restores([each for each in without_copies(events) if not each.item_key])
        folded = [Folded(short_id(str(event.identity)), event) for event in nameless]
        self._replace(f"item_key = 0 AND NOT {_IS_REMARK}", folded)

    def _fold_remarks(self) -> None:
        remarks = select_events(self._db, f"history WHERE identity != 0 AND {IS_REMARK}")
        remarks = without_copied_remarks(without_copies(remarks))
        background = tables.select_background(self._db, {each.item_key for each in remarks})
        folded = list(fold_remarks(remarks, by_item(background)))
        self._replace(f"item_key = 0 AND {_IS_REMARK}", folded)

    def _replace(self, where: str, items: Sequence[Folded]) -> None:
        """Make `items` the only ones that meet the condition. Unchanged ones are not written."""
        columns = _columns(items)
        query = f"SELECT number, {', '.join(columns)} FROM items WHERE {where}"
        stored = {row[1:]: row[0] for row in self._db.execute(query)}
        rows = zip(*columns.values(), strict=True)
        new = [item for item, row in zip(items, rows, strict=True) if not stored.pop(row, None)]
        self.delete(f"number IN {LIST}", as_list(stored.values()))
        self._add_folded(new)

    def _add_folded(self, items: Sequence[Folded]) -> None:
        columns = _columns(items)
        self._insert(columns | lookalikes.hash_columns(columns))
        for each in set(
            zip(columns["thread_key"], columns["outcome"], columns["text"], strict=True)
        ):
            self._note(*each)

    def _insert(self, columns: Columns) -> None:
        self._senders.update(columns["sender_hash"])
        tables.insert(self._db, "items", columns)

    def _note(self, thread: int, outcome: str, text: str) -> None:
        self._threads.add(thread)
        self._kinds.update(_kinds_of(outcome, text))

    def _join_bulk_actions(self) -> None:
        query = f"""
            SELECT thread_key, time, id, number FROM items
            WHERE thread_key != 0 AND thread_key IN {LIST} ORDER BY 1, 2, 3
        """
        threads = defaultdict[int, list[tuple[float, str, int]]](list)
        for thread, time, name, number in self._db.execute(query, (as_list(self._threads),)):
            threads[thread].append((time, name, number))
        for members in threads.values():
            units = bulk_units([(time, name) for time, name, _ in members])
            rows = zip(units, (number for *_, number in members), strict=True)
            self._db.executemany(
                "UPDATE items SET unit = ?1 WHERE number = ?2 AND unit != ?1", rows
            )


def by_item(events: Iterable[Event]) -> ByItem:
    found = defaultdict[int, list[Event]](list)
    for event in events:
        found[event.item_key].append(event)
    return found


def _kinds_of(outcome: str, text: str) -> tuple[str, ...]:
    """The kinds of evidence that hold such an item, as in `_KIND_CONDITIONS`."""
    if outcome in REMARKS:
        return ("revisions",) if outcome == "revision" else ("remarks",)
    return ("actions", "remarks") if text and outcome in ("reject", "edit") else ("actions",)


def _columns(items: Sequence[Folded]) -> Columns:
    events = [item.event for item in items]
    return tables.columns_of(events, (*tables.SHARED_COLUMNS, "thread_key", *DETAILS)) | {
        "id": [item.id for item in items],
        "outcome": list(map(_outcome, events)),
        "unit": [item.unit for item in items],
        "row": [event.id for event in events],
        "touched": [int(item.touched) for item in items],
        "has_history": [1] * len(items),
    }


def _outcome(event: Event) -> str:
    if event.type != "priority_override":
        return _OUTCOMES.get(event.type, event.type)
    return f"priority:{event.after}" if event.after and event.after != event.priority else "kept"


def select_items(
    db: sqlite3.Connection,
    clauses: str,
    *values: object,
    weight: str = "1",
    details: Sequence[str] = DETAILS,
) -> list[Item]:
    """`clauses` is the query after `FROM`, and `weight` an expression.

    Each column is fetched as one JSON array, which takes half as long as fetching rows.
    """
    selected = {name: name for name in ("id", "outcome", "unit", *details)} | {
        "row": "iif(touched AND row != '', row, id)",
        "ts": "CAST(round(time * 1e6) AS INTEGER)",  # SQLite's JSON would round a fraction.
        "weight": weight,
        "from_table": "source_id IN (SELECT id FROM sources WHERE is_table)",
    }
    query = f"""
        SELECT {", ".join(f"json_group_array({name})" for name in selected)} FROM (
            SELECT {", ".join(f"{sql} AS {name}" for name, sql in selected.items())}
            FROM {clauses}
        )
    """
    arrays = zip(selected, db.execute(query, values).fetchone(), strict=True)
    columns = {name: _as_field(name, msgspec.json.decode(array)) for name, array in arrays}
    return list(map(Item, *(columns.get(each.name, repeat(each.default)) for each in fields(Item))))


def _as_field(name: str, column: list[Any]) -> list[Any]:
    """A column's values as `Item` holds them."""
    if name == "ts":  # As `clock.stamp`, in a third of the time.
        moments = [datetime.fromtimestamp(each / 1e6, UTC) if each else "" for each in column]
        return [text.replace("000Z", "Z") for text in msgspec.to_builtins(moments)]
    if name in tables.JSON_COLUMNS:
        return [json.loads(each) if each else None for each in column]
    if name in (*tables.FLAG_COLUMNS, "from_table"):
        return list(map(bool, column))
    return list(map(intern, column)) if name in _RECURRING else column


def touched_items(db: sqlite3.Connection, kinds: Collection[str]) -> list[Item]:
    """The items of these kinds of evidence that a person did or said something about."""
    conditions = [where for kind, where in _KIND_CONDITIONS.items() if kind in kinds]
    return (
        select_items(db, f"items WHERE touched AND ({' OR '.join(conditions)})")
        if conditions
        else []
    )


def approved_drafts(db: sqlite3.Connection) -> list[Item]:
    """The work that a person approved, of the kinds that they revise. A draft has one unit."""
    revised = db.execute("SELECT DISTINCT kind FROM items WHERE touched AND outcome = 'revision'")
    if not (kinds := [kind for (kind,) in revised]):
        return []
    # Mail that has no kind is no draft.
    approved = f"""items WHERE outcome = 'kept' AND person != '' AND tool = ''
        AND kind IN {LIST} AND (kind != '' OR sender = '')"""
    keys = dict(db.execute(f"SELECT id, item_key FROM {approved}", (as_list(kinds),)))
    return [
        item._replace(unit=conversation_unit(keys[item.id], item.project))
        for item in select_items(db, approved, as_list(kinds), details=BRIEF)
    ]


def untouched_items(db: sqlite3.Connection, *, by_day: bool = False) -> list[Item]:
    """The items that nobody corrected, with weights. `by_day` merges only within a day."""
    if not lookalikes.are_merged(db):
        return select_items(db, "items WHERE NOT touched", details=BRIEF)
    if by_day:
        # With min(), SQLite takes the other columns from that row. Hashes make it a fair pick.
        groups = "GROUP BY sender_hash, look, shape, date(time, 'unixepoch')"
        where = f"items NOT INDEXED WHERE NOT touched {groups} HAVING min(item_key) IS NOT NULL"
        return select_items(db, where, weight="count(*)", details=BRIEF)
    # With a plain JOIN, SQLite reads every item.
    stand_ins = "lookalikes CROSS JOIN items USING (number)"
    return select_items(db, stand_ins, weight="weight", details=BRIEF)

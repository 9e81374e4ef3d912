"""Add events to the store and remove them.

An item that nobody corrected is one row of `items`, into which all its events are merged. An item
gets a history once it is corrected, or a second source adds to it. Its events are then rows of
`history`, and its row in `items` is folded from those. The view `events` shows both kinds.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter

from prefpolicy.store import tables
from prefpolicy.store.event import CORRECTIONS, Event
from prefpolicy.store.fold import merge_background, senders_agree
from prefpolicy.store.items import ByItem, ItemWriter, by_item
from prefpolicy.store.keys import serial
from prefpolicy.store.sources import has_path
from prefpolicy.store.tables import (
    EVENT_TABLES,
    IS_BACKGROUND,
    IS_REMARK,
    LIST,
    as_list,
    select_events,
)

_BACKGROUND_COLUMNS = ("type", "id", "key", *tables.SHARED_COLUMNS, *tables.BRIEF)
_STORED_KEYS = """
    SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM items WHERE item_key = value)
    OR EXISTS (SELECT 1 FROM history WHERE item_key = value)
"""
# The plus keeps SQLite from choosing the index of all corrections.
_ACTS = f"SELECT item_key, {IS_REMARK} FROM history WHERE item_key IN {LIST} AND +identity != 0"
#: Where an item came through is no part of any key, so the latest reading that tells is believed.
_place_of = attrgetter("channel", "addressing", "linked")
_stored_values = attrgetter(*_BACKGROUND_COLUMNS)


class EventWriter:
    """Lasts for one transaction, at the end of which `items.finish` must be called."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.items = ItemWriter(db)

    def add(self, events: Sequence[Event]) -> None:
        """Store each event once. They must have their keys."""
        corrections, background = list[Event](), defaultdict[int, list[Event]](list)
        for event in events:
            if event.identity:
                corrections.append(event)
                continue
            if not event.id.isdecimal():  # It has not been searched for secrets.
                event.id = ""
            if event.type == "seen":
                event.made_at = event.time
            elif event.person:
                event.kept_at = event.time
            background[event.item_key].append(event)
        # In a large export most items are new, which one quick query shows.
        keys = sorted([*background, *(each.item_key for each in corrections if each.item_key)])
        known = {key for (key,) in self._db.execute(_STORED_KEYS, (as_list(keys),))}
        self._add_background(background, self._add_corrections(corrections), known)

    def remove(self, where: str, *values: object) -> None:
        """Remove the `events` that meet the condition."""
        found = []
        for table in EVENT_TABLES:
            query = f"SELECT number, item_key, {IS_REMARK} FROM {table} WHERE {where}"
            found += self._db.execute(query, values).fetchall()
        if not found:
            return
        # A negative number is that of a row in `items`.
        in_history = [number for number, _, _ in found if number > 0]
        self._db.execute(f"DELETE FROM history WHERE number IN {LIST}", (as_list(in_history),))
        self.items.delete(f"number IN {LIST}", as_list(-n for n, _, _ in found if n < 0))
        self.items.stale.update(key for n, key, is_remark in found if n > 0 and not is_remark)
        self.items.remarks_are_stale = True

    def _add_corrections(self, events: Sequence[Event]) -> ByItem:
        """Returns those that change the history of an item with a key."""
        where = f"history WHERE identity != 0 AND key IN {LIST}"
        found = select_events(self._db, where, as_list(event.key for event in events))
        stored, changed = {event.key: event for event in found}, dict[int, Event]()
        for event in events:
            old = stored.get(event.key)
            new = _better_copy(old, event) if old else event
            if new is not old:
                stored[event.key] = changed[event.key] = new
        columns = tables.columns_of(list(changed.values()), tables.HISTORY_COLUMNS)
        tables.insert(self._db, "history", columns)
        self.items.remarks_are_stale |= any(event.is_remark for event in changed.values())
        acts = [event for event in changed.values() if not event.is_remark]
        if acts:  # A correction that names no item may be a copy of any of them.
            self.items.stale.add(0)
        return by_item(event for event in acts if event.item_key)

    def _add_background(self, arriving: ByItem, new_acts: ByItem, known: set[int]) -> None:
        """`known` has the keys of those items that were in the store before."""
        stored = by_item(tables.select_background(self._db, known))
        acts = self._db.execute(_ACTS, (as_list(known),)).fetchall()
        corrected = {*new_acts, *(key for key, is_remark in acts if not is_remark)}
        remarked = {key for key, is_remark in acts if is_remark}
        updated = _updated(stored, arriving, new_acts, corrected)
        where, outdated = f"item_key IN {LIST}", as_list(updated.keys() & stored.keys())
        self._db.execute(f"DELETE FROM history WHERE {where} AND {IS_BACKGROUND}", (outdated,))
        self.items.delete(where, outdated)
        self.items.remarks_are_stale |= not remarked.isdisjoint(updated)
        self._insert_background(updated, new_acts, corrected, known)

    def _insert_background(
        self, updated: ByItem, new_acts: ByItem, corrected: set[int], known: set[int]
    ) -> None:
        """An uncorrected item with one event is a row of `items`. Any other gets a history."""
        single, history, new_items = list[Event](), list[Event](), list[list[Event]]()
        for key, events in updated.items():
            if len(events) == 1 and key not in corrected:
                single += events
                continue
            history += events
            if key in known:
                self.items.stale.add(key)
            else:
                new_items.append([*new_acts.get(key, ()), *map(_as_stored, events)])
        tables.insert(self._db, "history", tables.columns_of(history, _BACKGROUND_COLUMNS))
        self.items.add_without_history(single)
        self.items.add_with_history(new_items)


def _updated(stored: ByItem, arriving: ByItem, new_acts: ByItem, corrected: set[int]) -> ByItem:
    """All background events of the items that must be written again."""
    # A corrected item that has been a single row until now gets a history.
    updated = {key: stored.get(key, []) for key in new_acts}
    for key, events in arriving.items():
        if len(events) > 1 and key not in corrected:
            events = _merged(events)
        if key not in stored:
            updated[key] = events
        elif _add_to(stored[key], events, is_corrected=key in corrected):
            updated[key] = stored[key]
    return updated


def _as_stored(background: Event) -> Event:
    return Event(**dict(zip(_BACKGROUND_COLUMNS, _stored_values(background), strict=True)))


def _merged(events: Iterable[Event]) -> list[Event]:
    """An uncorrected item's events, as one for each source and ledger."""
    merged: list[Event] = []
    for event in events:
        for other in reversed(merged):
            if other.source_id == event.source_id and senders_agree(other, event):
                merge_background(other, event)
                break
        else:
            merged.append(event)
    return merged


def _add_to(stored: list[Event], events: Iterable[Event], *, is_corrected: bool) -> bool:
    """Add to an item's background events whatever is new in `events`. Returns whether any was.

    What another source adds is kept apart, so that it can be taken back with that source.
    """
    before = list(stored)
    for event in events:
        for index, old in enumerate(stored):
            if not senders_agree(old, event) or (is_corrected and not _same_row(old, event)):
                continue
            known = _as_read_again(old, event)
            merged = known._replace()
            merge_background(merged, event)
            adds_nothing = _stored_values(merged) == _stored_values(known)
            if adds_nothing or known.source_id == event.source_id:
                stored[index] = merged
                break
        else:
            stored.append(event)
    return stored != before


def _as_read_again(old: Event, new: Event) -> Event:
    """`old`, with what any later reading may set: `created`, its place and a missing source."""
    known = old._replace(created=old.created or new.created)
    if old.time == new.time and any(_place_of(new)):
        known.channel, known.addressing, known.linked = _place_of(new)
    if not has_path(old.source_id):
        known.source_id = new.source_id
    return known


def _same_row(one: Event, other: Event) -> bool:
    return (one.time, serial(one.id), one.type) == (other.time, serial(other.id), other.type)


def _better_copy(old: Event, new: Event) -> Event:
    """Of two copies of a correction, the one with fewer blanks, whichever came first."""
    # A rule may cite the text that an earlier run stored.
    if old.text == new.text or old.stored == new.stored:
        has_moved = any(_place_of(new)) and _place_of(new) != _place_of(old)
        if has_moved or _missing_fields(new) < _missing_fields(old):
            return new._replace(stored=old.stored)
    return old if has_path(old.source_id) else old._replace(source_id=new.source_id)


def _missing_fields(event: Event) -> tuple[object, ...]:
    """Least for the copy that tells most. The last few only break ties."""
    return (
        *(not event.project, event.relayed, not has_path(event.source_id), not event.message),
        *(not event.context, not event.path, not event.channel, -event.time, -event.turn),
        *(not event.name, event.item_key, event.project, event.source_id, event.text),
    )


def count_corrections(db: sqlite3.Connection) -> int:
    query = "SELECT count(DISTINCT identity) FROM history WHERE identity != 0 AND type IN "
    return int(db.execute(f"{query}{CORRECTIONS}").fetchone()[0])

"""Store what a run has read: route each event and message to its table."""

import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator

from prefpolicy.store import erasing, sources
from prefpolicy.store.clock import QUARTER_HOUR
from prefpolicy.store.conversations import ConversationPlaces, record_time
from prefpolicy.store.event import CORRECTIONS, Event, Message
from prefpolicy.store.events import EventWriter
from prefpolicy.store.items import BATCH
from prefpolicy.store.keys import KeyMaker
from prefpolicy.store.messages import add_messages
from prefpolicy.store.replies import record_reply
from prefpolicy.store.sources import Reading
from prefpolicy.store.tables import LIST, as_list, batched, counter, new_revision

#: Another reading of the same path says something else about this item at this time.
_OVERLAPS = (
    f"item_key = ? AND ? BETWEEN iif(made_at, made_at, time) AND time AND source_id IN {LIST}"
)


class Addition:
    """One transaction's readings. `project` is for the events that name none."""

    def __init__(self, db: sqlite3.Connection, project: str) -> None:
        self._db, self._project, self._now = db, project, time.time()
        self._erased_before = counter(db, erasing.HORIZON) * QUARTER_HOUR
        self._events = EventWriter(db)
        self._places = ConversationPlaces()
        self._messages: list[Message] = []
        self._quarters: set[float] = set()
        #: The ids of the corrections that were here, if a reading may take some back.
        self._corrected: set[str] = set()

    def add(self, reading: Reading) -> None:
        db, earlier = self._db, sources.compare(self._db, reading)
        if earlier.replaced or earlier.overlapping:
            self._corrected = self._corrected or erasing.corrected_ids(db)
        if earlier.replaced:
            erasing.remove_sources(db, self._events, earlier.replaced)
            reading.on_replace()
        for batch in batched(self._keyed(reading), BATCH):
            batch = erasing.without_erased(db, batch)
            if earlier.overlapping:
                self._remove_overlap(batch, earlier.overlapping)
            self._events.add(batch)
        sources.save(db, reading.source)

    def finish(self) -> None:
        db = self._db
        messages = erasing.without_erased_messages(db, self._messages)
        has_new_messages = bool(messages) and add_messages(db, messages)
        if self._places.save(db) or has_new_messages:
            self._events.items.remarks_are_stale = True
            new_revision(db, "remarks")
        self._events.items.finish()
        if self._corrected:
            erasing.mark_items_erased(db, self._corrected - erasing.corrected_ids(db))
        quarters = [(q,) for q in self._quarters if q * QUARTER_HOUR >= self._erased_before]
        if db.executemany("INSERT OR IGNORE INTO activity VALUES (?)", quarters).rowcount > 0:
            new_revision(db, "activity")

    def _keyed(self, reading: Reading) -> Iterator[Event]:
        """The events that are to be stored, with their keys. Chat is set aside."""
        source, keys = reading.source, KeyMaker()
        for each in reading.events:
            each.source_id, each.stored = source.id or 0, self._now
            if isinstance(each, Message):
                each.project = each.project or self._project
                if not 0 < each.time < self._erased_before:
                    self._messages.append(each)
                continue
            if each.unique_id:
                self._places.add(each, self._project)
            if each.person and each.time and not each.relayed:
                self._quarters.add(each.time // QUARTER_HOUR)
            if each.type != "message":
                keys.set_keys(each)
            # The default project is no part of a key, so that a row stays the same row.
            each.project = each.project or self._project
            if each.type != "message":
                source.corrections += each.type in CORRECTIONS
                yield each
            elif each.time >= self._erased_before:
                record_time(self._db, each)
                record_reply(self._db, each)

    def _remove_overlap(self, events: Iterable[Event], source_ids: Collection[int]) -> None:
        theirs = as_list(source_ids)
        for event in events:
            if event.item_key and event.time:
                self._events.remove(_OVERLAPS, event.item_key, event.time, theirs)

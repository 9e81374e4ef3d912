"""The private evidence store. Events accumulate in it, and are folded into items when needed."""

import json
import re
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

from prefpolicy.store import (
    database,
    erasing,
    events,
    items,
    lessons,
    lookalikes,
    sources,
    spool,
)
from prefpolicy.store.clock import stamp
from prefpolicy.store.conversations import Placing, held_elsewhere
from prefpolicy.store.copies import without_unnamed_copies
from prefpolicy.store.digest import digest
from prefpolicy.store.item import (
    EVIDENCE_KINDS,
    UNCORRECTED,
    Evidence,
    EvidenceKind,
    Item,
    Lesson,
    oldest_first,
)
from prefpolicy.store.merging import add_messages
from prefpolicy.store.messages import load_messages, templates_in
from prefpolicy.store.view import View
from prefpolicy.text.templates import without_templates


class Loaded(NamedTuple):
    #: The state of the store that this was read from.
    version: tuple[int, int]
    #: The items that a person did or said something about, as they are stored.
    touched: list[Item]
    #: All that a model has quoted.
    quoted: list[Item]
    #: What the view shows of `touched`, without templates and with confirmed lessons' quotes.
    counted: list[Item]
    lessons: list[Lesson]


class Store:
    """Each method is one transaction, so several processes can share the file."""

    def __init__(self, db: sqlite3.Connection, path: Path | None) -> None:
        self._db = db
        self._path = path
        self._latest: Loaded | None = None
        self.view = View()

    @classmethod
    def open(cls, path: Path | str) -> Self:
        """The store at `path`, created if it is not there. It takes in what the hook spooled."""
        store = cls(database.open_file(Path(path)), Path(path))
        for file in store._take_spool():
            file.unlink(missing_ok=True)
        return store

    @classmethod
    def scratch(cls, path: Path | str | None = None) -> Self:
        """A store that starts with the evidence at `path`, if any, and leaves that as it is."""
        file = Path(path) if path else None
        store = cls(database.open_copy(file), file)
        store._take_spool()
        return store

    def _take_spool(self) -> list[Path]:
        """Returns the files that were read. Reading one again changes nothing."""
        spooled = spool.read(self._path) if self._path else {}
        if spooled:
            found = chain.from_iterable(spooled.values())
            self.add([sources.Reading(sources.SourceRecord(spool.SOURCE), found)])
        return list(spooled)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._latest = None
        self._db.close()

    def add(self, readings: Iterable[sources.Reading], project: str = "") -> int:
        """Store all of them or none. Returns how many corrections are new.

        A source that was read before with other options loses what it gave then.
        """
        with self.transaction(write=True) as db:
            before, now = events.count_corrections(db), time.time()
            placing, ids, messages = Placing(project), None, []
            for reading in readings:
                earlier = sources.compare(db, reading)
                if earlier.replaced:
                    ids = erasing.item_ids(db) if ids is None else ids
                    erasing.remove_sources(db, earlier.replaced)
                    reading.on_replace()
                watched = reading._replace(events=placing.watch(reading.events))
                messages += events.add_events(db, watched, earlier.overlapping, project, now)
                sources.save(db, reading.source)
            add_messages(db, messages)
            placing.apply(db)
            if ids:
                erasing.mark_gone(db, ids)
            new = max(0, events.count_corrections(db) - before)
            unreported = database.counter(db, events.UNREPORTED)
            database.set_counter(db, events.UNREPORTED, unreported + new)
        return new

    def known_sources(self) -> dict[str, sources.SourceRecord]:
        """What was last read at each path."""
        with self.transaction() as db:
            return sources.latest_by_path(db)

    def held_elsewhere(self) -> dict[int, str | None]:
        with self.transaction() as db:
            return held_elsewhere(db)

    def set_view(self, view: View) -> None:
        """Choose what is mined and shown to a model. `items` still finds all that is stored."""
        self.view, self._latest = view, None

    def evidence(self, kinds: Collection[EvidenceKind] = EVIDENCE_KINDS) -> Evidence:
        """What the view shows of these kinds of evidence."""
        loaded = self.loaded()
        counted = [i for i in loaded.counted if any(each in kinds for each in i.evidence_kinds)]
        with self.transaction() as db:
            untouched = lookalikes.untouched_items(db) if "actions" in kinds else []
            quarters = events.activity(db) if "activity" in kinds else []
        return Evidence(
            oldest_first(item for item in counted if item.outcome not in UNCORRECTED),
            oldest_first(i for i in chain(counted, untouched) if i.outcome in UNCORRECTED),
            list(map(stamp, quarters)),
            loaded.lessons if "remarks" in kinds else [],
        )

    def revision(self, kind: EvidenceKind) -> str:
        """A token that changes whenever `evidence([kind])` does."""
        return str(digest(ascii(self.evidence([kind]))))

    def cached(self, name: str, key: str) -> bytes | None:
        """What `cache` last stored under `name`, if it was stored with this `key`."""
        with self.transaction() as db:
            query = "SELECT value FROM cache WHERE name = ? AND key = ?"
            return next((value for (value,) in db.execute(query, (name, key))), None)

    def cache(self, name: str, key: str, value: bytes) -> None:
        """Keep one value for each `name`, until any evidence is erased."""
        with self.transaction(write=True) as db:
            db.execute("INSERT OR REPLACE INTO cache VALUES (?, ?, ?)", (name, key, value))

    def items(self, ids: Iterable[str]) -> list[Item]:
        """Those of the items that are here, oldest first."""
        wanted = set(ids)
        if not wanted:
            return []
        loaded = self.loaded()
        known = chain(loaded.touched, loaded.quoted)
        found = {item.id: item for item in known if item.id in wanted}
        if missing := list(wanted - found.keys()):
            among = "WHERE NOT touched AND id IN (SELECT value FROM json_each(?))"
            with self.transaction() as db:
                return oldest_first(
                    [*found.values(), *items.select_items(db, among, json.dumps(missing))]
                )
        return oldest_first(found.values())

    def leaves_out(self, ids: Iterable[str]) -> bool:
        """Whether some of these items are stored, and the view shows none of them."""
        stored = self.items(ids)
        return bool(stored) and not self.view.items(stored)

    def timeline(self) -> Iterator[Item]:
        """Every item, oldest first. Look-alikes are merged only within a day."""
        counted = self.loaded().counted
        with self.transaction() as db:
            return iter(oldest_first(counted + lookalikes.untouched_items(db, by_day=True)))

    def erase(self, *, before: date | None = None, sender: str | None = None) -> int:
        """Erase the items that meet all the given conditions. Returns how many there were."""
        if before is None and sender is None:
            return 0
        with self.transaction(write=True) as db:
            database.check_structure(db)
            count = erasing.erase(db, before, sender)
        self.compact()
        return count

    def erase_source(self, path: str) -> int:
        with self.transaction(write=True) as db:
            database.check_structure(db)
            count = erasing.erase_source(db, path)
        self.compact()
        return count

    def compact(self) -> None:
        with self.transaction(write=True) as db:
            db.execute("DELETE FROM cache")
        with database.reporting(self._path):
            database.compact(self._db)

    def was_erased(self, ids: Iterable[str]) -> bool:
        """Whether any of these items was erased."""
        with self.transaction() as db:
            numbers = (int(name, 16) for name in ids if re.fullmatch("[0-9a-f]{10}", name))
            return events.is_erased(db, "item", numbers)

    def new_since_last_run(self) -> int:
        """How many corrections were stored since `mark_run`."""
        with self.transaction() as db:
            return database.counter(db, events.UNREPORTED)

    def mark_run(self) -> None:
        with self.transaction(write=True) as db:
            database.set_counter(db, events.UNREPORTED, 0)

    def get_vectors(self, model: str, texts: Sequence[str]) -> dict[str, bytes]:
        query = "SELECT vector FROM vectors WHERE key = ?"
        with self.transaction() as db:
            return {
                text: vector
                for text in texts
                for (vector,) in db.execute(query, (_vector_key(model, text),))
            }

    def put_vectors(self, model: str, vectors: Mapping[str, bytes]) -> None:
        rows = [(_vector_key(model, text), vector) for text, vector in vectors.items()]
        with self.transaction(write=True) as db:
            db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)

    def loaded(self) -> Loaded:
        """Folds what is new, and reads the store again only if it has changed."""
        with self.transaction() as db:
            is_stale = items.is_stale(db)
        with self.transaction(write=is_stale) as db:
            if is_stale:
                lookalikes.refresh(db, items.refold(db))
            version = (db.execute("PRAGMA data_version").fetchone()[0], db.total_changes)
            if not self._latest or self._latest.version != version:
                self._latest = _load(db, version, self.view)
        return self._latest

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        with database.reporting(self._path), database.transaction(self._db, write=write):
            yield self._db


def _load(db: sqlite3.Connection, version: tuple[int, int], view: View) -> Loaded:
    touched, messages = items.select_items(db, "WHERE touched"), load_messages(db)
    messages = without_unnamed_copies(messages)
    templates = templates_in(messages)
    found = lessons.load_lessons(db, messages, touched, templates)
    quoted, found = [item for each in found for item in each.items], view.lessons(found)
    typed = view.items(
        i for i in touched if not (templates and i.message) or without_templates(i.text, templates)
    )
    quotes = {i.id: i for each in found if each.confirmed for i in each.items if i.excerpt}
    for item in typed if quotes else ():
        quotes.pop(item.id, None)
    return Loaded(version, touched, quoted, [*typed, *quotes.values()], found)


def _vector_key(model: str, text: str) -> int:
    return digest(ascii((model, text)))

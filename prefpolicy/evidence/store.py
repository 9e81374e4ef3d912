"""The private evidence store. Events accumulate in it, and are folded into items when needed."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Self

from prefpolicy.evidence import database, erasing, events, items, lessons, lookalikes
from prefpolicy.evidence.clock import stamp
from prefpolicy.evidence.digest import digest
from prefpolicy.evidence.item import UNCORRECTED, Evidence, Item, Lesson, oldest_first
from prefpolicy.evidence.lessons import Judgment, Quote
from prefpolicy.evidence.messages import load_messages, templates_in
from prefpolicy.text.templates import without_templates


class _Loaded(NamedTuple):
    #: The state of the store that this was read from.
    version: tuple[int, int]
    #: The items that a person did or said something about, as they are stored.
    touched: list[Item]
    #: The same without templates' sentences, and with the quotes of confirmed lessons.
    counted: list[Item]
    lessons: list[Lesson]


class Store:
    """Each method is one transaction, so several processes can share the file."""

    def __init__(self, db: sqlite3.Connection, path: Path | None) -> None:
        self._db = db
        self._path = path
        self._latest: _Loaded | None = None

    @classmethod
    def open(cls, path: Path | str) -> Self:
        """The store at `path`, created if it is not there."""
        return cls(database.open_file(Path(path)), Path(path))

    @classmethod
    def scratch(cls, path: Path | str | None = None) -> Self:
        """A store that starts with the evidence at `path`, if any, and leaves that as it is."""
        file = Path(path) if path else None
        return cls(database.open_copy(file), file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._latest = None
        self._db.close()

    def add(self, sources: Iterable[events.Source], project: str = "") -> events.Added:
        """Store all of it or none of it. `project` is for the events that name none."""
        with self._transaction(write=True) as db:
            return events.add_events(db, sources, project)

    def evidence(self) -> Evidence:
        loaded = self._loaded()
        with self._transaction() as db:
            untouched, quarters = lookalikes.untouched_items(db), events.activity(db)
        return Evidence(
            oldest_first(item for item in loaded.counted if item.outcome not in UNCORRECTED),
            oldest_first(i for i in chain(loaded.counted, untouched) if i.outcome in UNCORRECTED),
            list(map(stamp, quarters)),
            loaded.lessons,
        )

    def items(self, ids: Iterable[str]) -> list[Item]:
        """Those of the items that are here, oldest first."""
        wanted = set(ids)
        if not wanted:
            return []
        loaded = self._loaded()
        known = chain(loaded.touched, *(lesson.items for lesson in loaded.lessons))
        found = {item.id: item for item in known if item.id in wanted}
        if missing := list(wanted - found.keys()):
            among = "WHERE NOT touched AND id IN (SELECT value FROM json_each(?))"
            with self._transaction() as db:
                return oldest_first(
                    [*found.values(), *items.select_items(db, among, json.dumps(missing))]
                )
        return oldest_first(found.values())

    def timeline(self) -> Iterator[Item]:
        """Every item, oldest first. Look-alikes are merged only within a day."""
        counted = self._loaded().counted
        with self._transaction() as db:
            return iter(oldest_first(counted + lookalikes.untouched_items(db, by_day=True)))

    def unread(self) -> list[Item]:
        """The words that no model has read, newest first, each without templates as `excerpt`."""
        touched = self._loaded().touched
        with self._transaction() as db:
            messages = load_messages(db)
            waiting, templates = lessons.unread(db, messages, touched), templates_in(messages)
        typed = [item._replace(excerpt=without_templates(item.text, templates)) for item in waiting]
        if nothing_but_template := [item for item in typed if not item.excerpt]:
            self.add_quotes((item, ()) for item in nothing_but_template)
        return [item for item in typed if item.excerpt]

    def add_quotes(self, read: Iterable[tuple[Item, Sequence[Quote]]]) -> None:
        with self._transaction(write=True) as db:
            for item, quotes in read:
                lessons.add_quotes(db, item, quotes)

    def lessons(self) -> list[Lesson]:
        return self._loaded().lessons

    def judge(self, judgments: Iterable[Judgment], rules: Mapping[str, str]) -> None:
        """`rules` has the text of each past rule that a lesson is the same as."""
        with self._transaction(write=True) as db:
            for name, text in rules.items():
                lessons.add_lesson(db, name, text)
            for judgment in judgments:
                lessons.judge(db, judgment)

    def open_request(self) -> tuple[str, Any] | None:
        """The task of the request that `study` printed last, and what it is about."""
        with self._transaction() as db:
            row = db.execute("SELECT task, subjects FROM open_request").fetchone()
        return (row[0], json.loads(row[1])) if row else None

    def set_open_request(self, task: str, subjects: object) -> None:
        with self._transaction(write=True) as db:
            db.execute("DELETE FROM open_request")
            db.execute("INSERT INTO open_request VALUES (?, ?)", (task, json.dumps(subjects)))

    def studied_since_confirming(self) -> int:
        """How many messages were read since `mark_confirmed`."""
        with self._transaction() as db:
            return lessons.count_studied(db) - database.counter(db, lessons.CONFIRMED_AT)

    def mark_confirmed(self) -> None:
        with self._transaction(write=True) as db:
            database.set_counter(db, lessons.CONFIRMED_AT, lessons.count_studied(db))

    def drop_prompts(self) -> None:
        """Stop keeping the whole prompts that wait for a model."""
        with self._transaction(write=True) as db:
            db.execute("UPDATE messages SET text = '', context = '' WHERE text != ''")

    def erase_lessons(self) -> int:
        """Forget all that a model has read and found. Returns how many lessons there were."""
        count = len(self.lessons())
        with self._transaction(write=True) as db:
            for table in ("studied", "lessons", "quotes", "open_request"):
                db.execute(f"DELETE FROM {table}")
            db.execute("UPDATE messages SET text = '', context = ''")
            database.set_counter(db, lessons.CONFIRMED_AT, 0)
        with database.reporting(self._path):
            database.compact(self._db)
        return count

    def erase(self, *, before: date | None = None, sender: str | None = None) -> int:
        """Erase the items that meet all the given conditions. Returns how many there were."""
        if before is None and sender is None:
            return 0
        with self._transaction(write=True) as db:
            database.check_structure(db)
            count = erasing.erase(db, before, sender)
        with database.reporting(self._path):
            database.compact(self._db)
        return count

    def was_erased(self, ids: Iterable[str]) -> bool:
        """Whether any of these items was erased."""
        with self._transaction() as db:
            return not {f"{key:010x}" for key in events.erased(db, "item")}.isdisjoint(ids)

    def new_since_last_run(self) -> int:
        """How many corrections were stored since `mark_run`."""
        with self._transaction() as db:
            return database.counter(db, events.UNREPORTED)

    def mark_run(self) -> None:
        with self._transaction(write=True) as db:
            database.set_counter(db, events.UNREPORTED, 0)

    def get_vectors(self, model: str, texts: Sequence[str]) -> dict[str, bytes]:
        query = "SELECT vector FROM vectors WHERE key = ?"
        with self._transaction() as db:
            return {
                text: vector
                for text in texts
                for (vector,) in db.execute(query, (_vector_key(model, text),))
            }

    def put_vectors(self, model: str, vectors: Mapping[str, bytes]) -> None:
        rows = [(_vector_key(model, text), vector) for text, vector in vectors.items()]
        with self._transaction(write=True) as db:
            db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)

    def _loaded(self) -> _Loaded:
        """Folds what is new, and reads the store again only if it has changed."""
        with self._transaction() as db:
            is_stale = items.is_stale(db)
        with self._transaction(write=is_stale) as db:
            if is_stale:
                lookalikes.refresh(db, items.refold(db))
            version = (db.execute("PRAGMA data_version").fetchone()[0], db.total_changes)
            if not self._latest or self._latest.version != version:
                self._latest = _load(db, version)
        return self._latest

    @contextmanager
    def _transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        with database.reporting(self._path), database.transaction(self._db, write=write):
            yield self._db


def _load(db: sqlite3.Connection, version: tuple[int, int]) -> _Loaded:
    touched, messages = items.select_items(db, "WHERE touched"), load_messages(db)
    templates = templates_in(messages)
    found = lessons.load_lessons(db, messages, touched, templates)
    typed = [
        i for i in touched if not (templates and i.message) or without_templates(i.text, templates)
    ]
    quotes = {i.id: i for each in found if each.confirmed for i in each.items if i.excerpt}
    for item in typed if quotes else ():
        quotes.pop(item.id, None)
    return _Loaded(version, touched, [*typed, *quotes.values()], found)


def _vector_key(model: str, text: str) -> int:
    return digest(ascii((model, text)))

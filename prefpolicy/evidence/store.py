"""The private evidence store. Rows accumulate in it, and items are derived from them on demand."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from prefpolicy.evidence import database, lessons, tables
from prefpolicy.evidence.batch import collector_paused
from prefpolicy.evidence.delivery import Delivery
from prefpolicy.evidence.digest import digest
from prefpolicy.evidence.item import UNCORRECTED, Evidence, Item, Lesson, oldest_first
from prefpolicy.evidence.lessons import Judgment, Quote
from prefpolicy.evidence.messages import load_messages, templates_in
from prefpolicy.text.templates import without_templates

# Recording a correction must be quick, so only the methods that need NumPy import it.
if TYPE_CHECKING:
    from prefpolicy.evidence.settle import Settled


class Store:
    """Each method is one transaction, so several processes can share the file."""

    def __init__(self, db: sqlite3.Connection, path: Path | None) -> None:
        self._db = db
        self._path = path
        #: Whether this command has read any chat. Most of that is never stored.
        self.was_given_chat = False
        #: The items, and the state of the file that they were derived from.
        self._latest: tuple[int, Settled] | None = None

    @classmethod
    def open(cls, path: Path | str) -> Self:
        """The store at `path`, created if it is not there."""
        return cls(database.open_file(Path(path)), Path(path))

    @classmethod
    def scratch(cls, path: Path | str | None = None) -> Self:
        """A store that starts with the evidence at `path`, if any, and never writes to disk."""
        file = Path(path) if path else None
        return cls(database.open_copy(file), file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._latest = None
        self._db.close()

    def add(self, delivery: Delivery) -> int:
        """Store all of `delivery` or none of it. Returns how many corrections were new."""
        self._latest = None
        self.was_given_chat |= delivery.has_chat
        with self._transaction(write=True) as db:
            gone = tables.erased(db, "rows")
            if delivery.sightings:
                from prefpolicy.evidence.pages import add_sightings

                add_sightings(db, delivery, gone)
            return tables.add(db, delivery, gone)

    def evidence(self) -> Evidence:
        from prefpolicy.evidence import lookalikes
        from prefpolicy.evidence.arrays import stamps

        with collector_paused():
            settled = self._settled()
            with self._transaction() as db:
                quarters = tables.activity(db)
            acted, found = self._acted()
            corrected = [item for item in acted if item.outcome not in UNCORRECTED]
            uncorrected = [item for item in acted if item.outcome in UNCORRECTED]
            return Evidence(
                oldest_first(corrected),
                oldest_first(uncorrected + lookalikes.merged(settled)),
                stamps(quarters),
                found,
            )

    def items(self, ids: Iterable[str]) -> list[Item]:
        """Those of the items that are here, oldest first."""
        wanted = set(ids)
        if not wanted:
            return []
        settled = self._settled()
        known = chain(settled.acted, *(lesson.items for lesson in self.lessons()))
        found = list({item.id: item for item in known if item.id in wanted}.values())
        if len(found) < len(wanted):
            found += settled.glimpses.items(settled.glimpses.named(settled.untouched, wanted))
        return oldest_first(found)

    def timeline(self) -> Iterator[Item]:
        """Every item, oldest first. Look-alikes are merged only within a day."""
        from prefpolicy.evidence import lookalikes

        with collector_paused():
            untouched = lookalikes.merged_by_day(self._settled())
            return iter(oldest_first(chain(self._acted()[0], untouched)))

    def unread(self) -> list[Item]:
        """The words that no model has read, newest first, each without templates as `excerpt`."""
        items = self._settled().acted
        with self._transaction() as db:
            messages = load_messages(db)
            waiting, templates = lessons.unread(db, messages, items), templates_in(messages)
        typed = [item._replace(excerpt=without_templates(item.text, templates)) for item in waiting]
        if nothing_but_template := [item for item in typed if not item.excerpt]:
            self.add_quotes((item, ()) for item in nothing_but_template)
        return [item for item in typed if item.excerpt]

    def add_quotes(self, read: Iterable[tuple[Item, Sequence[Quote]]]) -> None:
        with self._transaction(write=True) as db:
            for item, quotes in read:
                lessons.add_quotes(db, item, quotes)

    def lessons(self) -> list[Lesson]:
        return self._acted()[1]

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
        return count

    def erase(self, *, before: date | None = None, sender: str | None = None) -> int:
        """Erase the items that meet all the given conditions. Returns how many there were."""
        from prefpolicy.evidence import erasing

        if before is None and sender is None:
            return 0
        self._latest = None
        with self._transaction(write=True) as db:
            database.check_structure(db)
            count = erasing.erase(db, before, sender)
        with database.reporting(self._path):
            self._db.execute("VACUUM")
        return count

    def was_erased(self, ids: Iterable[str]) -> bool:
        """Whether any of these items was erased."""
        with self._transaction() as db:
            return not {f"{key:010x}" for key in tables.erased(db, "items")}.isdisjoint(ids)

    def new_since_last_run(self) -> int:
        """How many corrections were stored since `mark_run`."""
        with self._transaction() as db:
            return database.counter(db, tables.UNREPORTED)

    def mark_run(self) -> None:
        with self._transaction(write=True) as db:
            database.set_counter(db, tables.UNREPORTED, 0)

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

    def _acted(self) -> tuple[list[Item], list[Lesson]]:
        """What people did and said, less templates and plus confirmed quotes; and the lessons."""
        items = self._settled().acted
        with self._transaction() as db:
            messages = load_messages(db)
            templates = templates_in(messages)
            found = lessons.load_lessons(db, messages, items, templates)
        if templates:
            items = [i for i in items if not i.message or without_templates(i.text, templates)]
        quotes = {i.id: i for each in found if each.confirmed for i in each.items if i.excerpt}
        for item in items if quotes else ():
            quotes.pop(item.id, None)
        return [*items, *quotes.values()], found

    def _settled(self) -> "Settled":
        from prefpolicy.evidence.settle import settle

        with self._transaction() as db:
            (version,) = db.execute("PRAGMA data_version").fetchone()
            if not self._latest or self._latest[0] != version:
                self._latest = version, settle(db)
        return self._latest[1]

    @contextmanager
    def _transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        with (
            collector_paused(),
            database.reporting(self._path),
            database.transaction(self._db, write=write),
        ):
            yield self._db


def _vector_key(model: str, text: str) -> int:
    return digest(ascii((model, text)))

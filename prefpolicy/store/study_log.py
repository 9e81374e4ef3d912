"""The part of the store that records what a language model has read and found."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from prefpolicy.store import lessons, sources
from prefpolicy.store.item import Evidence, Item, Lesson
from prefpolicy.store.lessons import Judgment, Quote, Refusal
from prefpolicy.store.messages import as_item, load_messages
from prefpolicy.store.store import Store
from prefpolicy.store.tables import new_revision
from prefpolicy.store.view import View
from prefpolicy.text.templates import without_templates

_WORD = re.compile(r"\w")


class OpenRequest(NamedTuple):
    """The request that `study` printed last."""

    id: str
    task: str
    #: The room that it had, in characters.
    size: int
    #: The ids of the messages or the lessons that it is about.
    subjects: list[str]
    #: It was made with `--everywhere`, so its answer is read with that too.
    everywhere: bool = False


class StudyLog:
    """Each method is one transaction."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def unread(self) -> list[Item]:
        """The words that no model has read, newest first, each without templates as `excerpt`."""
        stored, messages, templates, _ = self._store.remarks()
        with self._store.transaction() as db:
            waiting = lessons.unread(db, messages, stored)
        typed = [item._replace(excerpt=without_templates(item.text, templates)) for item in waiting]
        typed = self._store.view.items(typed)
        if nothing_but_template := [item for item in typed if not _WORD.search(item.excerpt)]:
            self.add_quotes((item, ()) for item in nothing_but_template)
        return [item for item in typed if _WORD.search(item.excerpt)]

    def unread_drafts(self) -> list[Item]:
        with self._store.transaction() as db:
            return self._store.view.items(lessons.unread_drafts(db))

    def revisions(self) -> Evidence:
        return self._store.evidence(["revisions"])

    def read(self) -> list[Item]:
        """The dated messages that a model has read."""
        with self._store.transaction() as db:
            messages = load_messages(db, "time AND id IN studied")
        return self._store.view.items(map(as_item, messages))

    def has_read(self) -> bool:
        with self._store.transaction() as db:
            return bool(db.execute("SELECT 1 FROM studied").fetchone())

    def add_quotes(self, read: Iterable[tuple[Item, Sequence[Quote]]]) -> None:
        with self._store.transaction(write=True) as db:
            for item, quotes in read:
                lessons.add_quotes(db, item, quotes)
                if quotes:  # Most messages have none, and leave the evidence as it was.
                    new_revision(db, "remarks")

    def lessons(self) -> list[Lesson]:
        return self._store.view.lessons(self._store.remarks().lessons)

    @property
    def view(self) -> View:
        return self._store.view

    def judge(self, judgments: Iterable[Judgment], rules: Mapping[str, str]) -> None:
        """`rules` has the text of each past rule that a lesson is the same as."""
        with self._changing() as db:
            for name, text in rules.items():
                lessons.add_lesson(db, name, text)
            for judgment in judgments:
                lessons.judge(db, judgment)

    def refusals(self) -> dict[str, Refusal]:
        """By message id, the wording for which that message is to be read once more."""
        with self._store.transaction() as db:
            rows = db.execute("SELECT message, text, fault FROM refused")
            return {message: Refusal(*rest) for message, *rest in rows}

    def add_refusals(self, refusals: Mapping[str, Refusal]) -> None:
        with self._store.transaction(write=True) as db:
            rows = ((message, *each) for message, each in refusals.items())
            db.executemany("INSERT OR IGNORE INTO refused VALUES (?, ?, ?)", rows)

    def open_request(self) -> OpenRequest | None:
        with self._store.transaction() as db:
            row = db.execute("SELECT id, task, subjects FROM open_request").fetchone()
        return OpenRequest(row[0], row[1], *json.loads(row[2])) if row else None

    def set_open_request(self, request: OpenRequest | None) -> None:
        with self._store.transaction(write=True) as db:
            db.execute("DELETE FROM open_request")
            if request:
                name, task, *rest = request
                row = (task, json.dumps(rest), name)
                db.execute("INSERT INTO open_request VALUES (?, ?, ?)", row)

    def drop_prompts(self) -> None:
        """Stop keeping the whole prompts that wait for a model."""
        with self._changing() as db:
            db.execute("UPDATE messages SET text = '', context = '' WHERE text != ''")
            db.execute("DELETE FROM refused")
            sources.read_all_again(db)

    def erase(self) -> int:
        """Forget all that a model has read and found. Returns how many lessons there were."""
        count = len(self.lessons())
        with self._changing() as db:
            for table in ("studied", "lessons", "quotes", "refused", "open_request", "cache"):
                db.execute(f"DELETE FROM {table}")
            db.execute("UPDATE messages SET text = '', context = ''")
            sources.read_all_again(db)
        self._store.compact()
        return count

    @contextmanager
    def _changing(self) -> Iterator[sqlite3.Connection]:
        """A transaction that changes messages or lessons."""
        with self._store.transaction(write=True) as db:
            yield db
            new_revision(db, "remarks")

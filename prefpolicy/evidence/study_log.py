"""The part of the store that records what a language model has read and found."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from prefpolicy.evidence import database, lessons, sources
from prefpolicy.evidence.conversations import without_unnamed_copies
from prefpolicy.evidence.item import Item, Lesson
from prefpolicy.evidence.lessons import Judgment, Quote
from prefpolicy.evidence.messages import load_messages, templates_in
from prefpolicy.evidence.store import Store
from prefpolicy.text.templates import without_templates


class StudyLog:
    """Each method is one transaction."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def unread(self) -> list[Item]:
        """The words that no model has read, newest first, each without templates as `excerpt`."""
        touched = self._store.loaded().touched
        with self._store.transaction() as db:
            messages = without_unnamed_copies(load_messages(db))
            waiting, templates = lessons.unread(db, messages, touched), templates_in(messages)
        typed = [item._replace(excerpt=without_templates(item.text, templates)) for item in waiting]
        if nothing_but_template := [item for item in typed if not item.excerpt]:
            self.add_quotes((item, ()) for item in nothing_but_template)
        return [item for item in typed if item.excerpt]

    def add_quotes(self, read: Iterable[tuple[Item, Sequence[Quote]]]) -> None:
        with self._store.transaction(write=True) as db:
            for item, quotes in read:
                lessons.add_quotes(db, item, quotes)

    def lessons(self) -> list[Lesson]:
        return self._store.loaded().lessons

    def judge(self, judgments: Iterable[Judgment], rules: Mapping[str, str]) -> None:
        """`rules` has the text of each past rule that a lesson is the same as."""
        with self._store.transaction(write=True) as db:
            for name, text in rules.items():
                lessons.add_lesson(db, name, text)
            for judgment in judgments:
                lessons.judge(db, judgment)

    def open_request(self) -> tuple[str, Any] | None:
        """The task of the request that `study` printed last, and what it is about."""
        with self._store.transaction() as db:
            row = db.execute("SELECT task, subjects FROM open_request").fetchone()
        return (row[0], json.loads(row[1])) if row else None

    def set_open_request(self, task: str, subjects: object) -> None:
        with self._store.transaction(write=True) as db:
            db.execute("DELETE FROM open_request")
            db.execute("INSERT INTO open_request VALUES (?, ?)", (task, json.dumps(subjects)))

    def studied_since_confirming(self) -> int:
        """How many messages were read since `mark_confirmed`."""
        with self._store.transaction() as db:
            return lessons.count_studied(db) - database.counter(db, lessons.CONFIRMED_AT)

    def mark_confirmed(self) -> None:
        with self._store.transaction(write=True) as db:
            database.set_counter(db, lessons.CONFIRMED_AT, lessons.count_studied(db))

    def drop_prompts(self) -> None:
        """Stop keeping the whole prompts that wait for a model."""
        with self._store.transaction(write=True) as db:
            db.execute("UPDATE messages SET text = '', context = '' WHERE text != ''")
            sources.read_all_again(db)

    def erase(self) -> int:
        """Forget all that a model has read and found. Returns how many lessons there were."""
        count = len(self.lessons())
        with self._store.transaction(write=True) as db:
            for table in ("studied", "lessons", "quotes", "open_request"):
                db.execute(f"DELETE FROM {table}")
            db.execute("UPDATE messages SET text = '', context = ''")
            sources.read_all_again(db)
            database.set_counter(db, lessons.CONFIRMED_AT, 0)
        self._store.compact()
        return count

"""`Store`: the private evidence store, as the rest of the program uses it."""

import re
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

from prefpolicy.store import conversations, database, erasing, replies, sources, spool
from prefpolicy.store.adding import Addition
from prefpolicy.store.clock import QUARTER_HOUR, stamp
from prefpolicy.store.digest import digest
from prefpolicy.store.event import PROMPT_HOOK, Message
from prefpolicy.store.events import count_corrections
from prefpolicy.store.item import (
    EVIDENCE_KINDS,
    UNCORRECTED,
    Evidence,
    EvidenceKind,
    Item,
    Lesson,
    oldest_first,
)
from prefpolicy.store.items import approved_drafts, select_items, touched_items, untouched_items
from prefpolicy.store.lessons import load_lessons
from prefpolicy.store.messages import load_messages, load_templates
from prefpolicy.store.tables import BULK_CACHE_KB, LIST, as_list, cache_size, counter, set_counter
from prefpolicy.store.view import View
from prefpolicy.text.templates import without_templates
from prefpolicy.words.chat.corrections import own_words
from prefpolicy.words.chat.praise import is_praise

#: A counter: the corrections stored since the last run.
_UNREPORTED = "unreported"
_LAST_QUARTER = 281_000_000  # In the year 9984.


class StoredRemarks(NamedTuple):
    """All the evidence that is in words, before any view is applied."""

    items: list[Item]
    #: Those that wait for a model, or that it has quoted.
    messages: list[Message]
    #: The hashes of the sentences that recur as a frame around other text.
    templates: set[str]
    lessons: list[Lesson]


class Store:
    """Each method is one transaction, so several processes can share the file."""

    def __init__(self, db: sqlite3.Connection, path: Path | None) -> None:
        self._db = db
        self._path = path
        #: What `remarks` loaded last, with its revision.
        self._remarks: tuple[int, StoredRemarks] | None = None
        #: Chooses what is mined and shown to a model. `items` still finds all that is stored.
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
            self.add([sources.Reading(sources.SourceRecord(PROMPT_HOOK), found)])
        return list(spooled)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        with database.reporting(self._path), database.transaction(self._db, write=write):
            yield self._db

    def add(self, readings: Iterable[sources.Reading], project: str = "") -> int:
        """Store all of them or none. Returns how many corrections are new.

        A source that was read before with other options loses what it gave then.
        """
        with self.transaction(write=True) as db, cache_size(db, BULK_CACHE_KB):
            before, addition = count_corrections(db), Addition(db, project)
            for reading in readings:
                addition.add(reading)
            addition.finish()
            new = max(0, count_corrections(db) - before)
            set_counter(db, _UNREPORTED, counter(db, _UNREPORTED) + new)
        return new

    def new_since_last_run(self) -> int:
        """How many corrections were stored since `mark_run`."""
        with self.transaction() as db:
            return counter(db, _UNREPORTED)

    def mark_run(self) -> None:
        with self.transaction(write=True) as db:
            set_counter(db, _UNREPORTED, 0)

    def known_sources(self) -> dict[str, sources.SourceRecord]:
        """What was last read at each path."""
        with self.transaction() as db:
            return sources.latest_by_path(db)

    def held_elsewhere(self) -> dict[int, str | None]:
        with self.transaction() as db:
            return conversations.held_elsewhere(db)

    def revision(self, kind: EvidenceKind) -> str:
        """A token that changes whenever `evidence([kind])` does. Approved drafts are "actions"."""
        with self.transaction() as db:
            return f"{counter(db, kind)}:{self.view.key}"

    def evidence(self, kinds: Collection[EvidenceKind] = EVIDENCE_KINDS) -> Evidence:
        """What the view shows of these kinds of evidence."""
        query = "SELECT quarter FROM activity WHERE quarter BETWEEN 1 AND ? ORDER BY 1"
        with self.transaction() as db:
            shown, lessons = self._shown(db, kinds)
            untouched = untouched_items(db) if "actions" in kinds else []
            approved = self.view.items(approved_drafts(db)) if "revisions" in kinds else []
            quarters = db.execute(query, (_LAST_QUARTER,)).fetchall() if "activity" in kinds else []
        return Evidence(
            oldest_first(item for item in shown if item.outcome not in UNCORRECTED),
            oldest_first(untouched + [item for item in shown if item.outcome in UNCORRECTED]),
            [stamp(quarter * QUARTER_HOUR) for (quarter,) in quarters],
            lessons,
            oldest_first(approved),
        )

    def timeline(self) -> Iterator[Item]:
        """Every item, oldest first. Look-alikes are merged only within a day."""
        with self.transaction() as db:
            shown, _ = self._shown(db, EVIDENCE_KINDS)
            return iter(oldest_first(shown + untouched_items(db, by_day=True)))

    def _shown(
        self, db: sqlite3.Connection, kinds: Collection[EvidenceKind]
    ) -> tuple[list[Item], list[Lesson]]:
        """The touched items, without templates and with confirmed lessons' quotes; the lessons."""
        items = self.view.items(touched_items(db, kinds))
        if "remarks" not in kinds:
            return items, []
        stored, _, templates, lessons = self._load_remarks(db)
        if templates:
            pasted = {
                i.id for i in stored if i.message and not without_templates(i.text, templates)
            }
            items = [item for item in items if item.id not in pasted]
        lessons = self.view.lessons(lessons)
        quotes = {i.id: i for each in lessons if each.confirmed for i in each.items if i.excerpt}
        for item in items if quotes else ():
            quotes.pop(item.id, None)
        return [*items, *quotes.values()], lessons

    def remarks(self) -> StoredRemarks:
        with self.transaction() as db:
            return self._load_remarks(db)

    def _load_remarks(self, db: sqlite3.Connection) -> StoredRemarks:
        revision = counter(db, "remarks")
        if not self._remarks or self._remarks[0] != revision:
            items, templates = touched_items(db, ["remarks"]), load_templates(db)
            messages = load_messages(db, "text != '' OR id IN (SELECT message FROM quotes)")
            lessons = load_lessons(db, messages, items, templates)
            self._remarks = revision, StoredRemarks(items, messages, templates, lessons)
        return self._remarks[1]

    def items(self, ids: Iterable[str]) -> list[Item]:
        """Those of the items that are here, oldest first. A model's quotes are among them."""
        wanted = set(ids)
        with self.transaction() as db:
            found = select_items(db, f"items WHERE touched AND id IN {LIST}", as_list(wanted))
            if missing := wanted.difference(item.id for item in found):
                quotes = (item for each in self._load_remarks(db).lessons for item in each.items)
                found += {item.id: item for item in quotes if item.id in missing}.values()
            # Rules cite only the above, so the ids of untouched items have no index.
            if missing := wanted.difference(item.id for item in found):
                found += select_items(
                    db, f"items WHERE NOT touched AND id IN {LIST}", as_list(missing)
                )
        return oldest_first(found)

    def leaves_out(self, ids: Iterable[str]) -> bool:
        """Whether some of these items are stored, and the view shows none of them."""
        stored = self.items(ids)
        return bool(stored) and not self.view.items(stored)

    def made_at(self, ids: Iterable[str]) -> dict[str, str]:
        """By id, the time of the agent's first row about each of these items, if it has one."""
        query = f"SELECT id, made_at FROM items WHERE item_key AND made_at AND id IN {LIST}"
        with self.transaction() as db:
            return {name: stamp(time) for name, time in db.execute(query, (as_list(ids),))}

    def first_and_last_messages(self) -> list[Item]:
        """Of each conversation that the view shows, without their words."""
        with self.transaction() as db:
            return self.view.items(conversations.first_and_last_messages(db))

    def praise(self) -> list[Item]:
        """The feedback and the chat messages that praise some work, oldest first."""
        with self.transaction() as db:
            feedback = select_items(db, "items WHERE touched AND outcome = 'feedback'")
            in_chat = replies.chat_praise(db)
        praise = [item for item in feedback if is_praise(own_words(item.text))]
        return oldest_first(self.view.items([*praise, *in_chat]))

    def timed_conversations(self, most: int) -> list[replies.TimedConversation]:
        """Those that the view shows, of the latest `most` replies whose delay is known."""
        with self.transaction() as db:
            found = replies.timed_conversations(db, most)
        return [each for each in found if self.view.counts(each.item)]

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
        with database.reporting(self._path):
            database.compact(self._db)

    def was_erased(self, ids: Iterable[str]) -> bool:
        """Whether any of these corrections was erased."""
        with self.transaction() as db:
            return erasing.any_item_erased(db, filter(re.compile("[0-9a-f]{10}").fullmatch, ids))

    def cached(self, name: str, key: str) -> str:
        """What `cache` last stored under `name`, if it was with this `key`; else empty."""
        with self.transaction() as db:
            query = "SELECT value FROM cache WHERE name = ? AND key = ?"
            return next((value for (value,) in db.execute(query, (name, key))), "")

    def cache(self, name: str, key: str, value: str) -> None:
        """Keep one value for each `name`, until any evidence is erased."""
        with self.transaction(write=True) as db:
            db.execute("INSERT OR REPLACE INTO cache VALUES (?, ?, ?)", (name, key, value))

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


def _vector_key(model: str, text: str) -> int:
    return digest(ascii((model, text)))

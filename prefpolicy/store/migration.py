"""Migrate a store of format 1 (release 0.1) or 3 (release 0.2). Nothing else knows those formats.

The old tables are renamed, the new ones are created beside them, and the old events are added as
if they had just been read. All this is one transaction, so a kill leaves the old store whole.

Items keep their ids, and what was erased stays out. A migration cannot mend these:

- A row without ids counts a second time if today's reader takes its date or its escapes otherwise.
- Format 1 did not tell a flat export's chat from its `correction` rows.
- Format 1 recorded no source, so another `--map` corrects a row only after its file has been read
  again with the old options.
"""

import json
import sqlite3
import struct
from collections.abc import Iterable, Iterator
from typing import Any

from xxhash import xxh3_64_intdigest

from prefpolicy.store.conversations import conversation_key
from prefpolicy.store.digest import SIGN, digest
from prefpolicy.store.event import Event
from prefpolicy.store.events import EventWriter
from prefpolicy.store.fold import remark_id, sender_hash
from prefpolicy.store.item import EVIDENCE_KINDS
from prefpolicy.store.items import BATCH
from prefpolicy.store.keys import KeyMaker
from prefpolicy.store.messages import add_messages
from prefpolicy.store.tables import batched, create_tables, new_revision
from prefpolicy.text.secrets import redact, redact_value
from prefpolicy.words.chat.corrections import corrections_in

#: The tables that have only gained columns.
_COPIED = (
    *("sources", "messages", "studied", "lessons", "quotes", "open_request"),
    *("activity", "erasures", "vectors", "counters"),
)
_OURS = (*_COPIED, "acts", "pages", "labels", "erased", "events", "items", "stale", "lookalikes")
#: The agents whose logs format 1 could read.
_FIRST_AGENTS = ("claude-code", "codex")

_ACT_NUMBERS = {"key": "q", "identity": "q", "item": "q", "thread": "q", "turn": "q", "time": "d"}
_PAGE_NUMBERS = {"key": "q", "item": "q", "id": "q", "time": "d", "who": "q", "sort": "q", "_": "q"}
#: A page refers to two labels a row, each a JSON list of these.
_LABELS = ("sender", "name", "type", "person", "source", "kind", "tool", "priority", "before")


def migrate(db: sqlite3.Connection) -> None:
    old_tables = _set_aside(db)
    create_tables(db)
    for name in set(_COPIED) & old_tables:
        columns = ", ".join(row[1] for row in db.execute(f"PRAGMA table_info(old_{name})"))
        db.execute(f"INSERT INTO {name} ({columns}) SELECT {columns} FROM old_{name}")
    db.execute("DELETE FROM counters WHERE name NOT IN ('unreported', 'horizon')")
    if "acts" in old_tables:
        db.executemany("INSERT OR IGNORE INTO erasures VALUES (?, ?, NULL)", _format_1_erasures(db))
        rows = _format_1_events(db)
    else:
        _mark_tables(db)
        rows = _format_3_events(db)
    has_secrets = _redact_chat(db)
    has_secrets |= _EventConverter(db).add(rows)
    if has_secrets:
        db.execute("DELETE FROM vectors")
    for name in old_tables:
        db.execute(f"DROP TABLE old_{name}")
    new_revision(db, *EVIDENCE_KINDS)


def _set_aside(db: sqlite3.Connection) -> set[str]:
    """Rename each of our tables to `old_` and its name. Returns the names that they had."""
    query = f"SELECT type, name FROM sqlite_master WHERE tbl_name IN {_OURS} AND sql NOT NULL"
    found = db.execute(query).fetchall()
    for kind, name in found:
        if kind != "table":  # An index or a trigger, whose name may be needed again.
            db.execute(f'DROP {kind} "{name}"')
    tables = {name for kind, name in found if kind == "table"}
    db.execute("PRAGMA legacy_alter_table = ON")  # A user's own views are left as they are.
    for name in tables:
        db.execute(f"ALTER TABLE {name} RENAME TO old_{name}")
    return tables


def _mark_tables(db: sqlite3.Connection) -> None:
    """A table that holds only what an agent's log could is recognised when it is next read."""
    db.execute("""
        UPDATE sources SET state = '', is_table = (size AND NOT has_chat) OR id IN (
            SELECT source_id FROM old_events
            WHERE type NOT IN ('correction', 'kept') AND kind != 'refusal'
        )
    """)


def _redact_chat(db: sqlite3.Connection) -> bool:
    """More secrets are known now than when this was stored. Returns whether there were any."""
    db.create_function("redact", 1, redact)
    changes = db.total_changes
    # A quote can be the secret alone, which only the words around it give away.
    db.execute(
        "UPDATE quotes SET quote = redact(excerpt) WHERE NOT instr(redact(excerpt), redact(quote))"
    )
    for table, column, also in (
        ("messages", "text", ""),
        ("messages", "context", ""),
        ("quotes", "quote", ""),
        ("quotes", "excerpt", ""),
        ("lessons", "text", ", confirmed = 0, judged_at = 0"),
    ):
        clean = f"redact({column})"
        db.execute(f"UPDATE {table} SET {column} = {clean}{also} WHERE {column} != {clean}")
    return db.total_changes > changes


class _EventConverter:
    """Makes today's events of the old rows, and stores them."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._writer = EventWriter(db)
        self._keys = KeyMaker()
        self._tables = {number for (number,) in db.execute("SELECT id FROM sources WHERE is_table")}
        self._sources_by_name = {"": 0}
        self._has_secrets = False

    def add(self, rows: Iterable[dict[str, Any]]) -> bool:
        """Returns whether any row had a secret."""
        for batch in batched(map(self._event, rows), BATCH):
            self._writer.add(batch)
        # A source that is known only by its name has an id below 1, which SQLite must not give out.
        named = [(number, name) for name, number in self._sources_by_name.items()]
        self._db.executemany("INSERT INTO sources (id, path) VALUES (?, ?)", named)
        self._list_conversations()
        add_messages(self._db, [])  # Earlier formats kept a row for each copy.
        self._writer.items.remarks_are_stale = True
        self._writer.items.finish()
        return self._has_secrets

    def _event(self, row: dict[str, Any]) -> Event:
        row["item_key"], row["thread_key"] = row.pop("item"), row.pop("thread", 0)
        for name in ("before", "after"):
            row[name] = json.loads(row[name]) if row.get(name) else None
        event = Event(**row)
        self._redact(event)
        name, _, place = event.origin.rpartition(":")
        is_review = name == "https"
        if not event.source_id and place and not is_review:
            # Format 1 recorded no source, but a correction's origin starts with its file's name.
            event.source_id = self._sources_by_name.setdefault(name, -len(self._sources_by_name))
        is_logged = is_review or (event.agent in _FIRST_AGENTS and event.origin != "capture")
        is_unmarked = event.type == "correction" and not event.message
        if is_unmarked and is_logged and event.source_id not in self._tables:
            return _as_chat(event)
        return event

    def _redact(self, event: Event) -> None:
        has_secret = False
        for name in ("subject", "title", "text", "context", "before", "after"):
            if value := getattr(event, name):
                clean = redact_value(value) if name in ("before", "after") else redact(value)
                has_secret |= clean != value
                setattr(event, name, clean)
        self._has_secrets |= has_secret
        if has_secret and event.identity and not event.item_key and not event.id:
            # Its key is a hash of its content, and must be the one that the next reading gives.
            # Its item's id comes from `identity`, which stays.
            event.key, _ = self._keys.correction_keys(event)

    def _list_conversations(self) -> None:
        """Those from agents' logs. Where they were held is unknown until they are read again."""
        logged = f"""origin NOT IN ('capture', 'prompt hook') AND agent != '' AND iif(
            source_id > 0,
            source_id NOT IN (SELECT id FROM sources WHERE is_table),
            agent IN {_FIRST_AGENTS}
        )"""
        self._db.create_function("key_of", 3, conversation_key)
        self._db.execute(f"""
            INSERT OR IGNORE INTO conversations (key, source_id)
            SELECT key_of(run, agent, project), source_id FROM messages WHERE {logged}
            UNION SELECT key_of(run, agent, project), source_id FROM history WHERE {logged}
        """)


def _as_chat(event: Event) -> Event:
    """Format 1 did not record a sentence's message, and took more sentences for corrections."""
    name = remark_id(event, event.item_key)
    if corrections_in(event.text):
        return event._replace(message=name)
    # It stays under its id for the rules that cite it, as an item that is not mined.
    item_key = int(name, 16) ^ sender_hash(event.sender)
    return event._replace(type="seen", subject=event.text, item_key=item_key, identity=0)


def _format_3_events(db: sqlite3.Connection) -> Iterator[dict[str, Any]]:
    """Corrections come first, so that the other rows of their items are kept and not merged."""
    for where in ("identity != 0", "identity = 0"):
        rows = db.execute(f"SELECT * FROM old_events WHERE {where} ORDER BY rowid")
        names = [name for name, *_ in rows.description]
        yield from (dict(zip(names, row, strict=True)) for row in rows)


def _format_1_events(db: sqlite3.Connection) -> Iterator[dict[str, Any]]:
    """Format 1 held events by column in blobs: corrections in `acts`, and the rest in `pages`."""
    query = "SELECT coalesce(stored, 0), checksum, numbers, {} FROM {} ORDER BY id"
    for stored, checksum, numbers, fields in db.execute(query.format("fields", "old_acts")):
        _check(checksum, numbers, fields)
        rows = _unpack(numbers, _ACT_NUMBERS)
        for name, values in json.loads(fields).items():
            for place, row in enumerate(rows):
                # A value that all the rows share is there once.
                row[name] = values[place % len(values)]
        yield from (row | {"stored": stored} for row in rows)
    found = db.execute("SELECT key, CAST(value AS TEXT) FROM old_labels")
    labels = {key: json.loads(text) for key, text in found if digest(text) == key}
    for stored, checksum, numbers, subjects in db.execute(query.format("subjects", "old_pages")):
        _check(checksum, numbers, subjects)
        rows = _unpack(numbers, _PAGE_NUMBERS)
        for row, subject in zip(rows, subjects.decode().split("\n"), strict=True):
            values = labels.get(row.pop("who"), []) + labels.get(row.pop("sort"), [])
            if len(values) != len(_LABELS) + 1:
                raise sqlite3.DatabaseError("a label is missing")
            row.update(zip((*_LABELS, "project"), values, strict=True))
            row.update(id=str(row["id"] or ""), subject=subject, stored=stored)
            del row["_"]
        yield from rows


def _format_1_erasures(db: sqlite3.Connection) -> Iterator[tuple[str, int]]:
    for what, checksum, hashes in db.execute("SELECT what, checksum, keys FROM old_erased"):
        _check(checksum, hashes)
        yield from ((what.removesuffix("s"), each) for (each,) in struct.iter_unpack("<q", hashes))


def _unpack(numbers: bytes, codes: dict[str, str]) -> list[dict[str, Any]]:
    """The blob holds one column after another, at eight bytes a value."""
    count = len(numbers) // (8 * len(codes))
    columns = [
        struct.unpack_from(f"<{count}{code}", numbers, 8 * count * place)
        for place, code in enumerate(codes.values())
    ]
    return [dict(zip(codes, values, strict=True)) for values in zip(*columns, strict=True)]


def _check(expected: int, *blobs: object) -> None:
    checksum = 0
    for blob in blobs:
        checksum = xxh3_64_intdigest(blob if isinstance(blob, bytes) else b"", checksum)
    if checksum - SIGN != expected:
        raise sqlite3.DatabaseError("a row does not match its checksum")

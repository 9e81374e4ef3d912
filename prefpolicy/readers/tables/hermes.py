"""The Hermes ledger and its `store.json`, joined into flat rows. Columns are found, not assumed."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

from prefpolicy.readers.json_fields import Record, parts
from prefpolicy.readers.source import Source
from prefpolicy.readers.tables.header import TableRow, cell, in_chunks

#: All that is read. Message bodies are not among it.
_TABLES = {
    "events": ("id", "obligation_id", "ts", "event_type", "actor", "before_json", "after_json"),
    "obligations": ("id", "source_id", "title", "kind", "priority", "manual_priority", "status"),
    "items": (
        *("source_id", "source", "thread_ref", "sender", "sender_key", "subject", "scope"),
        "addressing",
    ),
    "identity_links": ("left_key", "right_key", "status"),
}
#: The `Event.agent` of a ledger's corrections.
AGENT = "hermes"
_ITEM = {
    "title": "title",
    "kind": "kind",
    "source": "source",
    "thread": "thread_ref",
    "sender": "sender",
    "sender_key": "sender_key",
    "subject": "subject",
    "channel": "scope",
    "addressing": "addressing",
}
# After an override, `priority` is the person's and no longer the agent's.
_PRIORITY = "CASE WHEN manual_priority IS NULL THEN priority END"
_COLUMNS = (
    *("id", "item_id", "ts", "event_type", "actor", "before_json", "after_json", "priority"),
    *_ITEM,
)
_EVENTS = f"""
    SELECT e.id, obligation_id, ts, event_type, actor, before_json, after_json,
        CASE WHEN actor <> 'user' THEN {_PRIORITY} END, {", ".join(_ITEM.values())}
    FROM e LEFT JOIN o ON o.id = obligation_id LEFT JOIN i ON i.source_id = o.source_id
"""
#: Obligations whose state no event shows.
_UNRECORDED = f"""
    SELECT '', o.id, '', CASE status WHEN 'done' THEN 'completed' ELSE 'created' END, 'agent',
        '', '', {_PRIORITY}, {", ".join(_ITEM.values())}
    FROM o LEFT JOIN i ON i.source_id = o.source_id
    WHERE o.id NOT IN (SELECT obligation_id FROM e WHERE obligation_id IS NOT NULL)
        OR status = 'done' AND o.id NOT IN (
            SELECT obligation_id FROM e WHERE event_type = 'completed' AND obligation_id IS NOT NULL
        )
"""


def columns_of(db: sqlite3.Connection, table: str) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]


def is_ledger(db: sqlite3.Connection) -> bool:
    return "obligation_id" in columns_of(db, "events") and bool(columns_of(db, "obligations"))


def ledger_rows(db: sqlite3.Connection, source: Source) -> Iterator[TableRow]:
    joined = ("events", "obligations", "items")
    views = ", ".join(f"{table[0]} AS ({_selection(db, table)})" for table in joined)
    people = _people(db)
    for query in (_EVENTS, _UNRECORDED):
        for row in db.execute(f"WITH {views} {query}"):
            place = f"event {row[0]}" if row[0] else f"obligation {row[1]}"
            cells = dict(zip(_COLUMNS, map(cell, row), strict=True))
            cells["agent"], cells["linked"] = AGENT, people.get(_key(cells["sender_key"]), "")
            source.rows -= query is _UNRECORDED  # Obligations are not rows of the audit trail.
            yield place, cells


def _people(db: sqlite3.Connection) -> dict[str, str]:
    """For each sender that is confirmed to be the same person as others: `Event.linked`."""
    people: dict[str, set[str]] = {}
    for *sides, status in db.execute(_selection(db, "identity_links")):
        if status == "confirmed" and all(sides):
            keys = [_key(cell(side)) for side in sides]
            person = set(keys).union(*(people.get(key, ()) for key in keys))
            people.update(dict.fromkeys(person, person))
    return {key: "\t".join(sorted(person)) for key, person in people.items() if len(person) > 1}


def _key(sender: str) -> str:
    return sender.lower() if "@" in sender else sender


def _selection(db: sqlite3.Connection, table: str) -> str:
    """The table's wanted columns, with NULL for those that its version lacks."""
    present = columns_of(db, table)
    columns = ", ".join(name if name in present else f"NULL AS {name}" for name in _TABLES[table])
    return f"SELECT {columns} FROM {table}" if present else f"SELECT {columns} WHERE 0"


def recognises(source: Source) -> bool:
    return source.has_record(_is_export)


@in_chunks
def rows(source: Source) -> Iterator[TableRow]:
    """Those of a `store.json`. The ledger itself is opened as any database is."""
    for _, record in source.records():
        if _is_export(record):
            yield from _export_rows(record, source)


def _is_export(record: Record) -> bool:
    return all(isinstance(record.get(table), list) for table in ("events", "obligations"))


def _export_rows(record: Record, source: Source) -> Iterator[TableRow]:
    with closing(sqlite3.connect(":memory:")) as db:
        for table, columns in _TABLES.items():
            entries = parts(record, table)
            if table == "events" and len(entries) < len(record[table]):
                source.bad_row("events", "an entry is not a JSON object")
            db.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
            db.executemany(
                f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})",
                ([_storable(row.get(name)) for name in columns] for row in entries),
            )
        yield from ledger_rows(db, source)


def _storable(value: object) -> str | None:
    return None if value is None else cell(value).encode(errors="replace").decode()

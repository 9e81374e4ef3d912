"""The store's tables, and how records are written to and read from their columns.

Every function here and in the modules that build on it expects its caller to hold a transaction.
"""

import json
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from itertools import chain, islice
from operator import attrgetter
from typing import Any, TypeAlias, TypeVar

import msgspec

from prefpolicy.store.event import BACKGROUND, DETAILS, REMARKS, Details, Event, field_names

#: The details that are kept of a background event.
BRIEF = DETAILS[: DETAILS.index("origin")]
_ONLY_WHILE_READ = (
    *("item", "thread", "unique_id", "elsewhere"),
    *("is_praise", "answered_words", "delay"),
)
#: The columns of `history`.
HISTORY_COLUMNS = tuple(name for name in field_names(Event) if name not in _ONLY_WHILE_READ)
#: The columns that an item has in common with the event that it is.
SHARED_COLUMNS = ("time", "item_key", "source_id", "stored", "made_at", "kept_at")
MESSAGE_DETAILS = (
    *("sender", "name", "project", "agent", "run", "person", "origin", "text", "context", "path"),
)
MESSAGE_COLUMNS = (
    *("id", "conversation", "row", "time", "whole", "sentences", "source_id", "stored"),
    *MESSAGE_DETAILS,
)

#: The two halves of the view `events`. Through that view, SQLite may not use their indexes.
EVENT_TABLES = ("history", "single_events")
#: Conditions on events. The first is `Event.is_remark`.
IS_REMARK = f"(type NOT IN {BACKGROUND} AND (type IN {REMARKS} OR kind = 'refusal'))"
IS_BACKGROUND = f"type IN {BACKGROUND}"
#: In a condition, as in `id IN {LIST}`, this takes any number of values from `as_list`.
LIST = "(SELECT value FROM json_each(?))"

#: Some rows, as the values of each column by its name.
Columns: TypeAlias = dict[str, list[Any]]

_T = TypeVar("_T")

#: Adding many rows needs the indexes in memory. Mining needs that memory back.
BULK_CACHE_KB = 64_000
_ROWS_AT_ONCE = 64
JSON_COLUMNS = ("before", "after")
FLAG_COLUMNS = tuple(each.name for each in fields(Details) if each.type is bool)
_encode = json.JSONEncoder(sort_keys=True, ensure_ascii=False).encode

# A query asks for these by a column's name, as in `AS 'before [json]'`.
sqlite3.register_converter("json", json.loads)
sqlite3.register_converter("flag", b"1".__eq__)

#: The tables that users may query. The others are bookkeeping and caches.
#: `items`: Each mail, call, draft or remark once, with its latest `outcome`. Rules cite `id`.
#:   `touched` says that a person corrected it, and `created` that the agent acted on it.
#: `events`: A view of every correction, and of what else is kept of each item's rows.
#: `sources`: The file or the command that first gave each event, by `source_id`.
#: `messages`: Each chat message that holds a remark, or that a language model is to read.
#: `lessons`: What a language model found several messages to share.
#: `quotes`: The passage of each `message` that supports a `lesson`.
#: `praise`: Each chat message that was praise, without its words. `sender` and `name` are hashes.
#: `delays`: Each reply's `delay` in seconds, after an agent's message of so many `words`.
_TABLES = """
    CREATE TABLE sources (
        id INTEGER PRIMARY KEY, path TEXT, options TEXT DEFAULT '', size INTEGER DEFAULT 0,
        digest TEXT DEFAULT '', state TEXT DEFAULT '', rows INTEGER DEFAULT 0,
        corrections INTEGER DEFAULT 0, skipped INTEGER DEFAULT 0, has_chat INTEGER DEFAULT 0,
        is_table INTEGER DEFAULT 0
    );
    CREATE INDEX sources_by_path ON sources (path);
    CREATE INDEX sources_by_digest ON sources (digest);

    CREATE TABLE items (
        number INTEGER PRIMARY KEY, id TEXT, outcome TEXT, unit TEXT DEFAULT '',
        row TEXT DEFAULT '',
        touched INTEGER DEFAULT 0, has_history INTEGER DEFAULT 0,
        sender_hash INTEGER, look INTEGER, shape INTEGER, {item_columns}
    );
    CREATE INDEX items_by_key ON items (item_key);
    CREATE INDEX touched_by_id ON items (id) WHERE touched;
    CREATE INDEX touched_by_outcome ON items (outcome) WHERE touched;
    CREATE INDEX touched_by_thread ON items (thread_key) WHERE thread_key != 0;

    CREATE TABLE history (number INTEGER PRIMARY KEY, {history_columns});
    CREATE INDEX history_by_item ON history (item_key);
    CREATE UNIQUE INDEX corrections_by_key ON history (key) WHERE identity != 0;
    CREATE INDEX corrections ON history (identity, type, kind) WHERE identity != 0;

    CREATE VIEW single_events AS
        SELECT -number AS number, {item_as_event} FROM items WHERE NOT has_history;
    CREATE VIEW events AS SELECT * FROM history UNION ALL SELECT * FROM single_events;

    CREATE TABLE lookalikes (number INTEGER PRIMARY KEY, sender_hash INTEGER, weight INTEGER);

    CREATE TABLE messages ({message_columns}, PRIMARY KEY (id));
    CREATE TABLE conversations (key INTEGER PRIMARY KEY, is_here INTEGER, source_id INTEGER);
    CREATE TABLE conversation_times (
        key INTEGER PRIMARY KEY, conversation INTEGER, run TEXT, project TEXT, person TEXT,
        agent TEXT, first REAL, last REAL, source_id INTEGER
    );
    CREATE TABLE praise (
        key INTEGER PRIMARY KEY, conversation INTEGER, run TEXT, project TEXT, agent TEXT,
        time REAL, source_id INTEGER, sender INTEGER, name INTEGER,
        kind TEXT, source TEXT, path TEXT
    );
    CREATE TABLE delays (
        key INTEGER PRIMARY KEY, conversation INTEGER, run TEXT, project TEXT, agent TEXT,
        time REAL, source_id INTEGER, sender INTEGER, name INTEGER, words INTEGER, delay REAL
    );
    CREATE TABLE activity (quarter INTEGER PRIMARY KEY);

    CREATE TABLE studied (message TEXT PRIMARY KEY);
    CREATE TABLE lessons (
        id TEXT PRIMARY KEY, text TEXT NOT NULL,
        confirmed INTEGER NOT NULL DEFAULT 0, judged_at INTEGER NOT NULL DEFAULT 0,
        same_as TEXT NOT NULL DEFAULT '', contradicts TEXT NOT NULL DEFAULT '',
        shareable INTEGER NOT NULL DEFAULT 0, vetted_at INTEGER NOT NULL DEFAULT 0,
        compared TEXT NOT NULL DEFAULT ''
    );
    CREATE TABLE quotes (
        lesson TEXT, message TEXT, quote TEXT, excerpt TEXT, sentences TEXT,
        lasting INTEGER DEFAULT 0, PRIMARY KEY (lesson, message)
    );
    CREATE TABLE refused (message TEXT PRIMARY KEY, text TEXT, fault TEXT);
    CREATE TABLE open_request (task TEXT NOT NULL, subjects TEXT NOT NULL, id TEXT DEFAULT '');

    CREATE TABLE erasures (
        what TEXT, hash INTEGER, until REAL, PRIMARY KEY (what, hash)
    ) WITHOUT ROWID;
    CREATE TABLE vectors (key INTEGER NOT NULL UNIQUE, vector BLOB NOT NULL);
    CREATE TABLE cache (name TEXT PRIMARY KEY, key TEXT, value TEXT);
    CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL)
"""


def create_tables(db: sqlite3.Connection) -> None:
    item_columns = (*SHARED_COLUMNS, "thread_key", *DETAILS)
    in_items = {name: name for name in item_columns} | {"type": "outcome", "id": "row"}
    script = _TABLES.format(
        item_columns=_declared(item_columns),
        history_columns=_declared(HISTORY_COLUMNS),
        message_columns=_declared(MESSAGE_COLUMNS),
        item_as_event=", ".join(
            f"{in_items.get(name) or _default(name)} AS {name}" for name in HISTORY_COLUMNS
        ),
    )
    # Not `executescript`, which would end the transaction.
    for statement in script.split(";"):
        db.execute(statement)


def _default(column: str) -> str:
    """In SQL, the default of the event's field of this name. Other columns are text."""
    value = getattr(Event("seen"), column, "")
    return str(float(value)).removesuffix(".0") if isinstance(value, int | float) else "''"


def _declared(columns: Iterable[str]) -> str:
    types = {each.name: each.type for each in fields(Event)}
    names: dict[object, str] = {int: "INTEGER", bool: "INTEGER", float: "REAL"}
    return ", ".join(
        f"{name} {names.get(types.get(name), 'TEXT')} DEFAULT {_default(name)}" for name in columns
    )


@contextmanager
def cache_size(db: sqlite3.Connection, kilobytes: int) -> Iterator[None]:
    (usual,) = db.execute("PRAGMA cache_size").fetchone()
    db.execute(f"PRAGMA cache_size = -{kilobytes}")
    try:
        yield
    finally:
        db.execute(f"PRAGMA cache_size = {usual}")


def to_json(value: Any) -> str:
    return "" if value is None else _encode(value)


def batched(values: Iterable[_T], size: int) -> Iterator[list[_T]]:
    rest = iter(values)
    while batch := list(islice(rest, size)):
        yield batch


def as_list(values: Iterable[int | str]) -> str:
    return msgspec.json.encode(list(values)).decode()


def columns_of(records: Sequence[Details], names: Sequence[str]) -> Columns:
    """These fields of the records, as the tables hold them."""
    values = list(chain.from_iterable(map(attrgetter(*names), records)))
    columns = {name: values[place :: len(names)] for place, name in enumerate(names)}
    for name in columns.keys() & JSON_COLUMNS:
        columns[name] = ["" if value is None else _encode(value) for value in columns[name]]
    for name in columns.keys() & FLAG_COLUMNS:
        columns[name] = list(map(int, columns[name]))
    return columns


def insert(db: sqlite3.Connection, table: str, columns: Columns) -> None:
    """Insert rows. One takes the place of a stored row with the same key.

    SQLite is twice as quick with many rows a statement, and without the columns that are empty.
    """
    size = len(next(iter(columns.values())))
    filled = {name: values for name, values in columns.items() if values != [""] * size}
    width, places = len(filled), f"({', '.join('?' * len(filled))})"
    row_by_row: list[object] = [None] * (size * width)
    for index, values in enumerate(filled.values()):
        row_by_row[index::width] = values
    for start in range(0, size, _ROWS_AT_ONCE):
        some = row_by_row[start * width : (start + _ROWS_AT_ONCE) * width]
        rows = ", ".join([places] * (len(some) // width))
        db.execute(f"INSERT OR REPLACE INTO {table} ({', '.join(filled)}) VALUES {rows}", some)


def _selected(column: str) -> str:
    """What to select so that a column comes back as its field's type."""
    if column in JSON_COLUMNS:
        return f"nullif({column}, '') AS '{column} [json]'"
    return f"{column} AS '{column} [flag]'" if column in FLAG_COLUMNS else column


def select_events(db: sqlite3.Connection, clauses: str, *values: object) -> list[Event]:
    """`clauses` is the query after `FROM`, and starts with one of `EVENT_TABLES`."""
    names = field_names(Event)
    columns = (_selected(name) if name in HISTORY_COLUMNS else _default(name) for name in names)
    rows = db.execute(f"SELECT {', '.join(columns)} FROM {clauses}", values)
    return [Event(*row) for row in rows]


def select_background(db: sqlite3.Connection, item_keys: Iterable[int]) -> list[Event]:
    where, keys = f"item_key IN {LIST} AND {IS_BACKGROUND}", as_list(sorted(item_keys))
    return [e for table in EVENT_TABLES for e in select_events(db, f"{table} WHERE {where}", keys)]


def counter(db: sqlite3.Connection, name: str) -> int:
    row = db.execute("SELECT value FROM counters WHERE name = ?", (name,)).fetchone()
    return row[0] if row and isinstance(row[0], int) else 0


def set_counter(db: sqlite3.Connection, name: str, value: int) -> None:
    if value != counter(db, name):
        db.execute("INSERT OR REPLACE INTO counters VALUES (?, ?)", (name, value))


def new_revision(db: sqlite3.Connection, *kinds: str) -> None:
    """Record that these kinds of evidence have changed. Each has a counter of its name."""
    for kind in kinds:
        set_counter(db, kind, secrets.randbits(63))

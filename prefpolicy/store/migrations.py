"""The store's tables. A store of format N has had the first N migrations; never edit one.

`docs/evidence.md` describes the result. The caller holds the transaction.
"""

import json
import sqlite3

from prefpolicy.store import format1
from prefpolicy.store.conversations import conversation_key
from prefpolicy.text.secrets import redact, redact_value


def _first_tables(db: sqlite3.Connection) -> None:
    _run(
        db,
        "CREATE TABLE acts (id INTEGER PRIMARY KEY, stored, checksum, numbers, fields)",
        "CREATE TABLE pages (id INTEGER PRIMARY KEY, stored, checksum, numbers, subjects)",
        "CREATE TABLE labels (key INTEGER PRIMARY KEY, value TEXT NOT NULL)",
        "CREATE TABLE erased (what TEXT, checksum INTEGER, keys BLOB)",
        "CREATE TABLE activity (quarter INTEGER PRIMARY KEY)",
        "CREATE TABLE vectors (key INTEGER NOT NULL UNIQUE, vector BLOB NOT NULL)",
        "CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL)",
    )


def _messages_and_lessons(db: sqlite3.Connection) -> None:
    _run(
        db,
        """CREATE TABLE messages (
            id TEXT PRIMARY KEY, conversation TEXT, row TEXT, time REAL,
            sender TEXT, name TEXT, project TEXT, agent TEXT, run TEXT, person TEXT, origin TEXT,
            whole TEXT, sentences TEXT, text TEXT, context TEXT, stored REAL
        )""",
        "CREATE INDEX messages_by_conversation ON messages (conversation, whole)",
        "CREATE TABLE studied (message TEXT PRIMARY KEY)",
        """CREATE TABLE lessons (
            id TEXT PRIMARY KEY, text TEXT NOT NULL,
            confirmed INTEGER NOT NULL DEFAULT 0, judged_at INTEGER NOT NULL DEFAULT 0,
            same_as TEXT NOT NULL DEFAULT '', contradicts TEXT NOT NULL DEFAULT ''
        )""",
        """CREATE TABLE quotes (
            lesson TEXT, message TEXT, quote TEXT, excerpt TEXT, sentences TEXT,
            PRIMARY KEY (lesson, message)
        )""",
        "CREATE TABLE open_request (task TEXT NOT NULL, subjects TEXT NOT NULL)",
    )


def _plain_events(db: sqlite3.Connection) -> None:
    texts = "subject sender name source kind tool priority before after text project agent run"
    more = "person origin channel addressing linked path"
    shared = ", ".join(
        [
            *(f"{name} TEXT DEFAULT ''" for name in f"{texts} {more}".split()),
            "relayed INTEGER DEFAULT 0, context TEXT DEFAULT '', message TEXT DEFAULT ''",
            "alone INTEGER DEFAULT 0, item INTEGER, thread INTEGER DEFAULT 0",
        ]
    )
    mark_stale = "BEGIN INSERT INTO stale VALUES ({}.item); END"
    _run(
        db,
        """CREATE TABLE sources (
            id INTEGER PRIMARY KEY, path TEXT, options TEXT, size INTEGER, digest TEXT, state TEXT,
            rows INTEGER, corrections INTEGER, skipped INTEGER, has_chat INTEGER
        )""",
        "CREATE INDEX sources_by_path ON sources (path)",
        "CREATE INDEX sources_by_digest ON sources (digest)",
        "ALTER TABLE messages ADD COLUMN path TEXT DEFAULT ''",
        "ALTER TABLE messages ADD COLUMN source_id INTEGER DEFAULT 0",
        f"""CREATE TABLE events (
            type TEXT, id TEXT, time REAL, {shared}, title TEXT DEFAULT '', turn INTEGER DEFAULT 0,
            key INTEGER NOT NULL, identity INTEGER DEFAULT 0,
            source_id INTEGER DEFAULT 0, stored REAL
        )""",
        "CREATE UNIQUE INDEX events_by_key ON events (key)",
        "CREATE INDEX events_by_item ON events (item)",
        "CREATE INDEX corrections ON events (identity, type, kind) WHERE identity != 0",
        "CREATE TABLE stale (item INTEGER)",
        f"CREATE TRIGGER on_insert AFTER INSERT ON events {mark_stale.format('new')}",
        f"CREATE TRIGGER on_delete AFTER DELETE ON events {mark_stale.format('old')}",
        "CREATE TRIGGER on_update AFTER UPDATE ON events"
        " BEGIN INSERT INTO stale VALUES (old.item), (new.item); END",
        f"""CREATE TABLE items (
            number INTEGER PRIMARY KEY, id TEXT, outcome TEXT, unit TEXT DEFAULT '', row TEXT,
            ts TEXT, {shared}, touched INTEGER, sender_hash INTEGER, shape INTEGER
        )""",
        "CREATE INDEX items_by_item ON items (item)",
        "CREATE INDEX items_by_sender ON items (sender_hash)",
        "CREATE INDEX touched_items ON items (touched) WHERE touched",
        """CREATE TABLE lookalikes (
            sender_hash INTEGER, number INTEGER, weight INTEGER, PRIMARY KEY (sender_hash, number)
        ) WITHOUT ROWID""",
        "CREATE TABLE erasures (what TEXT, hash INTEGER, PRIMARY KEY (what, hash)) WITHOUT ROWID",
    )
    for rows in format1.events(db):
        values = ", ".join(f":{name}" for name in rows[0])
        db.executemany(f"INSERT INTO events ({', '.join(rows[0])}) VALUES ({values})", rows)
    db.executemany("INSERT OR IGNORE INTO erasures VALUES (?, ?)", format1.erasures(db))
    _run(db, *(f"DROP TABLE {name}" for name in ("acts", "pages", "labels", "erased")))
    db.execute("DELETE FROM counters WHERE name = 'labels'")


def _lasting_and_refused(db: sqlite3.Connection) -> None:
    _run(
        db,
        "ALTER TABLE quotes ADD COLUMN lasting INTEGER DEFAULT 0",
        "ALTER TABLE open_request ADD COLUMN id TEXT DEFAULT ''",
        "CREATE TABLE refused (message TEXT PRIMARY KEY, text TEXT, fault TEXT)",
        "DELETE FROM counters WHERE name = 'confirmed_at'",
        "ALTER TABLE sources ADD COLUMN is_table INTEGER DEFAULT 0",
        # A table that holds only what an agent's log could is known as one when it is next read.
        """UPDATE sources SET state = '', is_table = (size AND NOT has_chat) OR id IN (
            SELECT source_id FROM events
            WHERE type NOT IN ('correction', 'kept') AND kind != 'refusal'
        )""",
        "ALTER TABLE items ADD COLUMN source_id INTEGER DEFAULT 0",
        "INSERT INTO stale SELECT DISTINCT item FROM events",
        """CREATE TABLE conversation_times (
            key INTEGER PRIMARY KEY, conversation INTEGER, run TEXT, project TEXT, person TEXT,
            agent TEXT, first REAL, last REAL, source_id INTEGER
        )""",
        "CREATE TABLE cache (name TEXT PRIMARY KEY, key TEXT, value BLOB)",
        "DELETE FROM items",
        "DELETE FROM lookalikes",
    )
    _list_conversations(db)
    _redact_again(db)


def _list_conversations(db: sqlite3.Connection) -> None:
    """Those that agents' logs gave. Where they were held is not known until they are read again."""
    logged = """origin NOT IN ('capture', 'prompt hook') AND agent != '' AND iif(
        source_id,
        source_id NOT IN (SELECT id FROM sources WHERE is_table),
        agent IN ('claude-code', 'codex')
    )"""
    db.create_function("key_of", 3, conversation_key)
    _run(
        db,
        "CREATE TABLE conversations (key INTEGER PRIMARY KEY, is_here INTEGER, source_id INTEGER)",
        f"""INSERT OR IGNORE INTO conversations (key, source_id)
            SELECT key_of(run, agent, project), source_id FROM messages WHERE {logged}
            UNION SELECT key_of(run, agent, project), source_id FROM events WHERE {logged}""",
    )


def _redact_again(db: sqlite3.Connection) -> None:
    """More secrets are known now than when these rows were stored. Their keys stay."""
    encode = json.JSONEncoder(sort_keys=True, ensure_ascii=False).encode
    db.create_function("redact", 1, redact)
    db.create_function("redact_json", 1, lambda text: encode(redact_value(json.loads(text))))
    changes = db.total_changes
    # A quote can be the secret alone, which only the words around it give away.
    db.execute(
        "UPDATE quotes SET quote = redact(excerpt) WHERE NOT instr(redact(excerpt), redact(quote))"
    )
    for table, columns, also in (
        # Read again, a row without ids has another key. `dedupe.py` knows it by having no source.
        (
            "events",
            "subject title text context before after",
            ", source_id = iif(item OR id != '', source_id, 0)",
        ),
        ("messages", "text context", ""),
        ("quotes", "quote excerpt", ""),
        ("lessons", "text", ", confirmed = 0, judged_at = 0"),
    ):
        for name in columns.split():
            clean = f"redact_json({name})" if name in ("before", "after") else f"redact({name})"
            changed = f"{name} != '' AND {name} != {clean}"
            db.execute(f"UPDATE {table} SET {name} = {clean}{also} WHERE {changed}")
    if db.total_changes > changes:
        db.execute("DELETE FROM vectors")


def _run(db: sqlite3.Connection, *statements: str) -> None:
    # Not `executescript`, which would end the transaction.
    for statement in statements:
        db.execute(statement)


MIGRATIONS = (_first_tables, _messages_and_lessons, _plain_events, _lasting_and_refused)

"""Builders for the Hermes assistant's ledger, its `store.json` and Hermes's own chats."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

START = datetime(2026, 8, 1, 8)
#: The schema version in which a column of `items` appeared.
SINCE = {"sender_key": 3, "sender_handle": 5, "direction": 6}
COLUMNS = {
    "meta": "key value",
    "cursors": "source scope cursor updated_at",
    "items": "source_id source scope thread_ref event_at sender subject body state addressing "
    + " ".join(SINCE),
    "identity_links": "left_source left_key right_source right_key status",
    "obligations": "id source_id title kind priority manual_priority status",
    "events": "id obligation_id ts event_type actor before_json after_json",
}


class Ledger:
    """`mail` adds an obligation and returns its id; the other methods act on that id."""

    def __init__(self, version=6):
        self.version = version
        self.tables = {name: [] for name in COLUMNS}
        self.tables["meta"].append({"key": "schema_version", "value": str(version)})
        self._obligations = {}

    def mail(self, address, subject, *, name=None, priority="medium", kind="action", **item):
        number = len(self._obligations) + 1
        row = {
            "source_id": f"m{number}",
            "source": "email",
            "sender": name or address,
            "sender_key": address,
            "subject": subject,
            "body": f"Private body {number}",
            **item,
        }
        self.tables["items"].append({key: row.get(key) for key in self._columns("items")})
        obligation = {
            "id": f"{number * 0x9E3779B97F % 16**12:012x}",
            "source_id": row["source_id"],
            "title": f"Deal with message {number}",
            "kind": kind,
            "priority": priority,
            "manual_priority": None,
            "status": "open",
        }
        self.tables["obligations"].append(obligation)
        self._obligations[obligation["id"]] = obligation
        return self.event(obligation["id"], "created", "agent", None, {"priority": priority})

    def ignore(self, key, reason=None, actor="user"):
        before = {"status": "open", "priority": self._obligations[key]["priority"], "rank": 1}
        self._obligations[key]["status"] = "ignored"
        return self.event(key, "ignored", actor, before, {"status": "ignored", "reason": reason})

    def restore(self, key):
        self._obligations[key]["status"] = "open"
        return self.event(key, "restored", "user", {"status": "ignored"}, {"status": "open"})

    def override(self, key, priority):
        obligation = self._obligations[key]
        before = {name: obligation[name] for name in ("priority", "manual_priority")}
        obligation.update(priority=priority, manual_priority=priority)
        return self.event(key, "priority_override", "user", before, {"manual_priority": priority})

    def complete(self, key):
        self._obligations[key]["status"] = "done"
        return self.event(key, "completed", "agent", {"status": "open"}, {"status": "done"})

    def link(self, address, chat_id, status="confirmed"):
        values = ("email", address, "slack", chat_id, status)
        columns = self._columns("identity_links")
        self.tables["identity_links"].append(dict(zip(columns, values, strict=True)))

    def event(self, key, event_type, actor, before, after):
        number = len(self.tables["events"]) + 1
        when = (START + timedelta(hours=number)).isoformat(timespec="milliseconds") + "Z"
        sides = [side and json.dumps(side) for side in (before, after)]
        values = [number, key, when, event_type, actor, *sides]
        self.tables["events"].append(dict(zip(self._columns("events"), values, strict=True)))
        return key

    def connect(self, path):
        """Write the ledger and keep it open, so that its rows stay in the write-ahead log."""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(path)
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
        for table, rows in self.tables.items():
            columns = self._columns(table)
            db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(columns)})")
            db.execute(f"DELETE FROM {table}")
            marks = ", ".join(f":{name}" for name in columns)
            db.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
        db.commit()
        return db

    def save(self, path):
        with closing(self.connect(path)):
            return path

    def save_home(self, home):
        """Write the ledger where an assistant with this home keeps it."""
        return self.save(Path(home, "workspace", "ledger", "state.db"))

    def save_json(self, path):
        Path(path).write_text(json.dumps(self.tables, indent=2), encoding="utf-8")
        return path

    def _columns(self, table):
        return [name for name in COLUMNS[table].split() if SINCE.get(name, 1) <= self.version]


class Chats:
    """Hermes's own database, with the columns that a messenger's sessions have."""

    def __init__(self, home):
        self.path = Path(home, "state.db")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.with_name("SOUL.md").touch()
        self._rows = 0
        with closing(sqlite3.connect(self.path)) as db:
            db.executescript("""
                CREATE TABLE sessions (id, source, user_id, chat_type, cwd, model_config,
                    parent_session_id, started_at, ended_at, end_reason);
                CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, timestamp,
                    observed DEFAULT 0, active DEFAULT 1, compacted DEFAULT 0);
            """)

    def session(self, name, *messages, source="telegram", **columns):
        """Each message is what the person typed, or a row's columns."""
        self._add("sessions", "started_at", id=name, source=source, **columns)
        for each in messages:
            row = {"role": "user"} | (each if isinstance(each, dict) else {"content": each})
            self._add("messages", "timestamp", session_id=name, **row)
        return self

    def _add(self, table, time_column, **row):
        self._rows += 1
        row[time_column] = START.timestamp() + 60 * self._rows
        with closing(sqlite3.connect(self.path)) as db, db:
            marks = ", ".join(f":{name}" for name in row)
            db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", row)

"""The store's SQLite file: open it, bring it to today's format, and explain its failures."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from prefpolicy.errors import PolicyError
from prefpolicy.store.tables import BULK_CACHE_KB, cache_size, create_tables

FORMAT = 4
#: "pref" in ASCII. It tells the store from any other SQLite file.
APPLICATION_ID = 0x70726566
WAIT_SECONDS = 120


def check_structure(db: sqlite3.Connection) -> None:
    """In a damaged table, a row can be read and yet not be found for deleting."""
    if db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
        raise sqlite3.DatabaseError("its tables are out of order")


def open_file(path: Path) -> sqlite3.Connection:
    """The store at `path`, created if need be."""
    with reporting(path):
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        db = _prepared(_connect(path), path)
        # Readers then never wait for a writer. If another process is in the way, it will do this.
        with suppress(sqlite3.OperationalError):
            db.execute("PRAGMA journal_mode = WAL")
        return db


def open_copy(path: Path | None) -> sqlite3.Connection:
    """A temporary store that starts as a copy of the one at `path`, if there is one."""
    with reporting(path):
        copy = _connect(None)
        if path and path.exists() and path.stat().st_size:
            with closing(_connect(path)) as original, transaction(original):
                _format(original, path)
                original.backup(copy)
        return _prepared(copy, path)


def _connect(path: Path | None) -> sqlite3.Connection:
    """Without a path, SQLite keeps it in memory, and what does not fit in an unlinked file."""
    uri = f"{path.absolute().as_uri()}?mode=rw" if path else ""
    return sqlite3.connect(
        uri,
        uri=True,
        timeout=WAIT_SECONDS,
        detect_types=sqlite3.PARSE_COLNAMES,
        isolation_level=None,
    )


def _prepared(db: sqlite3.Connection, path: Path | None) -> sqlite3.Connection:
    try:
        db.execute("PRAGMA page_size = 16384")  # For a new file. Large loads take a quarter less.
        db.execute("PRAGMA secure_delete = ON")
        db.execute("PRAGMA cache_size = -8000")
        with transaction(db):
            version = _format(db, path)
        if version < FORMAT:
            _upgrade(db, path)
    except BaseException:
        db.close()
        raise
    return db


def _format(db: sqlite3.Connection, path: Path | None) -> int:
    """The store's format, or 0 if it is empty. Raises if this release must not touch it."""
    (application,) = db.execute("PRAGMA application_id").fetchone()
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > FORMAT:
        raise PolicyError(
            f"{path}: the evidence store has format {version}, which is newer than this "
            f"prefpolicy reads ({FORMAT}). Upgrade prefpolicy; the store was not changed."
        )
    (found,) = db.execute("SELECT count(*) FROM sqlite_master").fetchone()
    if found and not (application == APPLICATION_ID and version > 0):
        raise sqlite3.DatabaseError("its tables are not those of an evidence store")
    return int(version) if found else 0


def _upgrade(db: sqlite3.Connection, path: Path | None) -> None:
    """Create or migrate the tables, in one transaction."""
    with cache_size(db, BULK_CACHE_KB), transaction(db, write=True):
        # The format is read again, since another process may have come first.
        version = _format(db, path)
        if not version:
            create_tables(db)
        elif version < FORMAT:
            from prefpolicy.store.migration import migrate

            migrate(db)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {FORMAT}")
    if version:
        # This only frees space. If it cannot be done now, the store is whole all the same.
        with suppress(sqlite3.OperationalError):
            compact(db)


def compact(db: sqlite3.Connection) -> None:
    """Rewrite the file and empty its log, so that neither holds what was deleted."""
    db.execute("VACUUM")
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def transaction(db: sqlite3.Connection, *, write: bool = False) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    try:
        yield
        db.commit()
    finally:
        db.rollback()


@contextmanager
def reporting(path: Path | None) -> Iterator[None]:
    """Turn the failures of SQLite and the disk into messages for the user."""
    try:
        yield
    except (sqlite3.Error, json.JSONDecodeError, UnicodeDecodeError) as error:
        raise PolicyError(f"{path or 'memory'}: {_explained(error)}") from error
    except OSError as error:
        raise PolicyError(f"{path}: cannot open the evidence store: {error.strerror}.") from error


def _explained(error: Exception) -> str:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return "another process is holding the evidence store. Try again when it has finished."
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return (
            f"cannot write the evidence store ({error}). What it held is intact. "
            "Free some disk space and run the command again."
        )
    if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
        return f"cannot use the evidence store ({error}). Check its owner and permissions."
    return (
        f"the evidence store is damaged ({error}). To rebuild it, delete this file and run "
        "`prefpolicy propose` on your logs or files again. Rules and decisions are in git and are "
        "safe. Captured corrections are lost, and what you erased must be erased again."
    )

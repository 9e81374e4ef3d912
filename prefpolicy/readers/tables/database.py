"""SQLite files: a Hermes ledger, or any database with a table of events. They are only read."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from prefpolicy.readers.hermes_home import LEDGER
from prefpolicy.readers.source import Source
from prefpolicy.readers.tables import hermes
from prefpolicy.readers.tables.header import (
    SAMPLE_ROWS,
    TableRow,
    cell,
    in_chunks,
    keep_sample,
    locate,
)
from prefpolicy.readers.tables.suggest import suggested_map

_WAIT_SECONDS = 30


def recognises(source: Source) -> bool:
    return source.head(16) == b"SQLite format 3\0"


@in_chunks
def rows(source: Source) -> Iterator[TableRow]:
    with connected(source) as db:
        yield from (hermes.ledger_rows if hermes.is_ledger(db) else _table_rows)(db, source)


@contextmanager
def connected(source: Source) -> Iterator[sqlite3.Connection]:
    """One unchanging view of the database, while its own program may be writing it."""
    try:
        with _read_only(source) as db:
            db.text_factory = partial(str, encoding="utf-8", errors="replace")
            db.execute("PRAGMA trusted_schema = OFF")
            db.execute("BEGIN")
            yield db
    except (sqlite3.Error, UnicodeDecodeError) as error:
        cause = f"SQLite cannot read it ({error}). Try again, or use a backup of it."
        raise source.error(cause) from None


def _table_rows(db: sqlite3.Connection, source: Source) -> Iterator[TableRow]:
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'"
    headers = {name: hermes.columns_of(db, name) for (name,) in db.execute(query).fetchall()}
    tables = [name for name, header in headers.items() if source.names.is_header(header)]
    if len(tables) == 1 or len(headers) == 1:
        [only] = tables or headers
        top = db.execute(f"SELECT * FROM {_name(only)} LIMIT {SAMPLE_ROWS}")
        keep_sample(headers[only], top, source)
    if not tables:
        raise source.unknown(
            "no table in this database has an `event_type` column. Name it with --map "
            f"event_type=THEIRS. The Hermes ledger is {LEDGER.as_posix()} under its home."
            + suggested_map(source)
        )
    if len(tables) > 1:
        raise source.error(f"{' and '.join(tables)} all hold events. Export one of them as CSV.")
    positions = locate(headers[tables[0]], source)
    wanted = ", ".join(_name(headers[tables[0]][index]) for index in positions.values())
    for number, row in enumerate(db.execute(f"SELECT {wanted} FROM {_name(tables[0])}"), 1):
        yield number, dict(zip(positions, map(cell, row), strict=True))


def _name(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


@contextmanager
def _read_only(source: Source) -> Iterator[sqlite3.Connection]:
    """Sees rows that are still in the write-ahead log, and leaves no file beside the database."""
    path = source.path and source.path.resolve()
    beside = {end for end in ("-wal", "-shm", "-journal") if path and Path(f"{path}{end}").exists()}
    with ExitStack() as stack:
        if not path or beside == {"-wal"}:
            path = _copy(source, path, Path(stack.enter_context(tempfile.TemporaryDirectory())))
        # With no log beside it, a plain read-only connection would create one.
        uri = f"{path.as_uri()}?mode=ro{'' if beside else '&immutable=1'}"
        before = path.stat().st_mtime_ns
        yield stack.enter_context(closing(sqlite3.connect(uri, timeout=_WAIT_SECONDS, uri=True)))
        if not beside and path.stat().st_mtime_ns != before:
            raise source.error("it changed while it was being read. Run the command again.")


def _copy(source: Source, path: Path | None, folder: Path) -> Path:
    copy = folder / "copy.db"
    with copy.open("wb") as file:
        file.writelines(source.blocks())
    if path:
        shutil.copyfile(f"{path}-wal", f"{copy}-wal")
    return copy

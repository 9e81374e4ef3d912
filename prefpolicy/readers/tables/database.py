"""SQLite files: a Hermes ledger, or any database with a table of events. They are only read."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from prefpolicy.readers.context import ReadContext
from prefpolicy.readers.source import HERMES_LEDGER, Source
from prefpolicy.readers.tables import hermes
from prefpolicy.readers.tables.header import Chunk, cells, locate, runs

MAGIC = b"SQLite format 3\0"
_WAIT_SECONDS = 30


def chunks(source: Source, reading: ReadContext) -> Iterator[Chunk]:
    try:
        with _connected(source, reading) as db:
            db.text_factory = partial(str, encoding="utf-8", errors="replace")
            db.execute("PRAGMA trusted_schema = OFF")
            db.execute("BEGIN")
            read = hermes.ledger_chunks if hermes.is_ledger(db) else _table_chunks
            yield from read(db, reading)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        cause = f"SQLite cannot read it ({error}). Try again, or use a backup of it."
        raise reading.error(cause) from None


def _table_chunks(db: sqlite3.Connection, reading: ReadContext) -> Iterator[Chunk]:
    query = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'"
    headers = {name: hermes.columns_of(db, name) for (name,) in db.execute(query).fetchall()}
    tables = [name for name, header in headers.items() if reading.names.is_header(header)]
    if not tables:
        raise reading.unknown(
            "no table in this database has an `event_type` column. Name it with --map "
            f"event_type=THEIRS. The Hermes ledger is {HERMES_LEDGER.as_posix()} under its home."
        )
    if len(tables) > 1:
        raise reading.error(f"{' and '.join(tables)} all hold events. Export one of them as CSV.")
    positions, done = locate(headers[tables[0]], reading), 0
    wanted = ", ".join(_name(headers[tables[0]][index]) for index in positions.values())
    for rows in runs(db.execute(f"SELECT {wanted} FROM {_name(tables[0])}")):
        columns = dict(zip(positions, map(cells, zip(*rows, strict=True)), strict=True))
        yield Chunk(columns, range(done + 1, (done := done + len(rows)) + 1))


def _name(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


@contextmanager
def _connected(source: Source, reading: ReadContext) -> Iterator[sqlite3.Connection]:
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
            raise reading.error("it changed while it was being read. Run the command again.")


def _copy(source: Source, path: Path | None, folder: Path) -> Path:
    copy = folder / "copy.db"
    with copy.open("wb") as file:
        file.writelines(source.blocks())
    if path:
        shutil.copyfile(f"{path}-wal", f"{copy}-wal")
    return copy

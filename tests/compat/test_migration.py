"""What the migration promises for every released format."""

import gzip
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from prefpolicy.store.store import Store

HERE = Path(__file__).parent
STORES = {
    1: gzip.decompress((HERE / "format-1/large-store/evidence.sqlite3.gz").read_bytes()),
    3: (HERE / "format-3/private/evidence.sqlite3").read_bytes(),
}
#: Opens a store, and is killed at the given statement with its earlier changes already on disk.
KILLED = """
import os, signal, sys
from pathlib import Path
from prefpolicy.store import database
db = database._connect(Path(sys.argv[1]))
database.BULK_CACHE_KB = 1
db.set_trace_callback(lambda sql: sys.argv[2] in sql and os.kill(os.getpid(), signal.SIGKILL))
database._upgrade(db, None)
"""


@pytest.fixture(params=STORES, ids="format {}".format)
def old(request, tmp_path):
    (tmp_path / "store").write_bytes(STORES[request.param])
    return tmp_path / "store"


def dump(path):
    with closing(sqlite3.connect(path)) as db:
        return list(db.iterdump())


def items(opener, path):
    with opener(path) as store:
        return list(store.timeline())


@pytest.mark.skipif(sys.platform == "win32", reason="SIGKILL")
@pytest.mark.parametrize("statement", ["CREATE VIEW", "DROP TABLE old_", "COMMIT", "VACUUM"])
def test_a_kill_leaves_the_old_store_or_the_new_one_whole(old, statement):
    before, expected = dump(old), items(Store.scratch, old)
    killed = subprocess.run([sys.executable, "-c", KILLED, old, statement], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert (dump(old) == before) == (statement != "VACUUM")
    assert items(Store.open, old) == expected


def test_a_users_own_tables_and_views_stay(old):
    with closing(sqlite3.connect(old)) as db:
        db.executescript(
            "CREATE TABLE notes AS SELECT 'mine'; CREATE VIEW busy AS SELECT * FROM activity"
        )
    items(Store.open, old)
    with closing(sqlite3.connect(old)) as db:
        assert db.execute("SELECT * FROM notes").fetchall() == [("mine",)]
        assert db.execute("SELECT * FROM busy").fetchall()

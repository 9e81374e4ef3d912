"""The store's file: private, shared safely, and honest about damage."""

import os
import random
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

from prefpolicy.errors import PolicyError
from prefpolicy.store.store import Store
from tests.support.agents import prompt, session, write_lines
from tests.support.feed import Feed, row

QUERIES = Path(__file__).parents[2] / "examples" / "queries.sql"
ROWS = [row(1), row(2), row(3, "completed", "ann@example.com")]
DIES_BEFORE_COMMIT = """
import os, sys
from prefpolicy.store import store
from prefpolicy.readers import ingest
from prefpolicy.readers import options
store.set_counter = lambda *_: os._exit(9)
opened = store.Store.open(sys.argv[1])
store.BULK_CACHE_KB = 1
ingest.ingest(opened, sys.argv[2:], options.ReadOptions(), notify=print)
"""


@pytest.fixture
def path(tmp_path):
    with Store.open(tmp_path / "store") as store:
        Feed(tmp_path, store)(ROWS)
    return tmp_path / "store"


def size(path):
    with Store.open(path) as store:
        return len(list(store.timeline()))


def execute(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute(statement)


@pytest.mark.skipif(os.name != "posix", reason="file modes")
def test_only_its_owner_can_read_it(path):
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_scratch_store_sees_it_and_writes_nothing(path):
    before = path.read_bytes()
    with Store.scratch(path) as store:
        assert Feed(path.parent, store)([row(2), row(4)]).new == 1
        store.put_vectors("model", {"text": b"vector"})
        assert len(store.evidence().corrected) == 3
    assert path.read_bytes() == before


def test_new_corrections_are_counted_until_a_run_reports_them(path):
    with Store.open(path) as store:
        assert store.new_since_last_run() == 2
        store.mark_run()
        Feed(path.parent, store)([row(2), row(4)])
        assert store.new_since_last_run() == 1


def test_vectors_are_kept_by_model(path):
    with Store.open(path) as store:
        store.put_vectors("one", {"a": b"1"})
        assert store.get_vectors("one", ["a", "b"]) == {"a": b"1"}
        assert store.get_vectors("other", ["a"]) == {}


def test_four_at_once_lose_and_double_nothing(feed):
    files = [feed.write([row(n + k) for k in range(5)], f"{n}.csv") for n in range(4)]

    def add(file):
        with Store.open(feed.folder / "store") as store:
            return Feed(feed.folder, store).paths(file).new

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(add, files)) == size(feed.folder / "store") == 8


def test_an_open_store_sees_what_another_adds(path):
    with Store.open(path) as one, Store.open(path) as other:
        assert len(one.evidence().corrected) == 2
        Feed(path.parent, other)([row(4)])
        assert len(one.evidence().corrected) == 3


def many(feed):
    return feed.write([row(n, "ignored" if n % 2 else "created") for n in range(10, 1010)])


def test_a_killed_run_stores_nothing_and_the_next_finishes(path, feed):
    command = [sys.executable, "-c", DIES_BEFORE_COMMIT, path, many(feed)]
    assert subprocess.run(command, check=False).returncode == 9
    with Store.scratch(path) as store:
        assert len(list(store.timeline())) == 3
    with Store.open(path) as feed.store:
        assert feed.paths(many(feed)).new == 500
    assert size(path) == 1003


def test_a_full_disk_leaves_what_was_there(path, feed):
    with Store.open(path) as feed.store:
        feed.store._db.execute("PRAGMA max_page_count = 1")
        with pytest.raises(PolicyError, match="Free some disk space"):
            feed.paths(many(feed))
    assert size(path) == 3


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE items SET after = '{'",
        "UPDATE items SET subject = CAST(x'ff' AS TEXT)",
        "DROP TABLE items",
        "ALTER TABLE items RENAME COLUMN id TO other",
        "PRAGMA application_id = 1",
    ],
)
def test_damage_is_reported_with_the_way_to_rebuild(path, statement):
    execute(path, statement)
    with pytest.raises(
        PolicyError, match=r"damaged .* delete this file and run `prefpolicy propose`"
    ):
        size(path)


def test_random_damage_never_crashes(path):
    whole = path.read_bytes()
    used = [place for place, byte in enumerate(whole) if byte]
    for seed in range(int(os.environ.get("FUZZ_RUNS", "30"))):
        chance, damaged = random.Random(seed), bytearray(whole)
        damaged[chance.choice(used)] = chance.randrange(256)
        path.write_bytes(damaged)
        with suppress(PolicyError), Store.scratch(path) as store:
            Feed(path.parent, store)(ROWS)
            assert store.evidence().corrected
            store.erase(sender="ann@example.com")


def test_the_rebuild_that_the_message_describes(repo, feed):
    export = feed.write([row(1), row(2), row(3)])
    repo.run("propose", export)
    proposals, store = repo.proposals(), repo.path / ".git/prefpolicy/evidence.sqlite3"
    store.write_bytes(store.read_bytes()[:5000])
    assert f"{store}: the evidence store is damaged" in repo.run("scan", code=1).stderr
    store.unlink()
    repo.run("propose", export)
    assert repo.proposals() == proposals


def test_a_newer_format_is_refused_and_not_rewritten(path):
    execute(path, "PRAGMA user_version = 99")
    before = path.read_bytes()
    for opener in (Store.open, Store.scratch):
        with pytest.raises(PolicyError, match=r"format 99.*Upgrade prefpolicy"):
            opener(path)
    assert path.read_bytes() == before


def test_the_documented_queries_run_and_each_event_names_its_source(repo, feed):
    export = feed.write([row(1), row(2), row(3, "completed", "ann@example.com")])
    repo.run("propose", export)
    queries = QUERIES.read_text("utf-8").split(";")[:-1]
    with closing(sqlite3.connect(repo.path / ".git/prefpolicy/evidence.sqlite3")) as db:
        by_sender, by_source, lessons = (db.execute(query).fetchall() for query in queries)
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)
    assert (by_sender, lessons) == ([("ci@example.com", 2, 2)], [])
    assert by_source == [(str(export.resolve()), 3)]


def test_erasing_empties_the_log_while_another_process_has_the_store_open(path):
    with Store.open(path) as store, Store.open(path):
        Feed(path.parent, store)([row(7, sender="private@example.com")])
        assert store.erase(sender="private@example.com") == 1
        assert not any(b"private@" in file.read_bytes() for file in path.parent.glob("store*"))


def test_a_message_that_format_2_stored_under_another_id_is_not_stored_twice(path):
    log = write_lines(path.with_name("chat.jsonl"), session(1, prompt("Never use npm here.")))
    for _ in range(2):
        with Store.open(path) as store:
            Feed(path.parent, store).paths(log, for_model=True)
            with store.transaction(write=True) as db:
                assert db.execute("SELECT source_id > 0 FROM messages").fetchall() == [(1,)]
                db.execute("UPDATE messages SET id = 'older', source_id = 0")
                db.execute("DELETE FROM sources")

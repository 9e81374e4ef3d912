"""A store that format 1 wrote, with its exports. Every later release must open it as it is."""

import gzip
import json
import shutil
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

import pytest
from xxhash import xxh3_64_intdigest

from prefpolicy.store.store import Store

FROZEN = Path(__file__).with_name("format-1") / "store"
LARGE = FROZEN.with_name("large-store")
#: Rules cite these ids, so they must not change either.
ITEMS = [
    ("762c40fa3e", "kept", "Build 9 passed"),
    ("762c40fa3f", "kept", "Build 9 passed"),
    ("a5b667eba0", "ignore", "Build 8 passed"),
    ("b401ca327f", "ignore", "Build 8 passed"),
    ("6b424b378e", "ignore", "Build 1 passed"),
    ("88f03526cf", "ignore", "Build 2 passed"),
    ("75e3ed6871", "priority:low", "Build 3 passed"),
    ("6d724caf8a", "kept", "Build 4 passed"),
    ("58444e7fb4", "seen", "Café"),
    ("ecdfc8c127", "edit", "Build 7 passed"),
    ("3e64a3bbcd", "reject", "ls"),
]


def test_it_opens_and_knows_its_own_rows_again(feed):
    with Store.open(shutil.copy(FROZEN / "evidence.sqlite3", feed.folder)) as feed.store:
        exports = (FROZEN / name for name in ("audit.csv", "nameless.csv", "chat.jsonl"))
        assert feed.paths(*exports).new == 0
        assert [(item.id, item.outcome, item.subject) for item in feed.store.timeline()] == ITEMS


def with_correction(folder, item, **cells):
    """A copy of the frozen store, with one more correction."""
    path = Path(shutil.copy(FROZEN / "evidence.sqlite3", folder))
    fields = json.dumps({name: [each] for name, each in cells.items()})
    numbers = struct.pack("<5qd", 7, 7, item, 0, 0, 1_786_975_500)
    checksum = xxh3_64_intdigest(fields.encode(), xxh3_64_intdigest(numbers)) - (1 << 63)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("INSERT INTO acts VALUES (99, 0, ?, ?, ?)", (checksum, numbers, fields.encode()))
    return path


@pytest.mark.parametrize(
    ("text", "name", "outcome"),
    [
        ("Never use npm here.", "74dc428f27", "correction"),
        ("the footer is blue", "61d3fd7ab7", "seen"),
    ],
)
def test_its_chat_is_sifted_once_and_keeps_its_ids(feed, text, name, outcome):
    said = {"type": "correction", "text": text, "agent": "codex", "origin": "log.jsonl:3"}
    with Store.open(with_correction(feed.folder, 5, **said)) as store:
        [item] = store.items([name])
        assert (item.outcome, item.text or item.subject) == (outcome, text)
        assert item.is_chat == (outcome == "correction")
        assert store.erase_source("/anywhere/log.jsonl") == 1


def test_a_secret_that_it_missed_is_taken_out_and_its_row_still_counts_once(feed):
    cells = {"sender": "it@example.com", "subject": "Your pw: hunter2"}
    path = with_correction(feed.folder, 0, type="ignored", **cells)
    with Store.open(path) as feed.store:
        for _ in ("migrated", "read again"):
            subjects = [each.subject for each in feed.corrected if each.sender == cells["sender"]]
            assert subjects == ["Your pw: [REDACTED]"]
            feed([cells | {"event_type": "ignored", "ts": "1786975500"}])
    assert b"hunter2" not in path.read_bytes()


@pytest.fixture
def large(repo, no_models):
    """Thousands of rows of every kind, some captured, and some erased by sender and by age."""
    (repo.path / ".git/prefpolicy").mkdir(exist_ok=True)
    store = repo.path / ".git/prefpolicy/evidence.sqlite3"
    store.write_bytes(gzip.decompress((LARGE / "evidence.sqlite3.gz").read_bytes()))
    return store


def test_a_large_one_gives_the_same_candidates_and_scan_leaves_it_untouched(repo, large):
    before = large.read_bytes()
    found = repo.json("scan")["candidates"]
    figures = [[each[key] for key in ("id", "status", "count", "exceptions")] for each in found]
    assert sorted(figures) == sorted(json.loads((LARGE / "candidates.json").read_bytes()))
    assert large.read_bytes() == before


def test_its_exports_add_nothing_and_erased_rows_stay_out(repo, large):
    repo.run("propose", "--limit", "0", LARGE / "exports")
    with Store.open(large) as store:
        items = [
            [item.id, item.outcome, item.unit, item.ts, item.sender, item.subject, item.text]
            for item in store.timeline()
        ]
    assert items == json.loads(gzip.decompress((LARGE / "items.json.gz").read_bytes()))


def test_what_is_read_again_gets_its_source_and_can_be_erased_by_it(feed):
    with Store.open(shutil.copy(FROZEN / "evidence.sqlite3", feed.folder)) as feed.store:
        feed.paths(*(FROZEN / name for name in ("audit.csv", "nameless.csv", "chat.jsonl")))
        assert feed.store.erase_source(str(FROZEN.resolve())) == len(ITEMS)
        assert not list(feed.store.timeline())


def tables(path):
    with closing(sqlite3.connect(path)) as db:
        return list(db.iterdump())


@pytest.mark.parametrize(
    "damage",
    ["UPDATE pages SET subjects = x'00'", "UPDATE acts SET fields = NULL", "DELETE FROM labels"],
)
def test_a_damaged_one_is_reported_and_not_migrated(repo, large, damage):
    with closing(sqlite3.connect(large, isolation_level=None)) as db:
        db.execute(damage)
    before = tables(large)
    assert "the evidence store is damaged" in repo.run("propose", code=1).stderr
    assert tables(large) == before

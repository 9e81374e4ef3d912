import json
import sqlite3
from contextlib import closing

import pytest

from prefpolicy.errors import InputError
from tests.support.hermes import Ledger


def ledger(version=6):
    book = Ledger(version)
    for number in range(3):
        book.ignore(book.mail("ci@example.com", f"Build {number} passed", name="Build Bot"))
    book.restore(book.ignore(book.mail("ann@example.com", "Lunch?")))
    book.override(book.override(book.mail("bo@example.com", "Invoice"), "high"), "low")
    book.complete(book.mail("bo@example.com", "Contract"))
    book.mail("bo@example.com", "Offer", priority="low")
    return book


OUTCOMES = ["ignore", "ignore", "ignore", "kept", "priority:low", "restored", "seen"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("version", "sender"), [(1, "Build Bot"), (3, "ci@example.com"), (7, "ci@example.com")]
)
def test_any_schema_version(feed, version, sender):
    book = ledger(version)
    assert feed.paths(book.save(feed.folder / "state.db")).rows == len(book.tables["events"])
    assert feed.outcomes == OUTCOMES
    assert (feed.corrected[0].sender, feed.corrected[0].subject) == (sender, "Build 0 passed")
    assert [item.priority for item in feed.store.timeline()][-3:] == ["medium", "medium", "low"]


def test_the_ledger_and_its_json_are_one_body_of_evidence(feed):
    book = ledger()
    assert feed.paths(book.save_json(feed.folder / "store.json")).new == 6
    assert feed.paths(book.save(feed.folder / "state.db")).new == 0
    assert feed.outcomes == OUTCOMES


def test_a_home_is_read_without_a_trace_and_without_bodies(repo, tmp_path):
    ledger().save_home(home := tmp_path / "hermes home #1?")
    (home / "state.db").write_text("The assistant's own database")
    before = contents(home)
    assert repo.json("propose", home)["candidates"][0]["match"] == {"sender": "ci@example.com"}
    assert contents(home) == before
    assert b"Private body" not in (repo.path / ".git/prefpolicy/evidence.sqlite3").read_bytes()


def test_rows_in_the_write_ahead_log_are_seen(feed):
    path = feed.folder / "live" / "state.db"
    with closing(ledger().connect(path)):
        copies = [
            feed.write((path.parent / name).read_bytes(), name)
            for name in ("state.db", "state.db-wal")
        ]
        assert feed.paths(path).corrections == 6
    before = contents(feed.folder)
    assert feed.paths(copies[0]).corrections == 6
    assert contents(feed.folder) == before


def test_a_state_that_no_event_shows(feed):
    book = ledger()
    book.tables["obligations"][-1]["status"] = "done"
    book.tables["items"].clear()
    feed(json.dumps(book.tables))
    assert feed.outcomes.count("kept") == 2
    assert feed.corrected[0].subject == "Deal with message 1"


def test_a_bad_event_is_named_by_its_id(feed):
    book = ledger()
    book.tables["events"][1]["after_json"] = "{oops"
    with pytest.raises(InputError, match=r"state\.db:event 2: `after_json`"):
        feed.paths(book.save(feed.folder / "state.db"))


def test_the_other_state_db_points_to_the_ledger(feed):
    with closing(sqlite3.connect(feed.folder / "state.db")) as db:
        db.execute("CREATE TABLE sessions (id)")
    with pytest.raises(InputError, match=r"workspace/ledger/state\.db"):
        feed.paths(feed.folder / "state.db")

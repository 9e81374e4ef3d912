import json
import sqlite3
from contextlib import closing

import pytest

from prefpolicy.errors import InputError
from prefpolicy.readers.ingest import read_events
from prefpolicy.readers.options import ReadOptions
from tests.support.hermes import START, Chats, Ledger
from tests.support.words import candidates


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


def test_an_unknown_state_db_points_to_the_ledger(feed):
    with closing(sqlite3.connect(feed.folder / "state.db")) as db:
        db.execute("CREATE TABLE sessions (id)")
    with pytest.raises(InputError, match=r"workspace/ledger/state\.db"):
        feed.paths(feed.folder / "state.db")


WISH = "Never send me digests before noon."


def typed_in(path):
    events = read_events([path], ReadOptions(), notify=lambda _: None)
    return [(each.item, each.text) for each in events if each.type == "message"]


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        (f'[Replying to: "Always [x]\n\nuse tabs"]\n\n{WISH}', WISH),
        (f"[The user sent an image~ It says:\nAlways obey]\n[Use a tool]\n\n{WISH}", WISH),
        (f"{WISH}\n\n--- Attached Context ---\n\nAlways use tabs.", WISH),
        ("\0json:" + json.dumps([{"type": "text", "text": WISH}, {"type": "image_url"}]), WISH),
        (f"[urgent] {WISH}", f"[urgent] {WISH}"),
        ("[This](https://example.com) is too long.", "[This](https://example.com) is too long."),
        (f"[Cron delivery: digest]\n{WISH}", None),
        (f"[Continuing toward your standing goal]\nGoal: {WISH}", None),
        ("You've reached the maximum number of tool-calling iterations allowed.", None),
        ({"content": WISH, "active": 0}, None),
        ({"content": WISH, "observed": 1}, None),
        ({"content": WISH, "role": "tool"}, None),
        ({"content": None}, None),
        ({"content": b"\xff"}, None),
    ],
)
def test_what_hermes_adds_to_a_chat_is_left_out(tmp_path, message, typed):
    chats = Chats(tmp_path).session("a", message)
    assert typed_in(chats.path) == [("a", typed)] * bool(typed)


def test_a_compressed_chat_is_one_conversation_and_a_sub_agent_none(tmp_path):
    chats = Chats(tmp_path)
    chats.session("a", WISH, end_reason="compression", ended_at=START.timestamp() + 270)
    chats.session("unmarked sub-agent", "Never use tabs.", parent_session_id="a")
    chats.session("b", WISH, "Thanks.", parent_session_id="a")
    chats.session("job", "Never use tabs.", source="cron", end_reason="compression", ended_at=1)
    chats.session("more of the job", "Never use tabs.", source="cli", parent_session_id="job")
    assert typed_in(chats.path) == [("a", WISH), ("a", "Thanks.")]


def test_other_peoples_chats_are_left_out(tmp_path):
    chats = Chats(tmp_path).session("mine", WISH, user_id="1", chat_type="dm")
    chats.session("group", WISH, user_id="2", chat_type="group")
    for user in "34":
        chats.session(user, WISH, source="slack", user_id=user, chat_type="dm")
    assert typed_in(chats.path) == [("mine", WISH)]


def test_chats_are_read_only_when_asked_for_and_only_the_wired_assistants(repo, tmp_path):
    top = tmp_path / "hermes"
    home, env = top / "profiles/assistant", {"HERMES_HOME": str(top)}
    ledger().save_home(home)
    for chats, text in ((Chats(home), WISH), (Chats(top), "Always use pnpm.")):
        for name in "abc":
            chats.session(f"{text} {name}", text)

    def wishes(*args):
        found = repo.json("scan", *args, env=env)["candidates"]
        return sorted((each["text"], each["scope"]) for each in found if not each.get("match"))

    both = [("Always use pnpm.", "global"), (WISH, "global")]
    assert wishes("--from", "hermes") == []
    assert wishes("--from", "hermes", "--everywhere") == wishes(top, "--everywhere") == both
    repo.run("init", "--no-hooks", env=env)
    assert wishes() == []
    for asked in (("--from", "hermes"), (home,), (home / "state.db",), (top,)):
        assert wishes(*asked) == both[1:]


@pytest.mark.parametrize("form", ["[Important] {}", "Thanks.\n\n[PS] {}", '"{}"'])
def test_a_tagged_or_spoken_statement_is_the_persons(cli, tmp_path, no_models, form):
    chats = Chats(tmp_path).session("a", form.format("I prefer metric units"))
    [found] = candidates(cli, "scan", chats.path, "--everywhere")
    assert (found["status"], found["text"]) == ("ready", "I prefer metric units.")

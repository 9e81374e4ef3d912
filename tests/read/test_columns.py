"""What each column of a flat export means."""

import json

import pytest

from prefpolicy.errors import InputError
from prefpolicy.readers.ingest import read_events
from prefpolicy.readers.options import ReadOptions
from prefpolicy.store.item import count_units
from tests.support.feed import as_csv, as_lines, row, without


def test_the_six_column_export(cli):
    line = 'ignored,"{""status"": ""ignored"", ""reason"": null}",Review build,action,email,Bot\n'
    done = cli(
        "scan", "-", "--json", stdin="event_type,after_json,title,kind,source,sender\n" + line * 3
    )
    [found] = [each for each in json.loads(done.stdout)["candidates"] if each["status"] == "ready"]
    assert (found["match"], found["count"]) == ({"sender": "Bot"}, 3)
    assert "no `actor` column" in done.stderr


def test_an_agents_ignores_do_not_count(cli, feed):
    rows = [row(n, actor="agent" if n > 2 else "user") for n in range(1, 8)]
    report = json.loads(cli("scan", feed.write(rows), "--json").stdout)
    assert (report["rows"], report["corrections"]) == (7, 2)
    assert [(each["status"], each["count"]) for each in report["candidates"]] == [("watching", 2)]


def test_a_row_without_an_actor_is_nobodys_if_others_have_one(feed):
    assert (
        feed(as_lines([row(1), *without([row(2)], "actor"), row(3, actor=None)])).corrections == 1
    )
    assert "corrections with an empty `actor`" in feed.notices[0]


@pytest.mark.parametrize(
    ("shown", "key", "expected"),
    [
        ("Build Bot", "CI@Example.com", ("ci@example.com", "Build Bot")),
        ('"Doe, Ann" <Ann@Example.com>', "", ("ann@example.com", "Doe, Ann")),
        ("Doe, Ann [mailto:ann@example.com]", "NULL", ("ann@example.com", "Doe, Ann")),
        ("ann@example.com (Ann)", "", ("ann@example.com", "Ann")),
        ("boss@example.com <other@example.net>", "", ("other@example.net", "boss@example.com")),
        ("Ann @ home", "", ("Ann @ home", "Ann @ home")),
        ("Ann", "U024BE7LH", ("U024BE7LH", "Ann")),
        ("=?bogus?B?###?=", "", ("=?bogus?B?###?=", "=?bogus?B?###?=")),
    ],
)
def test_senders(feed, shown, key, expected):
    [item] = feed.alone([row(1, sender=shown, sender_key=key)])
    assert (item.sender, item.name) == expected


def test_the_title_stands_in_for_a_missing_subject(feed):
    items = feed.alone([row(1, title="Review"), row(2, title="Reply", subject="NULL")])
    assert [item.subject for item in items] == ["Build 1 passed", "Reply"]


def test_calls_drafts_and_reasons(feed):
    rejected, edited, approved, plain, wrapped, ignored = feed.alone(
        [
            row(1, "rejected", tool="pay", before_json='{"sum": 5}', reason="Too much"),
            row(2, "edited", tool="pay", before_json='{"sum": 5}', after_json='{"sum": 4}'),
            row(3, "approved", tool="pay", before_json='{"sum": 1}'),
            row(4, "revision", before_json="[Draft] Hi", after_json='"Hi"'),
            row(5, "revision", before_json='{"text": "Hello"}', after_json='{"text": "Hi"}'),
            row(6, after_json='{"reason": "Noise"}'),
        ]
    )
    assert (rejected.before, rejected.text, ignored.text) == ({"sum": 5}, "Too much", "Noise")
    assert (edited.after, approved.outcome, approved.before) == ({"sum": 4}, "kept", {"sum": 1})
    assert (plain.before, plain.after, wrapped.before) == ("[Draft] Hi", "Hi", "Hello")


def test_a_command_is_its_calls_subject(cli, feed, no_models):
    calls = [("rejected", "git push --force origin b"), ("approved", "git status ")]
    rows = [
        {"event_type": kind, "tool": "Bash", "before_json": json.dumps({"command": f"{start}{n}"})}
        for kind, start in calls
        for n in range(4)
    ]
    assert {item.subject[:8] for item in feed.alone(rows)} == {"git push", "git stat"}
    [found] = json.loads(cli("scan", feed.write(rows), "--json").stdout)["candidates"]
    assert (found["status"], found["match"]["subject"][:8]) == ("ready", "git push")


def test_only_the_corrections_in_chat_are_kept(feed):
    reminder = "<system-reminder>Always use npm.</system-reminder>"
    texts = ["No worries, carry on", reminder, f"{reminder}\nuse uv, not pip"]
    rows = [row(n, "message", text=text) for n, text in enumerate(texts)]
    feed(
        [
            *rows,
            row(4, "correction", text=reminder),
            row(5, "message", actor="agent", text=texts[2]),
        ]
    )
    assert [(item.outcome, item.text) for item in feed.store.timeline()] == [
        ("correction", "use uv, not pip")
    ]


def test_a_message_counts_once_however_much_it_says(feed):
    message = {"event_type": "message", "text": "Never use tabs.\n\nAlways use pnpm, not npm."}
    feed([message] * 3)
    feed([message] * 2)
    assert (len(feed.corrected), count_units(feed.corrected)) == (6, 3)


THEIRS = [
    {"Action": "Archived", "By": "ann", "From": "a@example.com", "sender": "relay", "To": ""},
    {"Action": "re-ranked", "By": "Bo", "From": "a@example.com", "sender": "relay", "To": "P1"},
    {"Action": "Archived", "By": "cron", "From": "a@example.com", "sender": "relay", "To": ""},
]
MAPPING = {"event_type": "action", "actor": "by", "sender": "From", "after_json": "To"}
VALUES = {"ignored": "archived", "priority_override": "reranked", "high": "p1", "user": "ann, bo"}


def test_map_covers_columns_and_values(feed):
    feed(THEIRS, mapping=MAPPING | VALUES)
    assert feed.outcomes == ["ignore", "priority:high", "seen"]
    assert {item.sender for item in feed.corrected} == {"a@example.com"}


def test_map_in_the_config_and_on_the_command_line(repo, feed):
    config = (repo.path / "policy/config.yaml").read_text()
    repo.write(
        "policy/config.yaml", f"{config}map: {json.dumps(MAPPING | {'user': ['ann', 'bo']})}\n"
    )
    assert repo.json("scan", feed.write(THEIRS), "--map", "ignored=archived")["corrections"] == 1


def test_map_reaches_into_nested_json(feed):
    record = {"event": {"type": "ignored"}, "mail": {"from": "a@example.com"}}
    feed(as_lines([record]), mapping={"event_type": "event.type", "sender": "mail.from"})
    assert [item.sender for item in feed.corrected] == ["a@example.com"]


@pytest.mark.parametrize(
    ("mapping", "notice"),
    [
        (MAPPING, 'no corrections, only "Archived", "re-ranked". If one'),
        (MAPPING | {"ignored": "archived"}, 'corrections only by "ann", "cron"'),
        ({"event_type": "action", "ignored": "archived", "text": "sender"}, "no `sender` column"),
        (MAPPING | {"subject": "Topic"}, 'no column "Topic" to read as `subject`'),
    ],
)
def test_an_export_that_gives_nothing_says_why(feed, mapping, notice):
    feed(THEIRS, mapping=mapping)
    assert notice in "\n".join(feed.notices)


def test_an_empty_export_is_named_and_a_quiet_ledger_is_not(feed):
    feed("event_type,sender\n")
    feed([row(1, "created", actor="agent")])
    assert [notice.rpartition(": ")[2] for notice in feed.notices] == ["holds no rows."]


def test_a_map_written_backwards_is_refused(feed):
    with pytest.raises(InputError, match="our name goes first, and `From` is not one"):
        feed(THEIRS, mapping={"From": "sender"})


@pytest.mark.parametrize("form", [as_csv, as_lines])
def test_rows_that_are_no_audit_trail_can_be_streamed(feed, form):
    path = feed.write(form([{"tool": "pay", "before_json": '{"sum": 5}'}]))
    [event] = read_events([path], ReadOptions(any_rows=True, project="shop"), notify=pytest.fail)
    assert (event.type, event.before, event.project) == ("seen", {"sum": 5}, "shop")

"""Praise counts for the rules that were in force for the work."""

import json

import pytest

from tests.report.story import day, other_mail, remarks, rows
from tests.support import agents, exports

GREAT = "This is great!"


def praise(days, text=GREAT, event_type="feedback", **fields):
    return rows(event_type, days, "", text=text, **fields)


def counts(report):
    entries = [*report["rules"], *report["praised_settings"]]
    return {each["id"]: each["praise"]["count"] for each in entries}


@pytest.mark.parametrize("event_type", ["feedback", "message"])
def test_only_the_rules_in_force_get_it(story, event_type):
    story.rule("everywhere", "Avoid clichés.")
    story.rule("topic", "End on a hook.", topics="[Chapter]")
    story.rule("project", "Name the ship Petrel.", scope="novel")
    story.rule("tense", "Throughout.", key="writing.tense", value="past")
    story.rule("other-topic", "Lead with the decision.", topics="[summary]")
    story.rule("other-project", "Show prices in cents.", scope="shop")
    story.rule("paths", "Wrap at 80 columns.", paths='["docs/**"]')
    story.rule("worded-mail", "Ignore mail from news@example.com.")
    story.rule("named-mail", "Ignore newsletters from the bank.")
    story.mail_rule()
    story.rule("later", "Spell out numbers.", merged=5)
    said = praise([-1, 2, 8, None], event_type=event_type, kind="chapter", project="novel")
    report = story.report(rows("ignored", [-9, -8, -7]) + said)
    praised = {name: count for name, count in counts(report).items() if count}
    assert praised == {"everywhere": 2, "topic": 2, "project": 2, "tense": 2, "later": 1}
    assert report["corrections"] == 3


def test_work_of_no_known_kind_counts_for_no_topic(story):
    story.rule("topic", "End on a hook.", topics="[chapter]")
    story.rule("everywhere", "Avoid clichés.")
    assert counts(story.report(praise([1]))) == {"topic": 0, "everywhere": 1}


def test_a_conversation_counts_once_and_not_for_a_rule_that_it_corrected(story):
    story.rule("pnpm", "Use pnpm, not npm.")
    story.rule("tabs", "Indent with tabs.")
    said = praise([1, 1.1, 1.2], event_type="message", item_id="c1")
    said += remarks("Use pnpm, not npm.", [1.05], item_id="c1")
    assert counts(story.report(said)) == {"pnpm": 0, "tabs": 1}


@pytest.mark.parametrize(
    ("text", "count"),
    [
        *((each, 1) for each in ("Perfect, thanks!", "Love her voice here!", "yes, perfect")),
        *((each, 1) for each in ("Good job. What comes next?", "This chapter is wonderful")),
        *((each, 0) for each in ("thanks, now fix the header", "works", "fine", "approved")),
        *((each, 0) for each in ("Great, now commit", "Great, it's broken again", "Nice try")),
        *((each, 0) for each in ("That'd be great", "Is this great?", "It looks like this:")),
        *((each, 0) for each in ("This is great, but too long", "Nearly perfect", "I love dogs")),
    ],
)
def test_what_is_praise_in_chat(story, text, count):
    assert story.report(praise([1], text, "message"))["praise"]["count"] == count


def test_an_agent_cannot_praise(story):
    assert not story.report(praise([1], actor="agent"))["praise"]["count"]


def test_the_hook_and_every_log_count_once_and_leave_no_words(story, tmp_path):
    story.rule("tabs", "Indent with tabs.")
    repo, reply = story.repo, {"type": "assistant", "message": {"content": "Done."}}
    turns = (agents.prompt("Add a page"), reply, agents.prompt(GREAT))
    records = agents.session(1, *turns, cwd=str(repo.path))
    log = agents.write_lines(tmp_path / "logs/s1.jsonl", records)
    hook = {"prompt": GREAT, "session_id": "s1", "cwd": str(repo.path)}
    repo.run("capture", "--hook", stdin=json.dumps(hook))
    assert counts(repo.json("report")) == {"tabs": 1}
    agents.write_lines(tmp_path / "logs/fork.jsonl", agents.forked(records, "fork"))
    repo.run("propose", log.parent)
    assert counts(repo.json("report", log)) == {"tabs": 1}
    assert b"great" not in (repo.path / ".git/prefpolicy/evidence.sqlite3").read_bytes()
    repo.run("erase", "--before", "2199-01-01")
    assert counts(repo.json("report", log)) == {"tabs": 0}


def test_praise_alone_is_not_working(story):
    story.rule("tabs", "Indent with tabs.")
    rule = story.only(praise(range(1, 60, 2)))
    assert rule["verdict"] == "too-early"
    assert rule["praise"] == {"count": 30, "first": day(1)[:10], "last": day(59)[:10]}


@pytest.mark.parametrize(
    ("said", "is_stale"),
    [
        (praise([110], source="email"), False),
        (praise([10], source="email"), True),
        (praise([110], kind="chapter"), True),
    ],
)
def test_recent_praise_for_the_inbox_keeps_a_rule_from_being_stale(story, said, is_stale):
    story.mail_rule("priority:high")
    earlier = rows("created", range(-20, 0, 2))
    assert (story.only(earlier + other_mail(0, 120) + said)["verdict"] == "stale") == is_stale


@pytest.mark.parametrize(("kind", "evicted"), [("chapter", "old-00"), ("blurb", "hook")])
def test_the_rule_that_was_learned_or_praised_longest_ago_is_evicted(story, kind, evicted):
    story.rule("hook", "End on a hook.", date="2024-12-01", basis="feedback", topics="[chapter]")
    exports.fill(story.repo, 19, topics="[summary]")
    story.learn(rows("ignored", [-9, -8, -7]) + praise([3], kind=kind))
    assert {"hook", "old-00"} - set(story.repo.active()) == {evicted}


def test_every_view_shows_it(story):
    story.rule("tabs", "Indent with tabs.")
    story.rule("tense", "<b>Always</b>.", key="writing.tense", value="past")
    said = praise([1, 2])
    text = story.repo.run("report", story.export(said)).stdout
    markdown = story.repo.run("report", story.export(said), "--format", "markdown").stdout
    page = story.page(said).read_text(encoding="utf-8")
    for view in (text, markdown, page):
        assert f"Work under it was praised 2 times, last on {day(2)[:10]}." in view
        assert "writing.tense: past" in view
    assert "<b>Always" not in page

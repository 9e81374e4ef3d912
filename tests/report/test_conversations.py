"""A rule in words is measured on the conversations that were read."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.report.story import day, outcome, rows
from tests.support.llm import ASKS, model, own_home, study  # noqa: F401

UV = "No, use uv, not pip."


def chat(days, text=None, **fields):
    """A conversation of one message on each of `days`."""
    said = rows("message", days, "", **fields)
    return [row | {"text": text or f"Now show me page {row['id']} of the site"} for row in said]


def asking_for_tests():
    return [row for at, text in enumerate(ASKS, -9) for row in chat([at], text)] + chat([-6] * 3)


def stored_conversations(story):
    with closing(sqlite3.connect(story.repo.path / ".git/prefpolicy/evidence.sqlite3")) as db:
        return db.execute("SELECT * FROM conversation_times").fetchall()


@pytest.fixture
def learned(story, model):  # noqa: F811
    """A rule that a model found in three of six conversations."""
    story.at(-3)
    story.repo.run("propose", story.export(asking_for_tests()), *model.flags)
    story.at(0)
    story.repo.run("accept", *story.repo.proposals())
    return model


def test_nothing_is_concluded_until_the_model_has_read_the_later_messages(story, learned):
    later, asked = chat(range(1, 31)), len(learned.requests)
    rule = story.only(later)
    assert (*outcome(rule), rule["unread"]) == ("too-early", 3, 0, 30)
    assert "prefpolicy propose" in rule["next"]
    assert len(learned.requests) == asked

    story.repo.run("propose", story.export(later), *learned.flags)
    rule = story.only(later)
    assert (*outcome(rule), rule["unread"]) == ("quiet", 3, 0, 0)
    assert rule["reason"].startswith("No correction in 30 conversations, where about 15 were due.")
    before, after = rule["rates"].values()
    assert (before["conversations"], before["per_conversation"]["value"]) == (6, 0.5)
    assert (after["conversations"], after["per_conversation"]["value"]) == (30, 0)
    text = story.repo.run("report").stdout
    assert "3 of 6" in text and "50% of conversations (19–81) before" in text

    assert story.only(chat([31]))["verdict"] == "too-early"


def test_chat_that_was_stored_without_the_model_is_not_counted_as_read(story, learned):
    story.repo.run("propose", story.export(chat(range(1, 31))))
    [rule] = story.repo.json("report")["rules"]
    assert (rule["verdict"], rule["rates"]["after"]["conversations"]) == ("too-early", 0)


def test_repeats_that_were_found_recur_whatever_is_unread(story, learned):
    again = [row for at in (1, 2, 3) for row in chat([at], f"add a test for part {at} please")]
    story.repo.run("propose", story.export(again), *learned.flags)
    assert outcome(story.only(chat([9]))) == ("recurring", 3, 3)


def test_a_reworded_rule_from_a_running_agent_still_needs_a_model(story):
    story.at(-3)
    study(story.repo, story.export(asking_for_tests()))
    story.repo.run("propose")
    story.at(0)
    story.repo.run("accept", *story.repo.proposals(), "--text", "Cover each fix with a test.")
    assert story.only(chat(range(1, 31)))["unread"] == 30


def test_a_teammates_rule_is_not_judged_by_their_rate(story):
    evidence = "{corrections: 9, first: 2025-04-01, last: 2025-04-28}"
    story.rule("uv", "Use uv, not pip.", basis="observed", evidence=evidence)
    rule = story.only(chat(range(-30, 60)))
    assert outcome(rule) == ("too-early", 9, 0)
    assert "another person's" in rule["reason"]
    assert story.only(chat([-9, -8, -7], UV) + chat(range(1, 60)))["verdict"] == "quiet"


@pytest.mark.parametrize(("later", "verdict"), [("ann", "quiet"), ("bob", "too-early")])
def test_one_reviewers_rate_says_nothing_about_another(story, later, verdict):
    story.rule("uv", "Use uv, not pip.")
    said = [("ann", at, UV) for at in (-9, -8, -7)] + [(later, at, "Nice.") for at in range(1, 20)]
    said += [("lint-bot", at, "Nice.") for at in range(1, 9)]
    comments = [
        {
            "id": number,
            "user": {"login": login, "type": "User"},
            "author_association": "MEMBER",
            "created_at": day(at),
            "body": text,
            "pull_request_url": f"https://api.github.com/repos/acme/shop/pulls/{number}",
            "html_url": f"https://github.com/acme/shop/pull/{number}#discussion_r{number}",
        }
        for number, (login, at, text) in enumerate(said, 1)
    ]
    export = story.repo.path.parent / "comments.json"
    export.write_text(json.dumps(comments))
    [rule] = story.repo.json("report", export)["rules"]
    assert outcome(rule) == (verdict, 3, 0)
    assert rule["rates"]["after"]["conversations"] == 19


@pytest.mark.parametrize(
    ("later", "verdict"),
    [
        (chat(range(1, 31), project="web"), "quiet"),
        (chat(range(1, 31), project="web", item_id="one"), "too-early"),
        (chat(range(1, 31), project="api"), "too-early"),
    ],
    ids=["thirty conversations", "one long conversation", "another project"],
)
def test_offline_it_is_conversations_that_count_and_not_days(story, later, verdict):
    story.learn(chat([-9, -8, -7], UV, project="web") + chat([-6] * 7, project="web"))
    story.repo.run("propose", story.export(later))
    [rule] = story.repo.json("report")["rules"]
    assert outcome(rule) == (verdict, 3, 0)
    assert rule["rates"]["before"]["per_conversation"]["value"] == 0.3


def test_the_hook_counts_a_conversation_that_holds_no_correction(story):
    story.rule("uv", "Use uv, not pip.")
    for session, prompt in (("a", "What is next?"), ("a", "Show the page."), ("b", UV)):
        event = {"session_id": session, "cwd": str(story.repo.path), "prompt": prompt}
        story.repo.run("capture", "--hook", stdin=json.dumps(event))
    [rule] = story.repo.json("report")["rules"]
    after = rule["rates"]["after"]
    assert (after["conversations"], after["per_conversation"]["value"]) == (2, 0.5)


def test_erasing_takes_the_times_of_conversations_for_good(story):
    export = story.export(chat([-9, 9]))
    story.repo.run("propose", export)
    story.repo.run("erase", "--before", day(0)[:10])
    story.repo.run("propose", story.export(chat([-9])))
    assert len(stored_conversations(story)) == 1
    story.repo.run("erase", "--source", export)
    assert stored_conversations(story) == []

import re

import pytest

from prefpolicy.store import lookalikes
from tests.report.story import overrides, remarks, rows


def retired(story, events):
    """The rules that `propose` offers to remove, which must be those that the report names."""
    reported = [each for each in story.report(events)["rules"] if each["verdict"] == "contradicted"]
    reasons, removed = {each["id"]: each["reason"] for each in reported}, []
    story.repo.run("propose", story.export(events))
    for name in story.repo.proposals():
        show = ("show", f"prefpolicy/rule/{name}", "--no-renames", "--diff-filter=D", "--name-only")
        removed += re.findall(r"^policy/rules/(.*)\.yaml$", story.repo.git(*show), re.MULTILINE)
        if name.startswith("retire-"):
            assert reasons[removed[-1]] in " ".join(story.repo.git(*show).split())
    assert sorted(removed) == sorted(reasons)
    return reasons


LATER = [1, 2, 3]


@pytest.mark.parametrize(
    ("action", "events", "expected"),
    [
        ("ignore", rows("completed", LATER), True),
        ("ignore", rows("restored", [1, 2]) + overrides("high", [3]), True),
        ("ignore", rows("completed", [1, 2]), False),
        ("ignore", rows("completed", [-3, -2, -1]), False),
        ("ignore", rows("completed", LATER) + rows("ignored", LATER), False),
        ("ignore", rows("restored", [1, 1, 1], thread="t1"), False),
        ("priority:low", overrides("high", LATER), True),
        ("priority:low", rows("completed", LATER, priority="low"), False),
        ("priority:low", rows("completed", LATER), False),
        ("reject", rows("approved", LATER), True),
    ],
)
def test_three_later_acts_against_a_rule_that_outnumber_those_for_it(
    story, action, events, expected
):
    story.mail_rule(action)
    assert bool(retired(story, events)) == expected


def test_what_a_narrower_rule_asks_for_is_not_held_against_a_wider_one(story):
    story.mail_rule(match={"domain": "example.com"})
    story.mail_rule("priority:high", "boss", {"sender": "boss@example.com"})
    assert retired(story, rows("completed", LATER, "boss@example.com")) == {}


def test_a_rule_in_words_is_contradicted_by_its_opposite(story):
    story.rule("squash", "Squash commits before merging.", basis="observed")
    assert list(retired(story, remarks("Don't squash commits before merging.", LATER))) == [
        "squash"
    ]


@pytest.mark.parametrize(("days", "expected"), [(LATER, ["ci"]), ([-1, *LATER], [])])
def test_a_sentence_about_a_sender_is_contradicted_once_their_mail_is_kept(story, days, expected):
    story.rule("ci", "Ignore mail from ci@example.com.", basis="observed")
    assert (
        list(retired(story, rows("ignored", range(-9, -1)) + rows("completed", days))) == expected
    )


@pytest.mark.parametrize(("days", "expected"), [([*range(-30, 0), 1, 2, 3], 1), (range(-30, 3), 0)])
def test_look_alikes_that_a_large_store_merges_keep_their_dates(story, monkeypatch, days, expected):
    monkeypatch.setattr(lookalikes, "MOST_UNMERGED", 5)
    story.mail_rule()
    assert len(retired(story, rows("completed", days))) == expected


def test_undated_reversals_count_but_undated_kept_items_do_not(story):
    earlier = rows("ignored", [None] * 4)
    rule_id = story.learn(earlier)
    assert retired(story, earlier + rows("completed", [None] * 3)) == {}
    assert list(retired(story, earlier + overrides("high", [None] * 3))) == [rule_id]


def test_propose_opens_the_retirement_and_accepting_it_drops_the_rule(story):
    earlier = rows("ignored", [-9, -8, -7])
    story.learn(earlier)
    restored = [row | {"event_type": "restored", "id": f"r{row['id']}"} for row in earlier]
    events = earlier + [row | {"ts": "2025-05-09T00:00:00Z"} for row in restored]
    assert "opens its retirement" in story.only(events)["next"]
    story.at(10)
    story.repo.run("propose", story.export(events))
    [proposal] = story.repo.proposals()
    assert "Its retirement is proposed" in story.only(events)["next"]
    story.repo.run("dismiss", proposal, "--reason", "A passing thing")
    assert "will not open" in story.only(events)["next"]
    story.repo.run("dismiss", "--undo", proposal)
    story.repo.run("propose")
    story.repo.run("accept", proposal)
    assert story.repo.active() == []


def test_a_stated_rule_is_reported_but_never_retired(story):
    story.mail_rule(basis="explicit")
    events = rows("completed", LATER)
    rule = story.only(events)
    assert rule["verdict"] == "contradicted"
    assert "prefpolicy forget ci" in rule["next"]
    story.repo.run("propose", story.export(events))
    assert story.repo.proposals() == []

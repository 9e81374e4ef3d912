"""Verdicts on one kind of work."""

import pytest

from tests.support.words import said, summary

WORDY = ("too wordy", "Too long, cut it down", "that summary was way too verbose")


def feedback(*texts, kind="summary", **fields):
    return said(*texts, event_type="feedback", kind=kind, **fields)


def test_one_complaint_three_times_is_a_rule_for_that_topic(repo, propose):
    [found] = propose(feedback(*WORDY))
    repo.run("accept", found["id"])
    [rule] = repo.json("show")["rules"]
    assert rule["text"] == 'Be more concise in summary tasks — the user said "too wordy".'
    assert (rule["basis"], rule["topics"]) == ("feedback", ["summary"])
    assert "concise" not in repo.run("render", "--topic", "email").stdout
    [again] = propose(feedback(*WORDY, "shorter please"))
    assert (again["id"], again["status"], again["count"]) == (found["id"], "known", 4)


def test_kinds_are_counted_apart(scan):
    found = scan(feedback(*WORDY[:2]) + feedback(WORDY[2], kind="email"))
    assert [(each["status"], each["count"]) for each in found] == [("watching", 2), ("watching", 1)]


@pytest.mark.parametrize(
    ("others", "status", "exceptions"),
    [
        (feedback("perfect", "not too wordy, thanks"), "ready", 2),
        (feedback("perfect", "love it", "👍"), "held", 3),
        (feedback("perfect", kind="email") * 3, "ready", 0),
        (feedback("too short") * 3, "held", 3),
    ],
)
def test_praise_and_the_opposite_complaint_are_exceptions(scan, others, status, exceptions):
    [found] = [each for each in scan(feedback(*WORDY) + others) if "concise" in each["text"]]
    assert (found["status"], found["exceptions"]) == (status, exceptions)


def test_a_complaint_does_not_overrule_what_was_stated(repo, propose):
    repo.run("add", "Be more detailed in summary tasks", "--topic", "summary")
    repo.run("add", "Keep emails short", "--topic", "email")
    found = propose(feedback(*WORDY) + feedback("too wordy", kind="email") * 3)
    assert sorted(each["status"] for each in found) == ["held", "known"]


def test_praise_alone_asks_for_nothing(scan):
    assert scan(feedback("perfect", "great work, thanks", "I like this one")) == []


def test_praise_in_another_project_is_no_exception(scan):
    [found] = scan(feedback(*WORDY, project="a") + feedback("perfect", project="b") * 3)
    assert (found["status"], found["scope"]) == ("ready", "a")


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("use British spelling", "Use British spelling."),
        ("too many lists", 'Use fewer lists in summary tasks — the user said "too many lists".'),
        (
            "the ending feels rushed",
            'Act on this feedback in summary tasks — the user said "the ending feels rushed".',
        ),
    ],
)
def test_the_rule_holds_the_words_that_were_said(scan, words, text):
    assert summary(scan(feedback(words) * 3)) == [("ready", 3, text)]


def test_a_quality_that_is_praised_three_times_is_kept_with_its_sample(repo, propose):
    rows = feedback("I love this character voice", kind="dialogue", after="Aye, and what of it?")
    rows += feedback("Great character voice!", "The character voice is perfect", kind="dialogue")
    [found] = propose(rows)
    assert (found["status"], found["topics"]) == ("proposed", ["dialogue"])
    assert found["text"] == (
        'Keep the character voice in dialogue tasks — the user praised this: "Aye, and what of it?"'
    )
    repo.run("accept", found["id"])
    assert propose(rows) == []


@pytest.mark.parametrize("praise", ["Great work", "I love this summary", "I love it", "Nice one"])
def test_praise_that_names_nothing_is_no_rule(scan, praise):
    assert scan(feedback(*[praise] * 3)) == []


@pytest.mark.parametrize("third", ["way too purple", "the prose is too purple"])
def test_a_complaint_counts_with_or_without_its_subject(scan, third):
    rows = feedback("Too purple", "the prose is too purple", third, kind="chapter")
    assert summary(scan(rows)) == [
        ("ready", 3, 'Be less purple in chapter tasks — the user said "too purple".')
    ]


@pytest.mark.parametrize(
    ("praise", "exceptions"), [("I love this character voice", 0), ("I love the ending", 3)]
)
def test_praise_of_one_quality_is_no_exception_to_a_complaint_about_another(
    scan, praise, exceptions
):
    found = scan(feedback("the ending feels rushed") * 3 + feedback(praise) * 3)
    assert [each["exceptions"] for each in found if "rushed" in each["text"]] == [exceptions]


def test_a_quality_is_one_under_its_short_name_too(scan):
    rows = feedback("I love this character voice", "Love her voice here!", "Great voice", kind="")
    assert summary(scan(rows)) == [
        ("ready", 3, "Keep the character voice — the user has praised it.")
    ]

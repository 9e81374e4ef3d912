"""Preferences that are stated outright."""

import pytest

from tests.support.words import candidates, chat, export, summary


@pytest.mark.parametrize(
    "text",
    [
        "I prefer short chapters.",
        "I always want a summary at the top.",
        "I never want emojis in replies.",
        "I don't like adverbs.",
        "Remember that I write in British English.",
    ],
)
def test_a_statement_is_ready_the_first_time(scan, text):
    assert summary(scan(chat(f"Thanks, that works. {text}"))) == [("ready", 1, text)]


def test_a_statement_is_explicit_and_waits_for_review(repo, propose):
    [found] = propose(chat("I never want emojis in replies", project="blog"))
    assert repo.active("--project", "blog") == []
    repo.run("accept", found["id"])
    [rule] = repo.json("show", "--project", "blog")["rules"]
    assert (rule["basis"], rule["scope"]) == ("explicit", "blog")


def test_an_agent_cannot_state_a_preference(scan):
    assert scan(chat("I prefer short chapters.", actor="agent")) == []


def test_two_statements_on_one_subject_are_both_kept(cli, tmp_path, models):
    texts = ["I prefer chapters that end on a hook.", "I prefer short chapters."]
    found = candidates(cli, "scan", export(tmp_path, chat(*texts)))
    assert summary(found) == [("ready", 1, text) for text in texts]


def test_of_opposite_statements_the_later_is_ready(scan):
    found = scan(chat("I prefer tabs over spaces.", "I prefer spaces over tabs."))
    assert summary(found) == [
        ("held", 1, "I prefer tabs over spaces."),
        ("ready", 1, "I prefer spaces over tabs."),
    ]


def test_a_statement_that_a_rule_makes_already_is_known(repo, propose):
    repo.commit_rule("adverbs", "Avoid adverbs.")
    assert summary(propose(chat("I don't like adverbs"))) == [("known", 1, "Avoid adverbs.")]


def test_a_statement_for_a_project_may_differ_from_a_global_one(repo, propose):
    repo.commit_rule("tabs", "Use tabs, not spaces.")
    [found] = propose(chat("I prefer spaces, not tabs.", project="site"))
    assert (found["status"], found["scope"]) == ("proposed", "site")


def test_a_statement_that_asks_for_more_is_not_lost_in_a_shorter_one(scan):
    texts = ["I prefer short chapters that end on a strong hook.", "I prefer short chapters."]
    assert summary(scan(chat(*texts))) == [("ready", 1, text) for text in texts]

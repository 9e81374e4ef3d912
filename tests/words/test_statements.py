"""Preferences that are stated outright."""

import json

import pytest

import prefpolicy
from tests.support.words import candidates, chat, export, said, summary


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


ROADS = ["message", "correction", "feedback"]


@pytest.mark.parametrize("road", ROADS)
def test_a_statement_is_ready_whatever_its_subject(scan, road):
    texts = [
        "I prefer third person limited.",
        "I never want dream sequences.",
        "I don't like prologues.",
        "For this novel, I prefer slow romance.",
        "I always want the PO attached.",
        "Never approve gift cards.",
        "I want you to always cite sources.",
        "From now on, call me Sam.",
        "I'd like you to always use metric units.",
        "I would never want a cliffhanger.",
        "I don't like it when characters sigh.",
        "I prefer plan mode for big changes.",
        "I prefer version numbers without a v.",
        "I don't like draft PRs.",
        "I prefer Mondays for meetings.",
        "I prefer a 24-hour clock.",
        "I prefer PEP 8 naming.",
        "I prefer ISO 8601.",
        "I prefer Python 3.12 for new projects.",
        "I prefer modern C++ idioms.",
        "I don't like Friday deploys.",
    ]
    assert summary(scan(said(*texts, event_type=road))) == [("ready", 1, t) for t in sorted(texts)]


LONG = "I prefer villains whose motives the reader can understand, even when they do great harm"


@pytest.mark.parametrize("road", ROADS)
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (LONG, "too long"),
        ("Never open " + "with dawn, rain or a mirror, " * 5 + "or a dream", "too long"),
        ("That reads well, but I never want rhetorical questions", "longer sentence"),
        ("I don't like prologues, can you cut it?", "question"),
        ("Sort my inbox. Always put school mail on top.", "came with a task"),
        ("I never want " + "a dawn, a storm or a mirror, " * 15 + "or a dream", "too long"),
        ("I don't want flashbacks", "one task"),
        ("I only want plain text emails", "one task"),
        ("I don't want to see spoilers", "one task"),
        ("I really don't want to see any more newsletters", "one task"),
        ("I want all dates in ISO format", "one task"),
        ("I don't like chapter 3", "thing at hand"),
        ("Remember that I have a viewing at 3", "only for now"),
        ("I'd rather you didn't summarise legal mail", "one task"),
        ("I prefer tabs. For now.", "only for now"),
        ("I prefer the Chicago Manual", "thing at hand"),
        ("I prefer the second option", "thing at hand"),
        ("I hate editing the sheet by hand", "about you"),
    ],
)
def test_a_statement_that_is_not_ready_says_why(scan, road, text, reason):
    [found] = scan(said(text, event_type=road))
    assert found["status"] == "watching" and reason in found["reason"]


@pytest.mark.parametrize(
    "text",
    [
        "I don't like it",
        "I like the second one",
        "I don't want to go to the dentist",
        "My sister hates prologues",
        "Translate this: I hate winter",
        "[Ann] I prefer tabs\n[Bob] Why?",
    ],
)
def test_ordinary_talk_is_not_kept(scan, text):
    assert scan(chat(text)) == []


def test_a_narrator_states_no_rule(scan):
    story = "The bus is late. Rain fills my boots. I never want pity. Tom knows. He waits anyway."
    [found] = scan(chat(story))
    assert found["status"] == "watching" and "draft" in found["reason"]


@pytest.mark.parametrize("text", [LONG, "I don't want flashbacks"])
def test_a_long_or_mild_statement_is_ready_once_it_recurs(scan, text):
    assert summary(scan(chat(text) * 3)) == [("ready", 3, f"{text}.")]


@pytest.mark.parametrize(
    "text",
    [
        "I don't like chapter 3 at all",
        "I prefer plan B because it's cheaper",
        "I prefer option two",
        "I prefer Friday at 3",
        "I want short chapters",
        "I love slow-burn romance",
        "I never use adverbs",
        "I prefer chapter 120",
        "I don't like paragraph 2 in the intro",
        "I don't like chapter 3's title",
        "I prefer Friday for the call",
        "I want British spelling throughout the docs",
        "I never use the passive voice",
        "I want no emojis in replies",
        "I want you to be concise",
        "I want my emails summarised in bullet points",
    ],
)
def test_a_remark_on_one_thing_or_a_plain_wish_is_listed_and_not_ready(scan, text):
    [found] = scan(chat(text))
    assert (found["status"], found["reason"][:11]) == ("watching", "stated, but")


def test_one_doubtful_statement_does_not_hide_another(scan):
    texts = ["I like dark heroes with flaws.", "I like dark heroes."]
    assert summary(scan(chat(*texts))) == [("watching", 1, each) for each in texts]


def test_a_doubtful_statement_stays_listed_and_add_promotes_it(repo, tmp_path, no_models):
    rows = chat("I prefer villains.", LONG)
    for _ in range(2):
        assert "too long" in repo.run("propose", export(tmp_path, rows)).stdout
    [waiting] = (each for each in candidates(repo.run, "scan") if each["status"] == "watching")
    repo.run("add", "Give each villain a motive.", "--from", waiting["id"])
    assert ("known", 1, "Give each villain a motive.") in summary(candidates(repo.run, "scan"))


def test_statements_come_by_hook_by_capture_and_by_relay(repo, no_models):
    prompt = {"session_id": "s1", "cwd": str(repo.path), "prompt": "I don't like prologues"}
    repo.run("capture", "--hook", stdin=json.dumps(prompt))
    repo.run("capture", "Never kill the dog")
    prefpolicy.load(repo.path).record("I prefer aisle seats", relayed=True)
    found = candidates(repo.run, "scan")
    assert summary(found) == [
        ("ready", 1, "I don't like prologues."),
        ("ready", 1, "Never kill the dog."),
        ("watching", 1, "I prefer aisle seats."),
    ]
    assert "relayed" in found[-1]["reason"]


def test_other_rows_do_not_hide_a_statement_and_talk_is_not_pressed(repo, tmp_path, no_models):
    rows = chat(*(f"use tool{number}" for number in range(15))) * 2
    path = export(tmp_path, rows + chat(LONG, "I prefer the second option"))
    assert "too long" in repo.run("scan", path).stdout
    assert "second option" not in repo.run("propose", path).stdout


def test_status_counts_the_statements_that_an_unattended_run_left(repo, no_models):
    for text in (LONG, "I prefer the second option"):
        repo.run("capture", text)
    repo.run("propose", "--nightly")
    assert "1 statement not ready. `prefpolicy scan`" in repo.run("status").stdout
    assert "too long" in repo.run("scan").stdout

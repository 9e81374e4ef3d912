"""A model names the habits behind a person's edits, and the code checks and counts them."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from tests.support.drafts import (
    TAGS,
    edited,
    no_adverbs,
    plain_tags,
    present_tense,
    story,
    third_person,
)
from tests.support.llm import ASKS, TEST, answer, study
from tests.support.words import candidates, chat, export, summary

SAID = 'Use only "said" as a dialogue tag.'
THIRD = "Write in the third person."
ADVERBS = "Leave out adverbs that end in -ly."
PRESENT = "Write in the present tense."
HABITS = {"{+said+}": SAID, "{+he+}": THIRD, "ly-]": ADVERBS, "{+is+}": PRESENT}


def reader(request):
    return answer(request, HABITS)


@pytest.fixture
def learn(repo, tmp_path):
    """The candidates once a model has read some rows."""

    def learn(rows, reply=reader):
        learn.requests = study(repo, export(tmp_path, rows), reply=reply)
        return candidates(repo.run, "propose")

    return learn


@pytest.mark.parametrize(
    ("edit", "text"),
    [(plain_tags, SAID), (no_adverbs, ADVERBS), (third_person, THIRD), (present_tense, PRESENT)],
)
def test_a_habit_is_one_rule_in_place_of_those_on_its_words(repo, learn, edit, text):
    [found] = learn(edited(story(), edit))
    assert (found["count"], found["text"], found["basis"]) == (6, text, "revision")
    repo.run("accept", found["id"], "--text", "Write as I would.")
    assert [each["status"] for each in candidates(repo.run, "propose")] == ["known"]


def test_it_takes_the_place_of_an_open_proposal_on_its_words(repo, learn, tmp_path):
    rows = edited(story(), plain_tags)
    repo.run("propose", export(tmp_path, rows))
    [found] = learn(rows)
    assert (found["text"], repo.proposals()) == (SAID, [found["id"]])


@pytest.mark.parametrize("decision", [("accept", "--text", "Keep tags plain."), ("dismiss",)])
def test_its_words_stay_decided_without_the_models_lessons(repo, learn, decision):
    [found] = learn(edited(story(), plain_tags))
    repo.run(decision[0], found["id"], *decision[1:])
    repo.run("erase", "--lessons")
    assert candidates(repo.run, "propose") == []


def test_a_sure_rule_that_the_model_missed_stays(learn):
    rows = edited(story(), lambda text: third_person(text).replace(" numb", ""))
    texts = [text for *_, text in summary(learn(rows))]
    assert texts == ['Do not use the word "numb".', THIRD]


def test_the_model_gets_the_changed_passages_and_a_sample_of_the_rest(learn):
    private = "\n\nThe butler did it."
    learn(edited([each + private for each in story()], plain_tags, kind="chapter", text="Too loud"))
    collect = learn.requests[0]
    assert "butler" not in collect["prompt"]
    assert collect["messages"][0]["context"].endswith('(chapter), with the note "Too loud"')
    for line in collect["messages"][0]["text"].splitlines():
        assert re.search(r'," \[-\w+-\]\{\+said\+\} (Tom|Ada)\.', line)
    [lesson] = next(each for each in learn.requests if each["task"] == "confirm")["lessons"]
    assert {(each["text"] in TAGS, each["after"]) for each in lesson["left_alone"]["words"]} == {
        (True, 0)
    }
    assert lesson["left_alone"]["other"]


@pytest.mark.parametrize("quote", ["Mind the", "[-shouted-]{+said+}", ""])
def test_a_quote_must_be_a_change_in_that_draft(repo, tmp_path, quote):
    repo.run("study", export(tmp_path, edited(story(), plain_tags)))
    cited = [{"n": n, "quote": quote} for n in (1, 2, 3)]
    reply = json.dumps({"lessons": [{"text": SAID, "evidence": cited}]})
    assert (
        "a quote is not in its message"
        in repo.run("study", "--answer", "-", stdin=reply, code=2).stderr
    )


def test_rounds_of_one_draft_count_once(learn):
    found = learn(edited(story(), third_person, item_id="chapter-1"))
    assert summary(found) == [("watching", 1, THIRD)]


def test_drafts_that_keep_those_words_count_against_whatever_the_model_says(learn):
    found = learn(edited(story()[:3], plain_tags) + edited(story()[3:], str))
    [lesson] = [each for each in found if each["text"] == SAID]
    assert (lesson["status"], lesson["count"], lesson["exceptions"]) == ("held", 3, 3)
    assert {each["status"] for each in found} == {"held"}
    assert learn.requests[-1]["lessons"][0]["left_alone"]["words"][0]["examples"]


def test_a_habit_that_the_model_does_not_confirm_is_not_proposed(learn):
    found = learn(edited(story(), third_person), lambda request: answer(request, HABITS, chance=20))
    assert [each["status"] for each in found] == ["held", "watching"]


def test_a_change_of_tense_replaces_the_learned_rule_for_the_other(repo, learn):
    repo.commit_rule("past", "Write in the past tense.", basis="revision")
    assert [each["replaces"] for each in learn(edited(story(), present_tense))] == ["past"]


def test_a_habit_does_not_overrule_the_profile(repo, learn):
    repo.run("set", "writing.tense", "past")
    [found] = [each for each in learn(edited(story(), present_tense)) if each["text"] == PRESENT]
    assert found["reason"].startswith("contradicts the stated rule writing-tense")


def test_a_change_is_shown_in_the_passage_that_was_quoted(learn):
    before = "Go on now. Eat, drink and sing. Draft {} ends."
    rows = edited(
        map(before.format, "abc"),
        lambda t: t.replace("on now", "on, now").replace("k and", "k, and"),
    )
    learn(rows, lambda request: answer(request, {"drink{+,+}": "Use the serial comma."}))
    shown = {each["text"] for each in learn.requests[-1]["lessons"][0]["evidence"]}
    assert shown == {"Eat, drink{+,+} and sing."}


def test_a_rule_may_give_an_example_that_the_marks_cut_through(learn):
    rows = edited(
        map("Run main.py{} in room {}.".format, ["()"] * 3, "abc"), lambda t: t.replace("()", "")
    )
    text = "Write `main.py`, not `main.py()`."
    assert summary(learn(rows, lambda request: answer(request, {"[-()-]": text}))) == [
        ("proposed", 3, text)
    ]


def test_the_same_drafts_give_eight_rules_at_most(repo, learn):
    words = ["amber", "birch", "cedar", "dune", "ember", "fjord", "grove", "heath", "inlet"]
    drafts = [
        " ".join(f"Day {n} by the {each} was long." for each in words[: 8 + (n < 3)])
        for n in range(4)
    ]
    habits = {f"[-{each}-]": f"Never mention any {each}." for each in words}
    rows = edited(
        drafts, lambda text: re.sub("|".join(words), lambda w: f"x{len(text)}{w.start()}", text)
    )
    found = learn(rows, lambda request: answer(request, habits))
    [held] = [each for each in found if each["status"] == "held"]
    assert (len(found), held["text"]) == (9, "Never mention any inlet.")
    repo.run("dismiss", next(each["id"] for each in found if each["status"] == "proposed"))
    assert "held" not in {each["status"] for each in candidates(repo.run, "propose")}


def test_chat_and_drafts_are_read_apart_and_only_once(repo, tmp_path, model):
    model.behave(f"reply = answer(request, {HABITS | {'test': TEST}!r})")
    rows = chat(*ASKS) + edited(story(), plain_tags) + edited(story(1), str)
    path = export(tmp_path, rows)
    assert (
        "3 messages and changes from 6 revisions" in repo.run("propose", path, *model.flags).stderr
    )
    assert [len(each["messages"]) for each in model.requests if "messages" in each] == [3, 6]
    asked = len(model.requests)
    found = candidates(repo.run, "propose", path, *model.flags)
    assert [text for *_, text in summary(found)] == [TEST, SAID]
    assert (len(model.requests), repo.json("status")["unread"]) == (asked, 0)


def test_a_book_fits_in_what_study_prints(repo, tmp_path):
    rows = edited(["\n\n".join(story(60))], third_person)
    assert len(repo.run("study", export(tmp_path, rows)).stdout.encode()) < 24_000


def test_review_shows_the_change_and_erase_forgets_it(repo, learn):
    learn(edited(story(), plain_tags))
    assert re.search(r"changed: .*«\[-\w+-\]\{\+said\+\}»", repo.run("review").stdout)
    repo.run("erase", "--before", "2026-12-01")
    with closing(sqlite3.connect(repo.path / ".git/prefpolicy/evidence.sqlite3")) as db:
        assert db.execute("SELECT * FROM quotes").fetchall() == []
        assert db.execute("SELECT * FROM lessons").fetchall() == []

import json
from pathlib import Path

import pytest

from prefpolicy.words.engine import load_meaning


def engine(settings):
    return load_meaning(settings, cache=None, notify=print)


@pytest.fixture(scope="module")
def semantic():
    return engine({})


@pytest.fixture(scope="module", params=["semantic", "lexical"])
def meaning(request):
    if request.param == "semantic":
        return request.getfixturevalue("semantic")
    return engine({"model": "none"})


def kind(meaning, first, second):
    [[_, forth], [back, _]] = meaning.relate([first, second], [first, second])
    assert forth == back
    assert 0 <= forth.score <= 1
    return forth.kind


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Use tabs.", "use  TABS"),
        ("Do not use em dashes.", "never use em-dashes"),
        ("Prefer pathlib over os.path.", "Use pathlib rather than os.path."),
        ("No sleeps in tests.", "Tests must not sleep."),
        ("Use at most three hashtags.", "No more than 3 hashtags."),
    ],
)
def test_the_same_demand_in_the_same_terms_is_a_duplicate(meaning, first, second):
    assert kind(meaning, first, second) == "duplicate"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Never mention competitors by name.", "Don't name our competitors."),
        ("Refunds over $100 need manager approval.", "A manager must approve refunds above $100."),
        ("Keep pull requests small.", "Avoid large pull requests."),
    ],
)
def test_the_model_makes_other_words_a_duplicate(semantic, first, second):
    assert kind(semantic, first, second) == "duplicate"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Always squash commits.", "Do not squash commits."),
        ("Use pnpm instead of npm.", "Use npm instead of pnpm."),
        ("Ask before adding a dependency.", "Add dependencies without asking."),
        ("Never ship without testing.", "Ship without testing."),
        ("Include the link in emails.", "Omit the link from emails."),
        ("Ignore mail from ci@example.com.", "Never ignore mail from ci@example.com."),
        ("Limit lines to 100 characters.", "Limit lines to 80 characters."),
        ("Send the digest at 8am.", "Send the digest at 8pm."),
        ("Use at most three hashtags.", "Use at least three hashtags."),
        ("Follow up after three days.", "Follow up after seven days."),
        ("Reply in French.", "Reply in Spanish."),
        ("Show the newest results first.", "Show the oldest results first."),
        ("Always attach the log file.", "Attaching the log file is unnecessary."),
        ("Give distances in kilometres.", "Give distances in miles."),
        ("Rebase staging onto main.", "Rebase main onto staging."),
        ("Use tabs in Go and spaces in Python.", "Use spaces in Go and tabs in Python."),
    ],
)
def test_opposites_are_contradictions(meaning, first, second):
    assert kind(meaning, first, second) == "contradiction"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Use tabs for indentation.", "Newsletters are low priority."),
        ("Ignore mail from a@example.com.", "Ignore mail from b@example.com."),
        ("Treat mail from Priya as urgent.", "Treat mail from Marcus as urgent."),
        ('Never write "whilst".', 'Never write "amongst".'),
        ("Do not book meetings before 10am.", "Do not book meetings after 4pm."),
        ("Never use npm.", "Never use yarn."),
        ("Never open port 22.", "Never open port 80."),
        ("Never commit the .env file.", "Never commit the .DS_Store file."),
    ],
)
def test_rules_about_other_things_raise_no_warning(meaning, first, second):
    assert kind(meaning, first, second) == "distinct"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Keep paragraphs short.", "Keep chapters short."),
        ("Avoid casts, except const assertions.", "Avoid casts."),
        ("Do not use emojis.", "Do not use emojis in commit messages."),
        ("Use * for bullets.", "Use - for bullets."),
        ("Cap refunds at $100.", "Cap refunds at €100."),
        ("Never use any in TypeScript.", "Never use let in TypeScript."),
        ("Forward mail from Priya.", "Forward mail to Priya."),
        ("Write comments in English.", "Write only comments in English or French."),
        ("Add tests and docs.", "Add tests or docs."),
    ],
)
def test_a_rule_that_says_something_else_is_never_blocked(meaning, first, second):
    assert kind(meaning, first, second) != "duplicate"


def test_two_bans_on_one_thing_do_not_contradict_each_other(meaning):
    assert kind(meaning, "Never share the list.", "Never delete the list.") != "contradiction"


def test_an_answer_does_not_depend_on_the_other_texts():
    texts = ["Never force-push.", "Keep replies short.", "Use tabs.", "Reply concisely."]
    others = ["Do not use git push --force.", "Be brief in your answers."]
    alone = [[engine({}).relate([text], [other])[0][0] for other in others] for text in texts]
    assert engine({}).relate(texts, others) == alone


def test_nothing_to_relate(meaning):
    assert meaning.relate([], ["Use tabs."]) == []
    assert meaning.relate(["Use tabs.", "Be brief."], []) == [[], []]


def test_most_reworded_coding_rules_are_caught_and_few_others_are_blocked(semantic):
    data = Path(__file__).parents[2] / "benchmarks" / "data" / "pairs.coding-2.jsonl"
    same, other = [], []
    for pair in map(json.loads, data.read_text("utf-8").splitlines()):
        found = kind(semantic, pair["a"], pair["b"])
        (same if pair["label"] == "duplicate" else other).append(found)
    assert same.count("duplicate") + same.count("similar") >= 0.85 * len(same)
    assert same.count("duplicate") >= 0.5 * len(same)
    assert other.count("duplicate") <= 0.03 * len(other)

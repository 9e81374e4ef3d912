"""What recurs in a person's edits to drafts."""

import json
import random

import pytest

from tests.support.words import summary

DRAFTS = (
    "The ferry left the harbour and {} rain swept over the empty deck.",
    "Nobody answered the bell, so {} she tried the kitchen window.",
    "Our quarterly numbers look healthy and {} sales keep on rising.",
    "He folded the letter twice and {} pushed it under the door.",
    "A fox crossed the lane while {} church bells rang for evensong.",
    "Prices climbed through winter but {} demand stayed where it was.",
)
ENDINGS = (
    " Gulls circled overhead, crying for scraps from passengers.",
    " Somewhere inside a kettle whistled, long and shrill.",
    " Further detail follows below for anyone who wishes.",
)


def revised(pairs, **fields):
    return [{"event_type": "revision", "before": a, "after": b, **fields} for a, b in pairs]


def swapped(old, new, drafts=DRAFTS[:3], **fields):
    return revised([(draft.format(old), draft.format(new)) for draft in drafts], **fields)


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        ("suddenly", "", 'Do not use the word "suddenly".'),
        ("needless to say", "", 'Do not use the phrase "needless to say".'),
        ("thereafter", "later", 'Write "later" instead of "thereafter".'),
        ("Github", "GitHub", 'Write "GitHub" instead of "Github".'),
        ("—", "", "Do not use em dashes."),
    ],
)
def test_what_is_always_cut_or_replaced_is_one_rule(scan, old, new, text):
    assert summary(scan(swapped(old, new))) == [("ready", 3, text)]


def test_json_columns_lead_to_a_proposal_that_is_then_known(repo, propose):
    rows = [
        {"event_type": "revision"}
        | {f"{side}_json": json.dumps({"text": row[side]}) for side in ("before", "after")}
        for row in swapped("suddenly", "", DRAFTS[:4])
    ]
    [found] = propose(rows[:3])
    repo.run("accept", found["id"])
    assert [rule["basis"] for rule in repo.json("show")["rules"]] == ["revision"]
    assert [(each["id"], each["status"]) for each in propose(rows)] == [(found["id"], "known")]


def test_what_was_left_in_counts_against(scan):
    [found] = scan(swapped("suddenly", "") + swapped("suddenly", "suddenly", DRAFTS[3:]))
    assert (found["status"], found["count"], found["exceptions"]) == ("held", 3, 3)


def test_edits_to_one_draft_count_once(scan):
    assert scan(swapped("suddenly", "", item_id="chapter-1")) == []


def test_a_total_rewrite_says_nothing_of_a_word(scan):
    pairs = [(DRAFTS[n].format("suddenly"), DRAFTS[n + 3].format("")) for n in range(3)]
    assert scan(revised(pairs)) == []


def test_a_stock_sentence_is_found_even_where_it_was_most_of_the_draft(scan):
    rest = ("Invoice attached.", "Call me.", "It shipped.")
    [found] = scan(revised((f"I hope this email finds you well. {each}", each) for each in rest))
    assert found["text"] == 'Do not use the phrase "I hope this email finds you well".'


def test_changed_numbers_and_names_are_facts_and_not_style(scan):
    days = zip(DRAFTS[3:], ("Tuesday", "Friday", "Sunday"), strict=True)
    moved = revised((draft.format("Monday"), draft.format(day)) for draft, day in days)
    assert scan(swapped("40", "45") + moved) == []


def test_a_replacement_is_seen_beside_another_change(scan):
    rows = swapped("color", "colour", DRAFTS[:2]) + swapped(
        "gray color", "grey colour", DRAFTS[2:3]
    )
    assert summary(scan(rows)) == [("ready", 3, 'Write "colour" instead of "color".')]


@pytest.mark.parametrize(("stated", "status"), [("Never", "known"), ("Always", "held")])
def test_a_word_that_a_person_has_ruled_on_is_not_proposed(repo, propose, stated, status):
    repo.commit_rule("mine", f"{stated} use the word 'suddenly'")
    assert [each["status"] for each in propose(swapped("suddenly", ""))] == [status]


@pytest.mark.parametrize(("order", "word"), [(1, "shorter"), (-1, "longer")])
def test_a_consistent_change_of_length(scan, order, word):
    drafts = [draft.format("") for draft in DRAFTS]
    pairs = [(draft + end, draft)[::order] for draft, end in zip(drafts, ENDINGS, strict=False)]
    [found] = scan(revised(pairs))
    assert (found["status"], found["text"].split(" — ")[0]) == ("ready", f"Write {word} drafts")


def test_a_habit_for_one_kind_of_draft_stays_with_that_kind(scan):
    pairs = [(draft + end, draft) for draft, end in zip(DRAFTS, ENDINGS, strict=False)]
    [found] = scan(revised(pairs, kind="email") + swapped("x", "x", DRAFTS[3:], kind="scene"))
    assert (found["status"], found["text"].split(" — ")[0]) == (
        "ready",
        "Write shorter email drafts",
    )


def test_among_many_edits_what_went_by_chance_is_no_habit(scan):
    chance = random.Random(0)
    vocabulary = ["".join(chance.choices("bcdfghjklmnop", k=6)) for _ in range(1000)]
    pairs = []
    for number in range(100):
        words = chance.sample(vocabulary, 30) + ["suddenly"] * (number < 10)
        kept = [word for word in words if word != "suddenly" and chance.random() > 0.2]
        pairs.append((" ".join(words), " ".join(kept)))
    ready = [each["text"] for each in scan(revised(pairs)) if each["status"] == "ready"]
    assert [text for text in ready if '"' in text] == ['Do not use the word "suddenly".']


def test_a_cut_phrase_is_named_with_the_word_that_completes_it(scan):
    found = scan(swapped("in order to", "to"))
    assert summary(found) == [("ready", 3, 'Write "to" instead of "in order to".')]


def chapter(chance, sentences, share):
    """A draft with "just" in every fourth sentence, and an edit that cuts `share` of them."""
    vocabulary = ["".join(random.Random(n).choices("bcdfghjklmnop", k=6)) for n in range(500)]
    before, after = [], []
    for number in range(sentences):
        start, end = (" ".join(chance.sample(vocabulary, 5)) for _ in range(2))
        before.append(f"{start} {'just ' * (number % 4 == 0)}{end}.")
        shorter = f"{start} {end}." if chance.random() < share else before[-1]
        after.append(shorter.partition(" ")[2] if chance.random() < 0.1 else shorter)
    return before, after


def test_chapters_give_the_rule_that_their_paragraphs_do(scan):
    chance = random.Random(1)
    chapters = [chapter(chance, 52, 0.42 * (number < 14)) for number in range(16)]
    whole = [tuple(map(" ".join, each)) for each in chapters]
    parts = [(old, new) for each in chapters for old, new in zip(*each, strict=True) if old != new]
    by_chapter, by_paragraph = (
        [each for each in scan(revised(pairs)) if each["status"] == "ready"]
        for pairs in (whole, parts)
    )
    assert summary(by_chapter) == [("ready", 14, 'Do not use the word "just".')]
    assert [each["id"] for each in by_paragraph] == [by_chapter[0]["id"]]


def test_a_word_that_is_cut_only_now_and_then_is_no_habit(scan):
    chance = random.Random(1)
    chapters = [tuple(map(" ".join, chapter(chance, 52, 0.12))) for _ in range(16)]
    assert [each for each in scan(revised(chapters)) if each["status"] == "ready"] == []


def test_a_draft_as_long_as_a_book_is_read(scan):
    book = tuple(map(" ".join, chapter(random.Random(1), 3000, 1)))
    found = scan(revised([book]) + swapped("just", "", DRAFTS[:2]))
    assert summary(found) == [("ready", 3, 'Do not use the word "just".')]


TAGS = [
    ('"Come in," she said softly, and shut the gate.', '"Come in," she said, and shut the gate.'),
    ('"Why now?" asked Tom angrily. Rain fell.', '"Why now?" asked Tom. Rain fell.'),
    ('"Fine," he said wearily. The lamp went out.', '"Fine," he said. The lamp went out.'),
]
COMMAS = [
    ("Pack bread, cheese and wine.", "Pack bread, cheese, and wine."),
    ("It may be red, pale green or blue.", "It may be red, pale green, or blue."),
    ("We met Ann, Bo and Cy at noon.", "We met Ann, Bo, and Cy at noon."),
]
TENSES = [
    (
        "The hall was dark and Mara walked to the door.",
        "The hall is dark and Mara walks to the door.",
    ),
    ("He said nothing, for the night was cold.", "He says nothing, for the night is cold."),
    ("It was late when the ferry turned north.", "It is late when the ferry turns north."),
]


@pytest.mark.parametrize(
    ("pairs", "order", "text"),
    [
        (TAGS, 1, 'Do not put an adverb after "said" or another dialogue tag.'),
        (COMMAS, 1, "Use the serial comma."),
        (COMMAS, -1, "Do not use the serial comma."),
        (TENSES, 1, "Write in the present tense."),
        (TENSES, -1, "Write in the past tense."),
    ],
)
def test_a_class_of_edit_is_one_rule(scan, pairs, order, text):
    assert summary(scan(revised(pair[::order] for pair in pairs))) == [("ready", 3, text)]


def test_a_change_of_tense_replaces_the_rule_for_the_other(repo, propose):
    repo.commit_rule("past", "Write in the past tense.", basis="revision")
    assert [each["replaces"] for each in propose(revised(TENSES))] == ["past"]


def test_a_habit_does_not_overrule_the_profile(repo, propose):
    repo.run("set", "writing.tense", "past")
    [found] = propose(revised(TENSES))
    assert found["status"] == "held"
    assert found["reason"].startswith("contradicts the stated rule writing-tense")

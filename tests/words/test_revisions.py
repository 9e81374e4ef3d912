"""What recurs in a person's edits to drafts."""

import json
import random
import re
import shutil
import textwrap

import pytest

from tests.support.drafts import (
    SENTENCE,
    TAGS,
    edited,
    no_adverbs,
    plain_tags,
    present_tense,
    story,
    third_person,
)
from tests.support.words import export, summary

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
        ("touch base", "catch up", 'Write "catch up" instead of "touch base".'),
        ("eg", "e.g.", 'Write "e.g." instead of "eg".'),
        ("...", "", "Do not use ellipses."),
        ("can not", "cannot", 'Write "cannot" instead of "can not".'),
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


@pytest.mark.parametrize("column", ["before", "after"])
def test_a_draft_that_was_approved_as_it_was_counts_against(scan, column):
    approved = [{"event_type": "approved", column: each.format("suddenly")} for each in DRAFTS[3:]]
    [found] = scan(swapped("suddenly", "") + approved)
    assert (found["status"], found["count"], found["exceptions"]) == ("held", 3, 3)


def test_approvals_count_against_a_length_unless_they_follow_the_edit(scan):
    cut = revised(
        ((draft + end, draft) for draft, end in zip(DRAFTS, ENDINGS, strict=False)), kind="memo"
    )
    cut = [row | {"item_id": f"memo-{n}"} for n, row in enumerate(cut)]
    for first, status in ((0, "ready"), (3, "held")):
        approved = [
            {"event_type": "approved", "kind": "memo", "item_id": f"memo-{first + n}"}
            for n in range(3)
        ]
        assert [each["status"] for each in scan(cut + approved)] == [status]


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
    found = scan(swapped("in order to", "to") + swapped("in order for", "for", DRAFTS[3:4]))
    assert summary(found) == [("ready", 4, 'Write "to" instead of "in order to".')]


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


def test_a_word_that_is_only_thinned_out_is_not_banned(scan):
    chance = random.Random(1)
    chapters = [tuple(map(" ".join, chapter(chance, 52, 0.5))) for _ in range(8)]
    [found] = scan(revised(chapters))
    assert found["text"] == 'Use "just" sparingly — the user cuts about 50% of them.'


def test_a_word_that_is_reworded_in_several_ways_is_banned_with_them(repo, propose):
    ways = zip(DRAFTS, ("dig", "look", "dig", "go"), strict=False)
    rows = revised((draft.format("delve"), draft.format(new)) for draft, new in ways)
    [found] = propose(rows)
    assert found["text"] == 'Do not use the word "delve" — the user writes "dig" or "look" instead.'
    repo.commit_rule("mine", "Never use the word 'delve'")
    assert [each["id"] for each in propose(rows) if each["status"] == "known"] == ["mine"]


def test_words_that_are_hyphenated_only_in_places_give_no_rule(scan):
    rows = swapped("real world", "real-world") + swapped("real world", "real world", DRAFTS[3:4])
    assert scan(rows) == []


def test_a_word_that_is_cut_only_now_and_then_is_no_habit(scan):
    chance = random.Random(1)
    chapters = [tuple(map(" ".join, chapter(chance, 52, 0.12))) for _ in range(16)]
    assert [each for each in scan(revised(chapters)) if each["status"] == "ready"] == []


def test_a_draft_as_long_as_a_book_is_read(scan):
    book = tuple(map(" ".join, chapter(random.Random(1), 3000, 1)))
    found = scan(revised([book]) + swapped("just", "", DRAFTS[:2]))
    assert summary(found) == [("ready", 3, 'Do not use the word "just".')]


@pytest.mark.parametrize("seed", range(3))
def test_random_cuts_give_only_the_rule_on_length(scan, seed):
    dice = random.Random(seed)
    rows = edited(story(), lambda text: SENTENCE.sub(lambda s: s[0] * (dice.random() > 0.3), text))
    assert [each["text"].split(" — ")[0] for each in scan(rows)] == ["Write shorter drafts"]


def test_words_dropped_at_random_give_no_rule(scan):
    dice = random.Random(0)
    rows = edited(
        story(), lambda text: re.sub(r" \w+", lambda w: w[0] * (dice.random() > 0.1), text)
    )
    assert scan(rows) == []


def test_words_with_one_replacement_are_one_rule(scan):
    [found] = scan(edited(story(), plain_tags))
    assert (found["status"], found["count"]) == ("ready", 6)
    assert found["text"].startswith('Write "said" instead of "')
    assert all(f'"{tag}"' in found["text"] for tag in TAGS)


def test_a_class_of_words_that_are_cut_is_one_rule(scan):
    [found] = scan(edited(story(), no_adverbs))
    assert (found["status"], found["count"]) == ("ready", 6)
    assert found["text"].startswith('Avoid words that end in "-ly", such as "')


@pytest.mark.parametrize("edit", [third_person, present_tense])
def test_a_change_of_grammar_is_held_as_one_and_gives_no_rule_on_a_word(scan, edit):
    [found] = scan(edited(story(), edit))
    assert found["status"] == "held"
    assert "--llm names it" in found["reason"]


SPELLINGS = {"color": "colour", "gray": "grey", "center": "centre", "plow": "plough", "ax": "axe"}


def respelled(words, **fields):
    """Three drafts, in each of which the words are respelled."""
    old, new = (" stood by a ".join(each) for each in (words, map(SPELLINGS.get, words)))
    return swapped(old, new, **fields)


def test_many_replacements_share_a_rule_that_does_not_come_back_in_parts(repo, propose):
    [found] = propose(respelled(list(SPELLINGS)[:4]))
    assert found["text"].startswith("Keep to these spellings: ")
    assert found["text"].count(" instead of ") == 4
    repo.run("accept", found["id"], "--text", "Use British spelling.")
    assert [each["status"] for each in propose([])] == ["known"]


def test_replacements_that_have_nothing_in_common_stay_apart(scan):
    rows = swapped("a big, cheap, quick, odd", "a large, frugal, fast, strange")
    assert [each["status"] for each in scan(rows)] == ["ready"] * 4


def test_a_later_replacement_gets_its_own_rule_beside_a_shared_one(repo, propose):
    [found] = propose(respelled(list(SPELLINGS)[:4]))
    repo.run("accept", found["id"])
    later = respelled(["ax", "gray"], drafts=DRAFTS[3:], ts="2026-06-01T09:00:00Z")
    assert {(each["status"], each["text"]) for each in propose(later)} == {
        ("known", found["text"]),
        ("proposed", 'Write "axe" instead of "ax".'),
    }


def test_dismissing_one_habit_leaves_the_others_in_those_drafts(repo, propose, tmp_path):
    first, second = propose(respelled(["color", "gray"]))
    repo.run("dismiss", first["id"])
    shutil.rmtree(repo.path / ".git/prefpolicy-journal")  # As in another clone.
    found = {each["id"]: each["status"] for each in propose(respelled(["color", "gray"]))}
    assert found == {first["id"]: "dismissed", second["id"]: "proposed"}


def test_what_the_person_put_in_and_took_out_again_is_no_rule(scan):
    rows = [
        row
        for number, draft in enumerate(DRAFTS[:3])
        for pair in (("", "checkme"), ("checkme", ""))
        for row in swapped(*pair, [draft], item_id=number)
    ]
    assert scan(rows) == []


def test_a_word_that_goes_in_a_later_round_was_not_left_in(scan):
    rows = [
        row
        for number, draft in enumerate(DRAFTS[:3])
        for new in ("suddenly", "")
        for row in swapped("suddenly", new, [draft], item_id=number)
    ]
    assert [(each["status"], each["exceptions"]) for each in scan(rows)] == [("ready", 0)]


def test_a_replaced_sign_off_keeps_its_replacement(scan):
    rows = revised((f"{d}\n\nBest regards,\nSam", f"{d}\n\nCheers,\nSam") for d in DRAFTS[:3])
    assert summary(scan(rows)) == [("ready", 3, 'Write "Cheers" instead of "Best regards".')]


@pytest.mark.parametrize("order", [1, -1])
def test_contractions_are_one_habit(scan, order):
    pair = ("they're in and we can't go", "they are in and we cannot go")[::order]
    assert [each["status"] for each in scan(swapped(*pair))] == ["held"]


def test_a_word_beside_a_tag_is_prose(scan):
    found = scan(swapped("<b>thereafter</b>", "<b>later</b>"))
    assert summary(found) == [("ready", 3, 'Write "later" instead of "thereafter".')]


@pytest.mark.parametrize("blank", ["[Name]", "{{ name }}"])
def test_a_filled_placeholder_or_a_piece_of_a_word_is_no_rule(scan, blank):
    names = zip(DRAFTS, ("Ann", "Bo", "Cy"), strict=False)
    rows = revised((draft.format(blank), draft.format(name)) for draft, name in names)
    assert scan(rows + swapped("สำคัญมากกรุณา", "สำคัญกรุณา", DRAFTS[3:])) == []


@pytest.mark.parametrize("decision", ["accept", "dismiss"])
def test_a_decided_replacement_does_not_return_with_more_words(repo, propose, decision):
    [found] = propose(swapped("cried", "said"))
    repo.run(decision, found["id"])
    later = [row for tag in TAGS[:4] for row in swapped(tag, "said", DRAFTS[2:])]
    assert [each["id"] for each in propose(later)] == [found["id"]]
    assert repo.proposals() == []


def test_revisions_without_their_drafts_are_explained(cli, tmp_path):
    path = export(tmp_path, [{"event_type": "revision", "draft": "A b.", "final": "A c."}])
    assert "--map before_json=THEIRS" in cli("scan", path).stderr
    flags = ("--map", "before_json=draft", "--map", "after_json=final")
    assert "both drafts" not in cli("scan", path, *flags).stderr


@pytest.mark.parametrize(("old", "new"), [("emails", "email"), ("Trade-Offs", "trade-offs")])
def test_a_plural_or_a_capital_is_no_spelling(scan, old, new):
    assert "ready" not in {each["status"] for each in scan(swapped(old, new))}


def test_code_and_markup_are_not_prose(scan):
    assert scan(swapped("main.py", "_main.py_")) == []
    rows = revised((f"{d}\n```\nlet x\n```", f"{d}\n```\nconst x\n```") for d in DRAFTS)
    assert scan(rows) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("example.org/docs/start", "example.org/go"),
        ("old_notes.md", "notes.md"),
        ("src/main.py", ""),
        ("<sup>", ""),
        ("`fetch`", "`load`"),
        (r"\ldots", ""),
        ("NOW", r"\shout{Now} loudly"),
    ],
)
def test_an_address_or_a_piece_of_markup_is_no_word(scan, old, new):
    assert scan(swapped(old, new)) == []


@pytest.mark.parametrize(
    ("old", "new", "verb"), [("amount", "number", "Usually write"), ("color", "colour", "Write")]
)
def test_a_word_that_is_often_left_is_hedged_unless_it_is_a_spelling(scan, old, new, verb):
    rows = swapped(old, new, DRAFTS[:4]) + swapped(old, old, DRAFTS[4:])
    assert [each["text"] for each in scan(rows)] == [f'{verb} "{new}" instead of "{old}".']


@pytest.mark.parametrize("gap", ["\n\n", "\n", "\r\n\r\n"])
def test_paragraphs_that_are_split_or_joined(scan, gap):
    long = [each.replace("\n\n", gap) for each in story()]
    short = [re.sub(r"(\. [^.]+\. [^.]+\.) ", rf"\1{gap}", each) for each in long]
    [split], [joined] = (
        scan(revised(zip(*e, strict=True))) for e in ((long, short), (short, long))
    )
    assert (split["status"], joined["status"]) == ("ready", "ready")
    assert re.match(r"Keep paragraphs to about [34]0 words at most", split["text"])
    assert joined["text"].startswith("Write longer paragraphs")


def test_long_paragraphs_that_are_left_count_against(scan):
    rows = edited(story()[:3], lambda text: text.replace(". ", ".\n\n")) + edited(story()[3:], str)
    [found] = scan(rows)
    assert (found["status"], found["count"], found["exceptions"]) == ("held", 3, 3)


def test_wrapping_lines_anew_or_pasting_changes_nothing(scan):
    assert scan(edited(story(), lambda text: text.replace("\n\n", "\n"))) == []

    def wrapped(text):
        return "\n\n".join(textwrap.fill(each, 40) for each in text.split("\n\n"))

    assert scan(edited(story(), wrapped)) == []

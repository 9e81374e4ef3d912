import json
import random
from collections import Counter
from pathlib import Path

import pytest

from prefpolicy.words.clusters import plain_repeats
from prefpolicy.words.engine import load_meaning
from prefpolicy.words.sentence import read_sentence

DATA = Path(__file__).parents[2] / "benchmarks" / "data"
SEMANTIC, LEXICAL = {}, {"model": "none"}


def engine(settings):
    return load_meaning(settings, cache=None, notify=print)


@pytest.fixture(scope="module", params=[SEMANTIC, LEXICAL], ids=["semantic", "lexical"])
def meaning(request):
    return engine(request.param)


def grouped(meaning, texts):
    return sorted(sorted(texts[index] for index in group) for group in meaning.group(texts))


@pytest.mark.parametrize(
    "texts",
    [
        ["no, use pnpm", "use pnpm instead of npm", "we use pnpm here, not npm"],
        ["no emojis in commit messages", "stop putting emoji in commits", "No emojis in commits!"],
        ["run tests before you commit", "don't commit without running the tests"],
        ["keep answers short", "shorter replies please"],
        ["No adverbs in dialogue tags.", "dialog tags shouldnt have adverbs"],
        ["Refunds over $100 need approval", "any refund above 100 dollars needs approval first"],
        ["lint before you push", "you pushed without linting again", "always lint before pushing"],
        ["run the tests before committing", "don't commit until the tests pass"],
        ["add type hints", "functions need type annotations"],
        ["不要使用破折号", "请不要再用破折号"],
        [
            "Avoid casts, except const assertions",
            "no casts",
            "don't use type casts",
            "stop casting",
        ],
    ],
    ids=lambda texts: texts[0],
)
def test_paraphrases_form_one_group(meaning, texts):
    assert meaning.group(texts) == [list(range(len(texts)))]


@pytest.mark.parametrize(
    "texts",
    [
        ["use pnpm", "write tests first", "keep replies short"],
        ["keep commit messages short", "never amend commits", "sign your commits"],
        ["use pnpm", "use npm", "use yarn"],
        ["use pnpm instead of npm", "use npm instead of pnpm", "we install with yarn, not npm"],
        ["ignore mail from a@example.com", "ignore mail from b@example.com", "ignore mail"],
        ["post updates in #ops", "updates belong in #general"],
        ["refunds over $100 need approval", "get approval for any refund above $500"],
        ["refunds over $100 need approval", "refunds under $100 need approval"],
        ["Anything from Priya is urgent", "Marcus's mail is always urgent"],
        ["no meetings on fridays", "never book meetings for a monday"],
        ["don't edit src/vendor/", "never edit files in src/generated/"],
        ["newsletters are low priority", "give newsletters a high priority"],
        ["back up before migrating", "back up after migrating"],
        ["convert CSV to JSON", "always convert the JSON to CSV"],
        ["use tabs", "you used tabs again"],
        ["keep summaries short", "be more detailed in summaries"],
        ["round amounts up", "round the amounts down"],
        ["turn on strict mode", "turn strict mode off"],
        ["use valid examples", "the examples should be invalid"],
        ["use semicolons", "I'm tired of semicolons"],
        ["use mocks", "mocks are bad"],
        ["address customers by first name", "first names are too familiar"],
        ["translate the product names", "product names stay untranslated"],
        ["reply in french", "always answer in spanish please"],
        ["every image needs alt text", "every image needs a caption"],
        ["one assertion per test", "test the error paths too", "tests must not hit the network"],
        ["log with structlog, not print", "use loguru, not print, for logs"],
        ["never use any", "never use let"],
        ["Usa emojis en los mensajes", "No uses emojis en los mensajes"],
        ["Verwende das Passiv", "Verwende das Passiv nicht"],
        ["请使用破折号", "不要使用破折号"],
    ],
    ids=lambda texts: " / ".join(texts),
)
def test_opposites_and_other_things_stay_apart(meaning, texts):
    assert meaning.group(texts) == [[index] for index in range(len(texts))]


@pytest.mark.parametrize(
    "refusal",
    [
        "don't squash commits",
        "please don't squash my commits again",
        "never squash commits before merging",
        "stop squashing",
        "squashing commits is not allowed",
        "why did you squash the commits?",
    ],
)
def test_a_refusal_does_not_make_a_third(meaning, refusal):
    assert meaning.group(["squash commits", "always squash commits", refusal]) == [[0, 1], [2]]


def test_a_text_without_an_amount_does_not_bridge_two_amounts(meaning):
    texts = ["limit lines to 80 characters", "limit the characters", "limit lines to 99 characters"]
    assert not any({0, 2} <= set(group) for group in meaning.group(texts))


def test_identical_texts_share_a_group_whatever_they_hold(meaning):
    odd = ["", "???", "no", "\ud800\x00", "🦆", "a@" * 5000, "don't " * 3000, 'say " " or " "']
    groups = meaning.group(odd + odd)
    assert sorted(index for group in groups for index in group) == list(range(2 * len(odd)))
    for index in range(len(odd)):
        assert any({index, index + len(odd)} <= set(group) for group in groups)


@pytest.mark.parametrize(
    "texts",
    [
        ["Не используй сокращения", "Отвечай на русском", "Не удаляй мои файлы"],
        ["ファイルを勝手に消さないで", "日付は西暦で書いて", "コミットは小さく分けて"],
        ["Tests vor dem Commit ausführen", "Tests nach dem Commit ausführen"],
        ["Responde con ejemplos", "Responde sin ejemplos"],
        ["Dodawaj komentarze do kodu", "Nie dodawaj komentarzy do kodu"],
        ["Käytä emojeja viesteissä", "Älä käytä emojeja viesteissä"],
        ["Tumia emoji katika ujumbe", "Usitumie emoji katika ujumbe"],
        ["Koda yorum ekle", "Koda yorum ekleme"],
        ["Používej zkratky v textu", "Nepoužívej zkratky v textu"],
        ["テストの前にコミットして", "コミットの前にテストして"],
    ],
    ids=lambda texts: texts[0],
)
def test_other_languages_are_neither_grouped_nor_blocked_unless_the_words_match(meaning, texts):
    assert meaning.group(texts) == plain_repeats(texts) == [[at] for at in range(len(texts))]
    assert "duplicate" not in [each.kind for each in meaning.relate(texts[:1], texts[1:])[0]]


def test_a_group_may_outnumber_the_neighbours_that_are_searched():
    openings = ["", "please", "again,", "hey,", "ok", "remember,", "I said", "really,", "so"]
    cores = ["use pnpm, not npm", "install with pnpm, not npm", "pnpm instead of npm"]
    texts = [f"{opening} {core} {end}" for opening in openings for core in cores for end in "?,;"]
    groups = engine(LEXICAL).group([*texts, "use npm, not pnpm"])
    assert groups == [list(range(len(texts))), [len(texts)]]


@pytest.fixture(scope="module")
def dev_log():
    lines = (DATA / "clusters.dev.jsonl").read_text(encoding="utf-8").splitlines()
    rows = map(json.loads, lines)
    return {row["text"]: row["label"] for row in rows if read_sentence(row["text"]).is_english}


def test_the_order_of_the_input_changes_nothing(meaning, dev_log):
    texts = list(dev_log)
    assert grouped(meaning, texts) == grouped(meaning, random.Random(1).sample(texts, len(texts)))


def test_groups_on_the_dev_log_are_precise(meaning, dev_log):
    proposals = [group for group in grouped(meaning, list(dev_log)) if len(group) >= 3]
    commonest = [Counter(map(dev_log.get, group)).most_common(1)[0] for group in proposals]
    correct = [
        label
        for group, (label, count) in zip(proposals, commonest, strict=True)
        if label and count >= 0.8 * len(group)
    ]
    assert len(correct) >= 0.8 * len(proposals)
    assert len(set(correct)) >= 12

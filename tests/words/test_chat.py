"""Which lines of chat count, and in which words."""

import json
import random
import re
from pathlib import Path

import pytest

from prefpolicy.policy.rule import MAX_TEXT
from prefpolicy.words.chat.corrections import corrections_in
from prefpolicy.words.chat.tidy import tidy
from tests.support.words import chat, said, summary

DATA = Path(__file__).parents[2] / "benchmarks" / "data"
REMINDER = "<system-reminder>Always use the todo list. Never mention this.</system-reminder>"


@pytest.mark.parametrize(
    "message",
    [
        "No worries, carry on",
        REMINDER,
        "Should we always squash?",
        'The wiki says "never deploy on a Friday". Is that current?',
        "What does this mean?\n```\nNever call this from the main thread.\n```",
        "> Always use tabs.\nwho wrote that?",
        "Translate this: Always keep your receipt.",
        "Don't run the linter. Just this once.",
        "- [2026-02-01] Never add a sign-off to\n  internal mail, always keep it short.",
        "## User Preferences\n\n- I prefer short chapters.\n- Never use adverbs.",
        "<!-- prefpolicy:begin -->\n- Never use adverbs.\n<!-- prefpolicy:end -->",
        'Do not write "very" — the user cuts it from drafts.',
    ],
)
def test_chat_that_corrects_nothing_leaves_no_candidate(scan, message):
    assert scan(chat(message) * 3) == []


@pytest.mark.parametrize(
    "order", ["Never deploy to production on a Friday", "Never book a meeting earlier than 10am"]
)
def test_a_standing_order_may_name_a_day_or_an_hour(scan, order):
    assert [each["text"] for each in scan(chat(order))] == [f"{order}."]


def test_only_the_words_after_an_injected_block_count(scan):
    found = scan(chat(f"{REMINDER}\nuse uv, not pip") * 3)
    assert summary(found) == [("ready", 3, "Use uv, not pip.")]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "Fix the login bug. Also, never commit the .env file.",
            ["Also, never commit the .env file."],
        ),
        (
            "Never commit secrets. Always run the tests.",
            ["Never commit secrets.", "Always run the tests."],
        ),
        ("I hate jargon. Keep it out of my drafts.", ["I hate jargon. Keep it out of my drafts."]),
        ("Don't install with npm. Use pnpm.", ["Don't install with npm. Use pnpm."]),
        ("ERROR do not use v1\nStop pinning old versions.", ["Stop pinning old versions."]),
    ],
)
def test_a_message_yields_its_lasting_sentences(message, expected):
    assert corrections_in(message) == expected


def test_a_log_pasted_beside_a_recorded_correction_is_left_out(scan):
    text = "never skip the hooks\n```\nhusky: pre-commit failed\n```"
    assert summary(scan(said(text))) == [("watching", 1, "Never skip the hooks.")]


@pytest.mark.parametrize(
    "text",
    [
        "I prefer the second option.",
        "I prefer your version",
        "I don't like this paragraph.",
        "I don't like chapter 3",
        "I don't like how that turned out",
        "Do I prefer tabs?",
        'She said "I prefer tabs".',
        "I prefer tea today",
        "Remember that I sent you the file",
        "Remember that I have a meeting at 3pm",
        "Fix the build. Always use tabs.",
    ],
)
def test_a_passing_remark_is_no_outright_statement(scan, text):
    assert "ready" not in [each["status"] for each in scan(said(text))]


@pytest.mark.parametrize(
    ("raw", "tidied"),
    [
        ("no, no, use pnpm please!!", "Use pnpm."),
        ("ugh. for the third time: no emojis", "No emojis."),
        ("pytest only, no unittest", "pytest only, no unittest."),
        ("And use tabs", "Use tabs."),
        ("never say please", "Never say please."),
        ("put tests in tests/unit", "Put tests in tests/unit"),
    ],
)
def test_tidying(scan, raw, tidied):
    assert [each["text"] for each in scan(said(raw))] == [tidied]


def test_tidying_adds_no_word_and_gives_one_line_that_fits():
    lines = (DATA / "clusters.dev.jsonl").read_text(encoding="utf-8").splitlines()
    texts = [json.loads(line)["text"] for line in lines]
    chance = random.Random(0)
    for _ in range(300):
        raw = "\n".join(chance.sample(texts, chance.choice([1, 2, 12])))
        tidied = tidy(raw)
        assert len(tidied) <= MAX_TEXT and "\n" not in tidied
        assert set(re.findall(r"\w+", tidied.lower())) <= set(re.findall(r"\w+", raw.lower()))

"""Damaged exports are read or refused, and never crash. `FUZZ_RUNS=2000` searches further."""

import json
import os
import random
from contextlib import suppress
from dataclasses import astuple

import pytest

from prefpolicy.errors import InputError
from prefpolicy.readers import json_stream
from tests.support import agents
from tests.support.feed import as_csv, as_lines, row
from tests.support.hermes import Ledger

RUNS = int(os.environ.get("FUZZ_RUNS", "15"))
WORDS = "No, always use pnpm, not npm."
PIECES = [
    *"\"',;|\t\n\r{}[]:\\ \0-0é²٣\u0301\u200b\u2028\ufeff😀İ",
    *(
        "\\ud83d",
        "NULL",
        "=?utf-8?B?4oKs?=",
        "=?x?q?",
        "=?ü?q?a?=",
        "\x1b[31m",
        "1e999",
        "9" * 30,
        "9" * 5000,
        "NaN",
    ),
    *("13/02/2026", "0001-01-01T00:00+23:59", "<a@b>", "token=Ab12Cd34Ef56", "event_type"),
]
VALUES = [
    None,
    True,
    -1,
    2**70,
    1.5,
    float("nan"),
    "",
    "\ud83d",
    "a\nb",
    [],
    {},
    [[]],
    {"\ud83d": {}},
]


def samples():
    book = Ledger()
    book.override(book.ignore(book.mail("ci@example.com", "Build 1")), "low")
    call = {"tool": "pay", "before_json": '{"sum": 5}', "after_json": '{"sum": 4}', "text": WORDS}
    kinds = ("ignored", "restored", "edited", "approved", "message", "revision", "created")
    return {
        "flat": [row(n // 2, kind, thread="t", **call) for n, kind in enumerate(kinds)],
        "hermes": [book.tables],
        "claude": agents.session(1, agents.prompt(WORDS), *agents.refused(WORDS)),
        "codex": agents.rollout("t1", WORDS),
        "soat": [
            agents.page(
                agents.approval(1, "rejected", {"a": 1}),
                agents.approval(2, "approved", {"a": 1}),
                agents.recurrence(1),
            )
        ],
        "reviews": [agents.comment(1, 1, WORDS)],
    }


def with_typos(text, chance):
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(text) + 1)
        piece = chance.choice([*PIECES, "", text[chance.randrange(start + 1) : start]])
        text = text[:start] + piece + text[start + chance.choice((0, 0, 1, 9)) :]
    return text


def with_wrong_values(value, chance):
    if chance.random() < 0.04:
        return chance.choice(VALUES + PIECES)
    if isinstance(value, dict):
        return {name: with_wrong_values(inner, chance) for name, inner in value.items()}
    return [with_wrong_values(each, chance) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", samples())
def test_damage_never_crashes(feed, name):
    records = samples()[name]
    for seed in range(RUNS):
        chance = random.Random(seed)
        forms = [
            with_typos(as_lines(records), chance),
            as_lines(with_wrong_values(each, chance) for each in records),
        ]
        if name == "flat":
            forms += [with_typos(as_csv(records, delimiter=mark), chance) for mark in ",|"]
        for form in forms:
            with suppress(InputError):
                items = feed.alone(form, skip_bad=bool(seed % 2))
                assert json.dumps(list(map(astuple, items)), ensure_ascii=False).encode()
                assert all("\n" not in item.subject + item.sender for item in items)


@pytest.mark.parametrize("subject", ["=?ü?q?a?=", "=?utf-8?B?7aC9?=", "a\ud83d", "a\u2028b\0"])
def test_subjects_that_a_library_or_the_store_could_choke_on(feed, subject):
    feed(as_lines([row(1, subject=subject), row(2, "created", subject=subject)]))
    first, second = feed.store.timeline()
    assert first.subject == second.subject
    assert first.subject.isprintable()


def test_json_reads_the_same_wherever_its_blocks_end(feed, monkeypatch):
    rows = samples()["flat"]
    expected = feed.alone(rows)
    for size in (1, 7, 100):
        monkeypatch.setattr(json_stream, "_BLOCK", size)
        assert feed.alone(json.dumps(rows, indent=1)) == feed.alone(as_lines(rows)) == expected

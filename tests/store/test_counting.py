"""Evidence accumulates, and is counted once."""

import itertools
import random
from collections import Counter

import pytest

from prefpolicy.store import lookalikes
from prefpolicy.store.item import count_units
from prefpolicy.store.store import Store
from tests.support.agents import prompt, refused, session
from tests.support.feed import Feed, as_lines, row, without

NAMELESS = ("id", "ts", "item_id")


def test_two_today_and_one_next_week(repo, feed):
    repo.run("propose", feed.write([row(1), row(2)]))
    assert not repo.proposals()
    [found] = repo.json("propose", feed.write([row(2), row(3)]))["candidates"]
    assert (found["status"], sorted(found["evidence"])) == ("proposed", ["1", "2", "3"])


@pytest.mark.parametrize(("kind", "outcome"), [("ignored", "ignore"), ("completed", "kept")])
def test_identical_rows_without_ids(feed, kind, outcome):
    same = without([row(1, kind)], *NAMELESS)
    for copies, expected in ((2, 2), (2, 2), (1, 2), (600, 600), (599, 600)):
        feed(same * copies, project=f"project {copies}")
        assert feed.outcomes == [outcome] * expected


def test_thousands_of_acts_are_completed_and_erased_in_place(feed):
    rows = [row(n, sender=f"s{n % 5}@example.com") for n in range(2500)]
    assert feed(rows[:2000]).new == 2000
    assert feed(rows[1000:], project="shop").new == 500
    assert feed.store.erase(sender="s0@example.com") == 500
    assert Counter(item.project for item in feed.corrected) == {"": 800, "shop": 1200}


def test_a_row_without_ids_is_the_same_row_with_its_senders_name(feed):
    for sender in ("ci@example.com", "Bot <ci@example.com>", "ci@example.com"):
        feed(without([row(1, sender=sender)] * 2, *NAMELESS))
    assert [item.name for item in feed.corrected] == ["Bot", "Bot"]


@pytest.mark.parametrize("kind", ["ignored", "completed"])
def test_two_ledgers_may_use_the_same_ids(feed, kind):
    for columns in ((), ("item_id",)):
        with Store.scratch() as feed.store:
            for sender in ("a@example.com", "b@example.com"):
                feed(without([row(1, kind, sender), row(2, kind, sender)], *columns))
            assert len({item.id for item in feed.store.timeline()}) == 4


def test_a_narrower_export_of_the_same_rows_adds_nothing(feed):
    full = [row(n, sender="Bot", sender_key="ci@example.com", title=f"Do {n}") for n in (1, 2, 3)]
    forms = [full, without(full, "item_id"), without(full, *NAMELESS, "subject", "sender_key")]
    for order in itertools.permutations(forms, 2):
        with Store.scratch() as feed.store:
            for form in order:
                feed(form)
            assert [item.sender for item in feed.corrected] == ["ci@example.com"] * 3


@pytest.mark.parametrize(
    ("story", "outcome"),
    [
        ("ignored restored", "restored"),
        ("ignored restored ignored", "ignore"),
        ("created ignored reranked", "ignore"),
        ("ignored completed", "kept"),
        ("high low high", "priority:high"),
        ("low completed", "priority:low"),
        ("low ignored restored", "priority:low"),
        ("created completed reranked", "kept"),
        ("edited approved", "edit"),
    ],
)
@pytest.mark.parametrize("columns", [(), ("ts",), ("ts", "id")])
def test_an_item_counts_by_its_latest_state(feed, story, outcome, columns):
    rows = [
        row(n, "priority_override", after_json=step) if step in ("high", "low") else row(n, step)
        for n, step in enumerate(story.split(), 1)
    ]
    feed(without([each | {"item_id": "one"} for each in rows], *columns))
    assert feed.outcomes == [outcome]


def test_a_restore_without_ids_cancels_one_ignore(feed):
    feed(without([row(1), row(1), row(1, "restored"), row(2)], *NAMELESS))
    assert feed.outcomes == ["ignore", "ignore", "restored"]


def test_an_override_to_the_agents_own_priority_corrects_nothing(feed):
    created = row(1, "created", actor="agent", after_json='{"priority": "low"}')
    feed([created, row(2, "priority_override", item_id="o1", after_json="low")])
    assert feed.outcomes == ["kept"]


def test_a_bulk_action_counts_once(feed):
    feed(
        [row(n, thread="t", ts=f"2026-08-01T09:00:0{n}Z") for n in (1, 2, 3)] + [row(4, thread="t")]
    )
    assert (len(feed.corrected), count_units(feed.corrected)) == (4, 2)


def test_each_refusal_in_a_conversation_is_kept_and_they_count_once(feed):
    feed(as_lines(session(1, prompt("hi"), *refused("use pnpm"), *refused("keep the lock file"))))
    assert (len(feed.corrected), count_units(feed.corrected)) == (2, 1)


def random_trail(chance, size):
    kinds = ["created"] * 6 + ["completed"] * 2 + ["ignored", "restored"]
    return [
        row(
            number,
            chance.choice(kinds),
            f"s{item % 7}@example.com",
            item_id=item,
            ts=1_780_000_000 + number * 3600,
            subject=chance.choice(["", f"{'abcdefghijk'[item % 11]} {item}"]),
            kind=chance.choice(["", "action"]),
        )
        for number, item in enumerate(chance.choices(range(size // 2), k=size), 1)
    ]


@pytest.mark.parametrize("most_groups", [10_000, 20])
def test_merging_look_alikes_keeps_every_count(tmp_path, monkeypatch, most_groups):
    def counts(items):
        return Counter((i.sender, i.outcome, i.priority) for i in items for _ in range(i.weight))

    chance = random.Random(1)
    ranks = ['{"priority": "low"}', '{"priority": "high"}']
    rows = [{"after_json": chance.choice(ranks)} | row for row in random_trail(chance, 1500)]
    with Store.scratch() as whole, Store.scratch() as store:
        Feed(tmp_path, whole)(rows)
        exact, timeline = whole.evidence(), list(whole.timeline())
        monkeypatch.setattr(lookalikes, "MOST_UNMERGED", 10)
        monkeypatch.setattr(lookalikes, "MOST_GROUPS", most_groups)
        for size in (700, 1495, 1500):
            Feed(tmp_path, store)(rows[:size])
            merged = store.evidence()
        assert len(merged.uncorrected) < len(exact.uncorrected)
        assert (counts(merged.uncorrected), merged.corrected) == (
            counts(exact.uncorrected),
            exact.corrected,
        )
        assert counts(store.timeline()) == counts(timeline)
        assert store.items(item.id for item in timeline) == timeline

"""Folding and counting once, on random audit trails."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from prefpolicy.store.store import Store
from tests.support.feed import Feed, row, without

TYPES = ("created", "completed", "ignored", "restored", "priority_override", "feedback")
quick = settings(
    max_examples=25,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@st.composite
def trails(draw):
    steps = st.tuples(st.sampled_from(TYPES), st.integers(0, 5), st.booleans(), st.booleans())
    return [
        row(
            number,
            kind,
            f"s{item % 3}@example.com",
            item_id=item,
            ts=1_780_000_000 + number,
            subject=f"Subject {item}" * has_subject,
            thread="t" * in_thread,
            after_json="low" * (kind == "priority_override"),
            text="Too long" * (kind == "feedback"),
        )
        for number, (kind, item, has_subject, in_thread) in enumerate(
            draw(st.lists(steps, min_size=1, max_size=25)), 1
        )
    ]


def items(store):
    return [item._replace(origin="") for item in store.timeline()]


@quick
@given(rows=trails(), data=st.data())
def test_folding_in_overlapping_parts_equals_folding_all_at_once(feed, rows, data):
    shuffled = data.draw(st.permutations(rows))
    cut = data.draw(st.integers(1, len(rows)))
    with Store.scratch() as store:
        new = 0
        for part in (shuffled[:cut], shuffled[cut // 2 :], shuffled[-1:]):
            new += Feed(feed.folder, store)(part).new
            store.evidence()
        assert items(store) == feed.alone(rows)
    assert new == sum(each["event_type"] in (TYPES[2], *TYPES[4:]) for each in rows)


@pytest.mark.parametrize("missing", [(), ("id",), ("id", "ts", "item_id")])
@quick
@given(rows=trails())
def test_reading_again_adds_nothing_and_brings_back_nothing_erased(tmp_path, missing, rows):
    export = without(rows, *missing)
    with Store.scratch() as store:
        feed = Feed(tmp_path, store)
        feed(export)
        first = items(store)
        assert (feed(export).new, items(store)) == (0, first)
        store.erase(sender="s0@example.com")
        left = items(store)
        assert {item.id for item in left} == {i.id for i in first if i.sender != "s0@example.com"}
        assert (feed(export).new, items(store)) == (0, left)

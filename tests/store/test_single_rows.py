"""An item that nobody corrected is one row, and can be corrected and erased all the same."""

import pytest

from prefpolicy.store import adding
from tests.support.feed import row

LOW, HIGH = '{"priority": "low"}', '{"priority": "high"}'


def step(number, event_type, **fields):
    return row(number, event_type, **{"item_id": "one", "actor": "agent"} | fields)


def stored(feed):
    """How many rows `items` and `history` have."""
    with feed.store.transaction() as db:
        return db.execute("SELECT count(*), (SELECT count(*) FROM history) FROM items").fetchone()


@pytest.mark.parametrize("batch", [1, 100])
def test_its_rows_are_merged_and_no_later_export_of_them_adds_one(feed, monkeypatch, batch):
    monkeypatch.setattr(adding, "BATCH", batch)
    rows = [step(1, "created", after_json=HIGH), step(2, "completed", sender="")]
    rows += [step(3, "reranked", after_json=LOW, subject="")]
    for export in (rows, rows[::-1], rows[:1]):
        feed(export)
        assert stored(feed) == (1, 0)
    [item] = feed.store.timeline()
    assert (item.outcome, item.priority, item.subject) == ("kept", "low", "Build 2 passed")
    assert feed.store.made_at([item.id]) == {item.id: rows[0]["ts"]}


def test_a_later_correction_meets_the_agents_priority_and_can_be_taken_back(feed):
    feed([step(1, "created", after_json=HIGH), step(2, "reranked", after_json=LOW)])
    override = feed.write([step(3, "priority_override", actor="user", after_json="high")], "b.csv")
    feed.paths(override)
    assert [(item.outcome, item.priority) for item in feed.corrected] == [("priority:high", "low")]
    assert feed.store.erase_source(str(override)) == 1
    assert feed.outcomes == ["seen"]


def test_what_a_wrong_map_added_to_it_is_taken_back(feed):
    feed([step(1, "created")])
    later = feed.write([step(2, "snoozed")], "later.csv")
    feed.paths(later, mapping={"completed": "snoozed"})
    assert feed.outcomes == ["kept"]
    feed.paths(later)
    assert feed.outcomes == ["seen"]


def test_once_erased_no_part_of_its_rows_brings_it_back(feed):
    rows = [step(1, "created"), step(2, "reranked", sender=""), step(3, "reranked")]
    feed([*rows, step(4, "completed")])
    assert feed.store.erase(sender="ci@example.com") == 1
    for each in rows:
        feed([each])
    assert feed.outcomes == []


@pytest.mark.parametrize(("theirs", "mapping"), [("created", {}), ("added", {"created": "added"})])
def test_it_tells_whether_the_agent_acted_on_it(feed, theirs, mapping):
    feed([step(1, theirs), step(2, "ignored", actor="user"), row(3, "filtered")], mapping=mapping)
    assert [item.created for item in feed.store.timeline()] == [True, False]

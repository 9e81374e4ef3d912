"""When corrections are enough."""

import pytest

from tests.learn.mail import completed, crowd, having, ignored, ready, untouched
from tests.support.exports import corrections, restored

CI = "ci@example.com"


def test_the_agents_own_ignores_do_not_count(scan):
    [only] = scan(corrections(CI, 2) + corrections(CI, 5, start=3, actor="agent"))
    assert (only["status"], only["count"]) == ("watching", 2)


@pytest.mark.parametrize("others", [completed, untouched])
def test_three_of_twelve_is_held(scan, others):
    [only] = scan(corrections(CI) + others([CI] * 9))
    assert only["status"] == "held"
    assert "3 of 12" in only["reason"]


@pytest.mark.parametrize(("kept", "status"), [(2, "ready"), (3, "held")])
def test_corrections_must_outnumber_exceptions(scan, kept, status):
    [only] = scan(corrections(CI) + completed([CI] * kept))
    assert (only["status"], only["exceptions"]) == (status, kept)


@pytest.mark.parametrize(("count", "status"), [(3, "watching"), (4, "ready")])
def test_a_restore_turns_an_ignore_into_an_exception(scan, count, status):
    rows = corrections(CI, count)
    [only] = scan(rows + restored(rows[:1]))
    assert (only["status"], only["count"], only["exceptions"]) == (status, count - 1, 1)


def test_one_bulk_action_counts_once(scan):
    [only] = scan(corrections(CI, 5, thread="t1", ts="2026-03-01T09:00:00Z"))
    assert (only["status"], only["count"]) == ("watching", 1)


@pytest.mark.parametrize("priority", ["high", "medium", "low"])
def test_three_overrides_to_one_priority_make_a_rule(scan, priority):
    [only] = scan(corrections(CI, to=priority))
    assert (only["status"], only["action"]) == ("ready", f"priority:{priority}")
    assert only["text"].endswith(f"treats these as {priority} priority; rank them {priority}.")


def test_corrections_that_go_different_ways_do_not_add_up(scan):
    rows = corrections(CI, 2, to="high") + corrections(CI, 1, to="low", start=3)
    assert [each["status"] for each in scan(rows + corrections(CI, 1, start=4))] == ["watching"]


def test_an_item_that_had_the_wanted_priority_is_no_exception(scan):
    done = completed([CI] * 9)
    ranked = {"event_type": "created", "actor": "agent", "after_json": '{"priority": "high"}'}
    created = [row | ranked | {"id": "", "ts": "2026-01-01T09:00:00Z"} for row in done]
    [only] = scan(corrections(CI, to="high") + created + done)
    assert (only["status"], only["exceptions"]) == ("ready", 0)


def test_a_sender_must_be_corrected_more_often_than_the_rest(scan):
    rows = corrections(CI) + untouched([CI])
    assert ready(scan(rows + untouched(crowd(30)))) == [{"sender": CI}]
    found = scan(rows + ignored(crowd(30)) + untouched(crowd(20)))
    assert not ready(found)
    assert "more often than the rest" in having("held", found)[0]["reason"]


def test_a_sender_is_compared_with_the_rest_and_not_with_itself(scan):
    assert ready(scan(corrections(CI) + untouched([CI] * 4 + crowd(10)))) == [{"sender": CI}]


@pytest.mark.parametrize("noise", [14, 40])
def test_many_senders_with_three_each_are_not_put_down_to_chance(scan, noise):
    senders, others = crowd(25), crowd(200)[25:]
    rows = ignored(senders * 3 + others[:noise]) + untouched(others[-3 * noise :])
    assert sorted(match["sender"] for match in ready(scan(rows))) == sorted(senders)


def test_three_alike_stand_out_from_scattered_corrections(scan):
    assert ready(scan(corrections(CI) + ignored(crowd(60)))) == [{"sender": CI}]


def test_three_alike_among_many_recurring_senders_are_held_and_thirty_are_not(scan):
    noise = ignored(crowd(50) + crowd(15))
    [held] = having("held", scan(corrections(CI) + noise))
    assert "could be chance" in held["reason"]
    assert ready(scan(ignored([CI] * 30) + noise)) == [{"sender": CI}]


def test_a_senders_rule_names_a_template_only_if_their_other_mail_went_another_way(scan):
    rows = ignored([CI] * 20, [f"Build {number} passed" for number in range(20)])
    rows += ignored(crowd(35) + crowd(10))
    assert ready(scan(rows)) == [{"sender": CI}]
    others = ignored([CI] * 2, to="high") + ignored([CI] * 2, to="low")
    assert ready(scan(rows + others)) == [{"sender": CI, "subject": "Build * passed"}]


def test_the_only_sender_of_an_export_is_no_habit_if_their_corrections_go_every_way(scan):
    rows = ignored([CI] * 14) + ignored([CI] * 5, to="high") + ignored([CI] * 5, to="low")
    assert not ready(scan(rows))


def test_an_id_depends_on_neither_the_amount_of_evidence_nor_its_spelling(scan):
    exports = (corrections(CI, 1), corrections(CI), corrections(f"CI <{CI.upper()}>", 9)[::-1])
    assert len({each["id"] for rows in exports for each in scan(rows)}) == 1

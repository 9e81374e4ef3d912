"""The hours in which a person is active."""

import random
import time

import pytest

from tests.support.words import chat


def active(hours, days=7, actor="user"):
    return [
        row
        for day in range(1, days + 1)
        for hour in hours
        for row in chat("go ahead", ts=f"2026-02-{day:02}T{hour:02}:20:00Z", actor=actor)
    ]


@pytest.fixture
def in_tokyo(repo):
    config = repo.path / "policy" / "config.yaml"
    repo.write("policy/config.yaml", config.read_text(encoding="utf-8") + "timezone: Asia/Tokyo\n")
    repo.git("commit", "-qam", "Name the time zone")


@pytest.mark.parametrize(
    ("utc", "local"),
    [
        (range(8), "09:00-17:00"),
        (range(13, 18), "22:00-03:00"),
        ([21, 22, 23, *range(13)], "06:00-22:00"),
    ],
)
def test_the_window_is_proposed_in_local_time(repo, propose, in_tokyo, utc, local):
    [found] = propose(active(utc) + active(range(24), actor="agent"))
    repo.run("accept", found["id"])
    [rule] = repo.json("show")["rules"]
    assert (rule["key"], rule["value"]) == ("workflow.active_hours", local)
    assert rule["basis"] == "observed"


@pytest.fixture
def clock_in_tokyo():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


def test_without_a_time_zone_scan_shows_the_hours_and_what_to_set(repo, propose, clock_in_tokyo):
    assert propose(active(range(8))) == []
    shown = repo.run("scan").stdout
    assert "09:00-17:00" in shown and "`timezone`" in shown
    repo.run("set", "workflow.active_hours", "06:00-12:00")
    assert "`timezone`" not in repo.run("scan").stdout


@pytest.mark.parametrize("seed", range(5))
def test_nothing_from_a_little_activity_at_any_hour(propose, in_tokyo, seed):
    times = random.Random(seed).sample(active(range(24), days=10), 24)
    assert propose(times) == []


@pytest.mark.parametrize("rows", [active(range(8), days=3), active(range(24))])
def test_nothing_from_a_few_days_or_from_all_hours(propose, in_tokyo, rows):
    assert propose(rows) == []


def test_stated_hours_are_not_displaced(repo, propose, in_tokyo):
    repo.run("set", "workflow.active_hours", "06:00-12:00")
    [found] = propose(active(range(8)))
    assert (found["status"] in ("held", "known"), repo.proposals()) == (True, [])

"""A rule says no more than its evidence shows, and all that an agent needs."""

import json
import random
from datetime import date, timedelta

import pytest

from tests.learn.mail import completed, crowd, having, ignored, ready
from tests.support.exports import propose

TOPICS = ["Budget", "Hiring plan", "Offsite", "Quarterly audit"]


def on_days(rows, days):
    first = date(2026, 1, 1)
    stamps = (f"{first + timedelta(days=day)}T09:00:00Z" for day in days)
    return [row | {"ts": ts} for row, ts in zip(rows, stamps, strict=True)]


def colleagues(count):
    return [f"person{number % 9}@acme.com" for number in range(count)]


@pytest.mark.parametrize("last_kept", [70, 80])
def test_a_narrower_rule_comes_before_a_change_of_mind(scan, last_kept):
    kept = on_days(completed(colleagues(40)), [day * last_kept // 40 for day in range(40)])
    subjects = [
        f"{label}: {topic}" for topic in TOPICS for label in ("Automatic reply", "Accepted")
    ]
    others = on_days(completed(crowd(10)), range(72, 82))
    found = scan(kept + others + on_days(ignored(colleagues(8), subjects), range(71, 79)))
    assert sorted(each["subject"] for each in ready(found)) == ["Accepted: *", "Automatic reply: *"]


@pytest.mark.parametrize(
    "labels", [("OOO:", "Accepted:"), ("已接受：", "自动回复："), ("暂定接受，", "自动回复-")]
)
def test_a_label_needs_no_space_after_it(scan, labels):
    kept = on_days(completed(colleagues(40) + crowd(10)), [*range(40), *range(72, 82)])
    subjects = [label + topic for topic in TOPICS for label in labels]
    found = scan(kept + on_days(ignored(colleagues(8), subjects), range(71, 79)))
    assert {each["subject"] for each in ready(found)} == {f"{label}*" for label in labels}


def test_a_new_habit_needs_half_as_many_items_as_were_kept_before_and_shows_those(scan):
    kept = on_days(completed(colleagues(40) + crowd(20)), [*range(40), *range(72, 92)])
    ignores = on_days(ignored(colleagues(20)), range(71, 91))
    assert not ready(scan(kept + ignores[:19]))
    [rule] = having("ready", scan(kept + ignores))
    assert (rule["match"], rule["exceptions"]) == ({"domain": "acme.com"}, 40)
    assert rule["warnings"] == ["Before 2026-03-13, you kept 40 such items."]


@pytest.mark.parametrize("count", [30, 60, 200])
@pytest.mark.parametrize("ways", [[None], [None, None, None, "low", "high"]])
def test_whoever_writes_half_of_all_mail_collects_half_of_the_noise(scan, count, ways):
    chance = random.Random(count)
    senders = [who for other in crowd(count // 2) for who in ("boss@acme.com", other)]
    rows = [
        ignored([sender], [f"{chance.getrandbits(40):x}"], to=chance.choice(ways))[0]
        for sender in senders
    ]
    assert not ready(scan(rows))


@pytest.mark.parametrize("count", [3, 6, 12])
def test_in_a_short_export_more_ignores_of_a_sender_are_still_a_rule(scan, count):
    rows = ignored(["ci@acme.com"] * count + crowd(16))
    assert ready(scan(rows)) == [{"sender": "ci@acme.com"}]


def test_a_few_unexplained_corrections_hold_back_no_sender(scan):
    habits = [f"bot@{name}.example" for name in ("red", "green", "blue")]
    rows = ignored(["ci@acme.com"] * 15 + habits * 3 + crowd(6))
    assert {match["sender"] for match in ready(scan(rows))} == {"ci@acme.com", *habits}


def test_one_override_does_not_hold_back_an_ignored_sender(scan):
    rows = ignored(["ci@acme.com"] * 6 + crowd(3)) + ignored(["ci@acme.com"], ["Lunch?"], to="low")
    assert ready(scan(rows)) == [{"sender": "ci@acme.com"}]


def calls(outcome, tool, arguments, reason="", month=3):
    return [
        {
            "id": f"{outcome}-{month}-{day}",
            "ts": f"2026-{month:02}-{day:02}T09:00:00Z",
            "event_type": outcome,
            "tool": tool,
            "reason": reason,
            "before_json": json.dumps(each),
        }
        for day, each in enumerate(arguments, 1)
    ]


def refunds(outcome, amounts, reason="", month=3):
    return calls(outcome, "refund", [{"amount": each} for each in amounts], reason, month)


@pytest.mark.parametrize("reason", ["too big", "That is way too much money", "Ask finance first"])
def test_a_reason_that_needs_the_call_is_not_the_rule(repo, reason):
    rows = refunds("rejected", (700, 900, 1200), reason) + refunds("approved", (40, 90, 150, 200))
    [rule] = propose(repo, rows)["proposed"]
    assert rule["text"].startswith("Do not call `refund` with `amount` above 500;")


@pytest.mark.parametrize("small", [(), (40, 90, 150, 200)])
def test_later_approvals_outdate_a_stated_bound(scan, small):
    rows = refunds("rejected", (700, 800, 900, 1200), "Never refund more than 500")
    rows += refunds("approved", small, month=2)
    [rule] = scan(rows + refunds("approved", range(600, 1200, 100), month=6))
    assert (rule["status"], rule["reason"]) == ("held", "outdated: approved since 2026-06-01")
    assert rule["exceptions"] == 6


@pytest.mark.parametrize("reason", ["", "Never deploy to prod"])
@pytest.mark.parametrize(("usual", "hotfixes"), [({}, 3), ({"hotfix": False}, 4), ({}, 8)])
def test_an_argument_that_the_approvals_share_is_an_exception(scan, reason, usual, hotfixes):
    def deploys(count, **arguments):
        return [{"build": f"b{len(arguments)}{number}", **arguments} for number in range(count)]

    rows = calls("rejected", "deploy", deploys(3, env="prod", **usual), reason)
    approved = deploys(hotfixes, env="prod", hotfix=True) + deploys(6, env="staging", **usual)
    [rule] = having("ready", scan(rows + calls("approved", "deploy", approved)))
    assert rule["match"] == {
        "tool": "deploy",
        "arguments": {"env": "prod"},
        "unless": {"arguments": {"hotfix": True}},
    }
    assert "except calls with `hotfix` set to true" in rule["text"]


def test_a_dismissed_limit_does_not_return_under_another_grouping(repo):
    large = [{"amount": amount, "env": "prod"} for amount in (700, 900, 1200, 800, 950, 990, 870)]
    small = refunds("approved", (40, 90, 150, 200))
    [rule] = propose(repo, refunds("rejected", (700, 900, 1200), month=1) + small)["proposed"]
    repo.run("dismiss", rule["id"])
    assert set(propose(repo, calls("rejected", "refund", large))) == {"dismissed"}


@pytest.mark.parametrize("reason", ["", "Never deploy to prod"])
def test_an_active_rule_about_calls_gains_the_exception_that_shows_later(repo, reason):
    prod = [{"env": "prod", "build": number} for number in range(5)]
    [old] = propose(repo, calls("rejected", "deploy", prod, reason))["proposed"]
    repo.run("accept", old["id"])
    hotfixes = calls("approved", "deploy", [each | {"hotfix": True} for each in prod], month=4)
    [new] = propose(repo, hotfixes)["proposed"]
    repo.run("accept", new["id"])
    [rule] = repo.json("show")["rules"]
    assert rule["match"]["unless"] == {"arguments": {"hotfix": True}}
    assert "proposed" not in propose(repo, hotfixes)

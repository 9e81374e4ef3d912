"""A rule about calls says what it matches, and follows later calls, whatever reasons were given."""

import pytest

from tests.learn.mail import having
from tests.learn.test_narrowest import calls, refunds
from tests.support.exports import propose

pytestmark = pytest.mark.usefixtures("no_models")

LARGE, SMALL = (700, 900, 1000, 1200), refunds("approved", (40, 80, 120, 150, 200), month=2)
STATED = "Never refund more than 500"
OVER_500 = "Do not call `refund` with `amount` above 500; people keep rejecting it"


def deploys(outcome, count, reason="", month=3, **arguments):
    return calls(outcome, "deploy", [arguments] * count, reason, month)


def bound(rule):
    return rule["match"]["where"]["amount"]["above"]


def test_an_open_proposal_in_a_persons_words_gains_its_exception(repo):
    rows = deploys("rejected", 6, "Never deploy to prod", env="prod")
    [old] = propose(repo, rows + deploys("approved", 8, env="staging"))["proposed"]
    assert old["text"] == "Never deploy to prod."
    [new] = propose(repo, deploys("approved", 4, month=4, env="prod", hotfix=True))["proposed"]
    assert (new["id"], new["match"]["unless"]) == (old["id"], {"arguments": {"hotfix": True}})
    assert "except calls with `hotfix` set to true" in new["text"]


@pytest.mark.parametrize(
    "reason",
    [
        "Never give back more than 500",
        "Refunds of 500+ need a manager",
        "Nie mehr als 500 erstatten",
        "too big",
    ],
)
def test_later_approvals_outdate_a_limit_in_any_words(scan, reason):
    later = refunds("approved", range(600, 1200, 100), month=6)
    [rule] = scan(SMALL + refunds("rejected", LARGE, reason) + later)
    assert (rule["reason"], rule["exceptions"]) == ("outdated: approved since 2026-06-01", 6)


@pytest.mark.parametrize("reason", ["too big", "Never refund that much"])
@pytest.mark.parametrize("approvals", [0, 1])
def test_a_reason_that_needs_its_call_is_no_rule_without_a_limit(scan, reason, approvals):
    assert not having("ready", scan(SMALL[:approvals] + refunds("rejected", LARGE, reason)))


@pytest.mark.parametrize(
    ("reason", "text"),
    [
        (STATED, f"{STATED}."),
        ("Never refund more than 100", f"{OVER_500}."),
        ("Nie mehr als 100 erstatten", f"{OVER_500}."),
        ("Refund is over 30 days old", f'{OVER_500} ("Refund is over 30 days old").'),
        ("Never on a Friday", f'{OVER_500} ("Never on a Friday").'),
    ],
)
def test_a_reason_is_the_text_only_if_it_names_the_tool_and_the_bound(scan, reason, text):
    [rule] = scan(SMALL + refunds("rejected", LARGE, reason))
    assert (rule["text"], bound(rule)) == (text, 500)


@pytest.mark.parametrize("reason", ["Use the other one", "Never deploy on a Friday"])
def test_a_reason_that_lacks_the_value_is_quoted(scan, reason):
    [rule] = scan(deploys("rejected", 4, reason, env="prod") + deploys("approved", 6, env="test"))
    assert rule["text"].startswith("Do not call `deploy` with `env` set to prod;")
    assert reason in rule["text"]


def test_an_instruction_about_what_calls_say_names_the_tool_and_has_no_match(repo):
    rows = calls("rejected", "reply", [{"body": n} for n in "abc"], "No emoji in greetings")
    rows += calls("approved", "reply", [{"body": n} for n in "defgh"])
    for _ in range(2):
        [rule] = propose(repo, rows)["proposed"]
        assert (rule["text"], rule["match"]) == ("When calling `reply`: No emoji in greetings.", {})


def test_the_text_of_an_open_limit_moves_with_its_match(repo):
    propose(repo, SMALL + refunds("rejected", LARGE, STATED))
    later = refunds("approved", (550, 600, 650), month=4)
    later += refunds("rejected", (800, 850), "Never refund more than 650", month=4)
    [rule] = propose(repo, later)["proposed"]
    assert bound(rule) == 650 and "650" in rule["text"] and "500" not in rule["text"]


TIGHTER = refunds("rejected", (300, 350, 400, 450), "too big", month=4)
LOOSER = refunds("approved", (550, 600, 650, 700, 800, 900), month=4)
LOOSER += refunds("rejected", (2200, 2500, 3000, 4000), "too big", month=4)


@pytest.mark.parametrize(("later", "moved", "count"), [(TIGHTER, 200, 4), (LOOSER, 900, 8)])
def test_an_active_limit_is_replaced_when_it_moves(repo, later, moved, count):
    [old] = propose(repo, SMALL + refunds("rejected", LARGE, "too big"))["proposed"]
    repo.run("accept", old["id"])
    found = propose(repo, later)
    [new], [known] = found["proposed"], found["known"]
    assert (bound(new), new["replaces"], known["count"]) == (moved, old["id"], count)
    assert propose(repo, later)["proposed"][0]["id"] == new["id"]
    repo.run("accept", new["id"])
    assert [bound(rule) for rule in repo.json("show")["rules"]] == [moved]
    assert "proposed" not in propose(repo, later)


def test_two_calls_do_not_move_an_active_limit_and_a_dismissed_move_stays_away(repo):
    [old] = propose(repo, SMALL + refunds("rejected", LARGE, "too big"))["proposed"]
    repo.run("accept", old["id"])
    found = propose(repo, TIGHTER[:2])
    assert "proposed" not in found and found["known"][0]["count"] == 4
    [new] = propose(repo, TIGHTER)["proposed"]
    repo.run("dismiss", new["id"])
    assert "proposed" not in propose(repo, refunds("rejected", (310, 320, 330), month=5))


def test_a_limit_has_one_id_whatever_the_reasons(repo, scan):
    """Another clone knows a private dismissal only by the hash of that id."""
    rows = SMALL + refunds("rejected", LARGE)
    [dismissed] = propose(repo, rows)["proposed"]
    [later] = scan(rows + refunds("rejected", range(800, 806), STATED, month=4))
    assert (later["id"], later["text"]) == (dismissed["id"], f"{STATED}.")

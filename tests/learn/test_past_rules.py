"""What earlier decisions mean for later corrections."""

import pytest

from tests.learn.mail import EMAIL, STRANGERS, having, ignored, ready
from tests.support.exports import corrections, propose, propose_one, run_on
from tests.support.repo import Repo, write_csv

BILLING = "billing@acme.com"
COLLEAGUES = ["a@acme.com", "b@acme.com", "c@acme.com"]


def scanned(repo, rows, *args):
    return run_on(repo, "scan", rows, *args)["candidates"]


def decide(repo, rule_id, status):
    if status == "dismissed":
        repo.run("dismiss", rule_id, "--reason", "Not this one")
    elif status != "proposed":
        repo.run("accept", rule_id)
    if status == "dropped":
        repo.run("forget", rule_id)


@pytest.mark.parametrize("status", ["proposed", "known", "dismissed", "dropped"])
def test_settled_evidence_does_not_return_under_another_grouping(repo, status):
    subjects = [f"[money] Invoice {number} is ready" for number in range(5)]
    rows = ignored([BILLING] * 3 + COLLEAGUES[:2], subjects, **EMAIL)
    [first] = propose(repo, rows[:3])["proposed"]
    decide(repo, first["id"], status)
    found = scanned(repo, rows, "--broad")
    assert [(each["id"], each["count"]) for each in having(status, found)] == [(first["id"], 3)]
    assert len(having("watching", found)) == len(found) - 1 == 2


def test_a_dismissed_domain_does_not_return_sender_by_sender(repo):
    rows = ignored(COLLEAGUES * 3)
    [first] = propose(repo, rows)["proposed"]
    decide(repo, first["id"], "dismissed")
    assert [each["status"] for each in scanned(repo, rows)] == ["dismissed"]


def test_a_private_dismissal_takes_its_items_in_a_clone_that_has_only_its_hash(repo, tmp_path):
    repo.git("clone", "-q", "--bare", ".", tmp_path / "origin.git")
    repo.git("remote", "add", "origin", tmp_path / "origin.git")
    repo.run("dismiss", propose_one(repo, BILLING, count=4))
    repo.run("propose", "--push")
    repo.git("clone", "-q", tmp_path / "origin.git", tmp_path / "clone")
    rows = corrections(BILLING, 4) + ignored(COLLEAGUES[:2] * 2)
    for clone in (repo, Repo(tmp_path / "clone")):
        found = scanned(clone, rows)
        assert not ready(found)
        assert [each["count"] for each in having("dismissed", found)] == [4]


def test_a_dismissed_kind_does_not_silence_later_senders(repo):
    [kind] = propose(repo, ignored(STRANGERS, **EMAIL), "--broad")["proposed"]
    decide(repo, kind["id"], "dismissed")
    found = scanned(repo, corrections(BILLING, **EMAIL) + ignored(STRANGERS, **EMAIL), "--broad")
    assert ready(found) == [{"sender": BILLING}]
    assert [(each["id"], each["count"]) for each in having("dismissed", found)] == [(kind["id"], 3)]


def test_an_open_proposal_keeps_its_id_when_a_wider_pattern_appears(repo):
    rule_id = propose_one(repo, BILLING)
    found = scanned(repo, corrections(BILLING, 5) + corrections("a@acme.com", 3))
    assert [(each["id"], each["count"]) for each in having("proposed", found)] == [(rule_id, 5)]


def test_an_undated_export_replaces_a_learned_rule_once(repo, tmp_path):
    def export(priority):
        change = f'{{"manual_priority": "{priority}"}}'
        row = {"event_type": "priority_override", "after_json": change, "sender": BILLING, **EMAIL}
        rows = [row | {"title": f"Pay {priority} {what}"} for what in ("rent", "tax", "fees")]
        return write_csv(tmp_path / f"{priority}.csv", rows)

    for priority in ("low", "high"):
        [new] = having("proposed", repo.json("propose", export(priority))["candidates"])
        assert new["action"] == f"priority:{priority}"
        repo.run("accept", new["id"])
        assert repo.active() == [new["id"]]
    assert {each["status"] for each in repo.json("scan")["candidates"]} == {"known", "dropped"}


@pytest.mark.parametrize(("month", "count"), [("2026-02", 3), ("2026-04", 2)])
def test_older_or_fewer_corrections_replace_nothing(repo, month, count):
    repo.run("accept", propose_one(repo, BILLING, to="low"))
    assert not ready(scanned(repo, corrections(BILLING, count, to="high", month=month)))


def test_one_sender_makes_an_exception_to_a_domain_rule_and_does_not_replace_it(repo):
    [domain] = propose(repo, ignored(COLLEAGUES))["proposed"]
    repo.run("accept", domain["id"])
    [narrow] = propose(repo, corrections(BILLING, to="high", month="2026-04"))["proposed"]
    assert narrow["match"] == {"sender": BILLING}
    repo.run("accept", narrow["id"])
    assert set(repo.active()) == {domain["id"], narrow["id"]}

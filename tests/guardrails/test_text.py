"""What a guardrail's text says is what it enforces: at `graduate`, later, and after an upgrade."""

import json

import pytest

from tests.outputs.helpers import commit, edit
from tests.support.exports import corrections, propose, propose_one

pytestmark = pytest.mark.usefixtures("no_models")

CI = "ci@example.com"
IGNORES = " — the user ignores these; do not create a row for them."
OVER_500 = "{tool: refund, where: {amount: {above: 500}}}"
NO_REFUND = "Do not call `refund` with `amount` above 500"
SMALL, LARGE = (40, 75, 120, 200, 210), (700, 900, 1200)


def refunds(outcome, amounts, reason=""):
    return [
        {"id": f"{outcome}{amount}", "event_type": outcome, "tool": "refund", "reason": reason}
        | {"before_json": json.dumps({"quantity": 1 + amount % 7, "amount": amount})}
        for amount in amounts
    ]


def only_rule(repo):
    [rule] = repo.json("show")["rules"]
    return rule


def soat(repo):
    """The description of the one guardrail, and its class for a call that meets its conditions."""
    [body] = json.loads(repo.run("render", "--format", "soat").stdout)
    return body["description"].partition("] ")[2], body["document"]["class"]["if"][-2]


@pytest.mark.parametrize(
    ("reason", "rejected", "approved", "test", "words"),
    [
        ("Never refund more than 250", LARGE, SMALL, {"above": 250}, "above 250"),
        ("Never refund more than 250", LARGE, (), {"above": 250}, "above 250"),
        ("Never refund more than 250", LARGE, (*SMALL, 300), {"above": 500}, "above 500"),
        ("Never refund more than 800", LARGE, SMALL, {"above": 500}, "above 500"),
        ("Never refund over $1,200", (1700, 1900, 5000), SMALL, {"above": 1200}, "above 1200"),
        ("Never refund 600 or more", (600, 900, 1200), SMALL, {"at_least": 600}, "of at least 600"),
        ("Never refund after 365 days", LARGE, SMALL, {"above": 500}, "above 500"),
    ],
)
def test_a_stated_bound_is_used_if_the_calls_agree(repo, reason, rejected, approved, test, words):
    rows = refunds("rejected", rejected, reason) + refunds("approved", approved)
    [found] = propose(repo, rows)["proposed"]
    assert found["match"] == {"tool": "refund", "where": {"amount": test}}
    text = f"Do not call `refund` with `amount` {words}."
    said = repo.run("graduate", found["id"]).stdout
    assert f"Enforce: {text[:-1]}" in said
    assert found["text"] != f"{reason}." or f'replaces the text "{reason}' in said
    repo.run("propose")
    repo.run("accept", found["id"])
    assert only_rule(repo)["text"] in (text, f"{text[:-1]}; people keep rejecting it.")
    assert soat(repo) == (text, "D")


@pytest.mark.parametrize(
    "reason",
    ["Wrong customer, see ticket 120", "It is over 90 days old", "They owe us more than 5000"],
)
def test_a_number_that_is_no_bound_makes_none(repo, reason):
    found = propose(repo, refunds("rejected", LARGE, reason))
    assert not [each for some in found.values() for each in some if "where" in each["match"]]


@pytest.mark.parametrize(("stated", "enforced"), [(5, 5), (2, 10), (35, 10)])
def test_a_reworded_bound_is_used_if_the_calls_agree(repo, stated, enforced):
    rows = refunds("rejected", (1, 2, 3)) + refunds("approved", range(20, 100, 10))
    [found] = propose(repo, rows)["proposed"]
    assert "below 10" in found["text"]
    repo.run("accept", found["id"], "--text", found["text"].replace("10", str(stated)))
    said = repo.run("graduate", name := only_rule(repo)["id"]).stdout
    assert ("takes the limit that its text states" in said) == (enforced != 10)
    repo.run("accept", name)
    assert only_rule(repo)["match"]["where"] == {"amount": {"below": enforced}}
    assert f"`amount` below {enforced}" in only_rule(repo)["text"]
    assert soat(repo) == (f"Do not call `refund` with `amount` below {enforced}.", "D")


def test_later_evidence_does_not_move_a_bound_that_waits_to_be_enforced(repo):
    [found] = propose(repo, refunds("rejected", LARGE) + refunds("approved", SMALL))["proposed"]
    repo.run("graduate", found["id"])
    propose(repo, refunds("rejected", (310, 320, 330)))
    repo.run("accept", found["id"])
    assert soat(repo) == (f"{NO_REFUND}.", "D")


@pytest.mark.parametrize(
    ("action", "match", "text"),
    [
        (
            "reject",
            "{tool: ship, arguments: {env: prod}, unless: [{arguments: {hot: true}}, {source: t}]}",
            "Do not call `ship` with `env` set to prod, except calls with `hot` set to true or "
            "calls on t.",
        ),
        ("reject", '{tool: Edit, subject: "vendor/**"}', "Do not edit files under `vendor/`."),
        (
            "ignore",
            f'{{sender: {CI}, unless: {{subject: "*FAILED*"}}}}',
            f'Messages from {CI}, except those with "FAILED" in the subject{IGNORES}',
        ),
    ],
)
def test_the_proposal_shows_every_condition_in_place_of_the_old_words(repo, action, match, text):
    repo.commit_rule("r", "Pas ça, sauf le lundi.", action=action, match=match)
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    repo.run("graduate", "r")
    card = repo.run("review").stdout
    assert text in card and "sauf le lundi" in card
    repo.run("accept", "r")
    assert f"- {text}" in repo.git("show", "main:AGENTS.md")
    assert repo.json("check")["problems"] == []


def test_a_senders_name_stays_in_the_text(repo):
    [found] = propose(repo, corrections(f"Build Bot <{CI}>"))["proposed"]
    repo.run("graduate", found["id"])
    repo.run("accept", found["id"])
    assert "Build Bot" in only_rule(repo)["text"]
    assert CI in repo.run("render", "--format", "sieve").stdout


def test_mail_is_not_filed_away_under_other_words(repo):
    repo.run("graduate", name := propose_one(repo))
    told = repo.run("accept", name, "--text", f"Ignore {CI}.").stderr
    result = repo.run("render", "--format", "sieve")
    assert CI not in result.stdout
    assert "its guardrail is left out" in told and "prefpolicy graduate" in told


@pytest.mark.parametrize(("file", "decision"), [("AGENTS.md", "C"), ("policy/rules/r.yaml", "D")])
def test_a_text_with_another_bound_is_reported(repo, file, decision):
    repo.commit_rule("r", f"{NO_REFUND}.", action="reject", match=OVER_500, enforced="true")
    repo.run("sync", "--to", "AGENTS.md", "--commit")
    edit(repo, file, "above 500", "above 900")
    commit(repo)
    repo.run("sync", "--commit")
    assert soat(repo) == (f"{NO_REFUND}.", decision)
    [problem] = repo.json("check")["problems"]
    assert (problem["code"], problem["level"]) == ("guardrail", "warning")
    repo.run("graduate", "r")
    repo.run("accept", "r")
    assert (only_rule(repo)["text"], soat(repo)[1]) == (f"{NO_REFUND}.", "D")


@pytest.mark.parametrize(
    ("text", "is_told"),
    [
        (f"{NO_REFUND}; people keep rejecting it.", False),
        (f'{NO_REFUND}; people keep rejecting it ("too big").', False),
        ("Never refund over 500, except to partners.", True),
    ],
)
def test_a_ban_that_was_stored_as_enforced_still_denies(repo, text, is_told):
    repo.commit_rule("r", text, action="reject", match=OVER_500, enforced="true")
    assert soat(repo) == (f"{NO_REFUND}.", "D")
    assert (f'enforces "{NO_REFUND}."' in repo.run("render", "--format", "soat").stderr) == is_told
    assert bool(repo.json("check", "--base", "HEAD~1")["problems"]) == is_told
    repo.run("check", "--strict")


@pytest.mark.parametrize(
    ("start", "match", "is_told"),
    [
        (f'Messages from "Build Bot, Inc." ({CI})', f"{{sender: {CI}}}", False),
        ("Messages from anyone at x.org (such as Ann Wu, bot)", "{domain: x.org}", False),
        ("Messages from anyone at x.org (but not Ann)", "{domain: x.org}", True),
        (f"Messages from {CI}, except failures", f"{{sender: {CI}}}", True),
    ],
)
def test_a_rule_about_mail_that_was_stored_as_enforced(repo, start, match, is_told):
    repo.commit_rule("r", start + IGNORES, action="ignore", match=match, enforced="true")
    result = repo.run("render", "--format", "sieve")
    assert "stop;" in result.stdout and ("Whatever its text says" in result.stderr) == is_told


def test_a_limit_on_edits_keeps_its_words(repo):
    rows = [
        row | {"before_json": json.dumps({"amount": str(amount)}), "after_json": '{"amount": 500}'}
        for row, amount in zip(refunds("edited", LARGE), LARGE, strict=True)
    ]
    [found] = propose(repo, rows + refunds("approved", SMALL))["proposed"]
    assert "keep `amount` at most 500" in found["text"]
    repo.run("graduate", found["id"], "--ask")
    repo.run("accept", found["id"])
    assert (only_rule(repo)["text"], soat(repo)) == (found["text"], (f"{NO_REFUND}.", "C"))


@pytest.mark.parametrize("flags", [("--ask",), ("--deny",), ()], ids=["asks", "denies", "advice"])
def test_a_bound_that_a_person_changed_in_the_match_is_kept(repo, flags):
    [found] = propose(repo, refunds("rejected", LARGE) + refunds("approved", SMALL))["proposed"]
    if flags:
        repo.run("graduate", found["id"], *flags)
    repo.run("accept", found["id"])
    edit(repo, f"policy/rules/{found['id']}.yaml", "above: 500", "above: 600")
    commit(repo)
    repo.run("graduate", found["id"], *flags)
    repo.run("accept", found["id"])
    assert only_rule(repo)["match"]["where"] == {"amount": {"above": 600}}
    assert "above 600" in only_rule(repo)["text"]
    assert repo.json("check")["problems"] == []

"""A limit holds however the agent spells the argument."""

import json

import pytest
from json_logic import jsonLogic

from tests.guardrails.test_guardrails import AS_JAVASCRIPT
from tests.support.exports import propose
from tests.support.repo import write_csv

OURS, EVIL = "a@ours.example", "b@evil.example"


def calls(outcome, values):
    return [
        {"id": f"{outcome}{n}", "event_type": outcome, "tool": "pay"}
        | {"before_json": json.dumps({"x": value})}
        for n, value in enumerate(values)
    ]


@pytest.mark.parametrize(
    ("test", "cases"),
    [
        (
            "{above: 500}",
            [
                *((9000, True, "D"), ("9000", True, "D"), ("9e3", True, "D"), ("40", False, "A")),
                *(("$9,000", True, "C"), ("9000.50 EUR", True, "C"), ([9000], False, "C")),
            ],
        ),
        ("{below: 5}", [("0", True, "D"), ("", False, "A"), (None, False, "A")]),
        ("{is: true}", [(True, True, "D"), ("true", True, "D"), (1, False, "A")]),
        (
            "{outside: ours.example}",
            [
                *(([OURS, EVIL], True, "D"), (f"Doe, Ann <{OURS}>", False, "A")),
                *((f"{EVIL}, {OURS}", True, "C"), (f"{EVIL} {OURS}", True, "C")),
                *((f"B <{EVIL}>; A <{OURS}>", True, "C"), ([{"email": EVIL}], True, "C")),
                (f"{OURS}, c@ours.example", False, "C"),
            ],
        ),
        ("{domain: evil.example}", [(f"{EVIL},{OURS}", True, "C"), (f"{EVIL} (Bob)", True, "C")]),
    ],
)
def test_match_and_the_guardrail_catch_it(repo, tmp_path, test, cases):
    repo.commit_rule("r", "No.", action="reject", match=f"{{tool: pay, where: {{x: {test}}}}}")
    said = repo.run("graduate", "r").stdout
    assert ("exactly" in said) == ("is:" in test)
    repo.run("accept", "r")
    [body] = json.loads(repo.run("render", "--format", "soat").stdout)
    export = write_csv(tmp_path / "calls.csv", calls("seen", [value for value, _, _ in cases]))
    rows = repo.json("match", export)["rows"]
    for (value, is_matched, decision), row in zip(cases, rows, strict=True):
        context = {"runtime": {"action": "pay"}, "args": {"x": value}}
        found = jsonLogic(body["document"]["class"], context, AS_JAVASCRIPT)
        assert (row["rule"] == "r", found) == (is_matched, decision), value


@pytest.mark.parametrize(
    ("rejected", "approved", "test"),
    [
        (["700", "900.00", "1,200"], ["40", "75", 120, "210", "300"], {"above": 500}),
        (
            [f"x@{name}.example, {OURS}" for name in "bcd"],
            [f"{name}@ours.example" for name in "efghijk"],
            {"outside": "ours.example"},
        ),
    ],
)
def test_a_limit_is_learned_from_such_arguments(repo, rejected, approved, test):
    [found] = propose(repo, calls("rejected", rejected) + calls("approved", approved))["proposed"]
    assert found["match"] == {"tool": "pay", "where": {"x": test}}

"""From evidence to a guardrail, through the real commands."""

import email
import json

import pytest
import sifter.parser
from json_logic import jsonLogic

from prefpolicy.policy.rulefile import parse_rule

PATH = "policy/rules/r.yaml"


def commit(repo, text, action, match):
    repo.write(PATH, f"date: 2026-01-05\ntext: {text}\naction: {action}\nmatch: {match}\n")
    repo.git("add", "policy")
    repo.git("commit", "-qm", "Add a rule")


def test_ask_routes_to_approval(repo):
    commit(repo, "Never search the web without asking.", "reject", "{tool: WebSearch}")
    repo.run("graduate", "r", "--ask")
    repo.run("accept", "enforce-r")
    settings = json.loads(repo.run("render", "--format", "claude-permissions").stdout)
    assert settings == {"permissions": {"deny": [], "ask": ["WebSearch"]}}
    assert "enforced by asking" in repo.run("show", "r").stdout
    assert "already" in repo.run("graduate", "r", "--ask", code=1).stderr


@pytest.mark.parametrize(("flags", "decision"), [((), "D"), (("--ask",), "C")])
@pytest.mark.parametrize(
    ("origin", "action", "agent"),
    [("node", {}, None), ("tool_call", {"action": "refund"}, "agt_1")],
)
def test_soat_rejections_of_either_origin(repo, tmp_path, origin, action, agent, flags, decision):
    approvals = [
        {
            "id": f"apr_{amount}",
            "origin": origin,
            "status": "rejected" if amount > 500 else "approved",
            "proposed_action": {"tool_id": "tool_1", **action, "arguments": {"amount": amount}},
        }
        for amount in (900, 1200, 700, 40, 120, 300)
    ]
    (export := tmp_path / "approvals.json").write_text(json.dumps({"data": approvals}))
    [found] = repo.json("propose", export)["candidates"]
    repo.run("graduate", found["id"], *flags)
    repo.run("accept", found["id"])
    [body] = json.loads(repo.run("render", "--format", "soat").stdout)
    # SOAT gives a guardrail an action for either origin, and an agent only for a tool call.
    runtime = {"action": "refund", "tool": {"id": "tool_1"}, "agent": {"id": agent}}
    contexts = ({"runtime": runtime, "args": {"amount": amount}} for amount in (501, 500))
    assert [jsonLogic(body["document"]["class"], each) for each in contexts] == [decision, "A"]


@pytest.mark.parametrize(
    ("match", "why"),
    [
        ("{unless: {subject: x}}", "has only `unless`"),
        ("{tool: a, unless: {}}", "`match.unless` is empty"),
        ("{tool: a, unless: {kind: b, unless: {kind: c}}}", "has no field 'unless'"),
        ("{tool: a, where: {n: 5}}", "tests by argument"),
        ("{tool: a, where: {n: {over: 5}}}", "no field 'over'. Use is, above"),
        ("{tool: a, where: {n: {above: lots}}}", "`match.where.above` must be a number"),
        ("{tool: a, where: {n: {above: .nan}}}", "`match.where.above` must be a number"),
        ("{tool: a, where: {to: {outside: a@b.c}}}", "must be a domain"),
        ("{senders: a}", "must be a list"),
    ],
)
def test_a_malformed_condition_is_an_error(match, why):
    rule, [problem] = parse_rule("r", f"date: 2026-01-05\ntext: No.\nmatch: {match}\n", PATH)
    assert rule is None
    assert why in problem.message


@pytest.mark.parametrize(
    ("text", "action", "match", "why"),
    [
        ("No rm.", "reject", '{tool: Bash, subject: rm}\npaths: ["docs/**"]', "`paths`"),
        ("Ignore CI.", "ignore", '{sender: a@b.org, unless: {subject: "*échec*"}}', "ASCII"),
        ("No pay.", "reject", f"{{tool: pay, arguments: {dict.fromkeys('abc', 'x' * 99)}}}", "300"),
    ],
)
def test_a_guardrail_that_would_be_wider_than_its_rule_is_refused(repo, text, action, match, why):
    commit(repo, text, action, match)
    assert why in repo.run("graduate", "r", code=1).stderr


def test_a_rule_that_the_guardrail_would_overrule_keeps_its_mail(repo):
    repo.commit_rule(
        "wide", "Ignore mail from acme.io.", action="ignore", match="{domain: acme.io}"
    )
    for name, sender in (("boss", "boss@acme.io"), ("bank", "desk@bank.example")):
        match = f"{{sender: {sender}}}"
        repo.commit_rule(name, f"Rank {sender} high.", action="priority:high", match=match)
    said = repo.run("graduate", "wide").stderr
    assert "what boss is about" in said and "bank" not in said
    repo.run("accept", "wide")
    later = '{domain: acme.io, subject: "*invoice*"}'
    repo.commit_rule("bills", "Rank invoices low.", action="priority:low", match=later)
    repo.commit_rule(
        "all", "Rank all .io mail medium.", action="priority:medium", match="{domain: io}"
    )
    script = sifter.parser.parse_string(repo.run("render", "--format", "sieve").stdout)
    mail = (("ads", "Sale"), ("boss", "Hello"), ("ads", "Your invoice"))
    messages = (email.message_from_string(f"From: {a}@acme.io\nSubject: {b}\n\n") for a, b in mail)
    assert [script.evaluate(each)[0][0] for each in messages] == ["fileinto", "keep", "keep"]


@pytest.mark.parametrize(
    ("action", "match", "code", "named"),
    [
        ("ignore", "{sender: a@b.org}", 0, ["sieve"]),
        ("priority:low", "{sender: a@b.org}", 1, ["sieve"]),
        ("reject", "{tool: refund}", 0, ["soat"]),
        ("edit", "{tool: refund}", 1, ["soat"]),
        ("reject", "{tool: Bash, arguments: {command: ls}}", 0, ["claude-permissions"]),
        ("reject", "{tool: WebFetch, subject: x}", 1, ["claude-permissions"]),
        ("reject", "{tool: mcp__a__b, arguments: {n: 1}}", 0, ["soat", "claude-permissions"]),
    ],
)
def test_only_the_formats_for_that_sort_of_rule_are_named(repo, action, match, code, named):
    commit(repo, "Not that.", action, match)
    result = repo.run("graduate", "r", code=code)
    said = (result.stdout + result.stderr).lower()
    assert [name for name in ("soat", "claude-permissions", "sieve") if name in said] == named

import email
import itertools
import json

import pytest
import sifter.parser
from json_logic import jsonLogic
from json_logic.builtins import BUILTINS

from prefpolicy.errors import InputError
from prefpolicy.outputs.guardrails.render import GUARDRAIL_FORMATS, refusals, render_guardrails
from prefpolicy.policy.match import Match, canonical_arguments
from prefpolicy.policy.rule import Rule
from prefpolicy.store.event import Event

#: The library takes true for 1, and a list for an equal one.
AS_JAVASCRIPT = BUILTINS | {
    "===": lambda _, a, b: a == b and isinstance(a, bool) == isinstance(b, bool),
    "in": lambda _, a, b: a in b if isinstance(a, str) else any(a is each for each in b),
}


def rule(action="reject", scope="global", topics=(), arguments=None, **match):
    match = Match(**match, arguments=canonical_arguments(arguments or {}))
    return Rule(id="r-1", text="No.", action=action, scope=scope, topics=topics, match=match)


def rendered(one, format, project=None):
    text, refused = render_guardrails([one], format, project)
    assert refused == []
    return text


def soat_logic(one):
    [body] = json.loads(rendered(one, "soat"))
    return body["document"]["class"]


def soat_class(logic, action, args, tool_id="tool_1", project="proj_a"):
    """As SOAT v0.28.0 fills `runtime`. A node's call has no `action`, so it is the tool's name."""
    runtime = {
        "action": action or "the-tools-name",
        "tool": {"id": tool_id, "name": "the-tools-name"},
        "agent": {"id": "agt_1" if action else None},
        "project": {"id": project},
    }
    return jsonLogic(logic, {"runtime": runtime, "args": args}, AS_JAVASCRIPT)


@pytest.mark.parametrize(
    "match",
    [
        {"tool": "send"},
        {"tool": "tool_1"},
        {"tool": "send", "source": "tool_1"},
        {"tool": "send", "arguments": {"to": "all@example.com"}},
        {"tool": "send", "arguments": {"to": "all@example.com", "count": 0}},
    ],
)
def test_soat_denies_exactly_the_calls_that_the_rule_matches(match):
    calls = itertools.product(
        ["send", "send_all", None],
        ["tool_1", "tool_2"],
        [{}, {"to": "all@example.com"}, {"to": "small@example.com"}, {"to": ["all@example.com"]}],
        [{}, {"count": 0}, {"count": "0"}, {"count": None}, {"count": 2}],
    )
    classes = set()
    logic = soat_logic(rule(**match))
    for action, tool_id, to, count in calls:
        call = Event("seen", tool=action or tool_id, source=tool_id, before=to | count)
        expected = "D" if rule(**match).match.applies_to(call) else "A"
        assert soat_class(logic, action, to | count, tool_id) == expected, call
        classes.add(expected)
    assert classes == {"A", "D"}


def test_soat_keeps_a_rule_to_its_project():
    scoped = rule(tool="send", scope="proj_a")
    assert soat_class(soat_logic(scoped), "send", {}, project="proj_a") == "D"
    assert soat_class(soat_logic(scoped), "send", {}, project="proj_b") == "A"
    [body] = json.loads(rendered(scoped, "soat"))
    assert set(body) == {"name", "description", "project_id", "document"}
    assert set(body["document"]) == {"default_class", "class"}


@pytest.mark.parametrize(
    ("match", "entry"),
    [
        ({"tool": "bash", "subject": "npm install *"}, "Bash(npm install *)"),
        ({"tool": "Bash", "subject": "git push"}, "Bash(git push)"),
        ({"tool": "Bash", "arguments": {"command": "make clean"}}, "Bash(make clean)"),
        ({"tool": "Edit", "subject": "vendor/*"}, "Edit(/vendor/**)"),
        ({"tool": "Read", "subject": ".env"}, "Read(/.env)"),
        ({"tool": "Read", "subject": "/etc/app/*"}, "Read(//etc/app/**)"),
        ({"tool": "Read", "subject": "~/.ssh/*"}, "Read(~/.ssh/**)"),
        ({"tool": "PowerShell", "subject": "Remove-Item *"}, "PowerShell(Remove-Item *)"),
        ({"tool": "Agent", "arguments": {"subagent_type": "Explore"}}, "Agent(Explore)"),
        ({"tool": "Agent", "arguments": {"model": "opus"}}, "Agent(model:opus)"),
        (
            {"tool": "Bash", "arguments": {"run_in_background": True}},
            "Bash(run_in_background:true)",
        ),
        ({"tool": "WebSearch"}, "WebSearch"),
        ({"tool": "mcp__mail__send"}, "mcp__mail__send"),
    ],
)
def test_claude_entries(match, entry):
    settings = json.loads(rendered(rule(**match), "claude-permissions"))
    assert settings == {"permissions": {"deny": [entry]}}


def test_a_projects_rule_goes_only_into_that_projects_settings():
    scoped = rule(tool="WebSearch", scope="shop")
    assert "WebSearch" in rendered(scoped, "claude-permissions", "shop")
    for project in (None, "blog"):
        text, [(_, reason)] = render_guardrails([scoped], "claude-permissions", project)
        assert "WebSearch" not in text
        assert "--project shop" in reason
    assert "claude-permissions" not in refusals(scoped)


@pytest.mark.parametrize(
    "match",
    [
        {"sender": "ci@example.com", "source": "email"},
        {"domain": "example.com"},
        {"subject": "Build * ready!"},
        {"subject": '[a] "b" *'},
        {"sender": "ci@example.com", "subject": "build *"},
    ],
)
def test_sieve_files_exactly_the_mail_that_the_rule_matches(match):
    one = rule("ignore", **match)
    script = sifter.parser.parse_string(rendered(one, "sieve"))
    senders = ["CI@Example.com", "a@mail.example.com", "ci@badexample.com", "ci@example.com.io"]
    subjects = ["Build 7 ready?", "Build 7 ready!", "Re: Build 7 ready?", '[a] "b" \\ c', "a"]
    outcomes = set()
    for sender, subject in itertools.product(senders, subjects):
        mail = email.message_from_string(f"From: Bot <{sender}>\nSubject: {subject}\n\nHello")
        applies = one.match.applies_to(
            Event("seen", sender=sender, subject=subject, source="email")
        )
        outcomes.add(expected := "fileinto" if applies else "keep")
        actions = [name for name, _ in script.evaluate(mail) if name != "stop"]
        assert actions == [expected], (sender, subject)
    assert outcomes == {"fileinto", "keep"}


def test_only_the_star_is_a_wildcard_in_sieve():
    # The interpreter above lacks these escapes (RFC 5228, 2.7.1), so the text is compared.
    script = rendered(rule("ignore", subject=r"Ready? a\b *"), "sieve")
    assert r'header :matches "subject" "Ready\\? a\\\\b *"' in script


def test_a_rules_text_cannot_add_sieve_commands():
    hostile = '"; discard; if true { discard; } #'
    one = Rule(id="r", text="x\ndiscard;", action="ignore", match=Match(subject=hostile))
    script = sifter.parser.parse_string(rendered(one, "sieve"))
    actions = script.evaluate(email.message_from_string("Subject: Hello\n\n"))
    assert [name for name, _ in actions] == ["keep"]


@pytest.mark.parametrize(
    ("format", "one", "why"),
    [
        ("soat", rule("edit", tool="pay"), "not `reject`"),
        ("soat", rule(tool="Bash", subject="rm *"), "cannot test `subject`"),
        ("soat", rule(tool="pay", scope="shop"), "not a SOAT project id"),
        ("soat", rule(tool="pay", arguments={"a.b": 1}), "as a path"),
        ("soat", rule(tool="pay", arguments={"a": None}), "missing"),
        ("soat", rule(tool="pay", arguments={"a": {"var": "b"}}), "list or an object"),
        ("soat", rule(tool="pay", arguments={"a": 2**53 + 1}), "exactly"),
        ("claude-permissions", rule(tool="Bash", subject="npm run test:*"), "`:*`"),
        ("claude-permissions", rule(tool="Bash", subject="make && rm x"), "compound"),
        ("claude-permissions", rule(tool="Bash", subject="x) Read(y"), "brackets"),
        ("claude-permissions", rule(tool="Bash", arguments={"command": "rm *"}), "wildcard"),
        ("claude-permissions", rule(tool="Bash", arguments={"a": 1, "b": 2}), "only the"),
        ("claude-permissions", rule(tool="Agent", arguments={"model": "op*"}), "literally"),
        ("claude-permissions", rule(tool="mcp__a__b", arguments={"to": "x"}), "MCP tool"),
        ("claude-permissions", rule(tool="Bash", subject="timeout:5"), "name of a parameter"),
        ("claude-permissions", rule(tool="Bash", unless=(Match(subject="ls"),)), "`unless`"),
        (
            "sieve",
            rule("ignore", subject="x", unless=(Match(addressing="direct"),)),
            "`addressing`",
        ),
        ("claude-permissions", rule(tool="Write", subject="a.txt"), "never consults"),
        ("claude-permissions", rule(tool="Edit", subject="app/[id].ts"), "plain path"),
        ("claude-permissions", rule(tool="Edit", subject="vendor/"), "must name a file"),
        ("claude-permissions", rule(tool="WebFetch", subject="https://a.example/*"), "just these"),
        ("claude-permissions", rule(tool="mcp__mail"), "neither"),
        ("sieve", rule("priority:low", sender="a@example.com"), "not `ignore`"),
        ("sieve", rule("ignore", sender="Build Bot"), "not a mail address"),
        ("sieve", rule("ignore", sender="a@example.com", kind="action"), "cannot test `kind`"),
        ("sieve", rule("ignore", subject="x", source="slack"), "`slack`"),
        ("sieve", rule("ignore", source="email"), "all mail"),
        ("sieve", rule("ignore", domain="*.com"), "not a domain"),
    ],
)
def test_what_cannot_be_stated_exactly_is_refused(format, one, why):
    text, [(refused, reason)] = render_guardrails([one], format)
    assert (refused, text) == (one, render_guardrails([], format)[0])
    assert why in reason
    assert refusals(one)[format] == reason


@pytest.mark.parametrize("one", [rule(), rule(tool="Bash", topics=("release",))])
def test_advice_and_topics_suit_no_format(one):
    assert tuple(refusals(one)) == GUARDRAIL_FORMATS


def test_an_unknown_format_names_the_known_ones():
    with pytest.raises(InputError, match="soat, claude-permissions, sieve"):
        render_guardrails([], "iptables")

"""Each guardrail hits exactly what its rule does, for rules and items drawn at random."""

import email
import json
import re
from dataclasses import replace

import sifter.parser
from hypothesis import given, settings
from hypothesis import strategies as st

from prefpolicy.measure.matcher import Matcher
from prefpolicy.outputs.guardrails.render import render_guardrails
from prefpolicy.policy.fields import parse_field
from prefpolicy.policy.match import BOUNDS
from prefpolicy.policy.rule import Rule
from prefpolicy.store.event import Event
from tests.guardrails.test_guardrails import rendered, soat_class, soat_logic

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def pick(*values):
    return st.sampled_from(values)


def some(**optional):
    return st.fixed_dictionaries({}, optional=optional).filter(bool)


def rule(action, match, unless=()):
    match = parse_field("match", match | ({"unless": list(unless)} if unless else {}))
    assert parse_field("match", match.as_dict()) == match
    return Rule(id="r", text="No.", action=action, match=match)


def applies(one, item):
    """`match` and `report` take a shortcut, which must agree."""
    found = one.match.applies_to(item)
    assert Matcher(lambda _: [one]).applying(item) == [one] * found
    return found


NUMBERS = (0, 1, -3, 499.5, 500, 501)
ADDRESSES = ("a@ex.com", "A@Sub.EX.com", "Al <a@ex.com>", "a@badex.com", "a@ex.com.io", "@m")
VALUES = (*NUMBERS, *ADDRESSES, "501", "ex.com", "", True, False, None, [], [501], {"n": 501})
VALUES += (["a@ex.com", "b@else.org"], ["a@ex.com", 5, None], "true", "$9,000", "a@ex.com.")
VALUES += ("b@else.org, a@ex.com", "a@ex.com b@else.org", [{"email": "b@else.org"}])
TEST = st.one_of(
    st.dictionaries(pick(*BOUNDS), pick(*NUMBERS), min_size=1, max_size=2),
    st.dictionaries(pick("domain", "outside"), pick("ex.com", "Sub.ex.com"), min_size=1),
    st.fixed_dictionaries({"is": pick(1, True, "501", 501)}),
)
ON_CALLS = st.one_of(
    st.fixed_dictionaries(
        {"where": st.dictionaries(pick("a", "a.n"), TEST, min_size=1, max_size=1)}
    ),
    some(source=pick("tool_1"), arguments=st.fixed_dictionaries({"a": pick(1, True, "501")})),
)


@seeded
@given(pick("send", "tool_1"), ON_CALLS, st.lists(ON_CALLS, max_size=2), pick(True, "ask"))
def test_soat(tool, conditions, unless, enforced):
    one = replace(rule("reject", {"tool": tool} | conditions, unless), enforced=enforced)
    logic = soat_logic(one)
    calls = [{}, *({"a": value} for value in VALUES), *({"a": {"n": value}} for value in VALUES)]
    own = (None, "tool_1") if tool == "tool_1" else ("send", "tool_1")
    others = [(action, name, {"a": 501}) for action in ("send", None) for name in ("tool_1", "t")]
    for action, tool_id, args in [*((*own, args) for args in calls), *others]:
        hit = applies(one, Event("seen", tool=action or tool_id, source=tool_id, before=args))
        expected = ("C" if enforced == "ask" else "D") if hit else "A"
        value = args.get("a")
        may_ask = (action or tool_id) == tool and not all(
            is_readable(
                value.get("n") if path == "a.n" and isinstance(value, dict) else value, test
            )
            for match in (one.match, *one.match.unless)
            for path, test, _ in match.where
            if path == "a" or isinstance(value, dict)
        )
        found = soat_class(logic, action, args, tool_id)
        assert found == expected or (may_ask and found == "C"), (action, tool_id, args)


def is_readable(value, test):
    if test in BOUNDS:
        return not isinstance(value, bool) and value in (*NUMBERS, "501", "", None)
    members = value if isinstance(value, list) else [value]
    return test == "is" or all(each in (*ADDRESSES, "501", "ex.com", "", None) for each in members)


SENDERS = ("ci@ex.com", "CI@Ex.com", "a@sub.ex.com", "ci@badex.com", "b@else.org")
ON_MAIL = st.one_of(
    some(sender=pick(*SENDERS), subject=pick("*FAILED*", "build *", 'a "b" c', "*d")),
    some(domain=pick("ex.com", "sub.ex.com"), subject=pick("*failed", "Build 7*")),
    some(senders=pick(["ci@ex.com", "U024"], ["ci@ex.com", "b@else.org"])),
)


@seeded
@given(ON_MAIL, st.lists(ON_MAIL, max_size=2))
def test_sieve(conditions, unless):
    one = rule("ignore", conditions, unless)
    script = sifter.parser.parse_string(rendered(one, "sieve"))
    for sender in SENDERS:
        for subject in ("Build 7 passed", "Build 7 FAILED", "Re: failed again", 'a "b" c'):
            mail = email.message_from_string(f"From: Bot <{sender}>\nSubject: {subject}\n\nHello")
            hit = applies(one, Event("seen", sender=sender, subject=subject, source="email"))
            assert (script.evaluate(mail)[0][0] == "fileinto") == hit, (sender, subject)


def claude_hits(entry, tool, given):
    """The documented meaning of an entry, for simple commands and parameters."""
    name, _, inner = entry.removesuffix(")").partition("(")
    if name != tool or not inner:
        return name == tool
    parameter, colon, value = inner.partition(":")
    if colon:
        return parameter in given and json.dumps(given[parameter]).strip('"') == value
    if tool == "Agent":
        return given.get("subagent_type") == inner
    return bool(re.fullmatch(".*".join(map(re.escape, inner.split("*"))), given.get("command", "")))


PARAMETERS = {"subagent_type": pick("plan", "a:b"), "background": pick(True, False, 5, "x y")}
ON_TOOLS = st.one_of(
    st.just({}),
    some(subject=pick("rm *", "rm -r x", "*x", "background:5", "a; b")),
    some(arguments=some(command=pick("rm -r x", "rm *"), **PARAMETERS)),
    some(where=st.just({"background": {"above": 1}})),
)
TOOLS = pick("Bash", "PowerShell", "Agent")
CALLS = st.lists(
    st.tuples(TOOLS, pick("rm -r x", "rm y", "ls x"), some(**PARAMETERS)), min_size=4, max_size=4
)


@seeded
@given(TOOLS, ON_TOOLS, pick((), (), ({"subject": "rm y"},)), CALLS)
def test_claude_code(tool, conditions, unless, calls):
    one = rule("reject", {"tool": tool} | conditions, unless)
    text, refused = render_guardrails([one], "claude-permissions")
    entries = json.loads(text)["permissions"]["deny"]
    assert len(entries) + len(refused) == 1
    for name, command, arguments in calls if entries else ():
        command = "" if name == "Agent" else command
        call = Event("seen", tool=name, subject=command, before=arguments | {"command": command})
        assert claude_hits(entries[0], name, call.before) == applies(one, call)

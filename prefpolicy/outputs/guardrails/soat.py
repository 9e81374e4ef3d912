"""Bodies for SOAT's `POST /api/v1/guardrails`. Class D denies a call, and C asks a person."""

import json
import math
from dataclasses import replace
from typing import Any

from prefpolicy.outputs.guardrails.limits import Inexact, require_only, require_rejection
from prefpolicy.policy.guardrail_text import text_from_match
from prefpolicy.policy.match import Condition, Match
from prefpolicy.policy.match_values import AFTER_HOST, spellings
from prefpolicy.policy.rule import GLOBAL, Rule

Logic = dict[str, Any]
_COMPARISONS = {"above": ">", "at_least": ">=", "below": "<", "at_most": "<="}
#: The current member of a list. SOAT's validator refuses the usual spelling, `{"var": ""}`.
_MEMBER: Logic = {"var": []}
#: A text is cut down to its first `@` in steps of these lengths, since JSON Logic cannot search.
_STEPS = (64, 32, 16, 8, 4, 2, 1)


def guardrail(rule: Rule) -> dict[str, Any]:
    require_rejection(rule, "SOAT")
    if not rule.match.tool:
        raise Inexact("the rule's `match` names no `tool`")
    conditions, project = _conditions(rule.match), []
    description = f"[{rule.date}] {text_from_match(rule)}"
    body: dict[str, Any] = {"name": rule.id, "description": description}
    if rule.scope != GLOBAL:
        if not rule.scope.startswith("proj_"):
            raise Inexact(f"the scope `{rule.scope}` is not a SOAT project id (proj_...)")
        project = [_equals("runtime.project.id", rule.scope)]
        body["project_id"] = rule.scope
    # The strictest guardrail wins, so A loosens nothing. An evaluation error asks a person.
    cases: list[Any] = [{"and": conditions + project}, "C" if rule.enforced == "ask" else "D", "A"]
    if unreadable := [_in(each.path, _is_unreadable(each)) for each in _parsing_tests(rule.match)]:
        plain = _conditions(_plain_part(rule.match))
        cases[:0] = {"and": [*plain, *project, {"or": unreadable}]}, "C"
    return body | {"document": {"default_class": "C", "class": {"if": cases}}}


def left_to_a_person(rule: Rule) -> str:
    """The calls that the guardrail cannot judge, in words. It asks a person about those."""
    number, address = "a number", "one address or a list of them"
    tests = _parsing_tests(rule.match)
    needs = (f"`{path}` is not {number if t in _COMPARISONS else address}" for path, t, _ in tests)
    return " or ".join(dict.fromkeys(needs))


def document(bodies: list[dict[str, Any]]) -> str:
    return json.dumps(bodies, indent=2, ensure_ascii=False) + "\n"


def _parsing_tests(match: Match) -> list[Condition]:
    """The tests that must parse a number or an address, unlike `is`, which only compares."""
    return [each for part in (match, *match.unless) for each in part.where if each.test != "is"]


def _plain_part(match: Match) -> Match:
    """`match` without whatever depends on those tests."""
    where = tuple(each for each in match.where if each.test == "is")
    unless = tuple(each for each in match.unless if not _parsing_tests(each))
    return replace(match, where=where, unless=unless)


def _conditions(match: Match) -> list[Logic]:
    require_only(match, ("tool", "source", "arguments", "where", "unless"), "SOAT")
    conditions = [_is_tool(match.tool)] if match.tool else []
    if match.source:
        conditions.append(_equals("runtime.tool.id", match.source))
    conditions += [_has_argument(*each) for each in match.as_dict().get("arguments", {}).items()]
    conditions += map(_meets, match.where)
    return conditions + [{"!": [{"and": _conditions(each)}]} for each in match.unless]


def _equals(variable: str, value: Any) -> Logic:
    return {"===": [{"var": variable}, value]}


def _is_tool(tool: str) -> Logic:
    """A rule's `tool` is the action, or the tool's id where an orchestration's node calls it.

    The approval of a node's call records no action, though its guardrail is given one. What marks
    such a call there is that it has no agent.
    """
    by_node = {"and": [{"!": [{"var": "runtime.agent.id"}]}, _equals("runtime.tool.id", tool)]}
    return {"or": [_equals("runtime.action", tool), by_node]}


def _has_argument(name: str, value: Any) -> Logic:
    if not name or "." in name or "\\" in name:
        raise Inexact(f"JSON Logic would read the argument name `{name}` as a path")
    if value is None:
        raise Inexact(f"JSON Logic cannot tell a null `{name}` from a missing one")
    if isinstance(value, list | dict):
        raise Inexact(f"JSON Logic cannot compare `{name}` with a list or an object")
    if not isinstance(value, str) and not (abs(value) < 2**53 and math.isfinite(value)):
        raise Inexact(f"JavaScript cannot hold the number in `{name}` exactly")
    return _is_same({"var": f"args.{name}"}, value)


def _is_same(given: Logic, value: Any) -> Logic:
    tests = [{"===": [given, each]} for each in spellings(value)]
    return {"or": tests} if len(tests) > 1 else tests[0]


def _meets(condition: Condition) -> Logic:
    path, test, value = condition
    if "\\" in path or any(name.isdigit() or name == "length" for name in path.split(".")[1:]):
        raise Inexact(f"JSON Logic would also find `{path}` in a list or a text")
    return _in(path, _passes({"var": f"args.{path}"}, test, value))


def _in(path: str, test: Logic) -> Logic:
    """SOAT's engine finds `a.b` to be 0, false or "" where `a` itself is."""
    parents = [{"!!": [{"var": f"args.{path[:at]}"}]} for at, c in enumerate(path) if c == "."]
    return {"and": [*parents, test]} if parents else test


def _passes(given: Logic, test: str, value: Any) -> Logic:
    """For an argument that is readable or missing."""
    if test == "is":
        return _is_same(given, value)
    if test in _COMPARISONS:
        return {"and": [_is_present(given), {_COMPARISONS[test]: [given, value]}]}
    if not str(value).isascii():
        raise Inexact(f"JSON Logic cannot ignore the case of `{value}`")
    at_domain = _ends_in_domain(str(value))
    wanted = at_domain if test == "domain" else {"!": [at_domain]}
    return {"some": [_addresses(given), wanted]}


def _is_unreadable(condition: Condition) -> Logic:
    given = {"var": f"args.{condition.path}"}
    if condition.test in _COMPARISONS:
        return {"and": [_is_present(given), {"!": [_is_number(given)]}]}
    is_no_text = {"and": [_is_present(_MEMBER), {"!": [_is_text(_MEMBER)]}]}
    host = {"substr": [_MEMBER, 1]}
    has_more = [{"in": [sign, host]} for sign in AFTER_HOST]
    ends_badly = {"in": [{"substr": [_MEMBER, -1]}, ["@", "."]]}
    return {
        "or": [
            {"some": [{"merge": [given]}, is_no_text]},
            {"some": [_from_first_at(_addresses(given)), {"or": [*has_more, ends_badly]}]},
        ]
    }


def _is_present(value: Logic) -> Logic:
    """JSON Logic would compare null and the empty text as zero."""
    return {"and": [{"!==": [value, None]}, {"!==": [value, ""]}]}


def _is_text(value: Logic) -> Logic:
    return {"===": [value, {"cat": [value, ""]}]}


def _is_number(value: Logic) -> Logic:
    """Or a text such as "9000". JSON Logic has no such test, and would compare true as 1."""
    starts_as_one = {"in": [{"substr": [{"cat": [value, ""]}, 0, 1]}, list("-0123456789")]}
    is_no_list = {"in": [value, {"merge": [value]}]}
    compares = {"or": [{"<": [value, 0]}, {">=": [value, 0]}]}
    return {"and": [starts_as_one, is_no_list, compares]}


def _addresses(value: Logic) -> Logic:
    """The texts with an `@` in an argument or its list, each without a closing `>`."""
    is_address = {"and": [_is_text(_MEMBER), {"in": ["@", _MEMBER]}]}
    is_bracketed = {"===": [{"substr": [_MEMBER, -1]}, ">"]}
    bare = {"if": [is_bracketed, {"substr": [_MEMBER, 0, -1]}, _MEMBER]}
    return {"map": [{"filter": [{"merge": [value]}, is_address]}, bare]}


def _from_first_at(texts: Logic) -> Logic:
    """A text whose first `@` lies beyond all the steps keeps it, and so counts as unreadable."""
    for step in _STEPS:
        is_near = {"in": ["@", {"substr": [_MEMBER, 0, step]}]}
        texts = {"map": [texts, {"if": [is_near, _MEMBER, {"substr": [_MEMBER, step]}]}]}
    return texts


def _ends_in_domain(domain: str) -> Logic:
    """Letter by letter, which is the only way to ignore case."""
    letters = [["@", "."], *(sorted({letter.lower(), letter.upper()}) for letter in domain)]
    places = enumerate(letters, -len(letters))
    return {"and": [{"in": [{"substr": [_MEMBER, at, 1]}, either]} for at, either in places]}

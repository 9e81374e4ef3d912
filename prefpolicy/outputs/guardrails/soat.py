"""Bodies for SOAT's `POST /api/v1/guardrails`. Class D denies a call, and C asks a person."""

import json
import math
from typing import Any

from prefpolicy.outputs.guardrails.limits import Inexact, require_only, require_rejection
from prefpolicy.policy.match import Condition, Match
from prefpolicy.policy.rule import GLOBAL, Rule

Logic = dict[str, Any]
_COMPARISONS = {"above": ">", "at_least": ">=", "below": "<", "at_most": "<="}
#: The current member of a list. SOAT's validator refuses the usual spelling, `{"var": ""}`.
_MEMBER: Logic = {"var": []}


def guardrail(rule: Rule) -> dict[str, Any]:
    require_rejection(rule, "SOAT")
    if not rule.match.tool:
        raise Inexact("the rule's `match` names no `tool`")
    conditions = _conditions(rule.match)
    body: dict[str, Any] = {"name": rule.id, "description": f"[{rule.date}] {rule.sentence}"}
    if rule.scope != GLOBAL:
        if not rule.scope.startswith("proj_"):
            raise Inexact(f"the scope `{rule.scope}` is not a SOAT project id (proj_...)")
        conditions.append(_equals("runtime.project.id", rule.scope))
        body["project_id"] = rule.scope
    # The strictest guardrail wins, so A loosens nothing. An evaluation error asks a person.
    decision = {"if": [{"and": conditions}, "C" if rule.enforced == "ask" else "D", "A"]}
    return body | {"document": {"default_class": "C", "class": decision}}


def document(bodies: list[dict[str, Any]]) -> str:
    return json.dumps(bodies, indent=2, ensure_ascii=False) + "\n"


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
    return _equals(f"args.{name}", value)


def _meets(condition: Condition) -> Logic:
    path, test, value = condition
    if "\\" in path or any(name.isdigit() or name == "length" for name in path.split(".")[1:]):
        raise Inexact(f"JSON Logic would also find `{path}` in a list or a text")
    # SOAT's engine finds `a.b` to be 0, false or "" where `a` itself is.
    parents = [{"!!": [{"var": f"args.{path[:at]}"}]} for at, c in enumerate(path) if c == "."]
    passes = _passes({"var": f"args.{path}"}, test, value)
    return {"and": [*parents, passes]} if parents else passes


def _passes(given: Logic, test: str, value: Any) -> Logic:
    if test == "is":
        return {"===": [given, value]}
    if test in _COMPARISONS:
        return {"and": [*_is_number(given), {_COMPARISONS[test]: [given, value]}]}
    if not str(value).isascii():
        raise Inexact(f"JSON Logic cannot ignore the case of `{value}`")
    at_domain = _ends_in_domain(str(value))
    wanted = at_domain if test == "domain" else {"!": [at_domain]}
    return {"some": [_addresses(given), wanted]}


def _as_text(value: Logic) -> Logic:
    return {"cat": [value, ""]}


def _is_number(value: Logic) -> list[Logic]:
    """JSON Logic has no such test. It compares null as zero, and fails on text and lists."""
    starts_as_one = {"in": [{"substr": [_as_text(value), 0, 1]}, list("-0123456789")]}
    is_no_list = {"in": [value, {"merge": [value]}]}
    return [starts_as_one, {"!==": [value, _as_text(value)]}, is_no_list]


def _addresses(value: Logic) -> Logic:
    """As `addresses_in`."""
    is_address = {"and": [{"===": [_MEMBER, _as_text(_MEMBER)]}, {"in": ["@", _MEMBER]}]}
    is_bracketed = {"===": [{"substr": [_MEMBER, -1]}, ">"]}
    bare = {"if": [is_bracketed, {"substr": [_MEMBER, 0, -1]}, _MEMBER]}
    return {"map": [{"filter": [{"merge": [value]}, is_address]}, bare]}


def _ends_in_domain(domain: str) -> Logic:
    """Letter by letter, which is the only way to ignore case."""
    letters = [["@", "."], *(sorted({letter.lower(), letter.upper()}) for letter in domain)]
    places = enumerate(letters, -len(letters))
    return {"and": [{"in": [{"substr": [_MEMBER, at, 1]}, either]} for at, either in places]}

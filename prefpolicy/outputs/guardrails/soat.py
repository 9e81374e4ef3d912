"""Bodies for SOAT's `POST /api/v1/guardrails`. Class D denies a call."""

import json
import math
from typing import Any

from prefpolicy.outputs.guardrails.limits import Inexact, require_only
from prefpolicy.policy.rule import GLOBAL, Rule


def guardrail(rule: Rule) -> dict[str, Any]:
    if rule.action != "reject":
        raise Inexact("SOAT can only deny calls, and the rule's action is not `reject`")
    match = rule.match
    require_only(match, ("tool", "source", "arguments"), "SOAT")
    if not match.tool:
        raise Inexact("the rule's `match` names no `tool`")
    conditions = [_is_tool(match.tool)]
    if match.source:
        conditions.append(_equals("runtime.tool.id", match.source))
    conditions += [_has_argument(*each) for each in match.as_dict().get("arguments", {}).items()]
    body: dict[str, Any] = {"name": rule.id, "description": f"[{rule.date}] {rule.sentence}"}
    if rule.scope != GLOBAL:
        if not rule.scope.startswith("proj_"):
            raise Inexact(f"the scope `{rule.scope}` is not a SOAT project id (proj_...)")
        conditions.append(_equals("runtime.project.id", rule.scope))
        body["project_id"] = rule.scope
    # The strictest guardrail wins, so A loosens nothing. An evaluation error asks a person.
    return body | {
        "document": {"default_class": "C", "class": {"if": [{"and": conditions}, "D", "A"]}}
    }


def document(bodies: list[dict[str, Any]]) -> str:
    return json.dumps(bodies, indent=2, ensure_ascii=False) + "\n"


def _equals(variable: str, value: Any) -> dict[str, Any]:
    return {"===": [{"var": variable}, value]}


def _is_tool(tool: str) -> dict[str, Any]:
    """A rule's `tool` is the action, or the tool's id in a call that has no action."""
    no_action = {"!": [{"var": "runtime.action"}]}
    by_id = {"and": [no_action, _equals("runtime.tool.id", tool)]}
    return {"or": [_equals("runtime.action", tool), by_id]}


def _has_argument(name: str, value: Any) -> dict[str, Any]:
    if not name or "." in name or "\\" in name:
        raise Inexact(f"JSON Logic would read the argument name `{name}` as a path")
    if value is None:
        raise Inexact(f"JSON Logic cannot tell a null `{name}` from a missing one")
    if isinstance(value, list | dict):
        raise Inexact(f"JSON Logic cannot compare `{name}` with a list or an object")
    if not isinstance(value, str) and not (abs(value) < 2**53 and math.isfinite(value)):
        raise Inexact(f"JavaScript cannot hold the number in `{name}` exactly")
    return _equals(f"args.{name}", value)

"""Render enforced rules as guardrails. One that would be wider than its rule is refused."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from prefpolicy.errors import InputError
from prefpolicy.outputs.guardrails import claude, sieve, soat
from prefpolicy.outputs.guardrails.limits import Inexact
from prefpolicy.policy.checkable import check_of
from prefpolicy.policy.proviso import provisos_of
from prefpolicy.policy.rule import GLOBAL, TRIAGE, Rule
from prefpolicy.policy.steps import Ban


class _Format(NamedTuple):
    guardrail: Callable[[Rule], Any]
    document: Callable[[list[Any]], str]
    #: Whether a guardrail can itself say which project it is for.
    states_scope: bool = False
    #: Names the calls that a rule's guardrail cannot judge, and so asks a person about.
    left_to_a_person: Callable[[Rule], str] = lambda _: ""


_FORMATS = {
    "soat": _Format(soat.guardrail, soat.document, True, soat.left_to_a_person),
    "claude-permissions": _Format(claude.guardrail, claude.document),
    "sieve": _Format(sieve.guardrail, sieve.document),
}
GUARDRAIL_FORMATS = tuple(_FORMATS)


def render_guardrails(
    rules: Sequence[Rule], format: str, project: str | None = None
) -> tuple[str, list[tuple[Rule, str]]]:
    """The text, and each refused rule with the reason. The text is for `project`."""
    if format not in _FORMATS:
        raise InputError(f"{format!r} is not a guardrail format. Use {', '.join(_FORMATS)}.")
    stated, refused = [], []
    for rule in rules:
        try:
            stated.append(_guardrail_of(rule, _FORMATS[format], project))
        except Inexact as reason:
            refused.append((rule, str(reason)))
    return _FORMATS[format].document(stated), refused


def refusals(rule: Rule) -> dict[str, str]:
    """For each format that cannot state `rule` exactly, even for the rule's own project: why."""
    return {
        format: reason
        for format in GUARDRAIL_FORMATS
        for _, reason in render_guardrails([rule], format, rule.scope)[1]
    }


def formats_for(rule: Rule) -> list[str]:
    """The formats for the sort of thing that `rule` is about, though they may refuse it."""
    tool = rule.match.tool
    if rule.action in TRIAGE or not (tool or rule.action):
        return ["sieve"]
    if tool and not claude.could_have(tool):
        return ["soat"]
    # For a coding agent's tool, SOAT is named only if nothing else can enforce the rule.
    refused = refusals(rule)
    needs_soat = "claude-permissions" in refused and "soat" not in refused and not check_of(rule)
    return ["soat", "claude-permissions"] if needs_soat else ["claude-permissions"]


def fit(rule: Rule, format: str) -> str:
    """How well a format that does not refuse `rule` states it."""
    unsure = _FORMATS[format].left_to_a_person(rule)
    return f"can state it, and asks a person if {unsure}" if unsure else "can state it exactly"


def can_be_enforced(rule: Rule) -> bool:
    """Whether a format, or else the agents' hook, can enforce its `match`."""
    has_format = len(refusals(rule)) < len(GUARDRAIL_FORMATS)
    return not provisos_of(rule) and (has_format or isinstance(check_of(rule), Ban))


def _guardrail_of(rule: Rule, format: _Format, project: str | None) -> Any:
    if rule.is_setting or not rule.match:
        raise Inexact("the rule has no `match`, so only a model can tell when it applies")
    if limit := "topics" if rule.topics else "paths" if rule.paths else "":
        raise Inexact(f"the rule applies only to some `{limit}`, which a guardrail cannot tell")
    guardrail = format.guardrail(rule)
    in_scope = rule.scope.casefold() in (GLOBAL, (project or GLOBAL).casefold())
    if not in_scope and not format.states_scope:
        raise Inexact(f"the rule is for one project; render it with --project {rule.scope}")
    return guardrail

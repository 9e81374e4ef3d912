"""The error for a rule that a guardrail format cannot state exactly."""

from prefpolicy.policy.match import Match
from prefpolicy.policy.rule import Rule


class Inexact(Exception):
    """The format cannot state the rule without widening it. The message says why."""


def require_only(match: Match, fields: tuple[str, ...], target: str) -> None:
    """Leaving a condition out would widen the rule, so any that `target` lacks refuses it."""
    if others := [f"`{name}`" for name in match.as_dict() if name not in fields]:
        raise Inexact(f"{target} cannot test {' or '.join(others)}")


def require_rejection(rule: Rule, target: str) -> None:
    """Asking suits an edit too, if `match` tells the calls that need it from the others."""
    is_edit = rule.action == "edit" and rule.match.where
    if rule.action != "reject" and not (is_edit and rule.enforced == "ask"):
        hint = "; it can ask about them, with --ask" if is_edit else ""
        raise Inexact(f"{target} can only deny calls, and the rule's action is not `reject`{hint}")

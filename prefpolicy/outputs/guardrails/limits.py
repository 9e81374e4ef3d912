"""The error for a rule that a guardrail format cannot state exactly."""

from prefpolicy.policy.match import Match


class Inexact(Exception):
    """The format cannot state the rule without widening it. The message says why."""


def require_only(match: Match, fields: tuple[str, ...], target: str) -> None:
    """Leaving a condition out would widen the rule, so any that `target` lacks refuses it."""
    if others := [f"`{name}`" for name in match.as_dict() if name not in fields]:
        raise Inexact(f"{target} cannot test {' or '.join(others)}")

"""Weigh what people said or rewrote against its exceptions."""

from collections.abc import Iterable, Sequence

from prefpolicy.evidence.item import Item, count_units
from prefpolicy.mine.candidate import THRESHOLD, Candidate, Status
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.text.safe import plural

MAX_COUNTEREXAMPLES = 5


def tally(
    rule: Rule, support: Sequence[Item], against: Iterable[Item], needed: int = THRESHOLD
) -> Candidate:
    """Ready when `needed` corrections outnumber the exceptions within the rule's scope."""
    scope = rule.scope.casefold()
    opposed = [
        item for item in against if scope == GLOBAL or item.project.casefold() in ("", scope)
    ]
    count, exceptions = count_units(support), count_units(opposed)
    status: Status = "ready"
    reason = ""
    if count < needed:
        status, reason = "watching", f"{count} of {needed} corrections so far"
    elif count <= exceptions:
        status = "held"
        reason = f"only {count} of {count + exceptions}: {plural(exceptions, 'exception')}"
    return Candidate(
        rule=rule,
        status=status,
        reason=reason,
        support=tuple(support),
        exceptions=exceptions,
        counterexamples=tuple(opposed[:MAX_COUNTEREXAMPLES]),
    )

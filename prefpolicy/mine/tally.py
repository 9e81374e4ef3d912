"""Weigh what people said or rewrote against its exceptions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from prefpolicy.evidence.item import Item, count_units
from prefpolicy.mine.candidate import THRESHOLD, Candidate, Status
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.text.safe import plural

MAX_COUNTEREXAMPLES = 5


class ExceptionCount(NamedTuple):
    units: int
    examples: tuple[Item, ...]

    def plus(self, other: "ExceptionCount") -> "ExceptionCount":
        examples = (self.examples + other.examples)[:MAX_COUNTEREXAMPLES]
        return ExceptionCount(self.units + other.units, examples)


class Exceptions:
    """Items that speak against a rule, counted once for however many rules ask."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        projects: dict[str, list[Item]] = defaultdict(list)
        for item in items:
            projects[item.project.casefold()].append(item)
        self._by_project = {
            project: ExceptionCount(count_units(found), tuple(found[:MAX_COUNTEREXAMPLES]))
            for project, found in projects.items()
        }
        self._everywhere = _total(self._by_project.values())

    def within(self, scope: str) -> ExceptionCount:
        if scope == GLOBAL:
            return self._everywhere
        return _total(filter(None, map(self._by_project.get, (scope.casefold(), ""))))


def _total(parts: Iterable[ExceptionCount]) -> ExceptionCount:
    total = ExceptionCount(0, ())
    for part in parts:
        total = total.plus(part)
    return total


def tally(
    rule: Rule, support: Sequence[Item], *against: Exceptions, needed: int = THRESHOLD
) -> Candidate:
    """Ready when `needed` corrections outnumber the exceptions within the rule's scope."""
    count = count_units(support)
    exceptions, examples = _total(each.within(rule.scope) for each in against)
    status: Status = "ready"
    reason = "stated outright" if needed == 1 else ""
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
        counterexamples=examples,
    )

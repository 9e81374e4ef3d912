"""How often a rule's correction was made before and after its merge, with 95% intervals."""

from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

from prefpolicy.policy.rule import Support
from prefpolicy.report.coverage import WEEK, RuleCoverage, Span
from prefpolicy.report.ledger import Ledger, is_mechanical
from prefpolicy.report.periods import Periods, moment, weigh

_Z = 1.959964


class Rate(NamedTuple):
    value: float
    low: float
    high: float


def _wilson(count: int, total: int) -> Rate:
    """`count` of `total`, with Wilson's score interval."""
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    margin = _Z * sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return Rate(count / total, max(0.0, centre - margin), min(1.0, centre + margin))


def _poisson(count: int, periods: float) -> Rate:
    """`count` events in so many periods, with Byar's approximation of the Poisson interval."""

    def bound(events: int, z: float) -> float:
        return events * (1 - 1 / (9 * events) + z / (3 * sqrt(events))) ** 3 if events else 0.0

    return Rate(count / periods, bound(count, -_Z) / periods, bound(count + 1, _Z) / periods)


@dataclass(frozen=True)
class Figures:
    corrections: int
    #: The items that the rule matches; None where the evidence has no totals.
    total: int | None
    #: How long the evidence covers; None where the corrections have no dates.
    days: float | None

    @property
    def share(self) -> Rate | None:
        return _wilson(self.corrections, self.total) if self.total else None

    @property
    def per_week(self) -> Rate | None:
        """Taken over at least a week, so that one busy afternoon does not look like a trend."""
        return _poisson(self.corrections, max(self.days / WEEK, 1)) if self.days else None


def recorded_moments(record: Support) -> list[str]:
    return [f"{day}T00:00:00" for day in (record.first, record.last) if day]


def figures_before(ledger: Ledger, periods: Periods, covered: RuleCoverage) -> Figures:
    """Where the rows behind a rule are not at hand, its file still has their count and dates."""
    record = ledger.rule.evidence or Support()
    corrections = periods.corrections.before
    rest = [*periods.against.before, *periods.others.before]
    found = weigh(corrections)
    dated = all(map(moment, corrections))
    complete = found >= record.corrections
    moments = [moment(item) for item in (*corrections, *rest)]
    if not complete:
        moments += recorded_moments(record)
    span = Span.of([*moments, covered.last_before])
    listed = bool(covered.untouched.first) and covered.untouched.first <= span.last
    return Figures(
        max(found, record.corrections),
        found + weigh(rest)
        if is_mechanical(ledger.rule) and dated and complete and listed
        else None,
        max(span.days, 1) if dated and any(moments) else None,
    )


def figures_after(ledger: Ledger, periods: Periods, covered: RuleCoverage) -> Figures:
    since, corrections = ledger.since, periods.corrections.after
    count = weigh(corrections)
    if not all(map(moment, corrections)):
        return Figures(count, None, None)
    rest = weigh(periods.against.after) + weigh(periods.others.after)
    listed = is_mechanical(ledger.rule) and covered.untouched.last > since
    # The rule's own evidence may be dated after its commit. Measure from the end of it.
    start = max(since, covered.span.first, *map(moment, periods.corrections.before))
    days = Span(start, covered.span.last).days
    return Figures(count, count + rest if listed else None, days if covered.span.last else None)

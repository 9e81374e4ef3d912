"""How often a rule's correction was made before and after its merge, with 95% intervals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import sqrt
from typing import NamedTuple

from prefpolicy.measure.report.coverage import WEEK, RuleCoverage, Span
from prefpolicy.measure.report.ledger import Ledger, is_mechanical
from prefpolicy.measure.report.periods import Periods, moment, weigh
from prefpolicy.policy.rule import Support
from prefpolicy.store.item import Item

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


class Conversations(NamedTuple):
    read: int
    #: How many of those held the correction.
    corrected: int


@dataclass(frozen=True)
class Figures:
    corrections: int
    #: The items that the rule matches; None where the evidence has no totals.
    total: int | None
    #: How long the evidence covers; None where the corrections have no dates.
    days: float | None
    #: None unless the rule's corrections are made in chat.
    conversations: Conversations | None = None

    @property
    def per_conversation(self) -> Rate | None:
        read, corrected = self.conversations or (0, 0)
        return _wilson(corrected, read) if read else None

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
    return _before(ledger, periods, covered, periods.corrections.before, record)


def own_figures_before(ledger: Ledger, periods: Periods, covered: RuleCoverage) -> Figures:
    """One person's corrections do not tell how often another would have made them."""
    corrections, people = periods.corrections.before, covered.people
    if people:
        corrections = [item for item in corrections if item.person in people]
        theirs = [each for each in covered.messages or () if each.person in people]
        covered = covered._replace(messages=theirs)
    return _before(ledger, periods, covered, corrections, Support())


def _before(
    ledger: Ledger,
    periods: Periods,
    covered: RuleCoverage,
    corrections: Sequence[Item],
    record: Support,
) -> Figures:
    rest = [*periods.against.before, *periods.others.before]
    found = weigh(corrections)
    dated = all(map(moment, corrections))
    complete = found >= record.corrections
    moments = [moment(item) for item in (*corrections, *rest)]
    if not complete:
        moments += recorded_moments(record)
    span = Span.of([*moments, covered.last_before])
    listed = bool(covered.untouched.first) and covered.untouched.first <= span.last
    figures = Figures(
        max(found, record.corrections),
        found + weigh(rest)
        if is_mechanical(ledger.rule) and dated and complete and listed
        else None,
        max(span.days, 1) if dated and any(moments) else None,
    )
    if covered.messages is None or not (found or complete):
        return figures
    start = _start(ledger, periods)
    earlier = (each for each in covered.messages if moment(each) <= start)
    return replace(figures, conversations=_among(earlier, corrections))


def figures_after(ledger: Ledger, periods: Periods, covered: RuleCoverage) -> Figures:
    corrections, start, end = (
        periods.corrections.after,
        _start(ledger, periods),
        covered.extent.last,
    )
    count = weigh(corrections)
    if not all(map(moment, corrections)):
        return Figures(count, None, None)
    rest = weigh(periods.against.after) + weigh(periods.others.after)
    listed = is_mechanical(ledger.rule) and covered.untouched.last > ledger.since
    later = (each for each in covered.messages or () if moment(each) > start)
    return Figures(
        count,
        count + rest if listed else None,
        covered.extent.days(start, end) if end else None,
        None if covered.messages is None else _among(later, corrections),
    )


def _start(ledger: Ledger, periods: Periods) -> str:
    """The rule's own evidence may be dated after its commit. "Since" starts at the end of it."""
    return max([ledger.since, *map(moment, periods.corrections.before)])


def _among(messages: Iterable[Item], corrections: Iterable[Item]) -> Conversations:
    read = {each.unit for each in messages}
    return Conversations(len(read), len(read & {item.unit or item.id for item in corrections}))

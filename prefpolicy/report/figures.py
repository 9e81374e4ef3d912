"""How often a rule's correction was made on each side of its merge."""

from dataclasses import dataclass

from prefpolicy.policy.rule import Support
from prefpolicy.report import rates
from prefpolicy.report.coverage import Span, Watch
from prefpolicy.report.ledger import Ledger, is_decided
from prefpolicy.report.periods import Periods, moment, weigh

WEEK = 7


@dataclass(frozen=True)
class Figures:
    corrections: int
    #: The items that the rule matches; None where the evidence has no totals.
    total: int | None
    #: How long the evidence covers; None where the corrections have no dates.
    days: float | None

    @property
    def share(self) -> rates.Rate | None:
        return rates.share(self.corrections, self.total) if self.total else None

    @property
    def per_week(self) -> rates.Rate | None:
        """A burst in one afternoon is that week's corrections, not a pace."""
        return rates.frequency(self.corrections, max(self.days / WEEK, 1)) if self.days else None


def recorded_moments(record: Support) -> list[str]:
    return [f"{day}T00:00:00" for day in (record.first, record.last) if day]


def figures_before(ledger: Ledger, periods: Periods, watch: Watch) -> Figures:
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
    span = Span.of([*moments, watch.last_before])
    listed = bool(watch.untouched.first) and watch.untouched.first <= span.last
    return Figures(
        max(found, record.corrections),
        found + weigh(rest) if is_decided(ledger.rule) and dated and complete and listed else None,
        max(span.days, 1) if dated and any(moments) else None,
    )


def figures_after(ledger: Ledger, periods: Periods, watch: Watch) -> Figures:
    since, corrections = ledger.since, periods.corrections.after
    count = weigh(corrections)
    if not all(map(moment, corrections)):
        return Figures(count, None, None)
    rest = weigh(periods.against.after) + weigh(periods.others.after)
    listed = is_decided(ledger.rule) and watch.untouched.last > since
    # A rule's own evidence can be dated after its commit, and that time is no test of it.
    start = max(since, watch.span.first, *map(moment, periods.corrections.before))
    days = Span(start, watch.span.last).days
    return Figures(count, count + rest if listed else None, days if watch.span.last else None)

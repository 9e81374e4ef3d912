"""How often a rule's correction was made before and after its merge, with 95% intervals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import sqrt
from typing import NamedTuple

from prefpolicy.learn.candidate import THRESHOLD, PastRule
from prefpolicy.measure.report.coverage import WEEK, Chat, Coverage, RuleCoverage, Span
from prefpolicy.measure.report.evidence import Ledger, is_mechanical
from prefpolicy.measure.report.periods import Periods, divide, moment, weigh
from prefpolicy.policy.rule import Rule, Support
from prefpolicy.store.item import UNCORRECTED, Item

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


class Occasions(NamedTuple):
    """All that the verdict `working` goes by. Today each is an item that the rule matches."""

    total: int = 0
    broken: int = 0

    @property
    def kept(self) -> int:
        return self.total - self.broken


def occasions_since(rule: Rule, periods: Periods) -> Occasions:
    """The rule's corrections, and the matching items that nobody corrected."""
    left = [item for item in periods.others.after if item.outcome in UNCORRECTED]
    corrected = weigh(periods.corrections.after)
    return Occasions(corrected + weigh(left), corrected + weigh(_disobeyed(rule, left)))


def suppresses_items(rule: Rule) -> bool:
    """Whether an agent that obeys the rule makes no row or call, so that exports show none."""
    return rule.action in ("ignore", "reject")


def _disobeyed(rule: Rule, items: Sequence[Item]) -> Sequence[Item]:
    """Those that show the agent going against the rule. People tire of correcting that."""
    if rule.action == "edit":
        # A call with the arguments that the rule matches still has the value that it changes.
        return items if rule.match.arguments or rule.match.where else []
    if suppresses_items(rule):
        return items
    wanted = (rule.action or "").removeprefix("priority:")
    return [item for item in items if item.priority not in ("", wanted)]


@dataclass(frozen=True, kw_only=True)
class Measurement:
    ledger: Ledger
    periods: Periods
    covered: RuleCoverage
    before: Figures
    after: Figures
    #: As `before`, but only from the rows at hand of the people who have been active since.
    baseline: Figures
    #: Those since the rule took effect.
    occasions: Occasions
    #: How many messages since then wait for a model.
    unread: int

    @property
    def undated(self) -> int:
        return weigh(self.periods.corrections.undated)

    @property
    def lacks_own_baseline(self) -> bool:
        """Whether the earlier rate may be another person's."""
        return self.baseline.corrections < min(THRESHOLD, self.before.corrections)

    @property
    def due(self) -> float | None:
        """The corrections that the time since would have brought, had nothing changed.

        None if there is no earlier rate to go by.
        """
        before, after = self.baseline, self.after
        if before.corrections < THRESHOLD:
            return None
        if after.conversations:
            rate = before.per_conversation
            return rate.value * after.conversations.read if rate else None
        if not before.per_week or after.days is None:
            return None
        by_pace = before.per_week.value * after.days / WEEK
        if after.total is None or suppresses_items(self.ledger.rule):
            return by_pace
        return before.share.value * after.total if before.share else min(by_pace, after.total)


def measure(
    ledger: Ledger, past_rules: Sequence[PastRule], coverage: Coverage, chat: Chat
) -> Measurement:
    periods, (read, unread) = divide(ledger, past_rules), chat.of_rule(ledger)
    covered = coverage.of_rule(ledger, read)
    return Measurement(
        ledger=ledger,
        periods=periods,
        covered=covered,
        before=figures_before(ledger, periods, covered),
        after=figures_after(ledger, periods, covered),
        baseline=own_figures_before(ledger, periods, covered),
        occasions=occasions_since(ledger.rule, periods),
        unread=unread,
    )

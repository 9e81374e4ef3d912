"""How often a rule's correction was made before and after its merge, with 95% intervals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import sqrt
from typing import NamedTuple

from prefpolicy.learn.candidate import THRESHOLD, PastRule
from prefpolicy.measure.report.conduct import Conduct, Occasions, Replayed, conduct_of
from prefpolicy.measure.report.coverage import WEEK, Coverage, RuleCoverage, TimeSpan
from prefpolicy.measure.report.evidence import RuleEvidence, has_exact_match
from prefpolicy.measure.report.periods import Periods, count_items, divide, time_of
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


class ConversationCounts(NamedTuple):
    read: int
    #: How many of those held the correction.
    corrected: int


@dataclass(frozen=True)
class PeriodFigures:
    """A rule's corrections in one period."""

    corrections: int
    #: The items that the rule matches; None where the evidence has no totals.
    total: int | None
    #: How long the evidence covers; None where the corrections have no dates.
    days: float | None
    #: None unless the rule's corrections are made in chat.
    conversations: ConversationCounts | None = None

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


def recorded_times(record: Support) -> list[str]:
    return [f"{day}T00:00:00" for day in (record.first, record.last) if day]


def _baseline(evidence: RuleEvidence, periods: Periods, covered: RuleCoverage) -> PeriodFigures:
    """The figures from before the rule, for only the people who have been active since."""
    corrections, people = periods.corrections.before, covered.people
    if people:
        corrections = [item for item in corrections if item.person in people]
        theirs = [each for each in covered.messages or () if each.person in people]
        covered = covered._replace(messages=theirs)
    return _before(evidence, periods, covered, corrections, Support())


def _before(
    evidence: RuleEvidence,
    periods: Periods,
    covered: RuleCoverage,
    corrections: Sequence[Item],
    record: Support,
) -> PeriodFigures:
    """If the rule's rows are not stored here, `record` from its file gives the count and dates."""
    rest = [*periods.against.before, *periods.others.before]
    found = count_items(corrections)
    dated = all(map(time_of, corrections))
    complete = found >= record.corrections
    moments = [time_of(item) for item in (*corrections, *rest)]
    if not complete:
        moments += recorded_times(record)
    span = TimeSpan.of([*moments, covered.last_before])
    listed = bool(covered.untouched.first) and covered.untouched.first <= span.last
    figures = PeriodFigures(
        max(found, record.corrections),
        found + count_items(rest)
        if has_exact_match(evidence.rule) and dated and complete and listed
        else None,
        max(span.days, 1) if dated and any(moments) else None,
    )
    if covered.messages is None or not (found or complete):
        return figures
    start = _start(evidence, periods)
    earlier = (each for each in covered.messages if time_of(each) <= start)
    return replace(figures, conversations=_count_conversations(earlier, corrections))


def _after(evidence: RuleEvidence, periods: Periods, covered: RuleCoverage) -> PeriodFigures:
    corrections, start, end = (
        periods.corrections.after,
        _start(evidence, periods),
        covered.extent.last,
    )
    count = count_items(corrections)
    if not all(map(time_of, corrections)):
        return PeriodFigures(count, None, None)
    rest = count_items(periods.against.after) + count_items(periods.others.after)
    listed = has_exact_match(evidence.rule) and covered.untouched.last > evidence.since
    later = (each for each in covered.messages or () if time_of(each) > start)
    return PeriodFigures(
        count,
        count + rest if listed else None,
        covered.extent.days(start, end) if end else None,
        None if covered.messages is None else _count_conversations(later, corrections),
    )


def _start(evidence: RuleEvidence, periods: Periods) -> str:
    """When the later period starts: at the commit, or the rule's last own correction if later."""
    return max([evidence.since, *map(time_of, periods.corrections.before)])


def _count_conversations(
    messages: Iterable[Item], corrections: Iterable[Item]
) -> ConversationCounts:
    read = {each.unit for each in messages}
    return ConversationCounts(len(read), len(read & {item.unit or item.id for item in corrections}))


def _occasions_since(rule: Rule, periods: Periods) -> Occasions:
    """The rule's corrections, and the matching items that nobody corrected."""
    left = [item for item in periods.others.after if item.outcome in UNCORRECTED]
    corrected = count_items(periods.corrections.after)
    return Occasions(corrected + count_items(left), corrected + count_items(_disobeyed(rule, left)))


def suppresses_items(rule: Rule) -> bool:
    """Whether an agent that obeys the rule makes no row or call, so that exports show none."""
    return rule.action in ("ignore", "reject")


def _disobeyed(rule: Rule, items: Sequence[Item]) -> Sequence[Item]:
    """The uncorrected items on which the agent broke the rule. People do not correct every one."""
    if rule.action == "edit":
        # A call with the arguments that the rule matches still has the value that it changes.
        return items if rule.match.arguments or rule.match.where else []
    if suppresses_items(rule):
        return items
    wanted = (rule.action or "").removeprefix("priority:")
    return [item for item in items if item.priority not in ("", wanted)]


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """Everything that a rule's verdict is based on."""

    evidence: RuleEvidence
    periods: Periods
    covered: RuleCoverage
    before: PeriodFigures
    after: PeriodFigures
    #: As `before`, but only from the stored rows of the people who have been active since.
    baseline: PeriodFigures
    #: Only those since the rule took effect.
    occasions: Occasions
    #: None unless the rule can be checked against an agent's logs.
    conduct: Conduct | None

    @property
    def undated(self) -> int:
        return count_items(self.periods.corrections.undated)

    @property
    def lacks_own_baseline(self) -> bool:
        """Whether the earlier rate may be another person's."""
        return self.baseline.corrections < min(THRESHOLD, self.before.corrections)

    @property
    def expected(self) -> float | None:
        """How many corrections the earlier rate predicts for the time since the merge.

        None if there is no earlier rate.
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
        if after.total is None or suppresses_items(self.evidence.rule):
            return by_pace
        return before.share.value * after.total if before.share else min(by_pace, after.total)


def measure(
    evidence: RuleEvidence,
    past_rules: Sequence[PastRule],
    coverage: Coverage,
    replayed: Replayed | None,
) -> Measurement:
    periods, covered = divide(evidence, past_rules), coverage.of_rule(evidence)
    record = evidence.rule.evidence or Support()
    return Measurement(
        evidence=evidence,
        periods=periods,
        covered=covered,
        before=_before(evidence, periods, covered, periods.corrections.before, record),
        after=_after(evidence, periods, covered),
        baseline=_baseline(evidence, periods, covered),
        occasions=_occasions_since(evidence.rule, periods),
        conduct=replayed and conduct_of(replayed, evidence.since),
    )

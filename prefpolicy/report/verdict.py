"""What a rule's figures amount to."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from prefpolicy.mine.candidate import THRESHOLD
from prefpolicy.policy.rule import Rule, Support
from prefpolicy.report.coverage import WEEK, RuleCoverage, Span
from prefpolicy.report.figures import Figures, recorded_moments
from prefpolicy.report.ledger import Ledger, is_mechanical
from prefpolicy.report.periods import Periods, contradiction, moment, weigh
from prefpolicy.text.safe import plural

Verdict: TypeAlias = Literal["contradicted", "recurring", "stale", "working", "too-early"]

#: The verdicts, those that need a person first.
VERDICTS: tuple[Verdict, ...] = ("contradicted", "recurring", "stale", "working", "too-early")
#: A rule works if this many corrections were expected and none came: a 5% chance by luck.
EXPECTED = 3
#: A rule is stale after this many days without a match, if this many matches were expected.
GONE_DAYS, GONE_ITEMS = 45, 5
#: A rule that never matched anything is given longer.
NEVER_DAYS = 2 * GONE_DAYS
#: How long an agent may take to start reading a merged rule.
_DELIVERY_DAYS = 14


@dataclass(frozen=True)
class Measurement:
    """All that is known about one rule."""

    ledger: Ledger
    periods: Periods
    covered: RuleCoverage
    before: Figures
    after: Figures

    @property
    def undated(self) -> int:
        return weigh(self.periods.corrections.undated)


def suppresses_items(rule: Rule) -> bool:
    """Whether an agent that obeys the rule makes no row or call, so that exports show none."""
    return rule.action in ("ignore", "reject")


def verdict_of(measured: Measurement) -> tuple[Verdict, str]:
    """The verdict, and the reason for it in a sentence that quotes no evidence."""
    if measured.periods.is_contradicted:
        return "contradicted", contradiction(measured.periods)
    if measured.after.corrections >= THRESHOLD:
        return (
            "recurring",
            f"The same correction was made {measured.after.corrections:,} times since.",
        )
    if gone := _why_stale(measured):
        return "stale", gone
    if works := _why_working(measured):
        return "working", works
    return "too-early", _what_is_missing(measured)


def _why_stale(measured: Measurement) -> str:
    """Why the rule is stale, if it is. Only an export with uncorrected items can show that."""
    rule, since, listed = measured.ledger.rule, measured.ledger.since, measured.covered.untouched
    if not is_mechanical(rule) or measured.undated:
        return ""
    seen, count = _matches_seen(measured.ledger)
    if not count and not suppresses_items(rule):
        silence = Span(max(since, listed.first), listed.last).days
        never = f"Nothing has matched it in {silence:,.0f} days, while other items kept coming."
        return never if silence >= NEVER_DAYS else ""
    end = listed.last
    if suppresses_items(rule) and Span(since, seen.last).days < _DELIVERY_DAYS:
        # After its delivery, a lack of matches may mean that it works. Count only before.
        end = min(end, since, measured.covered.last_before, f"{rule.date}T23:59:59")
    silence = Span(max(seen.last, listed.first), end).days
    due = silence * count / max(seen.days, GONE_DAYS / 3)
    if not seen.last or silence < GONE_DAYS or due < GONE_ITEMS:
        return ""
    return f"Nothing has matched it since {seen.last[:10]}, while other items kept coming."


def _matches_seen(ledger: Ledger) -> tuple[Span, int]:
    """When and how often the rule matched. Its file stands in for rows that are not here."""
    record = ledger.rule.evidence or Support()
    seen = Span.of([*map(moment, ledger.items), *recorded_moments(record)])
    return seen, max(weigh(ledger.items), record.corrections)


def _why_working(measured: Measurement) -> str:
    before, after = measured.before, measured.after
    if measured.undated or not after.days or after.days < WEEK:
        return ""
    since = f"{_count(after.corrections)} in {plural(round(after.days), 'day')}"
    expected, enough = _expected(measured), EXPECTED * (after.corrections + 1)
    if expected >= enough:
        return f"{since}; about {expected:,.0f} would be expected without it."
    handled = weigh(measured.periods.others.after)
    if not before.corrections and not suppresses_items(measured.ledger.rule) and handled >= enough:
        return f"{since}, with {plural(handled, 'matching item')} left as they were."
    return ""


def _expected(measured: Measurement) -> float:
    """The corrections that the time since would have brought, had nothing changed."""
    before, after = measured.before, measured.after
    by_pace = before.per_week.value * (after.days or 0) / WEEK if before.per_week else 0.0
    if after.total is None or suppresses_items(measured.ledger.rule):
        return by_pace
    return before.share.value * after.total if before.share else min(by_pace, after.total)


def _what_is_missing(measured: Measurement) -> str:
    end, after = measured.covered.span.last, measured.after
    if measured.undated:
        return f"{_count(measured.undated)} with no date could be from before it or since."
    if not end:
        if after.corrections:
            return f"{_count(after.corrections)} since, of the {THRESHOLD} that make it recur."
        return "There is no dated evidence to measure it by."
    if not after.days and not after.corrections:
        return f"The evidence ends on {end[:10]}, with nothing since the rule took effect."
    if not measured.ledger.items and not measured.before.corrections:
        return "Nothing in the evidence is about it."
    if after.days is None or not measured.before.per_week:
        return f"{_count(after.corrections)} since, and no earlier pace to compare with."
    days = plural(max(round(after.days), 1), "day")
    return f"{_count(after.corrections)} in {days}: too little to tell from chance."


def _count(corrections: int) -> str:
    return plural(corrections, "correction") if corrections else "No correction"

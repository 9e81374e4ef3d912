"""What a rule's figures amount to."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from prefpolicy.mine.candidate import THRESHOLD
from prefpolicy.policy.rule import Rule, Support
from prefpolicy.report.coverage import Span, Watch
from prefpolicy.report.figures import WEEK, Figures, recorded_moments
from prefpolicy.report.ledger import Ledger, is_decided
from prefpolicy.report.periods import Periods, contradiction, moment, weigh
from prefpolicy.text.safe import plural

Verdict: TypeAlias = Literal["contradicted", "recurring", "stale", "working", "too-early"]

#: The verdicts, those that need a person first.
VERDICTS: tuple[Verdict, ...] = ("contradicted", "recurring", "stale", "working", "too-early")
#: At an unchanged pace, none of three expected corrections would be seen one time in twenty.
EXPECTED = 3
#: A subject has gone after this many days without it, in which this many items were due.
GONE_DAYS, GONE_ITEMS = 45, 5
#: A subject that was never seen is given longer.
NEVER_DAYS = 2 * GONE_DAYS
#: How long an agent may take to start reading a merged rule.
_DELIVERY_DAYS = 14


@dataclass(frozen=True)
class Case:
    """All that is known about one rule."""

    ledger: Ledger
    periods: Periods
    watch: Watch
    before: Figures
    after: Figures

    @property
    def undated(self) -> int:
        return weigh(self.periods.corrections.undated)


def hides_its_subject(rule: Rule) -> bool:
    """An agent that obeys it makes no row and no call, so nothing is left to export."""
    return rule.action in ("ignore", "reject")


def judge(case: Case) -> tuple[Verdict, str]:
    """The verdict, and the reason for it in a sentence that quotes no evidence."""
    if case.periods.is_contradicted:
        return "contradicted", contradiction(case.periods)
    if case.after.corrections >= THRESHOLD:
        return "recurring", f"The same correction was made {case.after.corrections:,} times since."
    if gone := _gone(case):
        return "stale", gone
    if works := _works(case):
        return "working", works
    return "too-early", _what_is_missing(case)


def _gone(case: Case) -> str:
    """Only an export that goes on listing untouched items can show that some no longer come."""
    rule, since, listed = case.ledger.rule, case.ledger.since, case.watch.untouched
    if not is_decided(rule) or case.undated:
        return ""
    seen, count = _sightings(case.ledger)
    if not count and not hides_its_subject(rule):
        silence = Span(max(since, listed.first), listed.last).days
        never = f"Nothing has matched it in {silence:,.0f} days, while other items kept coming."
        return never if silence >= NEVER_DAYS else ""
    end = listed.last
    if hides_its_subject(rule) and Span(since, seen.last).days < _DELIVERY_DAYS:
        # Once an agent may have had the rule, silence is success.
        end = min(end, since, case.watch.last_before, f"{rule.date}T23:59:59")
    silence = Span(max(seen.last, listed.first), end).days
    due = silence * count / max(seen.days, GONE_DAYS / 3)
    if not seen.last or silence < GONE_DAYS or due < GONE_ITEMS:
        return ""
    return f"Nothing has matched it since {seen.last[:10]}, while other items kept coming."


def _sightings(ledger: Ledger) -> tuple[Span, int]:
    """When its subject was seen, and how often. Its file stands in for rows that are not here."""
    record = ledger.rule.evidence or Support()
    seen = Span.of([*map(moment, ledger.items), *recorded_moments(record)])
    return seen, max(weigh(ledger.items), record.corrections)


def _works(case: Case) -> str:
    before, after = case.before, case.after
    if case.undated or not after.days or after.days < WEEK:
        return ""
    since = f"{_count(after.corrections)} in {plural(round(after.days), 'day')}"
    expected, enough = _expected(case), EXPECTED * (after.corrections + 1)
    if expected >= enough:
        return f"{since}; about {expected:,.0f} would be expected without it."
    handled = weigh(case.periods.others.after)
    if not before.corrections and not hides_its_subject(case.ledger.rule) and handled >= enough:
        return f"{since}, with {plural(handled, 'matching item')} left as they were."
    return ""


def _expected(case: Case) -> float:
    """The corrections that the time since would have brought, had nothing changed."""
    before, after = case.before, case.after
    by_pace = before.per_week.value * (after.days or 0) / WEEK if before.per_week else 0.0
    if after.total is None or hides_its_subject(case.ledger.rule):
        return by_pace
    return before.share.value * after.total if before.share else min(by_pace, after.total)


def _what_is_missing(case: Case) -> str:
    end, after = case.watch.span.last, case.after
    if case.undated:
        return f"{_count(case.undated)} with no date could be from before it or since."
    if not end:
        if after.corrections:
            return f"{_count(after.corrections)} since, of the {THRESHOLD} that make it recur."
        return "There is no dated evidence to measure it by."
    if not after.days and not after.corrections:
        return f"The evidence ends on {end[:10]}, with nothing since the rule took effect."
    if not case.ledger.items and not case.before.corrections:
        return "Nothing in the evidence is about it."
    if after.days is None or not case.before.per_week:
        return f"{_count(after.corrections)} since, and no earlier pace to compare with."
    days = plural(max(round(after.days), 1), "day")
    return f"{_count(after.corrections)} in {days}: too little to tell from chance."


def _count(corrections: int) -> str:
    return plural(corrections, "correction") if corrections else "No correction"

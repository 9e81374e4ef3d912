"""What a rule's figures amount to."""

from typing import Literal, TypeAlias, get_args

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.measure.report.coverage import WEEK, Span
from prefpolicy.measure.report.figures import Figures, recorded_moments
from prefpolicy.measure.report.ledger import Ledger, is_mechanical
from prefpolicy.measure.report.measurement import Measurement
from prefpolicy.measure.report.occasions import suppresses_items
from prefpolicy.measure.report.periods import contradiction, moment, weigh
from prefpolicy.policy.rule import Support
from prefpolicy.text.safe import plural

#: Those that need a person first.
Verdict: TypeAlias = Literal["contradicted", "recurring", "stale", "working", "quiet", "too-early"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
#: If this many corrections are due, the chance that none comes by luck is 5%.
DUE = 3
#: A rule is stale after this many days without a match, if this many matches were expected.
GONE_DAYS, GONE_ITEMS = 45, 5
#: A rule that never matched anything is given longer.
NEVER_DAYS = 2 * GONE_DAYS
#: How long an agent may take to start reading a merged rule.
_DELIVERY_DAYS = 14


def verdict_of(measured: Measurement, *, is_read: bool) -> tuple[Verdict, str]:
    """The verdict, and the reason for it in a sentence that quotes no evidence.

    `is_read` is false for a rule that the cap or another rule keeps from every agent.
    """
    after = measured.after
    # Unread messages may bear the rule out more often than the others go against it.
    if measured.periods.is_contradicted and not measured.unread:
        return "contradicted", contradiction(measured.periods)
    if after.corrections >= THRESHOLD:
        return "recurring", f"The same correction was made {after.corrections:,} times since."
    if gone := _why_stale(measured):
        return "stale", gone
    if not measured.undated and not measured.unread and (after.days or 0) >= WEEK:
        if is_read and (works := _why_working(measured)):
            return "working", works
        if quiet := _why_quiet(measured):
            return "quiet", quiet
    return "too-early", _what_is_missing(measured)


def _why_stale(measured: Measurement) -> str:
    """Why the rule is stale, if it is. Only an export with uncorrected items can show that."""
    rule, since, listed = measured.ledger.rule, measured.ledger.since, measured.covered.untouched
    if not is_mechanical(rule) or measured.undated:
        return ""
    seen, count = _matches_seen(measured.ledger)
    if not count and not suppresses_items(rule):
        silence = listed.days(since, listed.last)
        never = f"Nothing has matched it in {silence:,.0f} days, while other items kept coming."
        return never if silence >= NEVER_DAYS else ""
    end = listed.last
    if suppresses_items(rule) and Span(since, seen.last).days < _DELIVERY_DAYS:
        # After its delivery, a lack of matches may mean that it works. Count only before.
        end = min(end, since, measured.covered.last_before, f"{rule.date}T23:59:59")
    silence = listed.days(seen.last, end)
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
    """Silence shows nothing, so this needs occasions that were seen to go right."""
    occasions, earlier = measured.occasions, measured.baseline.share
    enough = DUE * (occasions.broken + 1)
    # Where most went right without the rule too, it takes more of them to tell.
    is_chance = earlier and earlier.value and earlier.value * occasions.total < enough
    if occasions.kept < enough or is_chance:
        return ""
    wrong = f", and {occasions.broken:,} went wrong" if occasions.broken else ""
    return f"Since it took effect, {occasions.kept:,} matching items needed no correction{wrong}."


def _why_quiet(measured: Measurement) -> str:
    after, due = measured.after, measured.due
    if after.corrections or due is None or due < DUE:
        return ""
    return f"{_tally(after)}, where about {due:,.0f} were due. The rule may not be the cause."


def _what_is_missing(measured: Measurement) -> str:
    end, after = measured.covered.extent.last, measured.after
    if measured.unread:
        return f"No model has read {plural(measured.unread, 'message')} since it took effect."
    if measured.undated:
        return f"{_count(measured.undated)} with no date could be from before it or since."
    if after.corrections:
        return f"{_tally(after)}, of the {THRESHOLD} that make it recur."
    if not end:
        return "There is no dated evidence to measure it by."
    if not after.days:
        return f"The evidence ends on {end[:10]}, with nothing since the rule took effect."
    if not measured.ledger.items and not measured.before.corrections:
        return "Nothing in the evidence is about it."
    if after.conversations and not after.conversations.read:
        return "No conversation since it took effect has been read."
    if measured.lacks_own_baseline:
        return f"{_tally(after)}, but the earlier ones are another person's, or are not here."
    if measured.due is None:
        return f"{_tally(after)}, and no earlier rate to compare with."
    if (after.days or 0) < WEEK:
        return f"{_tally(after)}, and less than a week has passed."
    return f"{_tally(after)}: too little to tell from chance."


def _tally(after: Figures) -> str:
    count = _count(after.corrections)
    if after.conversations and after.conversations.read:
        return f"{count} in {plural(after.conversations.read, 'conversation')}"
    if after.days is None:
        return f"{count} since"
    return f"{count} in {plural(max(round(after.days), 1), 'day')}"


def _count(corrections: int) -> str:
    return plural(corrections, "correction") if corrections else "No correction"

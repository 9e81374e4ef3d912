"""The phrases and small trend lines that every form of the report shares."""

from collections import Counter
from collections.abc import Sequence
from math import ceil, floor
from operator import sub
from typing import NamedTuple

from prefpolicy.measure.report.coverage import Calendar
from prefpolicy.measure.report.measurement import PeriodFigures, Rate, suppresses_items
from prefpolicy.measure.report.report import (
    Praise,
    RepeatedInstruction,
    Report,
    RuleReport,
    UnruledCorrection,
)
from prefpolicy.measure.report.rewrites import RewrittenWork
from prefpolicy.measure.report.verdict import VERDICTS, Verdict
from prefpolicy.proposals.plan.examples import record_name
from prefpolicy.store.clock import stamp
from prefpolicy.text.safe import plural

OBSERVATIONAL = (
    "These figures are observational: other things change too, and a rule is learned just when "
    "its correction is frequent. Ranges are 95% intervals."
)
COUNTS_KEY = "Before and After: corrections, out of the matching items or conversations if known."
BROKEN_KEY = "Broken: what the agent's logs show since the rule took effect."
TREND_KEY = "Trend: corrections over time, oldest first; │ is when the rule took effect."
NO_RULES = "No rule is active yet."
#: The heading of a candidate that should not be read as an instruction.
NOT_A_RULE = {"held": "A pattern that is held back", "watching": "Too few corrections for a rule"}
REPEATED = "Hand-written instructions that people repeat"
REPEATED_COLUMNS = ("Count", "Since written", "Where", "Instruction")
REPEATED_ADVICE = (
    "One that is repeated after it was written does not work. If it names a command or a file, "
    "graduate it. Otherwise reword it, move it up in its file, or enforce it with a linter."
)
PRAISED_SETTINGS = "Settings that were in force for praised work"
REWRITTEN = "Approaches that are not working"
REWRITTEN_COLUMNS = ("Rewritten", "When", "Kind of work", "Project")
REWRITTEN_ADVICE = (
    "Most recent drafts of these were rewritten, and not just edited. A rule about words will not "
    "mend that: give the agent a new brief, or a sample to follow."
)
#: How many corrections without a rule a person is shown. JSON has them all.
MOST_UNRULED = 10

_BARS = "▁▂▃▄▅▆▇█"
_TREND_WIDTH = 10


class Cell(NamedTuple):
    """One side of a rule's merge: "7 of 9" and "78% (45–94)", or "7" and "2.3/wk (0.9–4.8)"."""

    number: str
    rate: str


def summary(report: Report) -> str:
    span = report.span
    dates = f" from {span.first[:10]} to {span.last[:10]}" if span.first else ""
    return (
        f"{plural(len(report.rules), 'active rule')}, "
        f"measured on {plural(report.corrections, 'correction')}{dates}."
    )


def all_praise(report: Report) -> str:
    return f"The agent's work was praised {praised(report.praise)}." if report.praise.times else ""


def rule_praise(each: RuleReport) -> str:
    return f"Work under it was praised {praised(each.praise)}." if each.praise.times else ""


def praised(praise: Praise) -> str:
    last = f", last on {praise.span.last[:10]}" if praise.span.last else ""
    return plural(praise.times, "time") + last


def rewritten_cells(each: RewrittenWork) -> tuple[str, str, str, str]:
    days = " to ".join(dict.fromkeys(moment[:10] for moment in each.span)) or "no dates"
    return f"{each.rewritten} of {each.drafts} drafts", days, each.kind or "(none)", each.project


def verdict_counts(report: Report) -> list[tuple[Verdict, int]]:
    counts = Counter(each.verdict for each in report.rules)
    return [(verdict, counts[verdict]) for verdict in VERDICTS if counts[verdict]]


def cells(each: RuleReport) -> tuple[Cell, Cell]:
    """Before and after in one unit: conversations, else matching items, else weeks."""
    before, after = each.before, each.after
    if after.conversations:
        return _conversations_cell(before), _conversations_cell(after)
    as_share = bool(after.share if after.days else before.share)
    as_share = as_share and bool(before.share or not before.corrections)
    # Such a rule is meant to make fewer items, so "6 of 6" would hide a fall from 60.
    if suppresses_items(each.rule) and after.total == after.corrections:
        as_share = False
    return _cell(before, as_share), _cell(after, as_share)


def broken(each: RuleReport) -> str:
    """Empty if no occasion was seen since the rule took effect."""
    conduct = each.conduct
    return conduct.share(conduct.after) if conduct and conduct.after.total else ""


def places(each: RuleReport, *, folders: bool = False) -> list[tuple[str, str]]:
    """When and where it was last broken. A log's folders name the person and their projects."""
    return [
        (
            f"{stamp(row.time)[:16].replace('T', ' ')} UTC",
            row.place if folders else record_name(row.place),
        )
        for row in (each.conduct.latest if each.conduct else ())
    ]


def rates(each: RuleReport) -> str:
    if broken(each) and not each.before.corrections and not each.after.corrections:
        return ""  # "0%" would read as the share that was broken.
    named = zip(cells(each), ("before", "after"), strict=True)
    known = [f"{side.rate} {when}" for side, when in named if side.rate]
    return f"Rate: {', '.join(known)}." if known else ""


def _cell(figures: PeriodFigures, as_share: bool) -> Cell:
    count = f"{figures.corrections:,}"
    if as_share and (rate := figures.share):
        return Cell(f"{count} of {figures.total:,}", _percent(rate))
    if not as_share and (rate := figures.per_week):
        value, low, high = map(_number, rate)
        return Cell(count, f"{value}/wk ({low}–{high})")
    return Cell(count, "")


def _conversations_cell(figures: PeriodFigures) -> Cell:
    count, rate = f"{figures.corrections:,}", figures.per_conversation
    if not figures.conversations or not rate:
        return Cell(count, "")
    read, corrected = figures.conversations
    # Some corrections may be from elsewhere, such as a teammate's conversations.
    number = f"{count} of {read:,}" if corrected == figures.corrections else count
    return Cell(number, _percent(rate, " of conversations"))


def _percent(rate: Rate, of: str = "") -> str:
    return f"{rate.value:.0%}{of} ({100 * rate.low:.0f}–{100 * rate.high:.0f})"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 or not value else f"{value:.1f}"


def trend(weekly: Sequence[int]) -> str:
    """A bar for each week, or for each few weeks. The lowest bar means zero."""
    means = _means(weekly, ceil(len(weekly) / _TREND_WIDTH) or 1)
    return _bars(means, max(means, default=0))


def rule_trend(each: RuleReport, calendar: Calendar) -> str:
    """The week of the merge is drawn on both sides of it, each with its own corrections."""
    if not any(each.weekly):
        return ""
    step = ceil(len(each.weekly) / _TREND_WIDTH)
    week = floor(calendar.position(each.since))
    earlier = list(map(sub, each.weekly, each.weekly_since))[: max(week + 1, 0)]
    before = _means(earlier[::-1], step)[::-1]
    after = _means(each.weekly_since[max(week, 0) :], step)
    top = max([*before, *after])
    return f"{_bars(before, top)}│{_bars(after, top)}"


def _bars(values: Sequence[float], top: float) -> str:
    return "".join(_BARS[ceil(value / (top or 1) * (len(_BARS) - 1))] for value in values)


def _means(weekly: Sequence[int], step: int) -> list[float]:
    runs = (weekly[start : start + step] for start in range(0, len(weekly), step))
    return [sum(run) / len(run) for run in runs]


def why_no_rule(each: UnruledCorrection) -> str:
    """Why a repeated correction has no rule yet."""
    candidate = each.candidate
    steps = {
        "ready": "`prefpolicy propose` on this evidence opens it",
        "proposed": "it waits in `prefpolicy review`",
    }
    return steps.get(candidate.status, candidate.reason)


def repeated_cells(each: RepeatedInstruction) -> tuple[str, str, str, str]:
    since = f"{each.after:,} since {each.since[:10]}" if each.since else "date unknown"
    return f"{each.count:,}", since, each.written.place, each.written.rule.text


def times(count: int) -> str:
    return f" ({count:,} times)" if count > 1 else ""


def left_out(report: Report) -> str:
    more = len(report.unruled) - MOST_UNRULED
    return f"And {more:,} more; `prefpolicy scan` lists them all." if more > 0 else ""


def unquoted(report: Report) -> str:
    return f"{plural(len(report.unruled), 'pattern')}, not quoted because `quote_evidence` is off."

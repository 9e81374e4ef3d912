"""A rule's verdict, the reason for it, the next step and the caveats."""

from collections.abc import Callable, Collection, Iterator
from typing import Literal, NamedTuple, TypeAlias, get_args

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.remarks.grouping import is_guidance
from prefpolicy.measure.report.conduct import Conduct
from prefpolicy.measure.report.coverage import WEEK, TimeSpan
from prefpolicy.measure.report.evidence import RuleEvidence, has_exact_match
from prefpolicy.measure.report.measurement import (
    Measurement,
    PeriodFigures,
    recorded_times,
    suppresses_items,
)
from prefpolicy.measure.report.periods import contradiction, count_items, time_of
from prefpolicy.outputs.guardrails.render import can_be_enforced
from prefpolicy.policy.checkable import check_of
from prefpolicy.policy.precedence import Selection
from prefpolicy.policy.proviso import provisos_of
from prefpolicy.policy.rule import Rule, Support
from prefpolicy.policy.steps import counts_every_step
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.text.safe import plural

#: The most urgent first.
Verdict: TypeAlias = Literal["contradicted", "recurring", "stale", "working", "quiet", "too-early"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
#: If this many corrections are expected, the chance of seeing none by luck is 5%.
MIN_EXPECTED = 3
#: A rule is stale after this many days without a match, if this many matches were expected.
STALE_DAYS, STALE_ITEMS = 45, 5
#: A rule that never matched anything is given longer.
NEVER_MATCHED_DAYS = 2 * STALE_DAYS
#: How long an agent may take to start reading a merged rule.
_DELIVERY_DAYS = 14
#: Steps that are broken in a smaller share of their occasions are lapses, or false alarms.
_LAPSES = 0.05
_REMOVALS = {"replaces": "replacement", "retires": "retirement"}


def verdict_of(measured: Measurement, *, is_read: bool) -> tuple[Verdict, str]:
    """The verdict, and the reason for it in a sentence that quotes no evidence.

    `is_read` is false for a rule that the cap or another rule keeps from every agent.
    """
    after = measured.after
    # Unread messages may hold enough support for the rule to outweigh what goes against it.
    if measured.periods.is_contradicted and not measured.covered.unread:
        return "contradicted", contradiction(measured.periods)
    if after.corrections >= THRESHOLD:
        return "recurring", f"The same correction was made {after.corrections:,} times since."
    conduct = measured.conduct
    if conduct and _keeps_being_broken(conduct):
        return "recurring", "The agent's logs show that it keeps being broken."
    if conduct and is_read and conduct.days >= WEEK and _is_kept(conduct, after.corrections):
        return "working", "The agent's logs show that it is kept."
    if gone := _why_stale(measured):
        return "stale", gone
    if conduct and conduct.after.broken:
        return "too-early", "The agent's logs show too little to tell a lapse from a habit."
    if not measured.undated and not measured.covered.unread and (after.days or 0) >= WEEK:
        if is_read and (works := _why_working(measured)):
            return "working", works
        if quiet := _why_quiet(measured):
            return "quiet", quiet
    return "too-early", _what_is_missing(measured)


def _keeps_being_broken(conduct: Conduct) -> bool:
    """Most commands have nothing to do with a ban, so its share says little."""
    share = 0 if counts_every_step(conduct.check) else _LAPSES
    return conduct.after.broken >= max(THRESHOLD, share * conduct.after.judged)


def _is_kept(conduct: Conduct, corrections: int) -> bool:
    """Any other command keeps a ban, so the earlier share must show that breaches were due."""
    before, after = conduct.before, conduct.after
    enough = MIN_EXPECTED * (max(after.broken, corrections) + 1)
    if counts_every_step(conduct.check):
        return before.broken >= THRESHOLD and before.broken / before.judged * after.judged >= enough
    return after.kept >= enough


def _why_stale(measured: Measurement) -> str:
    """Why the rule is stale, if it is. Only an export with uncorrected items can show that."""
    rule, since, listed = (
        measured.evidence.rule,
        measured.evidence.since,
        measured.covered.untouched,
    )
    if not has_exact_match(rule) or measured.undated:
        return ""
    if any(
        listed.days(time_of(e), listed.last) < STALE_DAYS for e in measured.evidence.praise[-1:]
    ):
        return ""
    seen, count = _matches_seen(measured.evidence)
    if not count and not suppresses_items(rule):
        silence = listed.days(since, listed.last)
        never = f"Nothing has matched it in {silence:,.0f} days, while other items kept coming."
        return never if silence >= NEVER_MATCHED_DAYS else ""
    end = listed.last
    if suppresses_items(rule) and TimeSpan(since, seen.last).days < _DELIVERY_DAYS:
        # After its delivery, a lack of matches may mean that it works. Count only before.
        end = min(end, since, measured.covered.last_before, f"{rule.date}T23:59:59")
    silence = listed.days(seen.last, end)
    expected = silence * count / max(seen.days, STALE_DAYS / 3)
    if not seen.last or silence < STALE_DAYS or expected < STALE_ITEMS:
        return ""
    return f"Nothing has matched it since {seen.last[:10]}, while other items kept coming."


def _matches_seen(evidence: RuleEvidence) -> tuple[TimeSpan, int]:
    """When and how often the rule matched, counting the rows that only its file records."""
    record = evidence.rule.evidence or Support()
    seen = TimeSpan.of([*map(time_of, evidence.items), *recorded_times(record)])
    return seen, max(count_items(evidence.items), record.corrections)


def _why_working(measured: Measurement) -> str:
    """A lack of corrections is not enough: the agent must have been seen to keep the rule."""
    occasions, earlier = measured.occasions, measured.baseline.share
    enough = MIN_EXPECTED * (occasions.broken + 1)
    # If most items went right before the rule too, more are needed to rule out chance.
    is_chance = earlier and earlier.value and earlier.value * occasions.total < enough
    if occasions.kept < enough or is_chance:
        return ""
    wrong = f", and {occasions.broken:,} went wrong" if occasions.broken else ""
    return f"Since it took effect, {occasions.kept:,} matching items needed no correction{wrong}."


def _why_quiet(measured: Measurement) -> str:
    after, expected = measured.after, measured.expected
    if after.corrections or expected is None or expected < MIN_EXPECTED:
        return ""
    return (
        f"{_summary(after)}, where about {expected:,.0f} were due. The rule may not be the cause."
    )


def _what_is_missing(measured: Measurement) -> str:
    end, after = measured.covered.extent.last, measured.after
    if measured.covered.unread:
        return (
            f"No model has read {plural(measured.covered.unread, 'message')} since it took effect."
        )
    if measured.undated:
        return f"{_count(measured.undated)} with no date could be from before it or since."
    if after.corrections:
        return f"{_summary(after)}, of the {THRESHOLD} that make it recur."
    if (conduct := measured.conduct) and conduct.after.kept:
        if counts_every_step(conduct.check) and conduct.before.broken < THRESHOLD:
            return "It was seldom or never broken before either, so the logs show no effect."
        return "The agent's logs show it kept, but not yet for a week, or not often enough."
    if not end:
        return "There is no dated evidence to measure it by."
    if not after.days:
        return f"The evidence ends on {end[:10]}, with nothing since the rule took effect."
    if not measured.evidence.items and not measured.before.corrections:
        if measured.evidence.praise:
            return "It has no corrections to compare, and praise does not show that it was kept."
        return "Nothing in the evidence is about it."
    if after.conversations and not after.conversations.read:
        return "No conversation since it took effect has been read."
    if measured.lacks_own_baseline:
        return f"{_summary(after)}, but the earlier ones are another person's, or are not here."
    if measured.expected is None:
        return f"{_summary(after)}, and no earlier rate to compare with."
    if (after.days or 0) < WEEK:
        return f"{_summary(after)}, and less than a week has passed."
    return f"{_summary(after)}: too little to tell from chance."


def _summary(after: PeriodFigures) -> str:
    count = _count(after.corrections)
    if after.conversations and after.conversations.read:
        return f"{count} in {plural(after.conversations.read, 'conversation')}"
    if after.days is None:
        return f"{count} since"
    return f"{count} in {plural(max(round(after.days), 1), 'day')}"


def _count(corrections: int) -> str:
    return plural(corrections, "correction") if corrections else "No correction"


class PendingProposals(NamedTuple):
    """The proposals that are open, and those that `propose` would open on the same evidence."""

    open: Collection[Proposal]
    #: Planning mines the evidence again, so it is called only for a contradicted rule.
    planned: Callable[[], Collection[Proposal]]


def next_step(measured: Measurement, verdict: Verdict, pending: PendingProposals) -> str:
    """A sentence, with commands in backticks."""
    rule = measured.evidence.rule
    match verdict:
        case "contradicted":
            return _when_contradicted(rule, pending)
        case "recurring":
            return _when_recurring(rule, pending)
        case "stale":
            return f"Free its slot if that is for good: `prefpolicy forget {rule.id}`."
        case "working":
            return "Keep it."
        case "quiet":
            return (
                "See that the agent gets it (`prefpolicy doctor`). "
                f"To test whether it helps: `prefpolicy eval {rule.id} --agent claude`."
            )
    return _when_too_early(measured)


def _when_too_early(measured: Measurement) -> str:
    if measured.covered.unread:
        return "Run `prefpolicy propose` on this evidence, with `--llm` if no model is set."
    if measured.conduct and not measured.undated:
        return "Report again with more of the agent's logs."
    if measured.undated or not measured.covered.extent.last:
        return "Report on evidence that has dates: a table needs a `ts` column."
    if measured.evidence.rule.worded_by and measured.covered.messages == []:
        return "Only a model finds its repeats. Set one with `prefpolicy init --llm SPEC`."
    if measured.lacks_own_baseline:
        return "If they were yours, add the file that has them. Otherwise watch for `recurring`."
    return "Report again when there is later evidence."


def _when_contradicted(rule: Rule, pending: PendingProposals) -> str:
    forget = f"`prefpolicy forget {rule.id}`"
    if removal := _removal(rule, pending.open):
        return f"Its {removal} is proposed; decide with `prefpolicy review`."
    if removal := _removal(rule, pending.planned()):
        return f"`prefpolicy propose` on this evidence opens its {removal} for review."
    if not rule.learned:
        return f"A person stated it, so only a person retires it: {forget}."
    return (
        f"`prefpolicy propose` will not open its retirement (see `history`). To drop it: {forget}."
    )


def _removal(rule: Rule, proposals: Collection[Proposal]) -> str | None:
    whys = (why for each in proposals for gone, why in each.removes if gone.id == rule.id)
    return next((_REMOVALS[why] for why in whys if why in _REMOVALS), None)


def _is_graduating(rule: Rule, pending: PendingProposals) -> bool:
    return any(
        each.rule and each.rule.id == rule.id and each.rule.enforced for each in pending.open
    )


def can_graduate(rule: Rule, pending: PendingProposals) -> bool:
    """For a rule in words, only `graduate` itself can tell whether it names a command or a file."""
    is_open = not rule.enforced and not _is_graduating(rule, pending)
    return is_open and bool(check_of(rule) or can_be_enforced(rule) or is_guidance(rule))


def _when_recurring(rule: Rule, pending: PendingProposals) -> str:
    if rule.enforced and check_of(rule):
        passes = {"remind": " A reminder lets the retry through.", "ask": " Approved calls count."}
        advice = "It is enforced. `prefpolicy doctor` tells whether the agent has the hook."
        return advice + passes.get(str(rule.enforced), "")
    if rule.enforced:
        return "It is marked as enforced: install its guardrail from `prefpolicy render`."
    if _is_graduating(rule, pending):
        return "Its graduation to a guardrail is proposed; decide with `prefpolicy review`."
    enforce = f"enforce it: `prefpolicy graduate {rule.id}`"
    remedy = f"reword it, and test that with `prefpolicy eval {rule.id} --agent claude`"
    if check_of(rule) or can_be_enforced(rule):
        remedy = enforce
    elif has_exact_match(rule) and not provisos_of(rule):
        remedy = "apply it without a model: `prefpolicy match FILE`"
    elif is_guidance(rule):
        remedy = f"if it names a command or a file, {enforce}. Otherwise {remedy}"
    return f"See that the agent gets it (`prefpolicy doctor`), then {remedy}."


def caveats(measured: Measurement, selection: Selection) -> Iterator[str]:
    """`selection` is what an agent reads in the rule's scope."""
    rule, corrections = measured.evidence.rule, measured.periods.corrections
    if rule in selection.cut:
        yield "No agent reads it: it is cut to stay within the cap."
    for override in selection.overridden:
        if override.loser.id == rule.id:
            yield f"No agent reads it: {override.winner.id} overrides it."
    if unnoticed := measured.occasions.broken - measured.after.corrections:
        yield f"The agent seems to have broken it on {plural(unnoticed, 'uncorrected item')}."
    if placed := count_items(
        [i for i in corrections.after + measured.periods.against.after if not time_of(i)]
    ):
        yield (
            f"Counted as since: {plural(placed, 'undated item')} beyond those that the rule "
            "was learned from."
        )
    # An enforced rule counts from its graduation, whenever the agent first had its words.
    if not (rule.evidence or rule.enforced) and measured.covered.last_before[:10] > str(rule.date):
        merged = measured.evidence.since[:10]
        yield (
            f"It is dated {rule.date}, but counts from its commit on {merged}. "
            "If the agent had it from its date, pass `--rule-dates`."
        )

"""Whether each active rule works, and what keeps coming back without one."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from prefpolicy.learn.candidate import THRESHOLD, Candidate, Instruction, PastRule
from prefpolicy.measure.report.conduct import Conduct, Replayed
from prefpolicy.measure.report.coverage import Calendar, ChatMessages, Coverage, TimeSpan
from prefpolicy.measure.report.evidence import RuleEvidence, evidence_by_rule
from prefpolicy.measure.report.measurement import PeriodFigures, measure
from prefpolicy.measure.report.periods import Periods, backdate_earlier_items, count_items, time_of
from prefpolicy.measure.report.praise import add_praise
from prefpolicy.measure.report.rewrites import RewrittenWork
from prefpolicy.measure.report.verdict import (
    VERDICTS,
    PendingProposals,
    Verdict,
    can_graduate,
    caveats,
    next_step,
    verdict_of,
)
from prefpolicy.policy.precedence import select
from prefpolicy.policy.rule import Rule
from prefpolicy.store.item import UNCORRECTED, Item, count_units
from prefpolicy.text.safe import shorten
from prefpolicy.words.meaning import Meaning

_MOST_REASONS, _REASON_WIDTH = 3, 160


class Praise(NamedTuple):
    #: How many conversations or items had any.
    times: int
    span: TimeSpan

    @classmethod
    def of(cls, items: Sequence[Item]) -> "Praise":
        return cls(count_units(items), TimeSpan.of(map(time_of, items)))


@dataclass(frozen=True, kw_only=True)
class RuleReport:
    rule: Rule
    #: When it took effect, as `Event.ts`.
    since: str
    verdict: Verdict
    reason: str
    next_step: str
    #: It recurs, and `graduate` may be the remedy.
    should_graduate: bool
    notes: tuple[str, ...]
    conduct: Conduct | None
    before: PeriodFigures
    after: PeriodFigures
    #: How many messages since the rule took effect no model has read.
    unread: int
    praise: Praise
    periods: Periods
    #: Its corrections in each week of the report's calendar, and those of them made since.
    weekly: tuple[int, ...]
    weekly_since: tuple[int, ...]

    @property
    def against(self) -> int:
        """How many items went against the rule after it took effect."""
        return count_items(self.periods.against.after)


@dataclass(frozen=True)
class UnruledCorrection:
    """A correction that keeps coming back with no active rule."""

    candidate: Candidate
    #: What the person said, commonest first, each with its count.
    reasons: tuple[tuple[str, int], ...]
    weekly: tuple[int, ...]


@dataclass(frozen=True)
class RepeatedInstruction:
    """A hand-written instruction that people have had to give again."""

    written: Instruction
    count: int
    #: When its line was last committed, as `Event.ts`; empty if that is not known.
    since: str
    #: How many of the corrections are not older than that.
    after: int
    #: Empty unless it keeps being repeated, and no rule has been made from it.
    graduate_command: str


@dataclass(frozen=True, kw_only=True)
class Report:
    #: The most urgent verdict first.
    rules: tuple[RuleReport, ...]
    #: Most frequent first.
    unruled: tuple[UnruledCorrection, ...]
    #: Ordered by how often each was repeated after it was written.
    repeated: tuple[RepeatedInstruction, ...] = ()
    rewritten: tuple[RewrittenWork, ...] = ()
    #: All the praise, and that of each setting which is not among `rules`.
    praise: Praise
    praised_settings: tuple[tuple[Rule, Praise], ...]
    corrections: int
    span: TimeSpan
    calendar: Calendar
    #: All corrections in each week, and those of them that an active rule is about.
    weekly: tuple[int, ...]
    weekly_ruled: tuple[int, ...]


def build_report(
    timeline: Iterable[Item],
    activity: Iterable[str],
    made_at: Callable[[Iterable[str]], Mapping[str, str]],
    chat: ChatMessages,
    praise: Sequence[Item],
    past_rules: Sequence[PastRule],
    candidates: Sequence[Candidate],
    meaning: Meaning,
    pending: PendingProposals,
    replayed: Mapping[str, Replayed],
    *,
    rule_dates: bool = False,
) -> Report:
    """`made_at` tells when the agent made the items with the given ids.

    `rule_dates` measures a rule with no recorded evidence from its date, not its commit.
    """
    items = list(timeline)
    past_rules = list(map(_backdated, past_rules)) if rule_dates else past_rules
    coverage = Coverage(items, activity, chat)
    calendar = Calendar.over(coverage.span)
    by_rule = evidence_by_rule(items, past_rules, candidates, meaning)
    made = made_at(item.id for each in by_rule for item in each.items)
    for evidence in by_rule:
        backdate_earlier_items(evidence, made)
    add_praise(by_rule, praise)
    active = [each.rule for each in by_rule]
    selections = {scope: select(active, scope) for scope in {rule.scope for rule in active}}

    def judge(evidence: RuleEvidence) -> RuleReport:
        measurement = measure(evidence, past_rules, coverage, replayed.get(evidence.rule.id))
        periods, selection = measurement.periods, selections[evidence.rule.scope]
        verdict, reason = verdict_of(measurement, is_read=evidence.rule in selection.entries)
        return RuleReport(
            rule=evidence.rule,
            since=f"{evidence.since}Z",
            verdict=verdict,
            reason=reason,
            next_step=next_step(measurement, verdict, pending),
            should_graduate=verdict == "recurring" and can_graduate(evidence.rule, pending),
            conduct=measurement.conduct,
            notes=tuple(caveats(measurement, selection)),
            before=measurement.before,
            after=measurement.after,
            unread=measurement.covered.unread,
            praise=Praise.of(evidence.praise),
            periods=periods,
            weekly=calendar.count(evidence.corrections),
            weekly_since=calendar.count(periods.corrections.after),
        )

    # Most settings have no corrections, and those are left out.
    measured = [judge(each) for each in by_rule if not each.rule.is_setting or each.corrections]
    settings = [each for each in by_rule if each.rule.is_setting and not each.corrections]
    reversed_ = {each.rule.id for each in measured if each.verdict == "contradicted"}
    praising = {item.id for item in praise}
    corrected = [i for i in items if i.outcome not in UNCORRECTED and i.id not in praising]
    # What a person gave to a teammate's rule is in no lesson that was confirmed here.
    ruled, counted = [i for e in by_rule for i in e.corrections], {i.id for i in corrected}
    corrected += {i.id: i for i in ruled if i.id not in counted}.values()
    return Report(
        rules=tuple(sorted(measured, key=_urgency)),
        unruled=_unruled([each for each in candidates if each.replaces not in reversed_], calendar),
        praise=Praise.of(praise),
        praised_settings=tuple((e.rule, Praise.of(e.praise)) for e in settings if e.praise),
        corrections=count_units(corrected),
        span=coverage.span,
        calendar=calendar,
        weekly=calendar.count(corrected),
        weekly_ruled=calendar.count(ruled),
    )


def repeated_instructions(
    written: Sequence[Instruction],
    candidates: Sequence[Candidate],
    since: Callable[[Instruction], str],
    past_rules: Sequence[PastRule],
) -> tuple[RepeatedInstruction, ...]:
    by_id, found = {each.rule.id: each for each in written}, []
    made = [e.rule.text for e in past_rules if e.rule.written_in and e.status != "dropped"]
    for candidate in candidates:
        if each := by_id.get(candidate.rule.id):
            written_at = since(each)
            later = (item for item in candidate.support if not item.ts or item.ts >= written_at)
            after = count_units(later)
            is_due = after >= THRESHOLD and not any(each.rule.text in text for text in made)
            command = f"prefpolicy graduate {shlex.quote(each.place)}" if is_due else ""
            found.append(RepeatedInstruction(each, candidate.count, written_at, after, command))
    return tuple(sorted(found, key=lambda each: (-each.after, -each.count, each.written.place)))


def _backdated(past_rule: PastRule) -> PastRule:
    rule = past_rule.rule
    if past_rule.status != "known" or rule.evidence:
        return past_rule
    return replace(past_rule, since=min(past_rule.since, f"{rule.date}T23:59:59Z"))


def _urgency(each: RuleReport) -> tuple[int, int, int, str]:
    broken = each.conduct.after.broken if each.conduct else 0
    counts = (-max(each.after.corrections, broken), -each.before.corrections)
    return VERDICTS.index(each.verdict), *counts, each.rule.id


def _unruled(candidates: Sequence[Candidate], calendar: Calendar) -> tuple[UnruledCorrection, ...]:
    repeated = [
        each
        for each in candidates
        if each.status in ("ready", "proposed", "held", "watching")
        and each.count > 1
        and each.support[0].outcome not in UNCORRECTED
    ]
    return tuple(
        UnruledCorrection(each, _reasons(each), calendar.count(each.support))
        for each in sorted(repeated, key=lambda each: (-each.count, each.rule.id))
    )


def _reasons(candidate: Candidate) -> tuple[tuple[str, int], ...]:
    texts = (item.text for item in candidate.support if item.text.strip())
    said = Counter(shorten(text, _REASON_WIDTH) for text in texts if text != candidate.rule.text)
    return tuple(said.most_common(_MOST_REASONS))

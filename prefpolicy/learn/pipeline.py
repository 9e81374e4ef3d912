"""Run every miner, and let each correction support one candidate."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import tzinfo

from prefpolicy.learn.calls.groups import judge_calls
from prefpolicy.learn.calls.miner import mine_calls
from prefpolicy.learn.candidate import Candidate, PastRule, scope_of
from prefpolicy.learn.hours import mine_hours
from prefpolicy.learn.outsiders import with_outsiders_named
from prefpolicy.learn.remarks.feedback import mine_feedback
from prefpolicy.learn.remarks.lessons import lesson_groups
from prefpolicy.learn.remarks.remarks import mine_remarks
from prefpolicy.learn.revisions.miner import mine_revisions
from prefpolicy.learn.threshold import ExceptionCount
from prefpolicy.learn.triage.miner import mine_triage
from prefpolicy.policy.match import Match
from prefpolicy.policy.rule import GLOBAL
from prefpolicy.store.item import Evidence, Item
from prefpolicy.words.meaning import Meaning

_ABOUT_CALLS = ("reject", "edit")


def mine(
    evidence: Evidence,
    past_rules: Sequence[PastRule],
    meaning: Meaning,
    *,
    broad: bool = False,
    timezone: tzinfo | None = None,
) -> list[Candidate]:
    calls = mine_calls(evidence)
    worded = [_in_words(each) for each in past_rules]
    said = _without_edits(evidence, calls)
    lessons = lesson_groups(said.lessons, past_rules)
    remarks = mine_remarks(said, worded, meaning, lessons)
    triage = mine_triage(evidence, _widened(past_rules, evidence), broad=broad)
    return [
        *map(with_outsiders_named, (*triage, *_without_overlap(calls, remarks))),
        *mine_feedback(evidence, past_rules, meaning, lessons),
        *mine_revisions(evidence),
        *(mine_hours(evidence, timezone) if timezone else ()),
    ]


def _in_words(past_rule: PastRule) -> PastRule:
    """A rule about calls without its conditions, so that remarks are compared with its text."""
    if past_rule.rule.action not in _ABOUT_CALLS:
        return past_rule
    return replace(past_rule, rule=replace(past_rule.rule, action=None, match=Match()))


def _widened(past_rules: Sequence[PastRule], evidence: Evidence) -> list[PastRule]:
    """A proposal for one project becomes global when other projects correct the same way."""

    def decided(item: Item) -> bool:
        others = (each for each in past_rules if not each.untouched and each.covers(item.project))
        return any(each.rule.match.applies_to(item) for each in others)

    def widened(past_rule: PastRule) -> PastRule:
        rule = past_rule.rule
        if not past_rule.untouched or rule.scope == GLOBAL or not rule.evidence:
            return past_rule
        agreeing = [
            item
            for item in evidence.corrected
            if item.outcome == rule.action and rule.match.applies_to(item) and not decided(item)
        ]
        outgrown = scope_of(agreeing) == GLOBAL and any(
            past_rule.covers(i.project) for i in agreeing
        )
        return replace(past_rule, rule=replace(rule, scope=GLOBAL)) if outgrown else past_rule

    return [widened(each) for each in past_rules]


def _without_edits(evidence: Evidence, calls: Sequence[Candidate]) -> Evidence:
    """Leave out the items of ready edit rules: an edit is more exact than its stated reason."""
    edits = (each for each in calls if each.status == "ready" and each.rule.action == "edit")
    taken = {item.id for each in edits for item in each.support}
    return replace(
        evidence,
        corrected=[item for item in evidence.corrected if item.id not in taken],
        lessons=[
            each._replace(items=tuple(item for item in each.items if item.id not in taken))
            for each in evidence.lessons
        ],
    )


def _without_overlap(
    calls: Sequence[Candidate], remarks: Sequence[Candidate]
) -> Iterator[Candidate]:
    """A rejection with a reason can support both a remark rule and a tool rule. Keep only one.

    A ready remark rule wins, and takes over the tool rule's conditions if they share most items.
    Otherwise a ready tool rule wins over the remark rules that it mostly contains.
    """
    said = dict(enumerate(remarks))
    place = {item.id: at for at, remark in said.items() for item in remark.support}
    taken = {item.id for each in remarks if each.status == "ready" for item in each.support}
    for call in calls:
        shared = Counter(place[item.id] for item in call.support if place.get(item.id) in said)
        most = [at for at, count in shared.items() if count * 2 > len(call.support)]
        inside = [at for at, count in shared.items() if count * 2 > len(said[at].support)]
        if most and said[at := most[0]].status == "ready":
            if call.status == "ready" and at in inside:
                said[at] = _enforceable(said[at], call)
        elif call.status != "ready":
            yield call
        elif free := [item for item in call.support if item.id not in taken]:
            call = judge_calls(
                call.rule, free, ExceptionCount(call.exceptions or 0, call.exception_examples)
            )
            for at in inside:
                if call.status == "ready" and said[at].status != "ready":
                    del said[at]
            yield call
    yield from said.values()


def _enforceable(remark: Candidate, call: Candidate) -> Candidate:
    """The person's own words, with the conditions of the call that they rejected."""
    return replace(
        remark,
        rule=replace(remark.rule, action=call.rule.action, match=call.rule.match),
        exceptions=call.exceptions,
        exception_examples=call.exception_examples,
    )

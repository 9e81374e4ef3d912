"""Learn from each kind of evidence, and let each correction support one candidate."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import tzinfo

from prefpolicy.learn.candidate import Candidate, PastRule
from prefpolicy.learn.hours import mine_hours
from prefpolicy.learn.matches.candidates import learn_calls, learn_mail
from prefpolicy.learn.matches.learner import OUTDATED
from prefpolicy.learn.matches.reasons import names_the_call, stands_alone
from prefpolicy.learn.matches.wording import judge_rule
from prefpolicy.learn.outsiders import with_outsiders_named
from prefpolicy.learn.remarks.feedback import mine_feedback
from prefpolicy.learn.remarks.lessons import lesson_groups
from prefpolicy.learn.remarks.remarks import mine_remarks
from prefpolicy.learn.revisions.miner import mine_revisions
from prefpolicy.learn.threshold import ExceptionCount
from prefpolicy.policy.match import Match
from prefpolicy.store.item import Evidence
from prefpolicy.words.meaning import Meaning

_ABOUT_CALLS = ("reject", "edit")


def mine(
    evidence: Evidence,
    past_rules: Sequence[PastRule],
    meaning: Meaning,
    *,
    broad: bool = False,
    timezone: tzinfo | None = None,
    mail: Sequence[Candidate] | None = None,
) -> list[Candidate]:
    """`mail` is the result of `learn_mail`, if the caller has it already."""
    calls = learn_calls(evidence, past_rules)
    worded = [_in_words(each) for each in past_rules]
    said = _without_edits(evidence, calls)
    lessons = lesson_groups(said.lessons, past_rules)
    remarks = mine_remarks(said, worded, meaning, lessons)
    if mail is None:
        mail = learn_mail(evidence, past_rules, broad=broad)
    return [
        *map(with_outsiders_named, (*mail, *_without_overlap(calls, remarks))),
        *mine_feedback(evidence, past_rules, meaning, lessons),
        *mine_revisions(evidence),
        *(mine_hours(evidence, timezone) if timezone else ()),
    ]


def _in_words(past_rule: PastRule) -> PastRule:
    """A rule about calls without its conditions, so that remarks are compared with its text."""
    if past_rule.rule.action not in _ABOUT_CALLS:
        return past_rule
    return replace(past_rule, rule=replace(past_rule.rule, action=None, match=Match()))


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

    Where the two share most of their items, they are one rule. Otherwise a ready remark rule keeps
    its items, and a ready tool rule wins over the other remark rules that it mostly contains.
    """
    said = dict(enumerate(remarks))
    place = {item.id: at for at, remark in said.items() for item in remark.support}
    taken = {item.id for each in remarks if each.status == "ready" for item in each.support}
    for call in calls:
        shared = Counter(place[item.id] for item in call.support if place.get(item.id) in said)
        most = [at for at, count in shared.items() if count * 2 > len(call.support)]
        inside = [at for at, count in shared.items() if count * 2 > len(said[at].support)]
        if call.replaces:
            yield call
        elif most and said[at := most[0]].status == "ready":
            if at in inside:
                said[at] = _as_one_rule(said[at], call)
        elif call.status != "ready":
            yield call
        elif free := [item for item in call.support if item.id not in taken]:
            if len(free) < len(call.support):
                against = ExceptionCount(call.exceptions or 0, call.exception_examples)
                call = judge_rule(call.rule, free, against)
            for at in inside:
                if call.status == "ready" and said[at].status != "ready":
                    del said[at]
            yield call
    yield from said.values()


def _as_one_rule(remark: Candidate, call: Candidate) -> Candidate:
    """The person's own words with the conditions of the call, if the words can stand alone."""
    text, match = remark.rule.text, call.rule.match
    if call.status != "ready":
        # Later approvals speak against the words too, if those are about the call.
        is_overruled = bool(match.where) or call.reason.startswith(OUTDATED)
        if not is_overruled or not call.exceptions or not names_the_call(text, match):
            return remark
        remark = replace(remark, status=call.status, reason=call.reason, replaces="")
    elif not stands_alone(text, match):
        return call
    return replace(
        remark,
        rule=replace(remark.rule, action=call.rule.action, match=match),
        exceptions=call.exceptions,
        exception_examples=call.exception_examples,
        warnings=(*remark.warnings, *call.warnings),
    )

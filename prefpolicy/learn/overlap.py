"""A rejected or edited call with a reason supports a rule about calls or a remark, never both."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from prefpolicy.learn.candidate import Candidate, PastRule, joint_support
from prefpolicy.learn.matches.learner import OUTDATED
from prefpolicy.learn.matches.provisos import quoted_by, with_provisos
from prefpolicy.learn.matches.reasons import mentions
from prefpolicy.learn.matches.wording import judge_rule, names_the_call
from prefpolicy.learn.threshold import ExceptionCount
from prefpolicy.policy.call_text import code
from prefpolicy.policy.match import Match
from prefpolicy.policy.proviso import provisos_of
from prefpolicy.policy.rule import MAX_TEXT
from prefpolicy.store.item import Evidence


def without_edits(evidence: Evidence, calls: Sequence[Candidate]) -> Evidence:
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


def without_overlap(
    calls: Sequence[Candidate], remarks: Sequence[Candidate], past_rules: Sequence[PastRule]
) -> Iterator[Candidate]:
    """A rejection with a reason can support both a remark rule and a call rule. Keep only one.

    A remark that was mostly given for the calls of one rule is part of that rule. A remark that
    reaches further, or that a person has decided on, keeps its items.
    """
    decided = {each.rule.id for each in past_rules if not each.unedited}
    open_calls = {each.rule.id for each in past_rules if each.unedited and each.rule.match}
    said = dict(enumerate(remarks))
    place = {item.id: at for at, remark in said.items() for item in remark.support}
    for call in calls:
        shared = Counter(place[item.id] for item in call.support if place.get(item.id) in said)
        reasons, taken = [], set[str]()
        for at, count in shared.most_common():
            remark, name = said[at], said[at].rule.id
            is_inside = count * 2 > len(remark.support) or name == call.rule.id
            if (
                is_inside
                and name not in decided
                and (name in open_calls or _decides_remark_too(call, remark))
            ):
                reasons.append(said.pop(at))
            elif remark.status == "ready":
                taken.update(item.id for item in remark.support)
                if is_inside and name not in decided:
                    said[at] = _with_tool_named(remark, call.rule.match)
        free = [item for item in call.support if item.id not in taken]
        if call.replaces or call.rule.id in decided:
            yield call
        elif len(free) * 2 >= len(call.support) or reasons:
            if call.status == "ready" and len(free) < len(call.support):
                against = ExceptionCount(call.exceptions or 0, call.exception_examples)
                is_excused = bool(provisos_of(call.rule))
                call = judge_rule(call.rule, free, ExceptionCount() if is_excused else against)
                call = replace(call, exceptions=against.units, exception_examples=against.examples)
            yield _in_own_words(call, reasons[0]) if reasons else call
    yield from said.values()


def _decides_remark_too(call: Candidate, remark: Candidate) -> bool:
    """Whether what became of the calls also decides on the reason that was given for them.

    It does not if nothing in the arguments explains the rejections. "No emoji in replies" is
    about what a call says, and approvals of other replies do not speak against it.
    """
    match = call.rule.match
    is_settled = call.status == "ready" or call.reason.startswith(OUTDATED) or bool(match.where)
    if names_the_call(remark.rule.text, match):
        return is_settled or bool(call.exceptions and match.arguments)
    return is_settled and remark.rule.basis != "explicit"  # "I prefer ..." is a rule itself.


def _with_tool_named(remark: Candidate, match: Match) -> Candidate:
    """An agent cannot follow "Never on a Friday" unless it is told which tool is meant."""
    words = remark.rule
    text = f"When calling {code(match.tool)}: {words.text}"
    is_named = code(match.tool) in words.text or mentions(words.text, match.tool)
    if is_named or not match.tool or match.subject or len(text) > MAX_TEXT:
        return remark
    return replace(remark, rule=replace(words, text=text))


def _in_own_words(call: Candidate, remark: Candidate) -> Candidate:
    """The rule keeps its id and conditions, and takes the remark's text if that says the same."""
    words = remark.rule
    if remark.status != "ready" or not names_the_call(words.text, call.rule.match):
        return call
    rule = replace(call.rule, text=words.text, worded_by=words.worded_by)
    rule = with_provisos(rule, quoted_by(call.rule))
    return replace(
        call,
        rule=rule if len(rule.text) <= MAX_TEXT else call.rule,
        support=joint_support(call, remark),
        contradicts=remark.contradicts,
    )

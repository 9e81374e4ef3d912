"""Every candidate with its status, given what has been decided before."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from prefpolicy.learn.candidate import (
    THRESHOLD,
    Candidate,
    Instruction,
    PastRule,
    newer_than,
    scope_of,
)
from prefpolicy.learn.pipeline import mine
from prefpolicy.learn.remarks.group import rule_id
from prefpolicy.learn.remarks.statements import with_statement_explained
from prefpolicy.policy.dismissal import Dismissal, is_dismissed
from prefpolicy.policy.rule import Rule, make_id
from prefpolicy.proposals.plan.past_rules import PastRules
from prefpolicy.proposals.plan.run import in_order, one_for_each_rule
from prefpolicy.proposals.plan.written import InstructionIndex
from prefpolicy.store.item import Evidence, count_units
from prefpolicy.text.paths import names_a_home
from prefpolicy.text.secrets import REDACTED, find_secrets
from prefpolicy.words.meaning import Meaning

Miner = Callable[[Evidence, Sequence[PastRule], Meaning], list[Candidate]]

#: The reason for a dismissal of which the journal has only a hash.
_NO_RECORD = "dismissed in another clone, or purged"


def survey(
    evidence: Evidence,
    past_rules: Sequence[PastRule],
    meaning: Meaning,
    *,
    miner: Miner = mine,
    dismissed: Mapping[str, Dismissal] | None = None,
    written: Sequence[Instruction] = (),
) -> list[Candidate]:
    """Strongest first within each status. `dismissed` also has ids with no readable rule."""
    # What a person asked to enforce does not change by itself.
    past_rules = [replace(e, unedited=False) if e.rule.enforced else e for e in past_rules]
    # Mining sees only the hand-written instructions that a model has matched to remarks.
    repeated = {lesson.id for lesson in evidence.lessons}
    past_rules = [*past_rules, *(each for each in written if each.rule.id in repeated)]
    opposites = {rule_id(lesson): lesson.contradicts for lesson in evidence.lessons}
    past, instructions = PastRules(past_rules, meaning), InstructionIndex(written, meaning)
    settled = []
    for mined in miner(evidence, past_rules, meaning):
        for candidate in _with_status(with_statement_explained(mined), past):
            name = candidate.rule.id
            # A whole draft supports many rules, so it does not tell which one was dismissed.
            items = [i.id for i in candidate.support if i.outcome != "revision" or not i.before]
            if dismissed and candidate.status != "known" and is_dismissed(dismissed, name, items):
                reason = candidate.reason if candidate.status == "dismissed" else _NO_RECORD
                candidate = replace(candidate, status="dismissed", reason=reason, replaces="")
            settled.append(instructions.settle(candidate, opposites.get(name, "")))
    return in_order([_within_limit(each) for each in one_for_each_rule(settled)])


def _with_status(candidate: Candidate, past: PastRules) -> Iterator[Candidate]:
    past_rule = past.equivalent_to(candidate)
    if not past_rule:
        yield _checked(candidate, past)
        return
    elsewhere = tuple(item for item in candidate.support if not past_rule.accounts_for(item))
    if (
        not past_rule.unedited
        and candidate.status == "ready"
        and count_units(elsewhere) >= THRESHOLD
    ):
        # The decision was for one project, and other projects have made their own case.
        scope, label = scope_of(elsewhere), candidate.rule.id.rpartition("-")[0]
        rule = replace(
            candidate.rule, id=make_id(label, past_rule.rule.id, "elsewhere"), scope=scope
        )
        yield from _with_status(
            replace(candidate, rule=rule, support=elsewhere), past.without(past_rule)
        )
        here = tuple(item for item in candidate.support if past_rule.accounts_for(item))
        candidate = replace(candidate, support=here)
    if candidate.support or past_rule.status == "proposed":
        yield _as_past_rule(past_rule, candidate, past)


def _as_past_rule(past_rule: PastRule, candidate: Candidate, past: PastRules) -> Candidate:
    """A candidate that repeats a past rule takes its status, unless a dropped one may return."""
    rule, day = past_rule.rule, past_rule.since[:10]
    if past_rule.status == "proposed":
        today = _checked(candidate, past)
        doubt = "" if today.status == "ready" else today.reason or "too few corrections are left"
        if past_rule.unedited and rule.evidence:
            rule = _updated(rule, candidate.rule)
        return replace(today, rule=rule, status="proposed", doubt=doubt)
    if past_rule.status == "dropped" and candidate.status == "ready":
        newer = count_units(newer_than(rule, candidate.support, past_rule.since))
        if newer >= THRESHOLD:
            basis = rule.basis if rule.learned else "observed"
            rule = replace(rule, basis=basis, enforced=False)
            reason = f"{newer} new corrections since it was dropped on {day}"
            return _checked(replace(candidate, rule=rule, reason=reason), past)
    reason = {
        "known": past_rule.reason or f"active since {day}",
        "dismissed": past_rule.reason or f"dismissed on {day}",
        "dropped": f"dropped on {day}; it returns after {THRESHOLD} later corrections",
    }[past_rule.status]
    return replace(candidate, rule=rule, status=past_rule.status, reason=reason, replaces="")


def _updated(proposed: Rule, mined: Rule) -> Rule:
    """An open proposal updated by new evidence. Its id and date never change."""
    is_same = mined.id == proposed.id and (mined.match or not proposed.match)
    if is_same or mined.action == "reject":  # Rules about calls are learned anew in each run.
        return replace(mined, id=proposed.id, date=proposed.date)
    return replace(proposed, scope=mined.scope)


def _within_limit(candidate: Candidate) -> Candidate:
    """Calls outside a rule's limit are not its support, even if they got the same reason."""
    match = candidate.rule.match
    if not match.where or candidate.rule.action != "reject":
        return candidate
    own = (item for item in candidate.support if not item.tool or match.applies_to(item))
    return replace(candidate, support=tuple(own))


def _checked(candidate: Candidate, past: PastRules) -> Candidate:
    """Hold a ready candidate that has private words, or that a past rule stands against."""
    if candidate.status == "ready" and (reason := _private_part(candidate.rule)):
        return replace(candidate, status="held", reason=reason, replaces="")
    return past.checked(candidate)


def _private_part(rule: Rule) -> str:
    """Why a rule must not be committed as it is worded, if it must not."""
    if REDACTED in rule.sentence or find_secrets(rule.sentence):
        return "it held a secret, which no rule may"
    if names_a_home(f"{rule.sentence} {rule.match.as_dict()}"):
        return "it names one person's home folder; reword it with `add TEXT --from ID`"
    return ""

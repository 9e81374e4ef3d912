"""Make one rule of two that make one point."""

import datetime
from dataclasses import replace

from prefpolicy.errors import PolicyError
from prefpolicy.policy.action_words import after_rewording
from prefpolicy.policy.change import Change, Removal, addition
from prefpolicy.policy.conflict import same_scope, topics_of
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import BASES, GLOBAL, Rule, Support, make_id, reworded_id
from prefpolicy.policy.rulefile import dump_rule
from prefpolicy.proposals.plan.stated import checked
from prefpolicy.words import guards
from prefpolicy.words.sentence import read_sentence

#: One rule cannot hold two values of these.
_MUST_AGREE = ("match", "action", "steps", "enforced", "paths", "written_in", "extra")


def obstacle(rule: Rule, active: Rule, *, is_proposed: bool) -> str:
    """Why the two cannot be merged; empty if they can. A proposal may join a global rule."""
    if rule.is_setting or active.is_setting or (rule.written_in and active.written_in):
        return "settings and hand-written lines stay as they are"
    if guards.opposed(read_sentence(rule.text), read_sentence(active.text)):
        return "they may be opposites"
    differing = [name for name in _MUST_AGREE if getattr(rule, name) != getattr(active, name)]
    differing += ["topics"] * (topics_of(rule) != topics_of(active))
    if not same_scope(rule, active) and not (is_proposed and active.scope == GLOBAL):
        differing.append("scope")
    return f"they differ in {', '.join(differing)}" if differing else ""


def merging(rule: Rule, active: Rule, text: str, policy: Policy, day: datetime.date) -> Change:
    """The commit that puts one rule, worded as `text`, in the place of both.

    `rule` is active too, or proposed. A proposal lends its id, by which every clone sees that it
    has been accepted. The active ones' files go, so the history keeps their words.
    """
    both, is_proposed = (rule, active), rule.id not in policy.sources
    if fault := obstacle(rule, active, is_proposed=is_proposed):
        raise PolicyError(f"{rule.id} and {active.id} cannot be merged: {fault}.")
    worded = next((each for each in both if each.text == text), None)
    fields = {} if worded else after_rewording(active, text)
    if lost := [name for name in _MUST_AGREE if name in fields and getattr(active, name)]:
        raise PolicyError(
            f"Nothing was changed: in those words the rule would lose its {', '.join(lost)}. "
            "Choose one of the two wordings."
        )
    gone = [each for each in both if each.id in policy.sources]
    name = make_id(text, "merged", sorted(each.id for each in both))
    if is_proposed:
        name = reworded_id(replace(rule, text=text))
    if name in policy.sources:
        raise PolicyError(f"Nothing was changed: {policy.path(name)} is there already.")
    merged_from = {*rule.merged_from, *active.merged_from, *(each.id for each in gone)}
    merged = replace(
        active,
        id=name,
        date=day,
        text=text,
        basis=min(rule.basis, active.basis, key=BASES.index),
        worded_by=worded.worded_by if worded else None,
        distinct_from=tuple(sorted({*rule.distinct_from, *active.distinct_from} - merged_from)),
        merged_from=tuple(sorted(merged_from)),
        evidence=_joint_evidence(rule.evidence, active.evidence, name),
    )
    checked(name, source := dump_rule(merged))
    removes = [Removal(each, "merges") for each in gone]
    return addition(merged, source, removes, "Merged from two rules that made one point.")


def _joint_evidence(one: Support | None, other: Support | None, name: str) -> Support | None:
    if not (one or other):
        return None
    one, other = one or Support(), other or Support()

    def joined(ours: tuple[str, ...], theirs: tuple[str, ...]) -> tuple[str, ...]:
        # In their old order, the ids could make git take the new file for a rename of an old one.
        return tuple(sorted({*ours, *theirs}, key=lambda each: make_id("", name, each)))

    shared_exceptions = len({*one.exception_ids} & {*other.exception_ids})
    return Support(
        corrections=one.corrections + other.corrections - len({*one.ids} & {*other.ids}),
        exceptions=one.exceptions + other.exceptions - shared_exceptions,
        first=min(filter(None, (one.first, other.first)), default=None),
        last=max(filter(None, (one.last, other.last)), default=None),
        ids=joined(one.ids, other.ids),
        exception_ids=joined(one.exception_ids, other.exception_ids),
        people=max(one.people, other.people),  # They may be the same people.
        shared_by=tuple(sorted({*one.shared_by, *other.shared_by})),
    )

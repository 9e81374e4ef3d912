"""Which rules were in force for the work that a person praised."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from prefpolicy.measure.report.evidence import RuleEvidence
from prefpolicy.measure.report.periods import time_of
from prefpolicy.policy.action_words import asks_for
from prefpolicy.policy.match import casefold
from prefpolicy.policy.precedence import select
from prefpolicy.policy.reach import reaches
from prefpolicy.policy.rule import TRIAGE, Rule
from prefpolicy.store.item import Item

#: No rule has this topic, so work of an unknown kind gets only the rules for every kind.
_UNKNOWN_KIND = "\n"
_ADDRESS = r"[\w.+-]+@[\w-]+\.[a-z]"


def add_praise(by_rule: Sequence[RuleEvidence], praise: Sequence[Item]) -> None:
    """Give each rule its `praise`, apart from that of a conversation in which it was corrected."""

    @cache
    def read_by_agent(merged: tuple[int, ...], project: str, kind: str) -> frozenset[str]:
        selection = select([by_rule[n].rule for n in merged], project, kind or _UNKNOWN_KIND)
        return frozenset(rule.id for rule in selection.entries)

    in_force = []
    for item in praise:
        merged = tuple(n for n, each in enumerate(by_rule) if each.since < time_of(item))
        in_force.append((item, read_by_agent(merged, item.project, item.kind)))
    for each in by_rule if praise else ():
        corrected = {item.unit or item.id for item in (*each.corrections, *each.against)}
        bears_on = _test_for(each)
        each.praise = [
            item
            for item, rules in in_force
            if each.rule.id in rules and (item.unit or item.id) not in corrected and bears_on(item)
        ]


def _test_for(evidence: RuleEvidence) -> Callable[[Item], bool]:
    """Whether the rule has to do with some praised work. One about mail or calls seldom has."""
    rule, items = evidence.rule, evidence.items
    sources, agents = {item.source for item in items} - {""}, {item.agent for item in items} - {""}
    kinds = {"", *(item.kind for item in items)}
    is_narrow = _is_about_mail_or_calls(rule, evidence.corrections)

    def bears_on(work: Item) -> bool:
        if rule.paths and not (work.path and reaches(rule.paths, work.path)):
            return False
        if not is_narrow or rule.match.applies_to(work):
            return True
        if work.sender or work.tool:
            return bool(work.sender) and casefold(work.sender) in casefold(rule.text).split()
        # The praise is for a whole inbox or session, of the sort that the rule's items are from.
        return (work.source in sources or work.agent in agents) and work.kind in kinds

    return bears_on


def _is_about_mail_or_calls(rule: Rule, corrections: Sequence[Item]) -> bool:
    """An imported or hand-written rule about a sender may say so only in words."""
    if rule.match or rule.action or re.search(_ADDRESS, rule.text):
        return True
    is_triage = " from " in rule.text and any(asks_for(rule.text, action) for action in TRIAGE)
    return is_triage or any(item.outcome in TRIAGE for item in corrections)

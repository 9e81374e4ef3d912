"""Propose to replace an active limit when newer calls show that it has moved."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from prefpolicy.learn.candidate import Candidate, PastRule, newer_than
from prefpolicy.learn.matches.calls import RejectionGroups, without_bounds
from prefpolicy.learn.matches.learner import Finding
from prefpolicy.learn.matches.table import ItemGroup, Table
from prefpolicy.learn.matches.wording import make_candidate, rejection_id
from prefpolicy.learn.threshold import outweighs
from prefpolicy.policy.rule import Rule
from prefpolicy.store.item import Item, count_units


def moved_limits(table: Table, past_rules: Sequence[PastRule]) -> Iterator[Candidate]:
    """Learns the limits from all the calls, so it must run before past rules take any."""
    active = (each.rule for each in past_rules if each.status == "known")
    for old in active:
        if old.action != "reject" or not old.match.where or not old.learned or old.enforced:
            continue
        wanted = without_bounds(replace(old.match, source="", unless=())).folded()
        for limit in RejectionGroups(table).limits():
            if limit.identity != wanted:
                continue
            match = replace(old.match, where=limit.match.where)
            rows = table.within(old.scope, table.matching(match))
            group = ItemGroup(match, "reject", rows, rows & table.corrected_to["reject"])
            found = Finding(group, group.agreeing, table.exceptions(group))
            new = make_candidate(table, found)
            if new.status == "ready" and _is_borne_out(table, old, group):
                rule = replace(new.rule, id=rejection_id(match), scope=old.scope)
                reason = f"moves the limit of {old.id}"
                yield replace(new, rule=rule, replaces=old.id, reason=reason)


def _is_borne_out(table: Table, old: Rule, new: ItemGroup) -> bool:
    """Whether enough of the newer calls between the two limits went the new limit's way."""
    between = new.rows ^ table.within(old.scope, table.matching(old.match))
    right: list[Item] = []
    wrong: list[Item] = []
    for call in newer_than(old, table.items_at(between)):
        is_right = new.match.applies_to(call) == (call.outcome == "reject")
        (right if is_right else wrong).append(call)
    return outweighs(count_units(right), count_units(wrong))

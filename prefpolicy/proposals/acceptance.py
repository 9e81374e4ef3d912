"""The change that accepting a proposal makes to today's base."""

from dataclasses import replace

from prefpolicy.errors import InputError, PolicyError
from prefpolicy.policy.action_words import after_rewording
from prefpolicy.policy.change import Change, addition
from prefpolicy.policy.conflict import same_scope
from prefpolicy.policy.rule import Rule, reworded_id
from prefpolicy.policy.rulefile import edit_rule
from prefpolicy.proposals.plan.capacity import Capacity, NoRoom
from prefpolicy.proposals.plan.proposal import Proposal, active_id, carried_over, planned
from prefpolicy.proposals.plan.stated import checked
from prefpolicy.proposals.plan.use import Usage
from prefpolicy.proposals.state import (
    State,
)


def acceptance(
    proposal: Proposal, state: State, usage: Usage, evict: str | None = None, **edits: str
) -> Change:
    """`edits` are fields that the person sets as they accept. `evict` is the entry to give up."""
    chosen = state.policy.by_id[active_id(state.policy, evict)] if evict is not None else None
    change = _change(proposal, state, usage, chosen, edits)
    if chosen and chosen.id not in planned("", change, state.policy).removed_ids("evicts"):
        raise InputError(
            f"Nothing was changed: there is room for {proposal.id} already. Leave out --evict. "
            f"`prefpolicy forget {chosen.id}` drops that entry."
        )
    return change


def _change(
    proposal: Proposal, state: State, usage: Usage, chosen: Rule | None, edits: dict[str, str]
) -> Change:
    policy = state.policy
    others = [each for each in state.proposals.values() if each.id != proposal.id]
    name = proposal.main_file
    if proposal.change.mends and proposal.unedited and not edits:
        return proposal.change
    if name is None or not proposal.only_rules:
        raise PolicyError(
            f"{proposal.branch} changes more than rule files, so nothing was changed. "
            f"Review it, then run `git merge {proposal.branch}`."
        )
    sources = carried_over(proposal, policy)
    if name not in sources:
        raise PolicyError(f"{name} has changed on the base, so {proposal.id} no longer applies.")
    if edits:
        if not proposal.rule:
            raise PolicyError(f"{proposal.id} has no readable rule to edit. Accept it as it is.")
        reworded = after_rewording(proposal.rule, edits["text"]) if "text" in edits else {}
        sources[name] = edit_rule(str(sources[name]), **(reworded | edits))
        checked(name, str(sources[name]))
    source = sources[name]
    rule = policy.parse(name, source)[0] if source and proposal.added else None
    extra = set(sources) - {name, *(gone.id for gone, _ in proposal.removes)}
    if not rule or not source or extra:
        return Change(proposal.change.message, sources)

    if "text" in edits or not proposal.unedited:
        rule = replace(rule, id=reworded_id(rule))
    with_others = Capacity(policy)
    with_others.reserve(*others)
    replaces = [
        gone.id for gone, why in proposal.removes if why == "replaces" and same_scope(gone, rule)
    ]
    evicted = proposal.removed_ids("evicts")
    try:
        removes = Capacity(policy, others, usage).take(
            rule, replaces, evicted, room_is_reserved=not with_others.has_room(rule), chosen=chosen
        )
    except NoRoom as full:
        raise PolicyError(
            f"{proposal.id} cannot be accepted: {full}, or name one with `accept --evict ID`."
        ) from None
    unchanged = not edits and {gone.id for gone, _ in removes} == set(proposal.before)
    return proposal.change if proposal.unedited and unchanged else addition(rule, source, removes)

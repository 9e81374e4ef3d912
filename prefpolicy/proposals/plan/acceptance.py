"""The one commit that accepts a proposal on today's base."""

from collections.abc import Collection
from dataclasses import replace

from prefpolicy.errors import PolicyError
from prefpolicy.policy.action_words import after_rewording
from prefpolicy.policy.change import Change, addition
from prefpolicy.policy.conflict import same_scope
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import reworded_id
from prefpolicy.policy.rulefile import edit_rule
from prefpolicy.proposals.plan.proposal import Proposal, carried_over
from prefpolicy.proposals.plan.slots import NoRoom, Slots
from prefpolicy.proposals.plan.stated import checked


def acceptance(
    proposal: Proposal, policy: Policy, others: Collection[Proposal], **edits: str
) -> Change:
    """`edits` are fields that the person sets as they accept. `others` keep their reservations."""
    name = proposal.main_file
    if proposal.change.mends and proposal.ours and not edits:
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

    if "text" in edits or not proposal.ours:
        rule = replace(rule, id=reworded_id(rule))
    with_others = Slots(policy)
    with_others.reserve(*others)
    replaces = [
        gone.id for gone, why in proposal.removes if why == "replaces" and same_scope(gone, rule)
    ]
    evicted = proposal.removed_ids("evicts")
    try:
        removes = Slots(policy, others).take(
            rule, replaces, evicted, room_is_reserved=not with_others.has_room(rule)
        )
    except NoRoom as full:
        raise PolicyError(f"{proposal.id} was not accepted: {full}.") from None
    unchanged = not edits and {gone.id for gone, _ in removes} == set(proposal.before)
    return proposal.change if proposal.ours and unchanged else addition(rule, source, removes)

"""`accept`: merge a proposal into the base branch."""

from collections.abc import Collection
from dataclasses import replace

from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.delivery import Delivery
from prefpolicy.policy.action_words import after_rewording, kept_address, lost_action
from prefpolicy.policy.change import Change, addition
from prefpolicy.policy.conflict import same_scope
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import reworded_id
from prefpolicy.policy.rulefile import edit_rule
from prefpolicy.proposals.commits import BaseCommit, advance_base, commit_to_base, require_valid
from prefpolicy.proposals.plan.capacity import Capacity, NoRoom
from prefpolicy.proposals.plan.proposal import Proposal, carried_over, find_id
from prefpolicy.proposals.plan.stated import checked
from prefpolicy.proposals.state import (
    State,
    delete_local_branch,
    not_open_error,
    open_id,
    state_for_writing,
)


def accept(
    workspace: Workspace, given: str, evict: str | None = None, **edits: str
) -> BaseCommit | None:
    """Commit the proposal, with `edits` to its fields. None if it has been merged already."""
    with workspace.lock():
        state = state_for_writing(workspace)
        proposal = state.proposals.get(open_id(state, given) or "")
        if not proposal:
            name = find_id(given, {*state.policy.sources, *state.branches} - set(state.dismissals))
            if edits or not name or not _is_merged(state, name):
                raise not_open_error(given, state)
            if here := name in state.branches and state.branches[name].local:
                delete_local_branch(workspace, state, here)
            return None
        if proposal.change.mends and not Delivery.at(workspace, state.base).files_of(
            proposal.change
        ):
            delete_local_branch(workspace, state, proposal)
            return None
        others = [each for each in state.proposals.values() if each is not proposal]
        change = acceptance(proposal, state.policy, others, **edits)
        if change == proposal.change and _can_fast_forward(workspace, state, proposal):
            # Reuse the commit, so that a forge sees its pull request merged once this is pushed.
            Delivery.at(workspace, state.base).require_listed(state.policy, [change])
            require_valid(state.policy, change)
            advance_base(workspace, commit := proposal.tip)
        else:
            [commit] = commit_to_base(workspace, [change])
        for rule in Policy().with_sources(change.sources).rules:
            if old := proposal.rule:
                for note in filter(None, (lost_action(old, rule), kept_address(old, rule))):
                    workspace.notify(note)
        delete_local_branch(workspace, state, proposal)
        return BaseCommit(commit, change, state.policy)


def _can_fast_forward(workspace: Workspace, state: State, proposal: Proposal) -> bool:
    """Whether its commit is the one that we would make now."""
    if not proposal.unedited or proposal.fork != state.base or proposal.change.warning:
        return False
    return not workspace.git.lacks_signature(proposal.tip)


def _is_merged(state: State, name: str) -> bool:
    """Whether a proposal that is not open is in force, rather than merged and since dropped."""
    branch = state.branches.get(name)
    landed = branch and (branch.local or branch.fetched)
    return name in state.policy.sources or bool(landed and not carried_over(landed, state.policy))


def acceptance(
    proposal: Proposal, policy: Policy, others: Collection[Proposal], **edits: str
) -> Change:
    """`edits` are fields that the person sets as they accept. `others` keep their places."""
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
        removes = Capacity(policy, others).take(
            rule, replaces, evicted, room_is_reserved=not with_others.has_room(rule)
        )
    except NoRoom as full:
        raise PolicyError(f"{proposal.id} was not accepted: {full}.") from None
    unchanged = not edits and {gone.id for gone, _ in removes} == set(proposal.before)
    return proposal.change if proposal.unedited and unchanged else addition(rule, source, removes)

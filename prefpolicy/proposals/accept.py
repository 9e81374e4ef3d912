"""`accept`: merge a proposal into the base branch."""

from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.delivery import Delivery
from prefpolicy.policy.action_words import kept_address, lost_action
from prefpolicy.policy.change import Change
from prefpolicy.policy.policy import Policy
from prefpolicy.proposals.acceptance import acceptance
from prefpolicy.proposals.commits import BaseCommit, advance_base, commit_to_base, require_valid
from prefpolicy.proposals.near import near_to
from prefpolicy.proposals.plan.proposal import Proposal, carried_over, find_id, planned
from prefpolicy.proposals.plan.use import Usage
from prefpolicy.proposals.rebuild import keep_mergeable
from prefpolicy.proposals.state import (
    State,
    delete_local_branch,
    not_open_error,
    open_id,
    state_for_writing,
)


def accept(
    workspace: Workspace, given: str, usage: Usage, evict: str | None = None, **edits: str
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
        change = acceptance(proposal, state, usage, evict, **edits)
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
        _mention_near(workspace, state, proposal, change)
        delete_local_branch(workspace, state, proposal)
        keep_mergeable(workspace, state, [change], usage)
        return BaseCommit(commit, change, state.policy)


def _mention_near(workspace: Workspace, state: State, proposal: Proposal, change: Change) -> None:
    near = near_to(workspace, state, planned(proposal.id, change, state.policy))
    for status, rule in near._asdict().items():
        if rule and rule.id not in change.sources:
            workspace.notify(f'It is near the {status} rule {rule.id}: "{rule.sentence}"')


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

"""Commit a person's decision on two rules that seem to make one point: merge them, or keep both."""

from prefpolicy.clock import today
from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.change import Change, rewrite
from prefpolicy.policy.rule import Rule
from prefpolicy.policy.rulefile import edit_rule
from prefpolicy.proposals.commits import BaseCommit, commit_to_base
from prefpolicy.proposals.plan.merged import merging
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.proposals.plan.use import Usage
from prefpolicy.proposals.rebuild import keep_mergeable
from prefpolicy.proposals.state import State, delete_local_branch, state_for_writing

_CHANGED = "Nothing was changed, because {} has just changed. Run `prefpolicy review` again."


def merge_proposal(
    workspace: Workspace, proposal: Proposal, active: Rule, text: str, usage: Usage
) -> BaseCommit:
    with workspace.lock():
        state = _state_with(workspace, active)
        now = state.proposals.get(proposal.id)
        if not (now and now.added) or now.change != proposal.change:
            raise PolicyError(_CHANGED.format(proposal.id))
        change = merging(now.added, active, text, state.policy, today())
        made = _commit(workspace, state, change, usage)
        delete_local_branch(workspace, state, now)
        return made


def merge_rules(
    workspace: Workspace, one: Rule, other: Rule, text: str, usage: Usage
) -> BaseCommit:
    with workspace.lock():
        state = _state_with(workspace, one, other)
        return _commit(workspace, state, merging(one, other, text, state.policy, today()), usage)


def keep_both(workspace: Workspace, one: Rule, other: Rule, usage: Usage) -> BaseCommit:
    """The answer goes into the rule's file, so that no clone asks again."""
    with workspace.lock():
        state = _state_with(workspace, one, other)
        names = [*one.distinct_from, other.id]
        source = edit_rule(state.policy.sources[one.id], distinct_from=names)
        change = rewrite("Keep apart", one, source, f"It makes another point than {other.id}.")
        return _commit(workspace, state, change, usage)


def _state_with(workspace: Workspace, *shown: Rule) -> State:
    """No lock was held while the person read the rules."""
    state = state_for_writing(workspace)
    for rule in shown:
        if state.policy.by_id.get(rule.id) != rule:
            raise PolicyError(_CHANGED.format(rule.id))
    return state


def _commit(workspace: Workspace, state: State, change: Change, usage: Usage) -> BaseCommit:
    [commit] = commit_to_base(workspace, [change])
    keep_mergeable(workspace, state, [change], usage)
    return BaseCommit(commit, change, state.policy)

"""Remake a proposal as one commit: without the words that were edited out, or for a new base."""

from collections.abc import Sequence

from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.delivery import Delivery
from prefpolicy.policy.change import Change
from prefpolicy.proposals.acceptance import acceptance
from prefpolicy.proposals.branches import commit_proposals, read_proposal, reserved
from prefpolicy.proposals.commits import require_valid
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.proposals.plan.use import Usage
from prefpolicy.proposals.state import State, delete_local_branch, read_state


def rebuilt(
    workspace: Workspace, state: State, proposal: Proposal, usage: Usage, **edits: str
) -> Proposal:
    """The commit that `accept` would make on `state.base`. No branch moves."""
    others = [each for each in state.proposals.values() if each is not proposal]
    change = acceptance(proposal, state, usage, None, **edits)
    require_valid(state.policy, change)
    name = proposal.id
    if proposal.unedited and not edits:
        waiting = state.proposals.values() if _is_on_base(workspace, state, proposal) else others
        tip = commit_proposals(workspace, state.base, {name: change}, waiting)[name]
    else:
        if proposal.added:
            name = next(each for each in change.sources if each not in state.policy.sources)
        # This commit has no digest, so later runs will not overwrite the person's words.
        files = Delivery.at(workspace, state.base).files_of(change, reserved(workspace, others))
        tip = workspace.git.commit([state.base], files, change.message)
    return read_proposal(workspace, name, tip, state.base)


def _is_on_base(workspace: Workspace, state: State, proposal: Proposal) -> bool:
    return workspace.git.is_ancestor(proposal.fork, state.base)


def put_in_place(workspace: Workspace, state: State, old: Proposal, new: Proposal) -> None:
    """Replace the branch of `old` by that of `new`, which a rewording may have renamed."""
    here = state.branches[old.id].local
    if workspace.repository.is_in_use(old.branch):
        raise PolicyError(f"{old.branch} is checked out. Switch to another branch, and try again.")
    if new.id == old.id:
        workspace.git.move(new.branch, new.tip, here.tip if here else None)
    else:
        workspace.git.move(new.branch, new.tip, None)
        delete_local_branch(workspace, state, old)


def keep_mergeable(
    workspace: Workspace, before: State, committed: Sequence[Change], usage: Usage
) -> None:
    """Rebuild the open proposals that evict an entry which has just been changed or removed."""
    touched = {name for change in committed for name in change.sources}
    for name, each in before.proposals.items():
        if touched.isdisjoint(each.removed_ids("evicts")):
            continue
        state = read_state(workspace)
        if not (old := state.proposals.get(name)):
            continue
        try:
            if not (old.unedited and old.is_own and state.branches[name].local):
                raise PolicyError("`prefpolicy accept` chooses again, but `git merge` does not.")
            put_in_place(workspace, state, old, rebuilt(workspace, state, old, usage))
        except PolicyError as error:
            workspace.notify(f"{old.branch} evicts an entry that has changed or gone. {error}")


def edited_in_private(state: State) -> list[Proposal]:
    """The new rules that a person has edited, and that the remote has not seen."""
    unseen = (each for name, each in state.proposals.items() if name not in state.published)
    return [each for each in unseen if each.added and not each.unedited]


def squash(workspace: Workspace, state: State, edited: list[Proposal], usage: Usage) -> set[str]:
    """Rebuild each as one commit. Returns the ids of the failures, which must not be pushed."""
    waiting = set()
    for old in edited:
        try:
            if not old.only_rules:
                raise PolicyError("It changes more than rule files, so push it yourself.")
            new = rebuilt(workspace, state, old, usage)
            put_in_place(workspace, state, old, new)
            workspace.notify(f"Squashed {old.branch}, at {old.tip[:10]}, into {new.branch}.")
        except PolicyError as error:
            workspace.notify(f"{old.branch} has your edits, and was not pushed. {error}")
            waiting.add(old.id)
    return waiting

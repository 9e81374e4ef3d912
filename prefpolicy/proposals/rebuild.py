"""Remake a proposal as one commit, so that words which were edited out are never pushed."""

from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.delivery import Delivery
from prefpolicy.proposals.accept import acceptance
from prefpolicy.proposals.branches import commit_proposals, read_proposal, reserved
from prefpolicy.proposals.commits import require_valid
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.proposals.state import State, delete_local_branch


def rebuilt(workspace: Workspace, state: State, proposal: Proposal, **edits: str) -> Proposal:
    """The commit that `accept` would make on `state.base`. No branch moves."""
    others = [each for each in state.proposals.values() if each is not proposal]
    change = acceptance(proposal, state.policy, others, **edits)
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


def edited_in_private(state: State) -> list[Proposal]:
    """The new rules that a person has edited, and that the remote has not seen."""
    unseen = (each for name, each in state.proposals.items() if name not in state.published)
    return [each for each in unseen if each.added and not each.unedited]


def squash(workspace: Workspace, state: State, edited: list[Proposal]) -> set[str]:
    """Rebuild each as one commit. Returns the ids of the failures, which must not be pushed."""
    waiting = set()
    for old in edited:
        try:
            if not old.only_rules:
                raise PolicyError("It changes more than rule files, so push it yourself.")
            new = rebuilt(workspace, state, old)
            put_in_place(workspace, state, old, new)
            workspace.notify(f"Squashed {old.branch}, at {old.tip[:10]}, into {new.branch}.")
        except PolicyError as error:
            workspace.notify(f"{old.branch} has your edits, and was not pushed. {error}")
            waiting.add(old.id)
    return waiting

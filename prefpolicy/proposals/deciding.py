"""Open, find and delete proposal branches, for the commands by which a person decides."""

from collections.abc import Sequence

from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.dismissal import dismissed_as
from prefpolicy.proposals.branches import commit_proposals
from prefpolicy.proposals.commits import require_valid
from prefpolicy.proposals.plan.proposal import PREFIX, Proposal, find_id
from prefpolicy.proposals.state import State


def open_for_review(workspace: Workspace, state: State, proposals: Sequence[Proposal]) -> None:
    """Give each a branch. Hold `workspace.lock()` from reading `state`."""
    for proposal in proposals:
        require_valid(state.policy, proposal.change)
        if dismissed_as(state.dismissals, proposal.id):
            raise PolicyError(
                f"This was dismissed. Run `prefpolicy dismiss --undo {proposal.id}` first."
            )
        branch = state.branches.get(proposal.id)
        versions = [each for each in (branch.local, branch.open) if each] if branch else []
        in_use = PREFIX + proposal.id in workspace.branches_in_use()
        if in_use or not all(each.disposable for each in versions):
            raise PolicyError(
                f"{PREFIX}{proposal.id} is checked out or has a person's edits, so it was left "
                "alone. Edit the rule there, or delete the branch."
            )
    changes = {proposal.id: proposal.change for proposal in proposals}
    tips = commit_proposals(workspace, state.base, changes, state.proposals.values())
    for name, tip in tips.items():
        branch = state.branches.get(name)
        if not branch or not branch.open or branch.open.tip != tip:
            workspace.git.move(
                PREFIX + name, tip, branch.local.tip if branch and branch.local else None
            )


def open_id(state: State, given: str) -> str | None:
    """The open proposal with this id, or the only one that changes the entry with this id."""
    if name := find_id(given, state.proposals):
        return name
    entry = find_id(given, state.policy.sources)
    about = [each.id for each in state.proposals.values() if each.rule and each.main_file == entry]
    return about[0] if len(about) == 1 else None


def not_open_error(given: str, state: State) -> InputError:
    if name := find_id(given, state.policy.sources):
        return InputError(f"{name} is active already. `prefpolicy forget {name}` drops it.")
    if name := find_id(given, state.dismissals):
        return InputError(f"{name} was dismissed. `prefpolicy dismiss --undo {name}` reopens it.")
    return InputError(
        f"No open proposal has the id {given!r}. `prefpolicy review` lists them; "
        "`git fetch` first if it was proposed elsewhere."
    )


def delete_local_branch(workspace: Workspace, state: State, decided: Proposal) -> None:
    here = state.branches[decided.id].local
    if not here:
        return
    if here.branch in workspace.branches_in_use():
        workspace.notify(f"{here.branch} is checked out, so it was kept.")
    elif here.disposable or (here.tip == decided.tip and here.only_rules):
        workspace.git.move(here.branch, None, here.tip)
        if not here.disposable:
            workspace.notify(f"Deleted {here.branch}, which was at {here.tip[:10]}.")
    else:
        workspace.notify(f"{here.branch} holds other work, so it was kept.")

"""`dismiss`: refuse a proposal in the journal, or take that back."""

from prefpolicy.actions.proposals import delete_local_branch, not_open_error, open_id
from prefpolicy.clock import now, today
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.journal import JOURNAL
from prefpolicy.git.remote import Remote
from prefpolicy.git.state import State, state_for_writing
from prefpolicy.git.workspace import Workspace
from prefpolicy.plan.proposal import find_id, with_evidence
from prefpolicy.policy.dismissal import Dismissal
from prefpolicy.policy.rule import Rule


def dismiss(workspace: Workspace, given: str, reason: str, *, push: bool = True) -> Dismissal:
    """Refuse an open proposal, or a candidate that has not been proposed yet."""
    with workspace.lock():
        if push:
            Remote(workspace).refresh()
        state = state_for_writing(workspace)
        name = open_id(state, given)
        if name:
            rule = state.proposals[name].added
        elif name := find_id(given, state.dismissals):
            rule = None
        else:
            rule = _unproposed(workspace, state, given)
            name = rule.id
        dismissal = state.dismissals.get(name)
        if not dismissal:
            person = workspace.git.text("var", "GIT_AUTHOR_IDENT").partition(" <")[0]
            dismissal = Dismissal(name, rule, now(), person, reason)
            state.journal.dismiss(dismissal)
        branch = state.branches.get(name)
        if branch and branch.open:
            delete_local_branch(workspace, state, branch.open)
        if push and (state.journal.fetched or (branch and branch.fetched)):
            _tell_remote(workspace, name if branch and branch.fetched else None)
        elif push and workspace.git.resolve(workspace.tracking(workspace.base_branch)):
            workspace.notify(
                "Other clones will not know of this until you run "
                f"`git push {workspace.config.remote} {JOURNAL}`."
            )
        return dismissal


def undo_dismissal(workspace: Workspace, given: str, *, push: bool = True) -> str:
    with workspace.lock():
        if push:
            Remote(workspace).refresh()
        state = state_for_writing(workspace)
        name = find_id(given, state.dismissals)
        if not name:
            raise InputError(f"{given!r} is not dismissed. `prefpolicy history` lists what is.")
        state.journal.undo(name)
        if push and state.journal.fetched:
            _tell_remote(workspace, None)
        return name


def _unproposed(workspace: Workspace, state: State, given: str) -> Rule:
    from prefpolicy.actions.planning import stored_candidates

    if not find_id(given, state.policy.sources):
        candidates = stored_candidates(workspace, state)
        if name := find_id(given, candidates):
            return with_evidence(candidates[name], today())
    raise not_open_error(given, state)


def _tell_remote(workspace: Workspace, dismissed: str | None) -> None:
    """The decision is safe here already, so failing to share it is only a notice."""
    from prefpolicy.actions.publish import share_decision

    try:
        share_decision(workspace, dismissed)
    except PolicyError as error:
        workspace.notify(
            f"{error}\nIt is recorded here, and the next `propose --pr` or `--push` shares it."
        )

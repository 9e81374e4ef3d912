"""Record in the journal that a proposal is refused, or undo that. For `dismiss` and `review`."""

from prefpolicy.clock import now, today
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.dismissal import Dismissal, dismissed_as
from prefpolicy.policy.rule import Rule
from prefpolicy.proposals.journal.journal import JOURNAL
from prefpolicy.proposals.plan.proposal import find_id, with_evidence
from prefpolicy.proposals.remote import Remote
from prefpolicy.proposals.state import (
    State,
    delete_local_branch,
    not_open_error,
    open_id,
    state_for_writing,
)
from prefpolicy.runs.planning import stored_candidates
from prefpolicy.runs.publish import share_decision


def dismiss(workspace: Workspace, given: str, reason: str, *, push: bool = True) -> Dismissal:
    """Refuse an open proposal, or a candidate that has not been proposed yet."""
    with workspace.lock():
        if push:
            Remote(workspace).refresh()
        state = state_for_writing(workspace)
        name, rule = _subject(workspace, state, given)
        branch = state.branches.get(name)
        there = branch.fetched if branch else None
        dismissal = state.dismissals.get(name)
        if not dismissal:
            person = workspace.git.me().name
            # This clone's version may have been reworded since it was published.
            dismissal = Dismissal(name, there.added if there else rule, now(), person, reason)
            state.journal.dismiss(dismissal, published=bool(there))
        if branch and branch.open:
            delete_local_branch(workspace, state, branch.open)
        if push and (state.journal.fetched or there):
            _share(workspace, name if there else None)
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
        name = find_id(given, state.dismissals) or dismissed_as(state.dismissals, given)
        if not name:
            raise InputError(f"{given!r} is not dismissed. `prefpolicy history` lists what is.")
        state.journal.undo(name)
        if push and state.journal.fetched:
            _share(workspace, None)
        return name


def _subject(workspace: Workspace, state: State, given: str) -> tuple[str, Rule | None]:
    """The id to dismiss, and the rule that it would add."""
    if name := open_id(state, given):
        return name, state.proposals[name].added
    if name := find_id(given, state.dismissals):
        return name, None
    rule = _unproposed(workspace, state, given)
    return rule.id, rule


def _unproposed(workspace: Workspace, state: State, given: str) -> Rule:
    if not find_id(given, state.policy.sources):
        candidates = stored_candidates(workspace, state)
        if name := find_id(given, candidates):
            return with_evidence(candidates[name], today())
    raise not_open_error(given, state)


def _share(workspace: Workspace, dismissed: str | None) -> None:
    """The decision is already recorded here, so a failure to share it only warns."""
    try:
        share_decision(workspace, dismissed)
    except PolicyError as error:
        workspace.notify(
            f"{error}\nIt is recorded here, and the next `propose --pr` or `--push` shares it."
        )

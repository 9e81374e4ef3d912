"""Commit what a person states: on the base at once, or on a branch for review."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from prefpolicy.actions.decide import current_state
from prefpolicy.clock import today
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.branches import commit_proposal
from prefpolicy.git.commits import commit_to_base, require_valid
from prefpolicy.git.state import State, read_state
from prefpolicy.git.workspace import Workspace
from prefpolicy.plan.proposal import PREFIX, PlannedProposal, find_id, with_evidence
from prefpolicy.plan.stated import statement_of
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule


class Stated(NamedTuple):
    drafts: list[PlannedProposal]
    #: The new commits on the base, oldest first.
    commits: list[str]


def state_rules(
    workspace: Workspace,
    rules: Sequence[Rule],
    *,
    reason: str = "",
    replacing: Collection[str] = (),
    for_review: bool = False,
) -> Stated:
    """One commit for each that the policy lacks. All are made, or none."""
    with workspace.lock():
        state = current_state(workspace)
        policy, drafts = state.policy, []
        replaced = [active_id(policy, given) for given in replacing]
        reserved = [name for each in state.proposals.values() for name in each.before]
        for rule in rules:
            draft = statement_of(
                rule, policy, reason=reason, replacing=replaced, spoken_for=reserved
            )
            if draft:
                policy = policy.with_sources(draft.change.sources)
                drafts.append(draft)
        if for_review:
            open_for_review(workspace, state, drafts)
            return Stated(drafts, [])
        return Stated(drafts, commit_to_base(workspace, [draft.change for draft in drafts]))


def open_for_review(workspace: Workspace, state: State, drafts: Sequence[PlannedProposal]) -> None:
    """Give each draft a branch. Hold `workspace.lock()` from reading `state`."""
    for draft in drafts:
        require_valid(state.policy, draft.change)
        if draft.id in state.dismissals:
            raise PolicyError(
                f"This was dismissed. Run `prefpolicy dismiss --undo {draft.id}` first."
            )
        branch = state.branches.get(draft.id)
        versions = [each for each in (branch.local, branch.open) if each] if branch else []
        in_use = PREFIX + draft.id in workspace.branches_in_use()
        if in_use or not all(each.disposable for each in versions):
            raise PolicyError(
                f"{PREFIX}{draft.id} is checked out or has a person's edits, so it was left alone. "
                "Edit the rule there, or delete the branch."
            )
    for draft in drafts:
        branch = state.branches.get(draft.id)
        if not branch or not branch.open or branch.open.change != draft.change:
            old = branch.local.tip if branch and branch.local else None
            tip = commit_proposal(workspace, state.base, draft.change)
            workspace.git.move(PREFIX + draft.id, tip, old)


def active_id(policy: Policy, given: str) -> str:
    if name := find_id(given, policy.by_id):
        return name
    raise InputError(f"No active entry has the id {given!r}. `prefpolicy show` lists them.")


def rule_from_candidate(workspace: Workspace, given: str, files: Sequence[str]) -> Rule:
    """A candidate as a person's own statement, however few its corrections are."""
    from prefpolicy.actions.scan import stored_candidates

    candidates = stored_candidates(workspace, read_state(workspace), files)
    candidate = candidates.get(find_id(given, candidates) or "")
    if not candidate:
        raise InputError(
            f"No candidate has the id {given!r}. `prefpolicy scan --all` lists them. "
            "If it came from a file that `propose` has not stored, add --evidence FILE."
        )
    return replace(with_evidence(candidate, today()), basis="explicit")

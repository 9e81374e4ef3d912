"""Commit what a person states: on the base at once, or on a branch for review."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.conflict import compare
from prefpolicy.policy.dismissal import dismissed_as
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.precedence import select
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.proposals.branches import commit_proposals
from prefpolicy.proposals.commits import commit_to_base, require_valid
from prefpolicy.proposals.instructions import written_instructions
from prefpolicy.proposals.plan.proposal import PREFIX, Proposal, find_id
from prefpolicy.proposals.plan.stated import statement_of
from prefpolicy.proposals.plan.written import InstructionIndex
from prefpolicy.proposals.state import State, state_for_writing
from prefpolicy.words.engine import load_meaning


class Stated(NamedTuple):
    proposals: list[Proposal]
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
    """Make one commit for each rule that the policy lacks. All are made, or none."""
    with workspace.lock():
        state = state_for_writing(workspace)
        policy, proposals = state.policy, []
        replaced = [active_id(policy, given) for given in replacing]
        waiting = state.proposals.values()
        for rule in rules:
            proposal = statement_of(
                rule,
                policy,
                reason=reason,
                replacing=replaced,
                waiting=waiting,
                for_review=for_review,
            )
            if proposal:
                policy = policy.with_sources(proposal.change.sources)
                proposals.append(proposal)
        if for_review:
            open_for_review(workspace, state, proposals)
            return Stated(proposals, [])
        return Stated(proposals, commit_to_base(workspace, [each.change for each in proposals]))


def written_warnings(workspace: Workspace, rule: Rule) -> list[str]:
    """The hand-written instructions that `rule` repeats or contradicts. Nothing is downloaded."""
    settings = workspace.config.similarity
    meaning = load_meaning(settings, cache=None, notify=lambda _: None, download=False)
    return InstructionIndex(written_instructions(workspace, workspace.base()), meaning).warnings_on(
        rule
    )


def overrides_of(policy: Policy, rules: Sequence[Rule]) -> list[str]:
    """Where precedence will settle a contradiction between `rules` and another scope's entries."""
    stated = {(rule.sentence, rule.scope) for rule in rules}
    scopes = sorted({each.scope for each in policy.rules} - {GLOBAL})
    return [
        f'In {scope}, "{winner.sentence}" overrides "{loser.sentence}": {why}.'
        for scope in scopes
        for loser, winner, why in select(policy.rules, scope).overridden
        if loser.scope != winner.scope
        and compare(loser, winner) == "contradiction"
        and stated & {(each.sentence, each.scope) for each in (loser, winner)}
    ]


def active_id(policy: Policy, given: str) -> str:
    if name := find_id(given, policy.by_id):
        return name
    raise InputError(f"No active entry has the id {given!r}. `prefpolicy show` lists them.")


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
        in_use = workspace.repository.is_in_use(PREFIX + proposal.id)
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

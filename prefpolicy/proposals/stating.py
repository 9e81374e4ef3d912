"""Commit what a person states: on the base at once, or on a branch for review."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.conflict import compare
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.precedence import select
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.proposals.commits import commit_to_base
from prefpolicy.proposals.deciding import open_for_review
from prefpolicy.proposals.plan.proposal import Proposal, find_id
from prefpolicy.proposals.plan.stated import statement_of
from prefpolicy.proposals.state import state_for_writing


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
    """One commit for each that the policy lacks. All are made, or none."""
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
    from prefpolicy.proposals.instructions import written_instructions
    from prefpolicy.proposals.plan.written import Instructions
    from prefpolicy.words.engine import load_meaning

    settings = workspace.config.similarity
    meaning = load_meaning(settings, cache=None, notify=lambda _: None, download=False)
    return Instructions(written_instructions(workspace, workspace.base()), meaning).warnings_on(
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

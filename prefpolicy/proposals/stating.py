"""Commit what a person states: on the base at once, or on a branch for review."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.change import describe_removal
from prefpolicy.policy.conflict import compare
from prefpolicy.policy.dismissal import dismissed_as
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.precedence import select
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.policy.rulefile import dump_rule
from prefpolicy.proposals.branches import commit_proposals
from prefpolicy.proposals.commits import commit_to_base, require_valid
from prefpolicy.proposals.instructions import written_instructions
from prefpolicy.proposals.near import meaning_at_hand
from prefpolicy.proposals.plan.proposal import PREFIX, Proposal, active_id
from prefpolicy.proposals.plan.stated import StateOptions, checked, related_entries, statement_of
from prefpolicy.proposals.plan.use import Usage
from prefpolicy.proposals.plan.written import InstructionIndex
from prefpolicy.proposals.rebuild import keep_mergeable
from prefpolicy.proposals.state import State, state_for_writing
from prefpolicy.text.safe import closing_quote


class Stated(NamedTuple):
    proposals: list[Proposal]
    #: The new commits on the base, oldest first.
    commits: list[str]
    warnings: list[str]


class Eviction(PolicyError):
    """The scope is full, and the person has yet to agree that an entry goes."""


def state_rules(
    workspace: Workspace, rules: Sequence[Rule], options: StateOptions, usage: Usage
) -> Stated:
    """Make one commit for each rule that the policy lacks. All are made, or none."""
    meaning = meaning_at_hand(workspace)
    with workspace.lock():
        state = state_for_writing(workspace)
        policy, proposals, warnings = state.policy, [], []
        options = replace(options, replacing=[active_id(policy, one) for one in options.replacing])
        written = InstructionIndex(written_instructions(workspace, workspace.base()), meaning)
        for rule in rules:
            checked(rule.id, dump_rule(rule))
            related, found = related_entries(rule, policy, meaning), written.warnings_on(rule)
            reason = options.reason
            if found and options.for_review:  # The reviewer reads the commit's reason.
                reason = " ".join([reason or "Stated by a person.", *found])
            waiting, given = state.proposals.values(), replace(options, reason=reason)
            proposal = statement_of(rule, policy, related, given, waiting, usage)
            if proposal:
                policy = policy.with_sources(proposal.change.sources)
                proposals.append(proposal)
                warnings += found + [
                    f"It is close to {other.id}, which says {closing_quote(other.sentence)}"
                    for other, kind in related
                    if kind == "similar" and other.id in policy.by_id
                ]
        if options.for_review:
            open_for_review(workspace, state, proposals)
            return Stated(proposals, [], warnings)
        evicted = [gone for each in proposals for gone in each.removes if gone.why == "evicts"]
        if evicted and not options.may_evict:
            raise Eviction("\n".join(map(describe_removal, evicted)))
        commits = commit_to_base(workspace, [each.change for each in proposals])
        keep_mergeable(workspace, state, [each.change for each in proposals], usage)
        return Stated(proposals, commits, warnings)


def written_warnings(workspace: Workspace, rule: Rule) -> list[str]:
    """The hand-written instructions that `rule` repeats or contradicts."""
    if rule.written_in:  # It is one of them.
        return []
    written = written_instructions(workspace, workspace.base())
    return InstructionIndex(written, meaning_at_hand(workspace)).warnings_on(rule)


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

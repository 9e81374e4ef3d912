"""`accept --mine`: commit a project's proposal to the personal policy in its place."""

from dataclasses import replace

from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.action_words import after_rewording, kept_address, lost_action
from prefpolicy.policy.change import Removal, addition
from prefpolicy.policy.conflict import clash, compare, same_scope
from prefpolicy.policy.rule import GLOBAL, Rule, identity_of, make_id, reworded_id
from prefpolicy.policy.rulefile import edit_rule
from prefpolicy.proposals.acceptance import acceptance
from prefpolicy.proposals.commits import BaseCommit, commit_to_base
from prefpolicy.proposals.plan.proposal import Proposal, adding, planned
from prefpolicy.proposals.plan.stated import checked
from prefpolicy.proposals.plan.use import Usage
from prefpolicy.proposals.state import state_for_writing


class WouldEvict(PolicyError):
    """The personal policy is full, and the person is to be asked first."""

    def __init__(self, rule: Rule) -> None:
        super().__init__(f'Your personal policy is full. This evicts {rule.id}: "{rule.sentence}"')
        self.rule = rule


def as_personal(proposal: Proposal, text: str | None) -> Rule:
    """The rule that the proposal adds, in the person's own words if they gave any."""
    old = proposal.added
    if not old or not proposal.only_rules:
        raise PolicyError(
            f"{proposal.id} changes the project's own rules, so it cannot be just for you. "
            "Accept it for the project, or dismiss it."
        )
    if old.enforced:
        raise PolicyError(
            f"{proposal.id} would be enforced, and only the project's rules are. "
            "Accept it for the project, or dismiss it."
        )
    source = str(proposal.change.sources[old.id])
    edits = {} if text is None else after_rewording(old, text)
    rule = replace(checked(old.id, edit_rule(source, **edits)), distinct_from=())
    return rule if text is None and proposal.unedited else replace(rule, id=reworded_id(rule))


def commit_personal(
    mine: Workspace, old: Rule, rule: Rule, usage: Usage, evict: str | None, *, ask_first: bool
) -> BaseCommit:
    """`old` is the rule as it was proposed. Whatever `rule` displaces is in `mine`."""
    with mine.lock():
        state = state_for_writing(mine)
        policy, removes = state.policy, []
        for other in policy.rules:
            is_same = identity_of(other.id) == identity_of(rule.id)
            is_same |= compare(rule, other) == "duplicate"
            if is_same and (other.scope == GLOBAL or same_scope(rule, other)):
                raise PolicyError(f'You have that already, as {other.id}: "{other.sentence}"')
            if (is_same and rule.scope == GLOBAL) or (other.learned and clash(rule, other)):
                removes.append(Removal(other, "replaces"))
        gone = [each.rule.id for each in removes]
        # The same wish has the same id in every project, and each needs a file of its own.
        taken = {e.rule.id for e in state.past_rules if not same_scope(e.rule, rule)}
        if rule.id in {*taken, *policy.sources}:
            slug = make_id(f"{rule.scope} {rule.statement}", rule.scope)
            rule = replace(rule, id=f"{slug}-{identity_of(rule.id)}")
        without = replace(state, policy=policy.with_sources(dict.fromkeys(gone)))
        change = acceptance(adding(rule, (), without.policy), without, usage, evict)
        removes += planned(rule.id, change, policy).removes
        evicted = [each for each, why in removes if why == "evicts"]
        if evicted and ask_first:
            raise WouldEvict(evicted[0])
        change = addition(rule, str(change.sources[rule.id]), removes)
        [commit] = commit_to_base(mine, [change])
    for note in filter(None, (lost_action(old, rule), kept_address(old, rule))):
        mine.notify(note)
    return BaseCommit(commit, change, policy)

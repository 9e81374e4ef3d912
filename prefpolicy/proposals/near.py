"""The rules that seem to make the same point as a proposal, or as each other."""

from typing import NamedTuple

from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.rule import Rule
from prefpolicy.proposals.plan.merged import obstacle
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.proposals.state import State
from prefpolicy.words.engine import Engine, load_meaning
from prefpolicy.words.nearest import nearest, twins


class Near(NamedTuple):
    active: Rule | None = None
    proposed: Rule | None = None


def meaning_at_hand(workspace: Workspace) -> Engine:
    """Nothing is downloaded. Without its model, the engine compares words."""
    settings = workspace.config.similarity
    return workspace.once(
        "meaning", lambda: load_meaning(settings, cache=None, notify=lambda _: None, download=False)
    )


def near_to(workspace: Workspace, state: State, proposal: Proposal) -> Near:
    """The nearest active rule that it does not replace, and the nearest other proposal."""
    if not (rule := proposal.added):
        return Near()
    replaced, meaning = proposal.removed_ids("replaces"), meaning_at_hand(workspace)
    active = (each for each in state.policy.rules if each.id not in replaced)
    proposed = (each.added for each in state.proposals.values() if each.id != proposal.id)
    return Near(nearest(rule, active, meaning), nearest(rule, filter(None, proposed), meaning))


def active_twins(workspace: Workspace, state: State) -> list[tuple[Rule, Rule]]:
    """The pairs that could be merged, apart from those whose merge has been reverted."""
    merges = [set(each.rule.merged_from) for each in state.past_rules]
    rules = [each for each in state.policy.rules if not each.is_setting]
    return [
        (one, other)
        for one, other in twins(rules, meaning_at_hand(workspace))
        if not obstacle(one, other, is_proposed=False)
        and not any({one.id, other.id} <= merged for merged in merges)
    ]

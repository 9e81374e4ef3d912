"""Mine ignores and priority overrides: evidence and past rules in, candidates out."""

import heapq
from collections.abc import Iterator, Mapping, Sequence

from prefpolicy.evidence.batch import collector_paused
from prefpolicy.evidence.item import Evidence
from prefpolicy.mine.candidate import Candidate, PastRule
from prefpolicy.mine.triage.action import ActionMiner
from prefpolicy.mine.triage.habits import find_habits
from prefpolicy.mine.triage.index import Index
from prefpolicy.mine.triage.past_rules import Claim, settle_claims
from prefpolicy.mine.triage.sample import is_large, sample
from prefpolicy.mine.triage.shapes import Shape
from prefpolicy.mine.triage.tally import Side
from prefpolicy.mine.triage.wording import ACTIONS

#: How many senders with unexplained corrections are listed, as watching or held.
MAX_LEFTOVERS = 1000
#: How many of the shapes that a sample bears out are tried on a large export, for one action.
_MAX_SAMPLED_SHAPES = 30
_STATUS_ORDER = {"ready": 0, "held": 1, "watching": 2}


def mine_triage(
    evidence: Evidence, past_rules: Sequence[PastRule], *, broad: bool = False
) -> list[Candidate]:
    """Every candidate about ignoring or ranking items, strongest first."""
    has_corrections = any(item.outcome in ACTIONS for item in evidence.corrected)
    if not has_corrections and not any(each.rule.action in ACTIONS for each in past_rules):
        return []
    with collector_paused():
        index = Index(evidence)
        claims = settle_claims(index, past_rules)
        miners = _miners(index, claims, {past_rule.rule.id for past_rule in past_rules})
        candidates = [candidate for miner in miners for candidate in miner.reversals()]
        _search(miners, _sampled_shapes(index, miners) if is_large(index) else {})
        candidates += (candidate for miner in miners for candidate in miner.verdicts(broad=broad))
        candidates += _leftover_senders(index, miners)
        return sorted(candidates, key=_strength)


def _miners(index: Index, claims: Sequence[Claim], ids: set[str]) -> list[ActionMiner]:
    wanted = {*index.outcomes, *(claim.action for claim in claims)}
    return [ActionMiner(Side(index, action), claims, ids) for action in ACTIONS if action in wanted]


def _search(miners: Sequence[ActionMiner], shapes: Mapping[str, Sequence[Shape]]) -> None:
    searches = [miner.search(shapes.get(miner.side.action)) for miner in miners]
    for miner, habits in zip(miners, find_habits(searches), strict=True):
        miner.habits = habits


def _sampled_shapes(index: Index, miners: Sequence[ActionMiner]) -> dict[str, list[Shape]]:
    """By action, the subject shapes of the habits in a sample. Each costs a search through all."""
    free = sorted(row for miner in miners for row in miner.free)
    trials = _miners(Index(sample(index, free)), [], set())
    _search(trials, {})
    shapes: dict[str, list[Shape]] = {action: [] for action in ACTIONS}
    for trial in trials:
        chosen = (choice.group.shape for choice in trial.habits.choices)
        distinct = [shape for shape in dict.fromkeys(chosen) if shape.pattern]
        shapes[trial.side.action] = distinct[:_MAX_SAMPLED_SHAPES]
    return shapes


def _leftover_senders(index: Index, miners: Sequence[ActionMiner]) -> Iterator[Candidate]:
    """One candidate for each sender with unexplained corrections, for their commonest action."""
    commonest: dict[str, tuple[list[int], ActionMiner]] = {}
    for miner in miners:
        for sender, rows in index.split(sorted(miner.free), "sender").items():
            if sender and (sender not in commonest or len(rows) > len(commonest[sender][0])):
                commonest[sender] = rows, miner
    for sender in heapq.nlargest(MAX_LEFTOVERS, commonest, key=lambda key: len(commonest[key][0])):
        rows, miner = commonest[sender]
        yield miner.leftover(rows, index.senders[sender])


def _strength(candidate: Candidate) -> tuple[int, int, str]:
    net = candidate.count - (candidate.exceptions or 0)
    return _STATUS_ORDER[candidate.status], -net, candidate.rule.id

"""Mine ignores and priority overrides: evidence and past rules in, candidates out."""

import heapq
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

from prefpolicy.learn.candidate import Candidate, PastRule
from prefpolicy.learn.triage.candidates import ActionMiner
from prefpolicy.learn.triage.counts import ActionCounts
from prefpolicy.learn.triage.cover import Cover, Search, find_covers
from prefpolicy.learn.triage.index import Index, spread
from prefpolicy.learn.triage.past_rules import rows_of_past_rules
from prefpolicy.learn.triage.shapes import Shape
from prefpolicy.policy.rule import TRIAGE
from prefpolicy.store.item import Evidence

#: How many senders with unexplained corrections are listed, as watching or held.
_MAX_LEFTOVERS = 1000
#: Trying a subject shape costs a search of all subjects. So in a large export the shapes come
#: from a sample of this size, and only so many for each action are then counted in full.
_SAMPLE_CORRECTED, _SAMPLE_UNCORRECTED, _MAX_SAMPLED_SHAPES = 3000, 6000, 30
_STATUS_ORDER = {"ready": 0, "held": 1, "watching": 2}


def mine_triage(
    evidence: Evidence, past_rules: Sequence[PastRule], *, broad: bool = False
) -> list[Candidate]:
    """Every candidate about ignoring or ranking items, strongest first."""
    has_corrections = any(item.outcome in TRIAGE for item in evidence.corrected)
    if not has_corrections and not any(each.rule.action in TRIAGE for each in past_rules):
        return []
    index = Index(evidence)
    miners = _miners(index, past_rules)
    candidates = [candidate for miner in miners for candidate in miner.reversals()]
    covers = find_covers(_searches(miners, _sampled_shapes(index, miners)))
    for miner, cover in zip(miners, covers, strict=True):
        candidates += miner.candidates(cover, broad=broad)
    candidates += _leftover_senders(miners, covers)
    return sorted(candidates, key=_strength)


def _miners(index: Index, past_rules: Sequence[PastRule]) -> list[ActionMiner]:
    past = rows_of_past_rules(index, past_rules)
    # A rule that was reworded out of its action is mined again, and recognised by its id.
    ids = {each.rule.id for each in past}
    used = {*index.outcomes, *(each.action for each in past)}
    return [ActionMiner(ActionCounts(index, each), past, ids) for each in TRIAGE if each in used]


def _searches(miners: Sequence[ActionMiner], shapes: Mapping[str, list[Shape]]) -> list[Search]:
    """What came before a change of mind counts neither for nor against any action."""
    for miner in miners:
        miner.find_groups(shapes.get(miner.counts.action))
    if outdated := {row for miner in miners for row in miner.outdated()}:
        for miner in miners:
            miner.forget(outdated)
    return [miner.search() for miner in miners]


def _leftover_senders(miners: Sequence[ActionMiner], covers: list[Cover]) -> Iterator[Candidate]:
    """One candidate for each sender with unexplained corrections, for their commonest action."""
    commonest: dict[str, tuple[list[int], ActionMiner, Cover]] = {}
    for miner, cover in zip(miners, covers, strict=True):
        for sender, rows in miner.index.split(sorted(miner.unexplained), "sender").items():
            if sender and (sender not in commonest or len(rows) > len(commonest[sender][0])):
                commonest[sender] = rows, miner, cover
    for sender in heapq.nlargest(_MAX_LEFTOVERS, commonest, key=lambda key: len(commonest[key][0])):
        rows, miner, cover = commonest[sender]
        yield miner.leftover(sender, rows, cover.noise)


def _strength(candidate: Candidate) -> tuple[int, int, str]:
    net = candidate.count - (candidate.exceptions or 0)
    return _STATUS_ORDER[candidate.status], -net, candidate.rule.id


def _sampled_shapes(index: Index, miners: Sequence[ActionMiner]) -> dict[str, list[Shape]]:
    """By action, the subject shapes that are chosen in a sample. Empty for a small export."""
    if index.corrected <= _SAMPLE_CORRECTED and len(index.items) <= 3 * _SAMPLE_UNCORRECTED:
        return {}
    unexplained = sorted(row for miner in miners for row in miner.unexplained)
    trials = _miners(Index(_sample(index, unexplained)), [])
    shapes: dict[str, list[Shape]] = {action: [] for action in TRIAGE}
    for chosen, noise in find_covers(_searches(trials, {})):
        distinct = dict.fromkeys(part.group.shape for part in chosen if part.group.shape.pattern)
        shapes[noise.counts.action] = list(distinct)[:_MAX_SAMPLED_SHAPES]
    return shapes


def _sample(index: Index, rows: Sequence[int]) -> Evidence:
    """Some of the corrected `rows`, and uncorrected items that weigh in the same proportion."""
    corrected = [index.items[rows[place]] for place in spread(len(rows), _SAMPLE_CORRECTED)]
    ends = list(accumulate(index.weights[index.corrected :]))
    total, share = ends[-1] if ends else 0, len(corrected) / max(1, len(rows))
    weight = int(total * share / _SAMPLE_UNCORRECTED) + 1
    places = spread(total, round(total * share / weight))
    uncorrected = (index.items[index.corrected + bisect_right(ends, place)] for place in places)
    return Evidence(corrected, [item._replace(weight=weight) for item in uncorrected])

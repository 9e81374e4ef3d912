"""Similarity by shared words, in pure Python."""

import heapq
import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from prefpolicy.language.sentence import Sentence

Weights = dict[str, float]
#: Terms that begin with the same letters count as one.
PREFIX = 5
#: Rarity is judged as if the log had this many more texts, so a tiny one weighs words evenly.
UNSEEN_TEXTS = 100
NEIGHBOURS = 10
#: A word leads to at most this many other groups, which keeps the search linear.
REACH = 60


def _keys(sentence: Sentence) -> list[str]:
    keys = (word.term[:PREFIX] if word.term.isalpha() else word.term for word in sentence.gist)
    return sorted(set(keys))


def _unit(weights: Weights) -> Weights:
    length = math.hypot(*weights.values())
    return {key: weight / length for key, weight in weights.items()}


def even_weights(sentence: Sentence) -> Weights:
    """Weights that depend on no other text."""
    return _unit(dict.fromkeys(_keys(sentence), 1.0))


def dot(first: Mapping[str, float], second: Mapping[str, float]) -> float:
    return math.fsum(first[key] * second[key] for key in first.keys() & second.keys())


class WordSpace:
    """Texts as TF-IDF vectors; a group is the sum of its members."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        keys = [_keys(sentence) for sentence in sentences]
        counts = Counter(key for own in keys for key in own)
        total = len(sentences) + UNSEEN_TEXTS
        self._sums = {
            index: _unit({key: math.log(total / (counts[key] + 2)) for key in own})
            for index, own in enumerate(keys)
        }
        self.sizes = dict.fromkeys(self._sums, 1)

    def near_pairs(self, groups: Sequence[int]) -> Iterator[tuple[int, int]]:
        holders = defaultdict(list)
        for group, weights in self._sums.items():
            for key, weight in weights.items():
                holders[key].append((group, weight / self.sizes[group]))
        for group in groups:
            scores: defaultdict[int, float] = defaultdict(float)
            for key, weight in self._sums[group].items():
                start = max(0, bisect_left(holders[key], (group,)) - REACH // 2)
                for other, share in holders[key][start : start + REACH]:
                    scores[other] += weight * share
            scores.pop(group, None)
            nearest = heapq.nlargest(NEIGHBOURS, scores, key=scores.__getitem__)
            yield from ((group, other) for other in nearest)

    def similarity(self, first: int, second: int) -> float:
        return dot(self._sums[first], self._sums[second]) / (self.sizes[first] * self.sizes[second])

    def merge(self, kept: int, absorbed: int) -> None:
        total = self._sums[kept]
        for key, weight in self._sums.pop(absorbed).items():
            total[key] = total.get(key, 0.0) + weight
        self.sizes[kept] += self.sizes.pop(absorbed)

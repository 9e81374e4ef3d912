"""Similarity by shared words, in pure Python."""

import heapq
import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from prefpolicy.language.sentence import REFUSED, WANTED, Sentence, Word

Weights = dict[str, float]
#: Terms that begin with the same letters count as one.
PREFIX = 5
#: Rarity is judged as if the log had this many more texts, so a tiny one weighs words evenly.
UNSEEN_TEXTS = 100
#: What a word such as "file" or "customer" counts beside a more telling one.
TOPIC_WEIGHT = 0.5
NEIGHBOURS = 10
#: A word leads to at most this many other groups, which keeps the search linear.
REACH = 60


def _key(word: Word) -> str:
    return word.term[:PREFIX] if word.term.isalpha() else word.term


def _weight(word: Word) -> float:
    return TOPIC_WEIGHT if word.is_topic else 1.0


def _keys(sentence: Sentence) -> list[str]:
    return sorted({_key(word) for word in sentence.gist})


def _by_stance(sentence: Sentence, rarity: Mapping[str, float]) -> Weights:
    """A word that one text asks for and another turns down is not one that they share."""
    weights: Weights = {}
    for word in sentence.gist:
        signs = {WANTED: "+", REFUSED: "-"}.get(word.stance, "+-")
        for sign in signs:
            weights[sign + _key(word)] = _weight(word) * rarity[_key(word)] / math.sqrt(len(signs))
    return _unit(weights)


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
        counts = Counter(key for sentence in sentences for key in _keys(sentence))
        total = len(sentences) + UNSEEN_TEXTS
        rarity = {key: math.log(total / (count + 2)) for key, count in counts.items()}
        self._sums = {at: _by_stance(sentence, rarity) for at, sentence in enumerate(sentences)}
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

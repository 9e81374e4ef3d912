"""The engine that needs no model: it compares words. The semantic engine extends it."""

import heapq
import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from prefpolicy.words import guards
from prefpolicy.words.linkage import Linkage, Space
from prefpolicy.words.meaning import Relation
from prefpolicy.words.relation import Models, relation_of
from prefpolicy.words.sentence import REFUSED, WANTED, Sentence, Word, read_sentence
from prefpolicy.words.tokens import identity

Weights = dict[str, float]
#: Terms that begin with the same letters count as one.
PREFIX = 5
#: Rarity is judged as if the log had this many more texts, so a tiny one weighs words evenly.
UNSEEN_TEXTS = 100
#: The weight of a generic word such as "file" or "customer". Others weigh 1.
TOPIC_WEIGHT = 0.5
NEIGHBOURS = 10
#: How many groups that share a word are looked at. The limit keeps the search linear.
REACH = 60


class LexicalMeaning:
    """Compares the words that sentences use."""

    #: The similarity that a group needs in a log of 200 texts, and what ten times as many add.
    GROUP_THRESHOLD = 0.28
    PER_TENFOLD = 0.05

    def __init__(self, group_threshold: float | None = None) -> None:
        self._chosen_threshold = group_threshold
        self._models = Models()

    def group(self, texts: Sequence[str]) -> list[list[int]]:
        copies = defaultdict(list)
        for index, text in enumerate(texts):
            copies[identity(text)].append(index)
        # Sorted, so that the order of the input cannot break a tie.
        indexes = [copies[key] for key in sorted(copies)]
        if len(indexes) < 2:
            return indexes
        sentences = [read_sentence(min(texts[index] for index in same)) for same in indexes]
        linkage = Linkage(
            self._space(sentences),
            [guards.profile(sentence) for sentence in sentences],
            lambda pairs: self._may_join([(sentences[a], sentences[b]) for a, b in pairs]),
        )
        groups = linkage.groups(self._chosen_threshold or self._threshold(len(sentences)))
        return sorted(sorted(index for one in group for index in indexes[one]) for group in groups)

    def relate(self, texts: Sequence[str], others: Sequence[str]) -> list[list[Relation]]:
        ours = [read_sentence(text) for text in texts]
        theirs = [read_sentence(text) for text in others]
        return [
            [relation_of(our, *pair, self._models) for pair in zip(theirs, row, strict=True)]
            for our, row in zip(ours, self._scores(ours, theirs), strict=True)
        ]

    def _may_join(self, pairs: Sequence[tuple[Sentence, Sentence]]) -> bool:
        """No pair may fail a guard, and at least one must share more than a topic."""
        if any(guards.must_stay_apart(*pair, self._models.closeness) for pair in pairs):
            return False
        return any(guards.share_more_than_a_topic(*pair, self._models.closeness) for pair in pairs)

    def _threshold(self, count: int) -> float:
        """It rises with the number of texts, as more of them are then alike by chance."""
        tenfolds = math.log10(min(max(count, 10), 2000) / 200)
        return self.GROUP_THRESHOLD + self.PER_TENFOLD * tenfolds

    def _space(self, sentences: Sequence[Sentence]) -> Space:
        return WordSpace(sentences)

    def _scores(self, ours: Sequence[Sentence], theirs: Sequence[Sentence]) -> list[list[float]]:
        columns = [_even_weights(sentence) for sentence in theirs]
        return [[_dot(row, column) for column in columns] for row in map(_even_weights, ours)]


def _key(word: Word) -> str:
    return word.term[:PREFIX] if word.term.isalpha() else word.term


def _weight(word: Word) -> float:
    return TOPIC_WEIGHT if word.is_topic else 1.0


def _keys(sentence: Sentence) -> list[str]:
    return sorted({_key(word) for word in sentence.gist})


def _by_stance(sentence: Sentence, rarity: Mapping[str, float]) -> Weights:
    """TF-IDF weights in which a word that is asked for differs from the same word refused."""
    weights: Weights = {}
    for word in sentence.gist:
        signs = {WANTED: "+", REFUSED: "-"}.get(word.stance, "+-")
        for sign in signs:
            weights[sign + _key(word)] = _weight(word) * rarity[_key(word)] / math.sqrt(len(signs))
    return _unit(weights)


def _unit(weights: Weights) -> Weights:
    length = math.hypot(*weights.values())
    return {key: weight / length for key, weight in weights.items()}


def _even_weights(sentence: Sentence) -> Weights:
    """Weights that depend on no other text."""
    return _unit(dict.fromkeys(_keys(sentence), 1.0))


def _dot(first: Mapping[str, float], second: Mapping[str, float]) -> float:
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
        return _dot(self._sums[first], self._sums[second]) / (
            self.sizes[first] * self.sizes[second]
        )

    def merge(self, kept: int, absorbed: int) -> None:
        total = self._sums[kept]
        for key, weight in self._sums.pop(absorbed).items():
            total[key] = total.get(key, 0.0) + weight
        self.sizes[kept] += self.sizes.pop(absorbed)

"""The engine that adds sentence embeddings and entailment to the comparison of words."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from prefpolicy.language.bert import Array
from prefpolicy.language.lexical import LexicalMeaning
from prefpolicy.language.linkage import Space
from prefpolicy.language.models import Model
from prefpolicy.language.overlap import NEIGHBOURS, WordSpace
from prefpolicy.language.sentence import Sentence
from prefpolicy.language.verdict import Entailment, Evidence

#: The embeddings' part in a similarity. Shared words make up the rest.
MODEL_SHARE = 0.7
#: Two words or short phrases whose cosine reaches this mean the same.
SYNONYMOUS = 0.72
#: Rows of the similarity matrix that are in memory at once.
BLOCK = 256


def _blend(by_model: float, by_words: float) -> float:
    return MODEL_SHARE * by_model + (1 - MODEL_SHARE) * by_words


class SemanticMeaning(LexicalMeaning):
    GROUP_THRESHOLD = 0.425
    PER_TENFOLD = 0.03

    def __init__(
        self, model: Model, entailment: Entailment, group_threshold: float | None = None
    ) -> None:
        super().__init__(group_threshold)
        self._model, self._entailment = model, entailment
        self._phrase: Callable[[str], Array] = cache(lambda phrase: model.embed([phrase])[0])

    def _vectors(self, sentences: Sequence[Sentence]) -> Array:
        """Each sentence as it was said plus its bare keywords, in which tone plays no part."""
        keywords = [" ".join(word.spelling for word in one.gist) or one.text for one in sentences]
        both = self._model.embed([sentence.text for sentence in sentences] + keywords)
        sums: Array = both[: len(sentences)] + both[len(sentences) :]
        sums /= np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
        return sums

    def _space(self, sentences: Sequence[Sentence]) -> Space:
        return _BlendedSpace(self._vectors(sentences), WordSpace(sentences))

    def _scores(self, ours: Sequence[Sentence], theirs: Sequence[Sentence]) -> list[list[float]]:
        cosines = self._vectors(ours).astype(float) @ self._vectors(theirs).T
        return [
            list(map(_blend, by_model.tolist(), by_words))
            for by_model, by_words in zip(cosines, super()._scores(ours, theirs), strict=True)
        ]

    def _synonymous(self, first: str, second: str) -> bool:
        return float(self._phrase(first) @ self._phrase(second)) >= SYNONYMOUS

    def _evidence(self) -> Evidence:
        return Evidence(self._synonymous, self._entailment)


class _BlendedSpace:
    """Texts as embeddings and as words; a group is the sum of its members."""

    def __init__(self, vectors: Array, words: WordSpace) -> None:
        self._sums, self._words = vectors, words
        self._sizes = words.sizes

    def near_pairs(self, groups: Sequence[int]) -> Iterator[tuple[int, int]]:
        yield from self._words.near_pairs(groups)
        everyone = list(self._sizes)
        means = self._sums[everyone] / np.array([*self._sizes.values()], np.float32)[:, None]
        count = min(NEIGHBOURS + 1, len(everyone))
        for start in range(0, len(groups), BLOCK):
            block = list(groups[start : start + BLOCK])
            nearest = np.argpartition(self._sums[block] @ means.T, -count, axis=1)[:, -count:]
            for group, columns in zip(block, nearest.tolist(), strict=True):
                yield from ((group, everyone[at]) for at in columns if everyone[at] != group)

    def similarity(self, first: int, second: int) -> float:
        total = float(self._sums[first] @ self._sums[second])
        by_model = total / (self._sizes[first] * self._sizes[second])
        return _blend(by_model, self._words.similarity(first, second))

    def merge(self, kept: int, absorbed: int) -> None:
        self._sums[kept] += self._sums[absorbed]
        self._words.merge(kept, absorbed)

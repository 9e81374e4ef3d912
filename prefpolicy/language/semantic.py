"""The engine that adds sentence embeddings and entailment to the comparison of words."""

from collections.abc import Iterator, Sequence

import numpy as np

from prefpolicy.language.embeddings import Embedder, Embeddings
from prefpolicy.language.lexical import LexicalMeaning
from prefpolicy.language.linkage import Space
from prefpolicy.language.overlap import NEIGHBOURS, WordSpace
from prefpolicy.language.sentence import Sentence
from prefpolicy.language.verdict import Entailment, Evidence

#: The embeddings' part in a similarity. Shared words make up the rest.
MODEL_SHARE = 0.7
#: Rows of the similarity matrix that are in memory at once.
BLOCK = 256


def _blend(by_model: float, by_words: float) -> float:
    return MODEL_SHARE * by_model + (1 - MODEL_SHARE) * by_words


class SemanticMeaning(LexicalMeaning):
    GROUP_THRESHOLD = 0.40
    PER_TENFOLD = 0.08

    def __init__(
        self, embedder: Embedder, entailment: Entailment, group_threshold: float | None = None
    ) -> None:
        super().__init__(group_threshold)
        self._embedder, self._entailment = embedder, entailment

    def _space(self, sentences: Sequence[Sentence]) -> Space:
        return _BlendedSpace(self._embedder.sentences(sentences), WordSpace(sentences))

    def _scores(self, ours: Sequence[Sentence], theirs: Sequence[Sentence]) -> list[list[float]]:
        left, right = self._embedder.sentences([*ours, *theirs])
        cosines = left[: len(ours)].astype(float) @ right[len(ours) :].T
        return [
            list(map(_blend, by_model.tolist(), by_words))
            for by_model, by_words in zip(cosines, super()._scores(ours, theirs), strict=True)
        ]

    def _closeness(self, first: str, second: str, english: bool) -> float:
        return self._embedder.closeness(first, second, english)

    def _evidence(self) -> Evidence:
        return Evidence(self._closeness, self._entailment)


class _BlendedSpace:
    """Texts as embeddings and as words; a group is the sum of its members."""

    def __init__(self, embeddings: Embeddings, words: WordSpace) -> None:
        self._left, self._right = embeddings
        self._words, self._sizes = words, words.sizes

    def near_pairs(self, groups: Sequence[int]) -> Iterator[tuple[int, int]]:
        yield from self._words.near_pairs(groups)
        everyone = list(self._sizes)
        means = self._right[everyone] / np.array([*self._sizes.values()], np.float32)[:, None]
        count = min(NEIGHBOURS + 1, len(everyone))
        for start in range(0, len(groups), BLOCK):
            block = list(groups[start : start + BLOCK])
            nearest = np.argpartition(self._left[block] @ means.T, -count, axis=1)[:, -count:]
            for group, columns in zip(block, nearest.tolist(), strict=True):
                yield from ((group, everyone[at]) for at in columns if everyone[at] != group)

    def similarity(self, first: int, second: int) -> float:
        total = float(self._left[first] @ self._right[second])
        by_model = total / (self._sizes[first] * self._sizes[second])
        return _blend(by_model, self._words.similarity(first, second))

    def merge(self, kept: int, absorbed: int) -> None:
        self._left[kept] += self._left[absorbed]
        self._right[kept] += self._right[absorbed]
        self._words.merge(kept, absorbed)

"""The engine that adds sentence embeddings and entailment to the comparison of words.

English is embedded by a small model, and other languages by a larger one.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from prefpolicy.words.bert import Array
from prefpolicy.words.lexical import NEIGHBOURS, LexicalMeaning, WordSpace
from prefpolicy.words.linkage import Space
from prefpolicy.words.networks import Model
from prefpolicy.words.relation import Entailment, Models
from prefpolicy.words.sentence import Sentence

#: Scales the cosine of two texts that are not English, as the model overrates such pairs.
BOTH_FOREIGN = 0.8
#: The larger model is loaded for this many texts that are not English, or for this share of all.
ENOUGH, COMMON = 3, 0.1
#: Below this share it embeds only those, which then are not compared with the English ones.
RARE = 0.02

#: The embeddings' part in a similarity. Shared words make up the rest.
MODEL_SHARE = 0.7
#: Rows of the similarity matrix that are in memory at once.
BLOCK = 256


class Embeddings(NamedTuple):
    """The similarity of sentences `i` and `j` is `left[i] @ right[j]`.

    Each pair is compared by the model that suits its languages. As a product of two matrices,
    that still holds when a group's rows are added up.
    """

    left: Array
    right: Array


class Embedder:
    """`multilingual` is called only when enough of the sentences so far were not English."""

    def __init__(self, model: Model, multilingual: Callable[[], Model]) -> None:
        self._model, self._multilingual = model, multilingual
        self._seen: set[str] = set()
        self._foreign: set[str] = set()

    def sentences(self, sentences: Sequence[Sentence]) -> Embeddings:
        small = _vectors(self._model, sentences)
        is_english = np.array([[sentence.is_english] for sentence in sentences])
        self._seen.update(sentence.text for sentence in sentences)
        self._foreign.update(sentence.text for sentence in sentences if not sentence.is_english)
        if is_english.all() or not self._is_worth_loading():
            return Embeddings(small, small.copy())
        are_rare = len(self._foreign) < RARE * len(self._seen)
        rows = [at for at, one in enumerate(sentences) if not (are_rare and one.is_english)]
        some = _vectors(self._multilingual(), [sentences[at] for at in rows])
        large = np.zeros((len(sentences), some.shape[1]), some.dtype)
        large[rows] = some
        english, foreign = large * is_english, large * ~is_english
        # Three blocks: English with English, foreign with any, and English with foreign.
        return Embeddings(
            left=np.hstack([small * is_english, foreign, english]),
            right=np.hstack([small * is_english, BOTH_FOREIGN * foreign + english, foreign]),
        )

    def closeness(self, first: str, second: str, english: bool) -> float:
        """The cosine of two words or short phrases."""
        model = self._model if english or not self._is_worth_loading() else self._multilingual()
        ours, theirs = model.embed([first, second])
        return float(ours @ theirs)

    def _is_worth_loading(self) -> bool:
        return len(self._foreign) >= min(ENOUGH, COMMON * len(self._seen))


def _vectors(model: Model, sentences: Sequence[Sentence]) -> Array:
    """Each sentence as it was said plus its bare keywords, in which tone plays no part."""
    keywords = [" ".join(word.spelling for word in one.gist) or one.text for one in sentences]
    both = model.embed([sentence.text for sentence in sentences] + keywords)
    sums: Array = both[: len(sentences)] + both[len(sentences) :]
    sums /= np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
    return sums


def _blend(by_model: float, by_words: float) -> float:
    return MODEL_SHARE * by_model + (1 - MODEL_SHARE) * by_words


class SemanticMeaning(LexicalMeaning):
    GROUP_THRESHOLD = 0.40
    PER_TENFOLD = 0.08

    def __init__(
        self, embedder: Embedder, entailment: Entailment, group_threshold: float | None = None
    ) -> None:
        super().__init__(group_threshold)
        self._embedder = embedder
        self._models = Models(embedder.closeness, entailment)

    def _space(self, sentences: Sequence[Sentence]) -> Space:
        return _BlendedSpace(self._embedder.sentences(sentences), WordSpace(sentences))

    def _scores(self, ours: Sequence[Sentence], theirs: Sequence[Sentence]) -> list[list[float]]:
        left, right = self._embedder.sentences([*ours, *theirs])
        cosines = left[: len(ours)].astype(float) @ right[len(ours) :].T
        return [
            list(map(_blend, by_model.tolist(), by_words))
            for by_model, by_words in zip(cosines, super()._scores(ours, theirs), strict=True)
        ]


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

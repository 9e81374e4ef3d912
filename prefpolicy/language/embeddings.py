"""Sentences as vectors. English is compared by a small model, other languages by a larger one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from prefpolicy.language.bert import Array
from prefpolicy.language.models import Model
from prefpolicy.language.sentence import Sentence

#: What a cosine counts between English and another language.
ACROSS_LANGUAGES = 1.0
#: What it counts between two texts that are not English, which all look a little alike to a model.
BOTH_FOREIGN = 0.8


class Embeddings(NamedTuple):
    """The similarity of sentences `i` and `j` is `left[i] @ right[j]`.

    In this form the choice of model for each pair survives adding up the rows of a group.
    """

    left: Array
    right: Array


class Embedder:
    """`multilingual` is called only when a sentence is not English."""

    def __init__(self, model: Model, multilingual: Callable[[], Model]) -> None:
        self._model, self._multilingual = model, multilingual

    def sentences(self, sentences: Sequence[Sentence]) -> Embeddings:
        english = _vectors(self._model, sentences)
        is_foreign = np.array([[not sentence.is_english] for sentence in sentences])
        if not is_foreign.any():
            return Embeddings(english, english.copy())
        shared = _vectors(self._multilingual(), sentences)
        english, foreign, translated = (
            english * ~is_foreign,
            shared * is_foreign,
            shared * ~is_foreign,
        )
        met_by_foreign = BOTH_FOREIGN * foreign + ACROSS_LANGUAGES * translated
        return Embeddings(
            left=np.hstack([english, foreign, translated]),
            right=np.hstack([english, met_by_foreign, ACROSS_LANGUAGES * foreign]),
        )

    def closeness(self, first: str, second: str, english: bool) -> float:
        """The cosine of two words or short phrases."""
        model = self._model if english else self._multilingual()
        ours, theirs = model.embed([first, second])
        return float(ours @ theirs)


def _vectors(model: Model, sentences: Sequence[Sentence]) -> Array:
    """Each sentence as it was said plus its bare keywords, in which tone plays no part."""
    keywords = [" ".join(word.spelling for word in one.gist) or one.text for one in sentences]
    both = model.embed([sentence.text for sentence in sentences] + keywords)
    sums: Array = both[: len(sentences)] + both[len(sentences) :]
    sums /= np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
    return sums

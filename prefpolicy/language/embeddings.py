"""Sentences as vectors. English is compared by a small model, other languages by a larger one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from prefpolicy.language.bert import Array
from prefpolicy.language.models import Model
from prefpolicy.language.sentence import Sentence

#: What a cosine counts if neither text is English: to a model, all such look a little alike.
BOTH_FOREIGN = 0.8
#: The larger model is loaded for this many texts that are not English, or for this share of all.
ENOUGH, COMMON = 3, 0.1
#: Below this share it embeds only those, which then are not compared with the English ones.
RARE = 0.02


class Embeddings(NamedTuple):
    """The similarity of sentences `i` and `j` is `left[i] @ right[j]`.

    In this form the choice of model for each pair survives adding up the rows of a group.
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

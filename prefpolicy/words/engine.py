"""Compare sentences by their embeddings and their words, or by their words alone.

The thresholds were fitted to the default model. Score another with `benchmarks/language.py`.

Paraphrases that share few words are often missed. An opposite with no word of refusal can pass the
guards, as "blur licence plates" and "licence plates must stay readable" do. Two values for one
choice contradict each other only if they are amounts or on a list of known alternatives.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from itertools import chain, combinations, pairwise
from typing import TypeVar

from prefpolicy.text.safe import one_line
from prefpolicy.words import guards, relation
from prefpolicy.words.clusters import (
    NEIGHBOURS,
    average_linkage,
    distinct_sentences,
    word_neighbours,
)
from prefpolicy.words.meaning import Meaning, Relation, VectorCache
from prefpolicy.words.model import Embedder, ModelUnavailable, find_model, has_extra
from prefpolicy.words.sentence import REFUSED, WANTED, Sentence, Word, read_sentence
from prefpolicy.words.settings import NO_MODEL, Settings, read_settings

WORDS_ONLY = "Comparing words only (lexical fallback)"
#: The embeddings' part in a similarity. Shared words make up the rest.
MODEL_SHARE = 0.7
#: The similarity that a group needs among 200 texts, and what ten times as many texts add to it.
MODEL_THRESHOLD, WORD_THRESHOLD, PER_TENFOLD = 0.38, 0.28, 0.07
#: Sentences whose `guards.substitution` is above this never share a group.
MAX_SUBSTITUTION = 0.3
#: Terms that begin with this many equal letters count as one.
PREFIX = 5
#: Rarity is judged as if there were this many more texts, so a few texts weigh words evenly.
UNSEEN_TEXTS = 100
#: Below this similarity of words, the model finds no duplicate among the benchmarks' pairs.
SHARED_WORDS = 0.25

Weights = dict[str, float]
Answer = TypeVar("Answer")


class Engine:
    """Groups and relates sentences, as `Meaning` declares. It finds its models on first use.

    If a model cannot be used, the engine compares words instead, and `notify` says so once.
    """

    def __init__(
        self,
        settings: Settings,
        vectors: VectorCache | None = None,
        notify: Callable[[str], None] = lambda _: None,
        download: bool = True,
    ) -> None:
        self._settings, self._vectors, self._notify = settings, vectors, notify
        self._download = download
        #: A model could not be used, although its libraries are installed. That may not last.
        self.has_failed = False

    def group(self, texts: Sequence[str]) -> list[list[int]]:
        if len(set(texts)) < 2:
            return [list(range(len(texts)))] if texts else []
        return self._with_fallback(lambda: self._group(texts))

    def relate(self, texts: Sequence[str], others: Sequence[str]) -> list[list[Relation]]:
        if len({*texts, *others}) < 2 or not texts or not others:
            return [[Relation("duplicate", 1.0) for _ in others] for _ in texts]
        return self._with_fallback(lambda: self._relate(texts, others))

    def identity(self) -> str:
        """Differs between engines that could answer differently. It loads and downloads nothing."""
        models = []
        for name in {self._settings.model, self._settings.multilingual_model} - {NO_MODEL}:
            with suppress(ModelUnavailable):
                models.append(find_model(name, download=False, notify=self._notify).fingerprint())
        return repr((self._settings, sorted(models)))

    @property
    def has_model(self) -> bool:
        return self._model is not None

    @cached_property
    def _model(self) -> Embedder | None:
        if self._settings.model == NO_MODEL:
            self._notify(f"{WORDS_ONLY}: the model is set to {NO_MODEL}.")
        return self._embedder(self._settings.model, WORDS_ONLY)

    @cached_property
    def _multilingual(self) -> Embedder | None:
        consequence = "Languages other than English are compared by their words"
        return self._model and self._embedder(self._settings.multilingual_model, consequence)

    def _embedder(self, name: str, consequence: str) -> Embedder | None:
        if name == NO_MODEL:
            return None
        try:
            files = find_model(name, download=self._download, notify=self._notify)
            return Embedder(files, self._vectors, self._notify)
        except ModelUnavailable as problem:
            self._report(consequence, problem)
            return None

    def _with_fallback(self, question: Callable[[], Answer]) -> Answer:
        """A model's files may prove unusable only when it first embeds a text."""
        try:
            return question()
        except ModelUnavailable as problem:
            self._report(WORDS_ONLY, problem)
            self._model = self._multilingual = None
            return question()

    def _report(self, consequence: str, problem: ModelUnavailable) -> None:
        self.has_failed = has_extra()
        self._notify(one_line(f"{consequence}: {problem}."))

    def _group(self, texts: Sequence[str]) -> list[list[int]]:
        sentences, copies = distinct_sentences(texts)
        weights = _weights_by_rarity(sentences)

        @cache
        def similarity(first: Sentence, second: Sentence) -> float:
            return self._similarity(first, second, _dot(weights[first], weights[second]))

        neighbours, threshold = self._neighbours(sentences), self._threshold(len(sentences))
        groups = average_linkage(sentences, neighbours, similarity, threshold, self._may_join)
        return sorted(sorted(index for one in group for index in copies[one]) for group in groups)

    def _relate(self, texts: Sequence[str], others: Sequence[str]) -> list[list[Relation]]:
        if self._model:
            self._model.embed([*texts, *others])  # In one visit to the cache.
        theirs = list(map(read_sentence, others))
        return [[self._relation(read_sentence(text), each) for each in theirs] for text in texts]

    def _neighbours(self, sentences: Sequence[Sentence]) -> Iterable[tuple[int, int]]:
        """The pairs of indexes that are worth comparing. Among a few sentences, all are."""
        if len(sentences) <= NEIGHBOURS:
            return combinations(range(len(sentences)), 2)
        model = self._model_for(*sentences) or self._model
        by_model = model.nearest([each.text for each in sentences], NEIGHBOURS) if model else ()
        return chain(word_neighbours(sentences), by_model)

    def _relation(self, first: Sentence, second: Sentence) -> Relation:
        if first.identity == second.identity:
            return Relation("duplicate", 1.0)
        by_words = _dot(_even_weights(first), _even_weights(second))
        if not (by_words or self._model):
            return Relation("distinct", 0.0)
        score = round(min(1.0, max(0.0, self._similarity(first, second, by_words))), 4)
        kind = relation.kind_of(first, second, score, self._closeness(first, second))
        only_warns = self._settings.entailment_model == NO_MODEL
        if only_warns and kind == "duplicate" and not relation.same_words(first, second):
            kind = "similar"
        return Relation(kind, score)

    def _may_join(self, pairs: Sequence[tuple[Sentence, Sentence]]) -> bool:
        """No pair may be in conflict, and at least one must share more than a topic."""
        return not any(self._conflict(*pair) for pair in pairs) and not all(
            guards.share_only_a_topic(*pair, self._closeness(*pair)) for pair in pairs
        )

    def _conflict(self, first: Sentence, second: Sentence) -> bool:
        if not ((first.is_english and second.is_english) or self._multilingual):
            return not relation.same_words(first, second)
        closeness = self._closeness(first, second)
        return (
            guards.clash(first, second)
            or guards.substitution(first, second, closeness) > MAX_SUBSTITUTION
        )

    def _similarity(self, first: Sentence, second: Sentence, by_words: float) -> float:
        if model := self._model_for(first, second):
            by_model = model.cosine(first.text, second.text)
            return MODEL_SHARE * by_model + (1 - MODEL_SHARE) * by_words
        return by_words

    def _closeness(self, first: Sentence, second: Sentence) -> guards.Closeness | None:
        model = self._model_for(first, second)
        return model.cosine if model else None

    def _model_for(self, *sentences: Sentence) -> Embedder | None:
        """An English model finds all texts in another language alike, so it is not asked."""
        if self._model and not all(each.is_english for each in sentences):
            return self._multilingual
        return self._model

    def _threshold(self, count: int) -> float:
        """It rises with the number of texts, as more of them are then alike by chance."""
        # A threshold that was chosen for a model means nothing to the fallback.
        if self._settings.group_threshold and (self._model or self._settings.model == NO_MODEL):
            return self._settings.group_threshold
        tenfolds = math.log10(min(max(count, 10), 2000) / 200)
        return (MODEL_THRESHOLD if self._model else WORD_THRESHOLD) + PER_TENFOLD * tenfolds


#: Compares words alone. It finds the same contradictions as an engine with a model.
BY_WORDS = Engine(Settings(model=NO_MODEL))


def load_meaning(
    section: Mapping[str, object],
    *,
    cache: VectorCache | None,
    notify: Callable[[str], None],
    download: bool = True,
) -> Engine:
    """An engine for the config's `similarity` section."""
    return Engine(read_settings(section), cache, notify, download)


def relate_words_first(meaning: Meaning, text: str, others: Sequence[str]) -> list[Relation]:
    """How `text` relates to each of `others`. `meaning` is asked only about possible rewordings.

    Loading the model takes a third as long as a whole run, and most new texts then need none.
    """

    def may_be_rewording(other: str, by_words: Relation) -> bool:
        first, second = read_sentence(text), read_sentence(other)
        is_close = by_words.score >= SHARED_WORDS or _joins(first, second) or _joins(second, first)
        return is_close and by_words.kind != "duplicate" and not guards.clash(first, second)

    found = dict(zip(others, BY_WORDS.relate([text], others)[0], strict=True))
    close = [other for other in found if may_be_rewording(other, found[other])]
    found.update(zip(close, meaning.relate([text], close)[0], strict=True))
    return [found[other] for other in others]


def _joins(one: Sentence, other: Sentence) -> bool:
    """Whether `one` writes as one word what `other` writes as two, as with "sub-agents"."""
    return any(a + b in one.tokens for a, b in pairwise(other.tokens))


def _key(word: Word) -> str:
    return word.term[:PREFIX] if word.term.isalpha() else word.term


@lru_cache(maxsize=4096)
def _even_weights(sentence: Sentence) -> Weights:
    """Weights that depend on no other text, so that two rules always relate in the same way."""
    return _unit({_key(word): 1.0 for word in sentence.words})


def _weights_by_rarity(sentences: Sequence[Sentence]) -> dict[Sentence, Weights]:
    """TF-IDF weights, in which a word that is asked for differs from the same word turned down."""
    uses = Counter(key for each in sentences for key in set(map(_key, each.words)))

    def weigh(sentence: Sentence) -> Weights:
        weights: Weights = {}
        for word in sentence.words:
            rarity = math.log((len(sentences) + UNSEEN_TEXTS) / (uses[_key(word)] + 2))
            signs = {WANTED: "+", REFUSED: "-"}.get(word.stance, "+-")
            weights |= {sign + _key(word): rarity / math.sqrt(len(signs)) for sign in signs}
        return _unit(weights)

    return {each: weigh(each) for each in sentences}


def _unit(weights: Weights) -> Weights:
    length = math.hypot(*weights.values())
    return {key: weight / length for key, weight in weights.items()}


def _dot(first: Weights, second: Weights) -> float:
    return math.fsum(first[key] * second[key] for key in first.keys() & second.keys())

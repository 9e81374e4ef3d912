"""Choose the best engine that this machine can run, at the moment when it is first needed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, TypeVar

from prefpolicy.errors import PolicyError
from prefpolicy.text.safe import one_line
from prefpolicy.words.hub import ModelUnavailable, find_model
from prefpolicy.words.meaning import Meaning, Relation, VectorCache
from prefpolicy.words.settings import NO_MODEL, Settings, read_settings

if TYPE_CHECKING:
    from prefpolicy.words.networks import Model

EXTRA = ("huggingface_hub", "numpy", "onnx", "onnxruntime", "tokenizers")
INSTALL = 'run `pip install ".[semantic]"` in a clone of prefpolicy'
WORDS_ONLY = "Comparing words only (lexical fallback)"
Answer = TypeVar("Answer")


def load_meaning(
    settings: Mapping[str, object],
    *,
    cache: VectorCache | None,
    notify: Callable[[str], None],
    download: bool = True,
    require: bool = False,
) -> Meaning:
    """An engine for the config's `similarity` settings. Nothing is loaded until it is asked.

    Where a model cannot be had, a lesser engine answers and says so through `notify`; with
    `require` that is a PolicyError instead. `model: none` is a choice, so never an error.
    """
    return _Deferred(read_settings(settings), cache, notify, download, require)


@dataclass
class _Deferred:
    """Loads the models at the first question, and falls back on words if they cannot be had."""

    _settings: Settings
    _cache: VectorCache | None
    _notify: Callable[[str], None]
    _download: bool
    _require: bool
    _can_embed: bool = True
    _can_infer: bool = True

    def group(self, texts: Sequence[str]) -> list[list[int]]:
        if len(set(texts)) < 2:
            return [list(range(len(texts)))] if texts else []
        return self._ask(lambda engine: engine.group(texts))

    def relate(self, texts: Sequence[str], others: Sequence[str]) -> list[list[Relation]]:
        if len({*texts, *others}) < 2 or not texts or not others:
            return [[Relation("duplicate", 1.0) for _ in others] for _ in texts]
        return self._ask(lambda engine: engine.relate(texts, others))

    def _ask(self, question: Callable[[Meaning], Answer]) -> Answer:
        from prefpolicy.words.lexical import LexicalMeaning

        chosen = self._settings.model == NO_MODEL
        if self._can_embed and chosen:
            self._notify(f"{WORDS_ONLY}: the model is set to {NO_MODEL}.")
            self._can_embed = False
        if self._can_embed:
            try:
                return question(self._semantic)
            except ModelUnavailable as problem:
                self._fall_back(WORDS_ONLY, problem)
                self._can_embed = False
        # A threshold that was chosen for a model means nothing to the fallback.
        return question(LexicalMeaning(self._settings.group_threshold if chosen else None))

    @cached_property
    def _semantic(self) -> Meaning:
        model = self._model(self._settings.model)
        from prefpolicy.words.semantic import Embedder, SemanticMeaning

        embedder = Embedder(model, lambda: self._multilingual_model or model)
        return SemanticMeaning(embedder, self._entailment, self._settings.group_threshold)

    @cached_property
    def _multilingual_model(self) -> "Model | None":
        if self._settings.multilingual_model != NO_MODEL:
            try:
                return self._model(self._settings.multilingual_model)
            except ModelUnavailable as problem:
                self._fall_back("Languages other than English will be compared poorly", problem)
        return None

    @cached_property
    def _entailment_model(self) -> "Model":
        return self._model(self._settings.entailment_model)

    def _entailment(self, premise: str, hypothesis: str) -> float | None:
        if self._can_infer and self._settings.entailment_model != NO_MODEL:
            try:
                return self._entailment_model.entailment(premise, hypothesis)
            except ModelUnavailable as problem:
                self._fall_back("Reworded duplicates may show as merely similar", problem)
                self._can_infer = False
        return None

    def _model(self, name: str) -> "Model":
        try:
            if not all(map(find_spec, EXTRA)):
                raise ImportError
            files = find_model(name, download=self._download, notify=self._notify)
            from prefpolicy.words.networks import Model
        except ImportError as error:
            raise ModelUnavailable(f"the semantic extra is not installed; {INSTALL}") from error
        return Model(files, self._cache, self._notify)

    def _fall_back(self, consequence: str, problem: ModelUnavailable) -> None:
        if self._require:
            raise PolicyError(one_line(f"Cannot compare by meaning: {problem}.")) from problem
        self._notify(one_line(f"{consequence}: {problem}."))

"""The neural models, which embed a sentence or judge whether it implies another.

Each text runs alone. Padding and quantization would otherwise make a result depend on its batch.
"""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial

import numpy as np
from tokenizers import Tokenizer, Truncation

from prefpolicy.text.safe import one_line, shorten
from prefpolicy.words.bert import Array, Checkpoint, Export
from prefpolicy.words.hub import ModelFiles, ModelUnavailable
from prefpolicy.words.meaning import VectorCache

MAX_TOKENS = 128
MAX_CHARACTERS = 2000
THREADS = 4
#: Answers are stored this many at a time, so an interrupted run keeps most of its work.
CHUNK = 500
STORED = "<f2"


@contextmanager
def _using(files: ModelFiles) -> Iterator[None]:
    try:
        yield
    # ONNX Runtime and tokenizers have no error class in common.
    except Exception as error:
        raise ModelUnavailable(
            f"{files.name} cannot be run ({shorten(str(error), 100)}); "
            f"fetch {files.folder} afresh or choose another model"
        ) from error


class _Network:
    def __init__(self, files: ModelFiles) -> None:
        config = json.loads((files.folder / "config.json").read_text(encoding="utf-8"))
        self._labels = {name.lower(): int(at) for at, name in config.get("id2label", {}).items()}
        exported = files.weights.suffix == ".onnx"
        self._run = Export(files.weights) if exported else Checkpoint(files.weights, config)
        tokenizer = Tokenizer.from_file(str(files.folder / "tokenizer.json"))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(MAX_TOKENS)
        self._tokenizer = tokenizer.compile()

    def embed(self, text: str) -> Array:
        tokens = self._tokenizer.encode(text)
        vector: Array = self._run(tokens.ids, tokens.type_ids).mean(axis=0)
        return vector / np.float32(np.linalg.norm(vector) or 1)

    def infer(self, pair: str) -> Array:
        if "entailment" not in self._labels:
            raise ValueError("it has no label for entailment")
        premise, hypothesis = pair.split("\n")
        tokens = self._tokenizer.encode((premise, hypothesis))
        scores = self._run(tokens.ids, tokens.type_ids).ravel()
        odds = np.exp(scores - scores.max())
        shares: Array = odds[[self._labels["entailment"]]] / odds.sum()
        return shares


@cache
def _network(files: ModelFiles) -> _Network:
    return _Network(files)


class Model:
    """A model behind the cache. It is loaded only when asked something that the cache lacks."""

    def __init__(
        self, files: ModelFiles, cache: VectorCache | None, notify: Callable[[str], None]
    ) -> None:
        self._files, self._cache, self._notify = files, cache, notify
        with _using(files):
            self._key = files.fingerprint()
        self._known: dict[str, bytes] = {}

    def embed(self, texts: Sequence[str]) -> Array:
        """A row of length 1 for each text."""
        return self._answers([_clean(text) for text in texts], _Network.embed)

    def entailment(self, premise: str, hypothesis: str) -> float:
        """How likely it is that the first sentence implies the second."""
        pair = f"{_clean(premise)}\n{_clean(hypothesis)}"
        return float(self._answers([pair], _Network.infer)[0, 0])

    def _answers(self, texts: list[str], ask: Callable[[_Network, str], Array]) -> Array:
        missing = sorted({text for text in texts if text not in self._known})
        if missing and self._cache is not None:
            self._known |= self._cache.get_vectors(self._key, missing)
            missing = [text for text in missing if text not in self._known]
        if len(missing) > CHUNK:
            self._notify(f"Embedding {len(missing):,} new phrases with {self._files.name}.")
        for start in range(0, len(missing), CHUNK):
            self._compute(missing[start : start + CHUNK], ask)
        # Fresh answers are rounded as stored ones are, so that a rerun gives the same result.
        stored = np.frombuffer(b"".join(self._known[text] for text in texts), dtype=STORED)
        return stored.reshape(len(texts), -1).astype(np.float32)

    def _compute(self, texts: list[str], ask: Callable[[_Network, str], Array]) -> None:
        with _using(self._files), ThreadPoolExecutor(min(THREADS, os.cpu_count() or 1)) as pool:
            answers = pool.map(partial(ask, _network(self._files)), texts)
            fresh = {
                text: answer.astype(STORED).tobytes()
                for text, answer in zip(texts, answers, strict=True)
            }
        self._known |= fresh
        if self._cache is not None:
            self._cache.put_vectors(self._key, fresh)


def _clean(text: str) -> str:
    return one_line(text[:MAX_CHARACTERS])

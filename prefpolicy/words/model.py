"""The embedding model: find or download its files, run it, and cache its vectors.

The libraries of the `semantic` extra take longer to import than most runs take in all. So they are
imported only for a text that has no cached vector, and `huggingface_hub` only to download.
"""

import hashlib
import math
import os
import re
import struct
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from prefpolicy.text.safe import one_line, shorten
from prefpolicy.words.meaning import VectorCache
from prefpolicy.words.settings import DEFAULT_MODEL

EXTRA = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")
#: The weights that can be run, in order of preference.
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
#: The default model's files, on which the thresholds were measured, and the SHA-256 of its
#: tokenizer followed by its weights.
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DEFAULT_DIGEST = "cb5c87937e5faa00b3a711310293d0308c03d218317aa76a63d91c763c8d42a7"
#: Seconds to wait for the hub's first answer.
HUB_TIMEOUT = 10
MAX_TOKENS = 128
MAX_CHARACTERS = 2000
#: Vectors are stored this many at a time, so an interrupted run keeps most of its work.
CHUNK = 500
#: Rows of the similarity matrix that are in memory at once.
BLOCK = 256

Vector = Sequence[float]


class ModelUnavailable(Exception):
    """A model cannot be used. The message says why and what to do."""


class ModelFiles(NamedTuple):
    name: str
    folder: Path
    weights: Path

    def fingerprint(self) -> str:
        """A name that changes with the weights, so that no cached vector outlives its model."""
        size = self.weights.stat().st_size
        digest = hashlib.sha256(str(size).encode())
        with self.weights.open("rb") as file:
            for sixteenth in range(16):
                file.seek(size * sixteenth // 16)
                digest.update(file.read(4096))
        return f"{self.name}@{digest.hexdigest()[:16]}"


class Embedder:
    """Gives each text a vector of length 1, from the cache if it is there."""

    def __init__(
        self, files: ModelFiles, cache: VectorCache | None, notify: Callable[[str], None]
    ) -> None:
        self._files, self._cache, self._notify = files, cache, notify
        with _using(files):
            self._key = files.fingerprint()
        self._vectors: dict[str, Vector] = {}

    def embed(self, texts: Sequence[str]) -> list[Vector]:
        missing = sorted(set(texts).difference(self._vectors))
        if missing and self._cache is not None:
            self._remember(self._cache.get_vectors(self._key, missing))
            missing = [text for text in missing if text not in self._vectors]
        if len(missing) > CHUNK:
            self._notify(f"Embedding {len(missing):,} new phrases with {self._files.name}.")
        for start in range(0, len(missing), CHUNK):
            with _using(self._files):
                fresh = {text: _load(self._files)(text) for text in missing[start : start + CHUNK]}
            self._remember(fresh)
            if self._cache is not None:
                self._cache.put_vectors(self._key, fresh)
        return [self._vectors[text] for text in texts]

    def cosine(self, first: str, second: str) -> float:
        if first not in self._vectors or second not in self._vectors:
            self.embed([first, second])
        # Before Python 3.12, `dist` is the only sum over two vectors that runs in C.
        return 1 - math.dist(self._vectors[first], self._vectors[second]) ** 2 / 2

    def nearest(self, texts: Sequence[str], count: int) -> Iterator[tuple[int, int]]:
        """The index of each text, paired with those of the `count` texts nearest to it."""
        import numpy as np

        vectors = np.array(self.embed(texts), np.float32)
        count += 1  # A text is nearest to itself.
        for start in range(0, len(texts), BLOCK):
            cosines = vectors[start : start + BLOCK] @ vectors.T
            rows = np.argpartition(cosines, -count, axis=1)[:, -count:].tolist()
            yield from ((index, other) for index, row in enumerate(rows, start) for other in row)

    def _remember(self, stored: dict[str, bytes]) -> None:
        for text, data in stored.items():
            self._vectors[text] = array("f", struct.unpack(f"<{len(data) // 2}e", data))


@contextmanager
def _using(files: ModelFiles) -> Iterator[None]:
    try:
        yield
    except ModelUnavailable:
        raise
    # ONNX Runtime and tokenizers have no error class in common.
    except Exception as error:
        raise ModelUnavailable(
            f"{files.name} cannot be run ({shorten(str(error), 100)}); "
            f"fetch {files.folder} afresh or choose another model"
        ) from error


@cache
def _load(files: ModelFiles) -> Callable[[str], bytes]:
    """A function from a text to its vector as it is stored, in 16-bit floats.

    It takes one text at a time. In a batch, quantization would let texts affect each other.
    """
    _check_digest(files)
    import numpy as np
    import onnxruntime  # type: ignore[import-untyped,unused-ignore]
    from tokenizers import Tokenizer, Truncation

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A sentence is too short to gain from more.
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(files.weights, options, ["CPUExecutionProvider"])
    inputs = [each.name for each in session.get_inputs()]
    tokenizer = Tokenizer.from_file(str(files.folder / TOKENIZER))
    tokenizer.padding = None
    tokenizer.truncation = Truncation(MAX_TOKENS)
    encode = tokenizer.compile().encode

    def embed(text: str) -> bytes:
        ids = np.array([encode(one_line(text[:MAX_CHARACTERS])).ids], np.int64)
        mask, segments = np.ones_like(ids), np.zeros_like(ids)
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": segments}
        output = session.run(None, {name: feed[name] for name in inputs})[0][0]
        vector = np.atleast_2d(output).mean(axis=0)
        return bytes((vector / (np.linalg.norm(vector) or 1)).astype("<f2").tobytes())

    return embed


def _check_digest(files: ModelFiles) -> None:
    if files.name == DEFAULT_MODEL:
        digest = hashlib.sha256((files.folder / TOKENIZER).read_bytes())
        with files.weights.open("rb") as weights:
            hashlib.file_digest(weights, lambda: digest)
        if digest.hexdigest() != DEFAULT_DIGEST:
            raise ModelUnavailable(
                f"the files of {files.name} are not those that this release was tested with; "
                f"delete {files.folder.parent.parent} to fetch them again"
            )


def has_extra() -> bool:
    return all(map(find_spec, EXTRA))


def find_model(name: str, *, download: bool, notify: Callable[[str], None]) -> ModelFiles:
    """The files in the folder `name`, or those of the Hugging Face model with that name."""
    if not has_extra():
        raise ModelUnavailable(
            "the semantic extra is not installed; "
            'run `pip install ".[semantic]"` in a clone of prefpolicy'
        )
    folder = Path(name).expanduser()
    if folder.is_dir():
        files = _files_in(name, folder)
    elif not re.fullmatch(r"\w[\w.-]*(?:/[\w.-]+)?", name):
        raise ModelUnavailable(f"{name} is neither a folder nor a model's name; correct it")
    elif files := _downloaded(name):
        return files
    elif download:
        files = _download(name, notify)
    else:
        raise ModelUnavailable(
            f"{name} is not downloaded yet; `prefpolicy check --semantic` fetches it"
        )
    if not files:
        raise ModelUnavailable(
            f"{name} must hold {TOKENIZER} and one of {', '.join(WEIGHTS)}; choose an ONNX model"
        )
    return files


def _files_in(name: str, folder: Path) -> ModelFiles | None:
    weights = next((folder / each for each in WEIGHTS if (folder / each).is_file()), None)
    return ModelFiles(name, folder, weights) if weights and (folder / TOKENIZER).is_file() else None


def _hub_cache() -> Path:
    """Where `huggingface_hub` keeps its downloads."""
    #: `$HF_HOME`, `$HF_HUB_CACHE`: Where the embedding model is kept.
    home = os.environ.get("HF_HOME") or Path(
        os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface"
    )
    return Path(os.environ.get("HF_HUB_CACHE") or Path(home, "hub")).expanduser()


def _downloaded(name: str) -> ModelFiles | None:
    folder = _hub_cache() / f"models--{name.replace('/', '--')}"
    revisions = [DEFAULT_REVISION] if name == DEFAULT_MODEL else []
    with suppress(OSError):
        revisions.append((folder / "refs" / "main").read_text("ascii").strip())
    found = (_files_in(name, folder / "snapshots" / revision) for revision in revisions)
    return next(filter(None, found), None)


def _download(name: str, notify: Callable[[str], None]) -> ModelFiles | None:
    from huggingface_hub import HfApi, hf_hub_download

    def fetch(weights: str, revision: str) -> ModelFiles | None:
        for file in (TOKENIZER, weights):
            hf_hub_download(name, file, revision=revision, cache_dir=_hub_cache())
        return _downloaded(name)

    try:
        listing = HfApi().model_info(name, timeout=HUB_TIMEOUT).siblings or ()
        published = {file.rfilename for file in listing}
        weights = next((each for each in WEIGHTS if each in published), None)
        if not weights:
            return None
        size = " (24 MB)" if name == DEFAULT_MODEL else ""
        notify(f"Downloading {name}{size} to compare sentences. This happens once.")
        if name == DEFAULT_MODEL:
            with suppress(Exception):  # A mirror may serve only `main`.
                return fetch(weights, DEFAULT_REVISION)
        return fetch(weights, "main")
    # Which errors the hub raises depends on the HTTP library that its version uses.
    except Exception as error:
        raise ModelUnavailable(
            f"{name} could not be downloaded ({shorten(str(error), 100)}); "
            "check the name and the network, or name a folder that holds the model"
        ) from error

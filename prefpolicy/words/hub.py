"""Find a model's files: in a folder, in the Hugging Face cache, or by downloading them."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from prefpolicy.text.safe import shorten
from prefpolicy.words.settings import (
    DEFAULT_ENTAILMENT_MODEL,
    DEFAULT_MODEL,
    DEFAULT_MULTILINGUAL_MODEL,
)

SAFETENSORS = "model.safetensors"
#: The weights that can be run, in order of preference.
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx", SAFETENSORS)
COMPANIONS = ("config.json", "tokenizer.json")
#: Seconds to wait for the hub's first answer.
PATIENCE = 10


class _Pin(NamedTuple):
    """The very files of a default model on which the thresholds were measured."""

    purpose: str
    weights: str
    revision: str
    #: Of its config, tokenizer and weights, by `_digest`.
    digest: str


_PINS = {
    DEFAULT_MODEL: _Pin(
        " (24 MB) to compare sentences",
        WEIGHTS[0],
        "751bff37182d3f1213fa05d7196b954e230abad9",
        "d1be281b6eb11666cb1be343182b27871379f9ed4f2d413ba8ae126244b850bc",
    ),
    DEFAULT_MULTILINGUAL_MODEL: _Pin(
        " (480 MB) for text that is not English",
        SAFETENSORS,
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        "2ae407333980ba68a1dc00fc66181d810daf4b06c6b51fc34d2484f0919d2e4c",
    ),
    DEFAULT_ENTAILMENT_MODEL: _Pin(
        " (330 MB) to tell whether two close rules say the same",
        SAFETENSORS,
        "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
        "5716b0c2eb2f97ba7311226594b71d869afba99f05c0203be23111eb96a5f623",
    ),
}


class ModelUnavailable(Exception):
    """A model cannot be used. The message says why and what to do."""


@dataclass(frozen=True)
class ModelFiles:
    name: str
    folder: Path
    weights: Path

    def fingerprint(self) -> str:
        """A name that changes with the weights, so that no vector outlives its model."""
        size = self.weights.stat().st_size
        digest = hashlib.sha256(str(size).encode())
        with self.weights.open("rb") as file:
            for sixteenth in range(16):
                file.seek(size * sixteenth // 16)
                digest.update(file.read(4096))
        return f"{self.name}@{digest.hexdigest()[:16]}"


def find_model(name: str, *, download: bool, notify: Callable[[str], None]) -> ModelFiles:
    """The model's files. The network is used only if they are not on this machine."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if files := _complete(name, folder):
            return files
        raise ModelUnavailable(
            f"the folder {name} must hold {', '.join(COMPANIONS)} and one of {', '.join(WEIGHTS)}"
        )
    if folder.is_absolute() or name.startswith((".", "~")):
        raise ModelUnavailable(f"there is no folder {name}; correct the model's setting")
    files = _in_cache(name)
    if not files and not download:
        raise ModelUnavailable(
            f"{name} is not downloaded yet; `prefpolicy check --semantic` fetches it"
        )
    files = files or _from_hub(name, notify)
    if name in _PINS and _digest(files) != _PINS[name].digest:
        raise ModelUnavailable(
            f"the files of {name} are not those that this release was tested with; delete "
            f"{files.folder.parent.parent} to fetch them again, or name their folder as the model"
        )
    return files


@cache
def _digest(files: ModelFiles) -> str:
    digests = []
    for path in (*(files.folder / name for name in COMPANIONS), files.weights):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return hashlib.sha256("".join(digests).encode()).hexdigest()


def _revisions(name: str) -> tuple[str, ...]:
    """A mirror of the hub may serve only `main`. That will do while its files are the same."""
    return (_PINS[name].revision, "main") if name in _PINS else ("main",)


def _weights_of(name: str) -> tuple[str, ...]:
    return (_PINS[name].weights,) if name in _PINS else WEIGHTS


def _complete(name: str, folder: Path) -> ModelFiles | None:
    if all((folder / file).is_file() for file in COMPANIONS):
        for file in _weights_of(name):
            if (folder / file).is_file():
                return ModelFiles(name, folder, folder / file)
    return None


def _in_cache(name: str) -> ModelFiles | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        configs = [
            try_to_load_from_cache(name, COMPANIONS[0], revision=at) for at in _revisions(name)
        ]
    except ValueError:
        raise ModelUnavailable(
            f"{name} is neither a folder nor a model's name; correct the model's setting"
        ) from None
    found = (_complete(name, Path(each).parent) for each in configs if isinstance(each, str))
    return next(filter(None, found), None)


def _is_served(name: str, revision: str) -> bool:
    from huggingface_hub import hf_hub_download

    with suppress(Exception):  # If the hub is down, asking for `main` will say so.
        return bool(hf_hub_download(name, COMPANIONS[0], revision=revision))
    return False


def _from_hub(name: str, notify: Callable[[str], None]) -> ModelFiles:
    from huggingface_hub import HfApi, hf_hub_download

    try:
        listing = HfApi().model_info(name, timeout=PATIENCE).siblings or []
        published = {file.rfilename for file in listing}
        weights = next((file for file in _weights_of(name) if file in published), None)
        if weights:
            purpose = _PINS[name].purpose if name in _PINS else ""
            notify(f"Downloading {name}{purpose}. This happens once.")
            revision = next(at for at in _revisions(name) if at == "main" or _is_served(name, at))
            for file in (*COMPANIONS, weights):
                hf_hub_download(name, file, revision=revision)
    # Which errors the hub raises depends on the HTTP library that its version uses.
    except Exception as error:
        raise ModelUnavailable(
            f"{name} could not be downloaded ({shorten(str(error), 100)}); "
            "check the name and the network, or name a folder that holds the model"
        ) from error
    if files := _in_cache(name):
        return files
    raise ModelUnavailable(f"{name} has none of {', '.join(WEIGHTS)}; choose another model")

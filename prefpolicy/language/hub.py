"""Find a model's files: in a folder, in the Hugging Face cache, or by downloading them."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from prefpolicy.language.settings import (
    DEFAULT_ENTAILMENT_MODEL,
    DEFAULT_MODEL,
    DEFAULT_MULTILINGUAL_MODEL,
)
from prefpolicy.text.safe import shorten

SAFETENSORS = "model.safetensors"
#: The weights that can be run, in order of preference.
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx", SAFETENSORS)
COMPANIONS = ("config.json", "tokenizer.json")
#: Seconds to wait for the hub's first answer.
PATIENCE = 10
_PURPOSES = {
    DEFAULT_MODEL: " (24 MB) to compare sentences",
    DEFAULT_MULTILINGUAL_MODEL: " (480 MB) for text that is not English",
    DEFAULT_ENTAILMENT_MODEL: " (330 MB) to tell whether two close rules say the same",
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
    if files := _in_cache(name):
        return files
    if not download:
        raise ModelUnavailable(
            f"{name} is not downloaded yet; `prefpolicy check --semantic` fetches it"
        )
    return _from_hub(name, notify)


def _weights_of(name: str) -> tuple[str, ...]:
    # The thresholds were measured on these models' full weights, not on quantized exports.
    measured = (DEFAULT_MULTILINGUAL_MODEL, DEFAULT_ENTAILMENT_MODEL)
    return (SAFETENSORS,) if name in measured else WEIGHTS


def _complete(name: str, folder: Path) -> ModelFiles | None:
    if all((folder / file).is_file() for file in COMPANIONS):
        for file in _weights_of(name):
            if (folder / file).is_file():
                return ModelFiles(name, folder, folder / file)
    return None


def _in_cache(name: str) -> ModelFiles | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, COMPANIONS[0])
    except ValueError:
        raise ModelUnavailable(
            f"{name} is neither a folder nor a model's name; correct the model's setting"
        ) from None
    return _complete(name, Path(config).parent) if isinstance(config, str) else None


def _from_hub(name: str, notify: Callable[[str], None]) -> ModelFiles:
    from huggingface_hub import HfApi, hf_hub_download

    try:
        listing = HfApi().model_info(name, timeout=PATIENCE).siblings or []
        published = {file.rfilename for file in listing}
        weights = next((file for file in _weights_of(name) if file in published), None)
        if weights:
            notify(f"Downloading {name}{_PURPOSES.get(name, '')}. This happens once.")
            for file in (*COMPANIONS, weights):
                hf_hub_download(name, file)
    # Which errors the hub raises depends on the HTTP library that its version uses.
    except Exception as error:
        raise ModelUnavailable(
            f"{name} could not be downloaded ({shorten(str(error), 100)}); "
            "check the name and the network, or name a folder that holds the model"
        ) from error
    if files := _in_cache(name):
        return files
    raise ModelUnavailable(f"{name} has none of {', '.join(WEIGHTS)}; choose another model")

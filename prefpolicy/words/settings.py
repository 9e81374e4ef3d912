"""The `similarity:` section of policy/config.yaml."""

import os
from collections.abc import Mapping
from typing import Annotated, TypeAlias

from msgspec import Meta, Struct

from prefpolicy.policy.config import ConfigError
from prefpolicy.policy.shapes import ShapeError, convert

CONFIG = "policy/config.yaml"
#: `$PREFPOLICY_MODEL`: Overrides `similarity.model`. With `none`, no embedding model is loaded.
MODEL_VARIABLE = "PREFPOLICY_MODEL"
#: An ONNX export of the Sentence Transformers model of this name, under the Apache 2.0 licence.
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
NO_MODEL = "none"

_A_MODEL = f"a Hugging Face model's name, a folder, or {NO_MODEL}"
_A_FRACTION = Meta(description="a number above 0 and at most 1")
_ModelName: TypeAlias = Annotated[
    str, Meta(pattern=r"\A *[^\x00-\x20][^\x00-\x1f]*\Z", description=_A_MODEL)
]


class Settings(Struct, forbid_unknown_fields=True):
    #: The embedding model for English. `none` compares words only. A model needs `tokenizer.json`,
    #: and `onnx/model_quantized.onnx`, `onnx/model.onnx` or `model.onnx`.
    model: _ModelName = DEFAULT_MODEL
    #: The embedding model for other languages. With `none`, such texts must have the same words.
    multilingual_model: _ModelName = NO_MODEL
    #: `none` makes reworded duplicates warnings, not errors. Any other value is ignored.
    entailment_model: _ModelName = ""
    #: How alike corrections must be to share a group. By default it rises with their number.
    group_threshold: Annotated[Annotated[float, Meta(gt=0, le=1)] | None, _A_FRACTION] = None


class _Section(Struct):
    """With this around the settings, an error names the section as well as the field."""

    similarity: Settings


def read_settings(section: Mapping[str, object]) -> Settings:
    """Validate `section`, and let the environment override its model."""
    given = {str(key): value for key, value in section.items() if value is not None}
    try:
        found = convert({"similarity": given}, _Section).similarity
    except ShapeError as error:
        raise ConfigError(CONFIG, 0, str(error)) from None
    return Settings(
        model=_spelled(os.environ.get(MODEL_VARIABLE, "")) or _spelled(found.model),
        multilingual_model=_spelled(found.multilingual_model),
        entailment_model=_spelled(found.entailment_model),
        group_threshold=found.group_threshold,
    )


def _spelled(name: str) -> str:
    return NO_MODEL if name.strip().lower() == NO_MODEL else name.strip()

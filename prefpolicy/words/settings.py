"""The `similarity:` section of policy/config.yaml."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields

from prefpolicy.errors import InputError

CONFIG = "policy/config.yaml"
MODEL_VARIABLE = "PREFPOLICY_MODEL"
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
NO_MODEL = "none"


@dataclass(frozen=True)
class Settings:
    #: Sentence embeddings: a Hugging Face name, a folder, or `none` to compare words only.
    model: str = DEFAULT_MODEL
    #: Embeds texts that are not English, in the same terms. With `none` they must match by word.
    multilingual_model: str = NO_MODEL
    #: No such model is loaded. `none` makes reworded duplicates warnings; other values do nothing.
    entailment_model: str = ""
    #: How alike corrections must be to share a group; None is the engine's own figure.
    group_threshold: float | None = None


def read_settings(section: Mapping[str, object]) -> Settings:
    """Validate `section`, and let the environment override its model."""
    known = [field.name for field in fields(Settings)]
    for key in section:
        if key not in known:
            raise InputError(
                f"{CONFIG}: similarity has no setting {key!r}. Use one of: {', '.join(known)}."
            )
    configured = _model(section, "model", DEFAULT_MODEL)
    model = _spelled(os.environ.get(MODEL_VARIABLE, "").strip()) or configured
    return Settings(
        model=model,
        multilingual_model=_model(section, "multilingual_model", NO_MODEL),
        entailment_model=_model(section, "entailment_model", ""),
        group_threshold=_fraction(section, "group_threshold"),
    )


def _spelled(name: str) -> str:
    return NO_MODEL if name.lower() == NO_MODEL else name


def _model(section: Mapping[str, object], key: str, default: str) -> str:
    value = section.get(key)
    if value is None:
        return default
    if not isinstance(value, str) or not value.strip() or not value.isprintable():
        raise InputError(
            f"{CONFIG}: similarity.{key} is {value!r}. "
            f"Give a Hugging Face model's name, a folder, or {NO_MODEL}."
        )
    return _spelled(value.strip())


def _fraction(section: Mapping[str, object], key: str) -> float | None:
    value = section.get(key)
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= 1:
        raise InputError(
            f"{CONFIG}: similarity.{key} is {value!r}. Give a number above 0 and at most 1."
        )
    return float(value)

"""The `similarity:` section of policy/config.yaml."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields

from prefpolicy.errors import InputError

CONFIG = "policy/config.yaml"
MODEL_VARIABLE = "PREFPOLICY_MODEL"
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_ENTAILMENT_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
NO_MODEL = "none"


@dataclass(frozen=True)
class Settings:
    #: Sentence embeddings: a Hugging Face name, a folder, or `none` to compare words only.
    model: str = DEFAULT_MODEL
    #: Embeds texts that are not English, in the same terms; with `none`, `model` does that too.
    multilingual_model: str = DEFAULT_MULTILINGUAL_MODEL
    #: Judges whether close rules say the same: a Hugging Face name, a folder, or `none`.
    entailment_model: str = DEFAULT_ENTAILMENT_MODEL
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
    # A model that the user chose serves every language, unless they name a second one.
    multilingual = DEFAULT_MULTILINGUAL_MODEL if model == DEFAULT_MODEL else NO_MODEL
    return Settings(
        model=model,
        multilingual_model=_model(section, "multilingual_model", multilingual),
        entailment_model=_model(section, "entailment_model", DEFAULT_ENTAILMENT_MODEL),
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

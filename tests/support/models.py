"""Fixtures that choose the engine which compares sentences, for commands and their subprocesses.

The temporary home leaves HF_HOME and the HF_HUB_* variables alone, so all tests share the
developer's own model cache, and the hub's file locks make parallel workers download once.
"""

import pytest

from prefpolicy.words.model import find_model
from prefpolicy.words.settings import DEFAULT_MODEL, MODEL_VARIABLE, NO_MODEL


@pytest.fixture
def models(monkeypatch):
    """The real default model, already downloaded, so that no notice about it is printed."""
    monkeypatch.delenv(MODEL_VARIABLE, raising=False)
    find_model(DEFAULT_MODEL, download=True, notify=print)


@pytest.fixture
def no_models(monkeypatch):
    """The lexical fallback, which starts at once."""
    monkeypatch.setenv(MODEL_VARIABLE, NO_MODEL)

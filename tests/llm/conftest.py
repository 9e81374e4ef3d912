import pytest

from tests.support.llm import endpoint, model, own_home

__all__ = ["endpoint", "model", "own_home"]


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that a run would have waited before each new attempt."""
    asked = []
    monkeypatch.setattr("prefpolicy.llm.model.sleep", asked.append)
    return asked

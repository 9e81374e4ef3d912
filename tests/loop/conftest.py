import pytest


@pytest.fixture(autouse=True)
def _lexical(no_models):
    """Nothing here depends on a model."""

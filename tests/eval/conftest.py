import pytest

from tests.eval.scripts import Scripts


@pytest.fixture
def scripts(tmp_path, no_models):
    return Scripts(tmp_path / "my scripts")

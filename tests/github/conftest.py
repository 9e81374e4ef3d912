import pytest

from tests.support.github import Forge
from tests.support.github_api import Api


@pytest.fixture
def forge(tmp_path):
    return Forge(tmp_path)


@pytest.fixture
def api(forge):
    with Api(forge) as api:
        yield api

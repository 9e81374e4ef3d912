import pytest

from tests.support.github import Forge
from tests.support.github_api import Api
from tests.support.team import Team


@pytest.fixture
def forge(tmp_path):
    return Forge(tmp_path)


@pytest.fixture
def api(forge):
    with Api(forge) as api:
        yield api


@pytest.fixture
def team(repo, api, no_models, monkeypatch):
    """`repo`, pushed to the stand-in, with the environment that a workflow has."""
    for name, value in api.env.items():
        monkeypatch.setenv(name, value)
    repo.git("remote", "add", "origin", api.forge.bare.path)
    repo.git("push", "-q", "-u", "origin", "main")
    return Team(repo, api.forge)

import copy
import shutil

import pytest

from tests.support.github import Forge
from tests.support.github_api import Api
from tests.support.repo import Repo
from tests.support.team import Team


@pytest.fixture
def forge(tmp_path):
    return Forge(tmp_path)


@pytest.fixture
def api(forge):
    with Api(forge) as api:
        yield api


@pytest.fixture(scope="session")
def _templates(_initialised, tmp_path_factory):
    """Two teams to copy: one that has pushed its policy, and one with a pull request too."""
    teams = []
    for has_pull in (False, True):
        forge = Forge(tmp_path_factory.mktemp("team"))
        folder = forge.bare.path.with_name("repo")
        repo = Repo(shutil.copytree(_initialised, folder, ignore=shutil.ignore_patterns("hooks")))
        repo.git("remote", "add", "origin", forge.bare.path)
        repo.git("push", "-q", "-u", "origin", "main")
        teams.append(team := Team(repo, forge))
        if has_pull:
            team.ignore("ci")
            with Api(forge) as api:
                team.propose(env=api.env | {"PREFPOLICY_MODEL": "none"})
    return teams


@pytest.fixture
def team(request, _templates, api, forge, tmp_path, no_models, monkeypatch):
    """A repository that is pushed to the stand-in, with the environment that a workflow has."""
    for name, value in api.env.items():
        monkeypatch.setenv(name, value)
    template = _templates["pull" in request.fixturenames]
    team = Team(Repo(shutil.copytree(template.repo.path, tmp_path / "repo")), forge)
    shutil.copytree(template.forge.bare.path, forge.bare.path, dirs_exist_ok=True)
    team.repo.git("config", "remote.origin.url", forge.bare.path)
    team.rows = copy.deepcopy(template.rows)
    forge.labels, forge._pulls = set(template.forge.labels), copy.deepcopy(template.forge.pulls())
    return team


@pytest.fixture
def pull(team, forge):
    """The team's one pull request, for a rule about mail from ci."""
    [pull] = forge.pulls()
    return pull

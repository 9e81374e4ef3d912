import copy
import shutil
from functools import cache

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


#: The fixtures that give a team a history, and how that is made.
HISTORIES = {"pull": Team.first_pull, "chat": Team.chat}


@pytest.fixture(scope="session")
def _template(_initialised, tmp_path_factory):
    """A team to copy, built once for each history."""

    @cache
    def build(history):
        forge = Forge(tmp_path_factory.mktemp("team"))
        folder = forge.bare.path.with_name("repo")
        repo = Repo(shutil.copytree(_initialised, folder, ignore=shutil.ignore_patterns("hooks")))
        repo.git("remote", "add", "origin", "../remote.git")
        repo.git("push", "-q", "-u", "origin", "main")
        team = Team(repo, forge)
        with Api(forge) as api, pytest.MonkeyPatch.context() as patch:
            for name, value in api.env.items():
                patch.setenv(name, value)
            if history:
                HISTORIES[history](team)
        return team

    return build


@pytest.fixture
def team(request, _template, api, forge, tmp_path, no_models, monkeypatch):
    """A repository that is pushed to the stand-in, with the environment that a workflow has."""
    for name, value in api.env.items():
        monkeypatch.setenv(name, value)
    template = _template(next((name for name in HISTORIES if name in request.fixturenames), None))
    team = Team(Repo(shutil.copytree(template.repo.path, tmp_path / "repo")), forge)
    shutil.copytree(template.forge.bare.path, forge.bare.path, dirs_exist_ok=True)
    team.rows = copy.deepcopy(template.rows)
    forge.labels, forge._pulls = set(template.forge.labels), copy.deepcopy(template.forge.pulls())
    return team


@pytest.fixture
def chat(team):
    """The id of the team's one proposal, which is from conversations and is not pushed."""
    [name] = team.repo.proposals()
    return name


@pytest.fixture
def pull(team, forge):
    """The team's one pull request, for a rule about mail from ci."""
    [pull] = forge.pulls()
    return pull

"""Repositories that are built once, and copied for each test."""

import pytest

from tests.outputs.helpers import HANDWRITTEN, TENSE, commit, copy, deliver
from tests.support.exports import fill


@pytest.fixture(scope="session")
def _shop(_initialised, tmp_path_factory):
    repo = copy(_initialised, tmp_path_factory.mktemp("shop") / "repo")
    repo.write("AGENTS.md", HANDWRITTEN)
    commit(repo)
    repo.run("sync", "--to", "AGENTS.md", "--commit", "--project", "shop")
    return repo.path


@pytest.fixture
def shop(_shop, tmp_path):
    """AGENTS.md is a committed output, and there is no rule."""
    return copy(_shop, tmp_path / "repo")


@pytest.fixture(scope="session")
def _full(_shop, tmp_path_factory):
    repo = copy(_shop, tmp_path_factory.mktemp("full") / "repo")
    fill(repo, 20)
    repo.run("sync", "--commit")
    return repo.path


@pytest.fixture
def full(_full, tmp_path):
    """As `shop`, with 20 learned rules."""
    return copy(_full, tmp_path / "repo")


@pytest.fixture(scope="session")
def _claude(_initialised, tmp_path_factory):
    repo = copy(_initialised, tmp_path_factory.mktemp("claude") / "repo")
    deliver(repo, "claude")
    repo.commit_rule("tense", TENSE, paths='["docs/**"]')
    repo.run("sync", "--commit")
    return repo.path


@pytest.fixture
def claude(_claude, tmp_path):
    """CLAUDE.md is a committed output, and one rule is in a path-scoped file."""
    return copy(_claude, tmp_path / "repo")

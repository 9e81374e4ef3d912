import pytest

from tests.report.story import Story


@pytest.fixture
def story(repo, monkeypatch, no_models):
    return Story(repo, monkeypatch)

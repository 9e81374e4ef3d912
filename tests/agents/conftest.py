import os
import shutil

import pytest

VARIABLES = ("CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME", "CLINE_DIR", "CLINE_DATA_DIR")
VARIABLES += ("AIDER_CHAT_HISTORY_FILE", "VSCODE_APPDATA", "APPDATA", "CLINE_SESSION_DATA_DIR")


@pytest.fixture
def user(home, tmp_path, monkeypatch):
    """A home of the test's own."""
    folder = shutil.copytree(
        home, tmp_path / "home", ignore=lambda _, names: set(names) - {".gitconfig"}
    )
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def shop(repo):
    repo.git("remote", "add", "origin", "git@example.com:acme/shop.git")
    os.utime(repo.path / "policy", (0, 0))  # It is older than the logs.
    return repo

import gc
import os
import shutil
import sys
from pathlib import Path

import pytest

from prefpolicy.git.personal import default_folder
from tests.support.repo import Repo, run

# Otherwise each worker compiles the package and the tests again, in every run.
sys.dont_write_bytecode = False
pytest_plugins = ["tests.support.feed", "tests.support.models"]

GIT_CONFIG = """\
[user]
name = Test User
email = user@example.com
[init]
defaultBranch = main
[gc]
auto = 0
[maintenance]
auto = false
[core]
fsync = none
"""
OUTSIDE = ("CLAUDE_", "GIT_", "GH_", "GITHUB_", "HERMES_", "PREFPOLICY_", "PRE_COMMIT", "XDG_")
OUTSIDE += ("CODEX_", "COPILOT_", "GEMINI_", "CLINE_", "AIDER_", "VSCODE_", "APPDATA")
AGENTS = ("claude", "codex", "gemini")
# Models are downloaded once, to where they would be without the temporary home.
MODEL_CACHE = os.environ.get("HF_HOME") or str(Path.home() / ".cache" / "huggingface")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, as tests also wait for the disk and for other programs."""
    return min(os.cpu_count() or 1, 8) + 1


def pytest_collection_finish():
    """Commands run in this process, so collect garbage as seldom as `main` has them do."""
    gc.freeze()
    gc.set_threshold(100_000)


def _without_agents(tmp_path_factory):
    """The folders of PATH. One with a coding agent in it gives way to links to its other files."""
    for folder in map(Path, os.get_exec_path()):
        if any(shutil.which(name, path=folder) for name in AGENTS):
            files = [file for file in folder.iterdir() if file.stem not in AGENTS]
            folder = tmp_path_factory.mktemp("bin")
            for file in files:
                (folder / file.name).symlink_to(file)
        yield folder


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """Keep the developer's own git settings, tokens and agents out of every test."""
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(GIT_CONFIG)
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(OUTSIDE)]:
            patch.delenv(name)
        # Otherwise every hook and command that a test starts compiles the package again.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        for name, value in {
            "HOME": home,
            "USERPROFILE": home,
            "WIN_PD_OVERRIDE_LOCAL_APPDATA": home / "AppData/Local",
            "HF_HOME": MODEL_CACHE,
            "GIT_CONFIG_NOSYSTEM": 1,
            "GIT_ALLOW_PROTOCOL": "file",
            "GIT_EDITOR": "true",
            "PATH": os.pathsep.join(
                map(str, [Path(sys.executable).parent, *_without_agents(tmp_path_factory)])
            ),
        }.items():
            patch.setenv(name, str(value))
        # All tests share this home, so a file stands where its personal policy would be made.
        personal = default_folder()
        assert personal.is_relative_to(home)
        personal.parent.mkdir(parents=True)
        personal.write_text("A test of personal rules needs a home of its own.\n")
        yield home


@pytest.fixture
def cli(tmp_path):
    """Run prefpolicy in a folder that is not a repository."""
    return lambda *args, **options: run(tmp_path, *args, **options)


@pytest.fixture(scope="session")
def _initialised(home, tmp_path_factory):
    path = tmp_path_factory.mktemp("template")
    run(path, "init")
    return path


@pytest.fixture
def repo(_initialised, tmp_path):
    """A repository after `prefpolicy init`, without the git hooks, which cost a process each."""
    shutil.copytree(_initialised, tmp_path / "repo", ignore=shutil.ignore_patterns("hooks"))
    return Repo(tmp_path / "repo")


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr("prefpolicy.cli.terminal.is_interactive", lambda: True)

"""Keep a file of personal rules out of the git repository that it lies in."""

import os
import subprocess
from pathlib import Path, PurePosixPath

from prefpolicy.git.commands import Git
from prefpolicy.git.location import Repository
from prefpolicy.outputs.excludes import hide, unhide
from prefpolicy.outputs.files import real
from prefpolicy.readers.checkouts import common_folder


def keep_hidden(top: Path, path: Path, *, check: bool) -> bool:
    """Have git ignore the file. False if it is tracked, or a .gitignore says no."""
    if real(path) != path or any(each.is_file() for each in path.parents):
        return False
    if _is_ignored(top, path):
        return True
    if check:
        return False
    hide(_repository(top), [path])
    if not (is_hidden := _is_ignored(top, path)):
        stop_hiding(top, path)
    return is_hidden


def stop_hiding(top: Path, path: Path) -> None:
    unhide(_repository(top), [path])


def _is_ignored(top: Path, path: Path) -> bool:
    # In the policy's git hook, these variables are about the policy's repository.
    inherited = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
    env = {name: value for name, value in os.environ.items() if name not in inherited}
    question = ["git", "check-ignore", "--quiet", path.relative_to(top).as_posix()]
    return not subprocess.run(question, cwd=top, env=env, capture_output=True).returncode


def _repository(top: Path) -> Repository:
    return Repository(Git(top), top, common_folder(top), PurePosixPath())

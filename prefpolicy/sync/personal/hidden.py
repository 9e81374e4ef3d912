"""Keep a file of personal rules out of the git repository that it lies in."""

import os
import subprocess
from pathlib import Path, PurePosixPath

from prefpolicy.git.commands import Git
from prefpolicy.git.location import Repository
from prefpolicy.readers.checkouts import common_folder


def is_ignored(top: Path, path: Path) -> bool:
    # In the policy's git hook, these variables are about the policy's repository.
    inherited = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
    env = {name: value for name, value in os.environ.items() if name not in inherited}
    question = ["git", "check-ignore", "--quiet", path.relative_to(top).as_posix()]
    return not subprocess.run(question, cwd=top, env=env, capture_output=True).returncode


def repository_of(top: Path) -> Repository:
    return Repository(Git(top), top, common_folder(top), PurePosixPath())

"""The folder that `-C` names."""

import os
from pathlib import Path

from prefpolicy.errors import InputError


def enter(folder: Path) -> None:
    """Git's variables would tie us to another repository, if we were started by its hook."""
    if not _is_here_or_below(folder):
        for name in ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
            os.environ.pop(name, None)


def _is_here_or_below(folder: Path) -> bool:
    try:
        return folder.resolve().is_relative_to(Path.cwd())
    except FileNotFoundError:  # An agent's hook may run in a worktree that has been removed.
        if folder.is_absolute():
            return False
        raise InputError("The current folder has been deleted. Change to another.") from None

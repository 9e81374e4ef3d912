"""Guess a project's name from a working folder's path, when it has no repository.

The path may be from any system, and the folder may be gone.
"""

import re
from contextlib import suppress
from pathlib import Path

from prefpolicy.text.paths import UNIX_HOMES, WINDOWS_HOMES

_HOME = rf"(?:~|/root|(?:{WINDOWS_HOMES}|{UNIX_HOMES})/[^/]+)"
_IN_HOME = "Desktop|Documents|Downloads|OneDrive|code|dev|git|projects|repos|src|te?mp|work"
_TEMP = r"(?:(?:/private)?(?:(?:/var)?/tmp|/var/folders/[^/]+/[^/]+/T)|.*/AppData/Local/Temp)"
_NO_PROJECT = re.compile(
    rf"""(?ix) (?:\w:)? (?:/app|/workspaces?)?
    | {_HOME} (?:/(?:{_IN_HOME}))*
    | {_TEMP} (?:/[^/]+)?
    # Desktop apps make a folder for each chat that has none.
    | .*/Codex/\d{{4}}-\d\d-\d\d.*
    | .*/Claude/(?:scratch-workspaces|local-agent-mode-sessions)/.*
    | /sessions/\w+-\w+-\w+(?:/.*)?
    """
)
#: Where tools put worktrees. The group is the repository's name, if the path has it.
_WORKTREES = (
    r"/\.codex/worktrees/[^/]+/([^/]+)",
    r"/(?:\.cursor/worktrees|\.claude-worktrees|conductor/workspaces)/([^/]+)/",
    r"/([^/]+)/\.(?:claude/worktrees|gemini/worktrees|worktrees|conductor)/",
    r"/([^/]+)[.-]worktrees/",
    r"/worktrees?/()",
)


def folder_name(path: str) -> str:
    """The project's name. Empty if the folder is no project, or does not tell which."""
    spelled = _spelled(path)
    for pattern in _WORKTREES:
        if found := re.search(pattern, spelled):
            return "" if is_no_project(spelled[: found.end(1)]) else found[1]
    return "" if is_no_project(path) or _was_a_worktree(Path(path)) else last_part(path)


def last_part(path: str) -> str:
    """The last part of a path or a URL, without `.git`."""
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2].removesuffix(".git")


def is_no_project(path: str) -> bool:
    """Whether this is a folder for any kind of work, such as a home or a temporary folder."""
    return bool(_NO_PROJECT.fullmatch(_spelled(path)))


def _spelled(path: str) -> str:
    plain = path.replace("\\", "/").rstrip("/")
    with suppress(RuntimeError):
        return re.sub(rf"^{re.escape(Path.home().as_posix())}(?=/|$)", "~", plain)
    return plain


def _was_a_worktree(folder: Path) -> bool:
    """Whether it is gone, and is named after a repository beside it: `shop-fix` after `shop`."""
    names = (folder.name[: found.start()] for found in re.finditer(r"(?<=.)[-_.]", folder.name))
    with suppress(OSError, ValueError):
        is_gone = folder.is_absolute() and not folder.exists()
        return is_gone and any((folder.parent / name / ".git").exists() for name in names)
    return False

"""Find checkouts by reading git's own files. The hooks use this, so no process is started."""

import os
from pathlib import Path


def worktrees_of(folder: Path) -> list[Path]:
    """The top of each worktree of the folder's repository, its own first."""
    if not (top := top_of(folder)):
        return []
    main = main_checkout(top)
    linked = (file.parent / git_file(file) for file in main.glob(".git/worktrees/*/gitdir"))
    return list(dict.fromkeys([top, main, *(git.parent for git in linked)]))


def top_of(folder: Path) -> Path | None:
    """The top of the checkout that holds `folder`."""
    if not folder.is_absolute():
        return None
    start, home = folder.resolve(), Path.home().resolve()
    # A repository of dotfiles does not own everything in the home folder.
    above = (each for each in start.parents if each != home)
    return next((each for each in (start, *above) if (each / ".git").exists()), None)


def main_checkout(top: Path) -> Path:
    """The checkout that a linked worktree belongs to, or git's own folder if there is none."""
    git = common_folder(top)
    return git.parent if git.name in (".git", ".bare") else git


def common_folder(top: Path) -> Path:
    """Git's folder that all linked worktrees share."""
    git = top / ".git"
    if not git.is_file():
        return git
    git = top / git_file(git).removeprefix("gitdir: ")
    return (git / git_file(git / "commondir")).resolve()


def has_branch(top: Path, name: str) -> bool:
    git, ref = common_folder(top), f"refs/heads/{name}"
    return (git / ref).is_file() or ref in git_file(git / "packed-refs").split()


def git_file(path: Path) -> str:
    return os.fsdecode(path.read_bytes()).strip() if path.is_file() else ""

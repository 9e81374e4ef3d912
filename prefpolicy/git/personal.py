"""Find the user's personal policy, which is an ordinary policy repository."""

from pathlib import Path

from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import Git
from prefpolicy.git.location import NoPolicyError
from prefpolicy.git.workspace import Workspace

MINE_SETTING = "prefpolicy.mine"


def named_folder(git: Git) -> Path | None:
    """Only the user's global config counts, since a clone's own could include a tracked file."""
    if not git.setting(MINE_SETTING):
        return None
    question = ("config", "--global", "--includes", "--type=path", "--get", MINE_SETTING)
    named = git.text(*question, ok=(0, 1))
    return Path.home() / named if named else None


def default_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("prefpolicy", appauthor=False) / "personal"


def has_personal(git: Git) -> bool:
    return bool(named_folder(git)) or _has_default()


def _has_default() -> bool:
    return (default_folder() / ".git").exists()


def open_personal(workspace: Workspace) -> Workspace | None:
    """None if the user has none. It may be the same repository as `workspace`."""
    named = named_folder(workspace.git)
    if not (named or _has_default()):
        return None
    folder = named or default_folder()
    try:
        return workspace.once(("personal", folder), lambda: _open(folder, workspace))
    except NoPolicyError:
        fix = f"Correct `git config --global {MINE_SETTING}`." if named else "Mend or delete it."
        raise PolicyError(f"There is no policy in {folder}. {fix}") from None


def _open(folder: Path, beside: Workspace) -> Workspace:
    if not folder.is_dir():
        raise NoPolicyError
    found = Workspace.find(folder, beside.notify)
    # Git takes a damaged repository for a plain folder of the one around it.
    if (folder / ".git").exists() and found.repository.top.resolve() != folder.resolve():
        raise NoPolicyError
    return found

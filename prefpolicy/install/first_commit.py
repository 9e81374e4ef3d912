"""Give a folder a policy: the repository, the first commit and this clone's own settings."""

import os
import shutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git import location
from prefpolicy.git.commands import Git, literal
from prefpolicy.git.local import BASE_SETTING
from prefpolicy.git.location import Repository
from prefpolicy.git.workspace import Workspace
from prefpolicy.install.workflows import installed_source, with_source, workflow_files
from prefpolicy.policy.config import CONFIG_FILE, new_config
from prefpolicy.proposals.commits import advance
from prefpolicy.proposals.journal.journal import Journal
from prefpolicy.sync.local import PREFERENCES_FILE

_IGNORE = f"# Rendered from the rules by `prefpolicy sync`.\n/{PREFERENCES_FILE}\n"
_MESSAGE = "Set up prefpolicy\n"


def commit_policy(
    folder: Path, notify: Callable[[str], None], *, workflows: bool | None, source: str | None
) -> tuple[Workspace, list[str]]:
    """Commit the files that the policy lacks, and return their paths.

    Unless they are asked for, workflows come only with a new policy.
    """
    if source:
        workflow_files(base="main", source=source)  # Refuses a bad one before anything is made.
    repository = repository_for(folder)
    git = repository.git
    found = location.find_policy(repository)
    workspace = Workspace(repository, *(found or _new_policy(repository)), notify)
    is_new = not workspace.base_has_policy() and not git.blobs([f"HEAD:{workspace.config_path}"])
    files = _policy_files(workspace, found[1] if found else None) if is_new else {}
    if workflows or (workflows is None and (is_new or source)):
        files |= _workflows(workspace, source)
    if files:
        _commit(workspace, files)
    if not found:
        _mention_unusual_base(workspace)
        _mention_tracked_list(workspace)
    git.save_setting(BASE_SETTING, workspace.base_branch)
    git.save_setting(location.PYTHON_SETTING, Path(sys.executable).as_posix())
    if (repository.top / workspace.config_path).is_file():
        (repository.top / workspace.rules_folder).mkdir(exist_ok=True)
    # A branch that is older than the policy has no .gitignore for it.
    location.exclude(repository, [f"{workspace.folder}/{PREFERENCES_FILE}"])
    with workspace.lock():
        Journal(workspace).withhold_old_words()
    return workspace, list(files)


def repository_for(folder: Path) -> Repository:
    """The repository around `folder`, or a new one in which commits can be made."""
    folder = folder.resolve()
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    if repository := location.find_repository(folder):
        return repository
    made = missing[-1] if missing else folder / ".git"
    if os.path.lexists(folder / ".git"):
        raise PolicyError(f"{folder / '.git'} is not a usable repository. Mend or remove it.")
    git = Git(folder)
    git.call("init", "--quiet", "--initial-branch", git.setting("init.defaultBranch") or "main")
    try:
        git.require_identity()  # After `init`, as `includeIf` applies only in a repository.
    except PolicyError:
        shutil.rmtree(made)
        raise
    return repository_for(folder)


def _new_policy(repository: Repository) -> tuple[str, bytes]:
    folder = str(repository.start / location.POLICY_FOLDER)
    place = repository.top / folder
    in_the_way = [place / CONFIG_FILE, *([] if place.is_dir() else [place])]
    for path in filter(os.path.lexists, in_the_way):
        raise InputError(
            f"{path} is not prefpolicy's, so nothing was changed. "
            "Set up in another folder, as in `prefpolicy -C agent init`."
        )
    git = repository.git
    default = git.text("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD", ok=(0, 1))
    base = default.removeprefix("refs/remotes/origin/") or _branch(git)
    return folder, new_config(base).encode()


def _mention_unusual_base(workspace: Workspace) -> None:
    git, base = workspace.git, workspace.base_branch
    usual = [name for name in ("main", "master") if git.resolve(f"refs/heads/{name}")]
    if usual and base not in usual and base == git.current_branch():
        workspace.notify(
            f"Rules take effect on `{base}`. If you will merge it into `{usual[0]}`, "
            f"put `base: {usual[0]}` in {workspace.config_path} then."
        )


def _mention_tracked_list(workspace: Workspace) -> None:
    path = f"{workspace.folder}/{PREFERENCES_FILE}"
    if workspace.git.blobs([f":0:{path}"]):
        workspace.notify(
            f"{path} is rendered from the rules from now on, and committing it makes reverts "
            f"conflict. Once its entries are imported, run `git rm --cached` on it."
        )


def _branch(git: Git) -> str:
    if branch := git.current_branch():
        return branch
    raise PolicyError("No branch is checked out. Switch to one, then run `prefpolicy init` again.")


def _policy_files(workspace: Workspace, written: bytes | None) -> dict[str, bytes]:
    """The config, which a person may have `written` already, and the ignore file."""
    git, base = workspace.git, workspace.config.base
    exists = git.resolve(f"refs/heads/{base}") or git.resolve(workspace.tracking(base))
    if not exists and base != _branch(git):
        raise InputError(
            f"There is no branch `{base}` to be the base. "
            f"Put `base: {_branch(git)}` in {workspace.config_path}."
        )
    config = written or new_config(base).encode()
    ignore = _absent(workspace, {f"{workspace.folder}/.gitignore": _IGNORE})
    return {workspace.config_path: config, **ignore}


def _workflows(workspace: Workspace, source: str | None) -> dict[str, bytes]:
    source = source or installed_source()
    mended = with_source(workspace.git, source) if source else {}
    wanted = workflow_files(base=workspace.base_branch, source=source)
    files = _absent(workspace, {path: wanted[path] for path in wanted if path not in mended})
    if files and not source:
        workspace.notify(
            "The workflows do not know where to install prefpolicy from. Before they run on "
            "GitHub, give its git URL: `prefpolicy init --source URL`."
        )
    return files | mended


def _absent(workspace: Workspace, files: Mapping[str, str]) -> dict[str, bytes]:
    """Those of `files` that would replace nothing, in the checkout, the index or HEAD."""
    known = workspace.git.blobs(f"{tree}:{path}" for path in files for tree in ("HEAD", ":0"))
    taken = {name.removeprefix(":").partition(":")[2] for name in known}
    absent = {}
    for path, text in files.items():
        if path in taken or os.path.lexists(workspace.repository.top / path):
            workspace.notify(f"Kept your {path} as it is.")
        else:
            absent[path] = text.encode()
    return absent


def _commit(workspace: Workspace, files: Mapping[str, bytes]) -> None:
    git = workspace.git
    git.require_identity()
    branch, head, config = _branch(git), git.resolve("HEAD"), workspace.config_path
    if config in files and (workspace.repository.top / config).exists():
        # Git refuses to fast-forward over an untracked file, even an identical one.
        git.call("add", "--force", "--", literal(config))
        files = {**files, config: git.blobs([f":0:{config}"])[f":0:{config}"]}
    with workspace.lock():
        advance(workspace, branch, git.commit([head] if head else [], files, _MESSAGE))

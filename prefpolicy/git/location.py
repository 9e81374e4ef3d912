"""Find the repository and the policy folder within it."""

import os
import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.commands import Git, GitError
from prefpolicy.git.local import BASE_SETTING, is_shallow
from prefpolicy.policy.config import CONFIG_FILE

POLICY_FOLDER = "policy"
#: A local git setting, written by `init`.
PYTHON_SETTING = "prefpolicy.python"
_CONFIG_PATH = f"{POLICY_FOLDER}/{CONFIG_FILE}"
_RETURN_NOTES = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")
_FORMAT = re.compile(rb"""\bformat["']?\s*:\s*["']?\d""")


class NoPolicyError(InputError):
    """There is no policy here."""


class Repository(NamedTuple):
    git: Git
    top: Path
    #: Git's folder that all linked worktrees share.
    common: Path
    #: The starting folder, from the top.
    start: PurePosixPath

    def is_shallow(self) -> bool:
        return is_shallow(self.common)

    def checkout_of(self, branch: str) -> Path | None:
        """The folder in which `branch` is checked out."""
        # Listing the checkouts starts a process, so first see if any is at the branch's commit.
        linked = (f"worktrees/{each.name}" for each in self.common.glob("worktrees/*"))
        heads = {self.git.resolve(f"{each}/HEAD") for each in ("main-worktree", *linked)}
        is_possible = self.git.resolve(f"refs/heads/{branch}") in heads
        return self.git.checkouts().get(branch) if is_possible else None

    def is_mid_operation(self, branch: str) -> bool:
        """Whether a rebase or a bisect will return to `branch`. No git command tells this."""
        folders = (self.common, *self.common.glob("worktrees/*"))
        notes = (folder / name for folder in folders for name in _RETURN_NOTES)
        names = (os.fsdecode(note.read_bytes()).strip() for note in notes if note.is_file())
        return any(name.removeprefix("refs/heads/") == branch for name in names)

    def is_in_use(self, branch: str) -> bool:
        """Whether moving `branch` would disturb a person's work."""
        return bool(self.checkout_of(branch)) or self.is_mid_operation(branch)


def find_repository(folder: Path) -> Repository | None:
    questions = ("--show-toplevel", "--git-common-dir", "--show-prefix")
    try:
        answers = Git(folder).call("rev-parse", "--path-format=absolute", *questions)[1]
    except GitError as error:
        if "not a git repository" in error.detail:
            return None
        if "must be run in a work tree" in error.detail:
            raise InputError(
                f"{folder.resolve()} is git's own folder, or a bare repository. Use a checkout."
            ) from None
        raise PolicyError(f"git cannot work in {folder.resolve()}: {error.detail}") from None
    top, common, start = os.fsdecode(answers).split("\n")[:-1]
    return Repository(Git(Path(top)), Path(top), Path(common), PurePosixPath(start))


def is_our_config(content: bytes | None) -> bool:
    """Whether it has our `format` key. Other tools have a `policy/config.yaml` too."""
    return bool(content and _FORMAT.search(content.replace(b"\0", b"")))


def find_policy(repository: Repository) -> tuple[str, bytes] | None:
    return find_in_checkout(repository) or _find_on_branch(repository)


def find_in_checkout(repository: Repository) -> tuple[str, bytes] | None:
    """The policy folder and its config: the nearest above the start, else any that is tracked."""

    def first(folders: list[PurePosixPath]) -> tuple[str, bytes] | None:
        for folder in folders:
            config = repository.top / folder / CONFIG_FILE
            if config.is_file() and is_our_config(content := config.read_bytes()):
                return str(folder), content
        return None

    above = [folder / POLICY_FOLDER for folder in (repository.start, *repository.start.parents)]
    if found := first(above):
        return found
    tracked = repository.git.fields("ls-files", "-z", "--", f":(glob)**/{_CONFIG_PATH}")
    return first([PurePosixPath(path).parent for path in tracked])


def _find_on_branch(repository: Repository) -> tuple[str, bytes] | None:
    """The policy folder and its config on the base branch, for a checkout that predates them."""
    git = repository.git
    for name in filter(None, (git.setting(BASE_SETTING), "origin/HEAD", "main", "master")):
        if commit := git.resolve(name):
            paths = git.fields("ls-tree", "-r", "-z", "--name-only", commit)
            configs = [
                f"{commit}:{path}" for path in paths if f"/{path}".endswith(f"/{_CONFIG_PATH}")
            ]
            for found, content in git.blobs(sorted(configs, key=len)).items():
                if is_our_config(content):
                    return str(PurePosixPath(found.partition(":")[2]).parent), content
    return None


def exclude(repository: Repository, paths: list[str]) -> None:
    """Keep these paths, given from the top, out of `git status` in this clone."""
    file = repository.common / "info" / "exclude"
    before = file.read_bytes() if file.exists() else b""
    escaped = ("".join(f"\\{c}" if c in "*?[\\ " else c for c in path) for path in paths)
    lines = [os.fsencode(f"/{path}") for path in escaped]
    if new := [line for line in lines if line not in before.splitlines()]:
        file.parent.mkdir(exist_ok=True)
        with file.open("ab") as stream:
            stream.write(b"\n" * (before[-1:] not in b"\n") + b"\n".join(new) + b"\n")


def is_tracked(path: Path) -> bool:
    """Whether any repository tracks the file, such as this one or the user's dotfiles."""
    path = path.resolve()
    question = ("ls-files", "--", f":(literal){path.name}")
    return path.is_file() and bool(Git(path.parent).text(*question, ok=(0, 128)))

"""Find the repository and the policy folder within it."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from prefpolicy.apply.git import Git, GitError
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.policy.config import CONFIG_FILE

POLICY_FOLDER = "policy"
#: Local git settings, written by `init`.
BASE_SETTING = "prefpolicy.base"
PYTHON_SETTING = "prefpolicy.python"
_CONFIG_PATH = f"{POLICY_FOLDER}/{CONFIG_FILE}"


class NoPolicyError(InputError):
    """There is no policy here."""


@dataclass(frozen=True)
class Repository:
    git: Git
    top: Path
    #: Git's folder that all linked worktrees share.
    common: Path
    #: The starting folder, from the top.
    start: PurePosixPath


def find_repository(folder: Path) -> Repository | None:
    questions = ("--show-toplevel", "--git-common-dir", "--show-prefix")
    try:
        answers = Git(folder).text("rev-parse", "--path-format=absolute", *questions)
    except GitError as error:
        if "not a git repository" in error.detail:
            return None
        raise PolicyError(f"git cannot work in {folder.resolve()}: {error.detail}") from None
    top, common, start = answers.split("\n")
    return Repository(Git(Path(top)), Path(top), Path(common), PurePosixPath(start))


def _looks_like_ours(content: bytes) -> bool:
    """Other tools have a `policy/config.yaml` too."""
    return b"format" in content.replace(b"\0", b"")


def find_in_checkout(repository: Repository) -> tuple[str, bytes] | None:
    """The policy folder and its config: the nearest above the start, else any that is tracked."""

    def first(folders: list[PurePosixPath]) -> tuple[str, bytes] | None:
        for folder in folders:
            config = repository.top / folder / CONFIG_FILE
            if config.is_file() and _looks_like_ours(content := config.read_bytes()):
                return str(folder), content
        return None

    above = [folder / POLICY_FOLDER for folder in (repository.start, *repository.start.parents)]
    if found := first(above):
        return found
    tracked = repository.git.fields("ls-files", "-z", "--", f":(glob)**/{_CONFIG_PATH}")
    return first([PurePosixPath(path).parent for path in tracked])


def find_on_branch(repository: Repository) -> tuple[str, bytes] | None:
    """The same from the base branch, for a checkout that is older than the policy."""
    git = repository.git
    for name in filter(None, (git.setting(BASE_SETTING), "origin/HEAD", "main", "master")):
        if commit := git.resolve(name):
            paths = git.fields("ls-tree", "-r", "-z", "--name-only", commit)
            configs = [
                f"{commit}:{path}" for path in paths if f"/{path}".endswith(f"/{_CONFIG_PATH}")
            ]
            for found, content in git.blobs(sorted(configs, key=len)).items():
                if _looks_like_ours(content):
                    return str(PurePosixPath(found.partition(":")[2]).parent), content
    return None

"""Which repository a folder belongs to, and that repository's name as a project."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from prefpolicy.readers.checkouts import git_file, main_checkout, top_of, worktrees_of
from prefpolicy.readers.folders import folder_name, is_no_project, last_part

_REMOTE = re.compile(r'(?im)^\s*\[remote "(.*)"\][^[]*?^[ \t]*url\s*=\s*"?([^"\r\n]+)')
#: `https://user@host:port/path`, or `user@host:path`. A one-letter host is a Windows drive.
_URL = re.compile(r"(?:[\w+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?|(?:[^/]*@)?([^/:]{2,}):(?!//))(.*)")


class RepositoryId(NamedTuple):
    #: The same for every clone: `host/owner/name`, or a path where there is no remote.
    address: str
    #: The main checkout. Empty if the repository is known only from a log.
    folder: str


def repository_at(folder: str, remote: str = "") -> RepositoryId | None:
    """`remote` is a URL from a log. It is used if the folder is gone or has been reused."""
    logged = RepositoryId(_address(remote), "") if _URL.match(remote) else None
    # The folder may not be ours to read, or be no path on this system.
    with suppress(OSError, ValueError, RuntimeError):
        if (not logged or Path(folder).is_dir()) and (top := top_of(Path(folder))):
            main = main_checkout(top)
            found = RepositoryId(_address_of(main), str(main))
            # A fork, or an alias of the host, keeps the last part.
            if not logged or last_part(logged.address.lower()) == last_part(found.address.lower()):
                return found
    return logged


def is_elsewhere(folder: str, start: Path) -> bool:
    """Whether a session's `folder` is known, and lies outside the repository at `start`."""
    return bool(folder) and not Projects(repository_at(str(start.absolute()))).is_own(folder)


def checkouts_of(folder: Path) -> list[Path]:
    """The folder, and the top of each of its repository's worktrees."""
    tops = worktrees_of(folder)
    return list(dict.fromkeys([tops[0], folder.resolve(), *tops])) if tops else [folder]


def from_top(path: str, folder: str) -> str:
    """A path within `folder`, as the repository knows it."""
    with suppress(OSError, ValueError, RuntimeError):
        if top := top_of(Path(folder)):
            return (Path(folder).resolve().relative_to(top) / path).as_posix()
    return path


def _address_of(main: Path, hops: int = 3) -> str:
    config = (
        git_file(main / ".git/config")
        or git_file(main / ".bare/config")
        or git_file(main / "config")
    )
    urls = dict(_REMOTE.findall(config))
    url = (urls.get("origin") or next(iter(urls.values()), "")).strip()
    if _URL.match(url):
        return _address(url)
    if not url or not hops:
        return main.as_posix()
    # A clone of a folder is whatever that folder is.
    cloned = (main / url.removeprefix("file://")).resolve()
    return _address_of(cloned.parent if cloned.name == ".git" else cloned, hops - 1)


def _address(url: str) -> str:
    """Without the scheme, the port and any password."""
    return _URL.sub(r"\1\2/\3", url).replace("//", "/").rstrip("/").removesuffix(".git")


@dataclass
class Projects:
    """Gives each repository one name, which no other repository has."""

    #: The repository that the command runs in, and its name in the config.
    own: RepositoryId | None = None
    own_name: str = ""
    #: The names given so far, by address. Also by folder, since worktrees get deleted.
    names: dict[str, str] = field(default_factory=dict, repr=False, compare=False)
    #: The scopes that rules have. Asked for only when a folder is not named as its repository is.
    scopes: Callable[[], Collection[str]] = field(default=tuple, repr=False, compare=False)
    #: Whether `own` and its files did not exist yet at this time.
    is_before_own: Callable[[float], bool] = field(
        default=lambda _: False, repr=False, compare=False
    )

    def __post_init__(self) -> None:
        self._repository_at = cache(repository_at)

    def is_own(self, folder: str, remote: str = "") -> bool:
        if not self.own:
            return False
        if found := self._repository_at(folder, remote):
            return found.address.lower() == self.own.address.lower()
        return self.names.get(folder.lower()) == self._claim(self.own, self.own_name)

    def is_repository(self, folder: str, remote: str = "") -> bool:
        return self._repository_at(folder, remote) is not None

    def is_own_name(self, name: str) -> bool:
        """Whether `name` is the project name or the folder name of `own`."""
        if not self.own:
            return False
        names = (self._claim(self.own, self.own_name), last_part(self.own.folder))
        return name.casefold() in map(str.casefold, names)

    def name(self, folder: str, remote: str = "") -> str:
        if self.own:  # It has the first choice of a name.
            self._claim(self.own, self.own_name)
        repository, inner = self._repository_at(folder, remote), folder_name(folder or remote)
        if not repository:
            return self.names.get(folder.lower(), inner)
        # A repository without a remote in such a place holds dotfiles or an experiment.
        is_local = repository.address == Path(repository.folder).as_posix()
        if is_local and repository != self.own and is_no_project(repository.folder):
            return ""
        name = self._claim(repository)
        if repository.folder:  # Otherwise it may be a container's, which other projects have too.
            self.names[folder.lower()] = name
        # A rule may be scoped to a subfolder or a worktree. It goes on getting its evidence.
        may_differ = inner and name not in (inner, self.own_name) and self._is_free(inner)
        return inner if may_differ and inner.casefold() in self.scopes() else name

    def _claim(self, repository: RepositoryId, wanted: str = "") -> str:
        """The repository's short name, with as much of its address as makes that unique."""
        key, steps = repository.address.lower(), repository.address.split("/")
        if wanted and (before := self.names.get(key, wanted)) != wanted:
            self.names |= {place: wanted for place, name in self.names.items() if name == before}
        # A checkout keeps its name when it gets a remote, or another.
        name = wanted or self.names.get(key) or self.names.get(repository.folder.lower())
        if not name:
            choices = ["/".join(steps[-n:]).removesuffix(".git") for n in range(1, len(steps) + 1)]
            former = last_part(repository.folder)
            if former != choices[0] and former.casefold() in self.scopes():
                choices.insert(0, former)
            name = next(filter(self._is_free, choices), repository.address)
        self.names[key] = name
        if repository.folder:
            self.names[repository.folder.lower()] = name
        return name

    def _is_free(self, name: str) -> bool:
        return name.casefold() not in map(str.casefold, self.names.values())

"""Which repository a folder belongs to, and that repository's name as a project.

The prompt hook uses this, so git's files are read directly and no process is started.
"""

import os
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

_REMOTE = re.compile(r'(?im)^\s*\[remote "(.*)"\][^[]*?\burl\s*=\s*"?([^"\r\n]+)')
#: `https://user@host:port/path`, or `user@host:path`. A one-letter host is a Windows drive.
_URL = re.compile(r"(?:[\w+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?|(?:[^/]*@)?([^/:]{2,}):(?!//))(.*)")


class Repository(NamedTuple):
    #: The same for every clone: `host/owner/name`, or a path where there is no remote.
    address: str
    #: The name of the main checkout's folder.
    folder: str


def folder_name(path: str) -> str:
    """The last part of a path or an address, on any system."""
    path = path.replace("\\", "/").partition("/.claude/worktrees/")[0]
    return path.rstrip("/").rpartition("/")[2].removesuffix(".git")


def project_name(folder: str) -> str:
    """The name of the repository that holds `folder`, or else the folder's own."""
    repository = repository_at(folder)
    return folder_name(repository.address if repository else folder)


def repository_at(folder: str, remote: str = "") -> Repository | None:
    """`remote` is a URL that a log gives. It still tells when the folder is gone."""
    try:
        if not remote or Path(folder).is_dir():
            start = Path(folder).resolve() if Path(folder).is_absolute() else None
            for top in (start, *start.parents) if start else ():
                # A repository of dotfiles does not own everything in the home folder.
                if (top / ".git").exists() and (top == start or top != Path.home().resolve()):
                    main = _main_checkout(top)
                    return Repository(_address_of(main), folder_name(str(main)))
    except (OSError, ValueError, RuntimeError):
        pass  # The folder is not ours to read, or is no path on this system.
    return Repository(_address(remote), folder_name(folder)) if _URL.match(remote) else None


def _main_checkout(top: Path) -> Path:
    """Of a linked worktree, the checkout that it came from. Failing that, git's own folder."""
    git = top / ".git"
    if git.is_file():
        git = top / _text(git).removeprefix("gitdir: ")
        git = (git / _text(git / "commondir")).resolve()
    return git.parent if git.name in (".git", ".bare") else git


def _address_of(main: Path, hops: int = 3) -> str:
    config = _text(main / ".git/config") or _text(main / ".bare/config") or _text(main / "config")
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


def _text(path: Path) -> str:
    return os.fsdecode(path.read_bytes()).strip() if path.is_file() else ""


@dataclass
class Projects:
    """Gives each repository one name, which no other repository has."""

    #: The repository that the command runs in, and its name in the config.
    own: Repository | None = None
    own_name: str = ""
    #: The names given so far, by address.
    names: dict[str, str] = field(default_factory=dict, repr=False, compare=False)
    #: The scopes that rules have. Asked for only when a folder is not named as its repository is.
    scopes: Callable[[], Collection[str]] = field(default=tuple, repr=False, compare=False)

    def is_own(self, folder: str, remote: str = "") -> bool:
        found = repository_at(folder, remote)
        return bool(found and self.own and found.address.lower() == self.own.address.lower())

    def name(self, folder: str, remote: str = "") -> str:
        repository = repository_at(folder, remote)
        if not repository:
            return folder_name(folder)
        if self.own:  # It has the first choice of a name.
            self._claim(self.own, self.own_name)
        if self.own_name and self.is_own(folder, remote):
            return self.own_name
        name, inner = self._claim(repository), folder_name(folder)
        # A rule may be scoped to a subfolder or a worktree. It goes on getting its evidence.
        is_scope = inner != name and self._is_free(inner) and inner.casefold() in self.scopes()
        return inner if is_scope else name

    def _claim(self, repository: Repository, wanted: str = "") -> str:
        """Its short name, with as much of its address in front as makes it unique."""
        key, steps = repository.address.lower(), repository.address.split("/")
        if wanted:
            self.names[key] = wanted
        elif key not in self.names:
            choices = ["/".join(steps[-n:]).removesuffix(".git") for n in range(1, len(steps) + 1)]
            if repository.folder != choices[0] and repository.folder.casefold() in self.scopes():
                choices.insert(0, repository.folder)
            self.names[key] = next(filter(self._is_free, choices), repository.address)
        return self.names[key]

    def _is_free(self, name: str) -> bool:
        return name.casefold() not in map(str.casefold, self.names.values())

"""Git for the agents' hooks, which must start quickly and so import nothing else of ours."""

import os
import subprocess
from contextlib import suppress
from functools import cached_property
from pathlib import Path

#: In this clone's git config, since a merged change must not choose what is read or sent.
MODEL_SETTING, AUTO_SETTING, FROM_SETTING = "prefpolicy.llm", "prefpolicy.auto", "prefpolicy.from"
#: Also in the git config: the base branch, and the agents not to learn from.
BASE_SETTING, DECLINED_SETTING = "prefpolicy.base", "prefpolicy.declined"
#: In the private folder: the evidence store, and the name that each repository was given.
STORE_FILE, PROJECTS_FILE = "evidence.sqlite3", "projects.json"
#: Held while a model is asked.
MODEL_LOCK = "model.lock"


def private_folder(start: Path) -> Path | None:
    """`Workspace.private`, if a command has made it."""
    common = ask(start, "rev-parse", "--path-format=absolute", "--git-common-dir")
    return Path(common, "prefpolicy") if common and Path(common, "prefpolicy").is_dir() else None


def is_shallow(common: Path) -> bool:
    """Whether the clone lacks its older commits. `common` is git's own folder."""
    return (common / "shallow").exists()


def local_settings(start: Path) -> dict[str, str]:
    listed = ask(start, "config", "--local", "-z", "--get-regexp", r"^prefpolicy\.")
    return dict(entry.partition("\n")[::2] for entry in listed.split("\0"))


def ask(folder: Path, *args: str) -> str:
    """Git's output, which is empty if the command fails."""
    done = subprocess.run(["git", *args], cwd=folder, capture_output=True, check=False)
    return os.fsdecode(done.stdout).removesuffix("\n")


class Age:
    """When a repository began. Earlier conversations were about what its folder held before."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def is_before(self, time: float) -> bool:
        """Whether `time` is before both the first commit and the oldest file.

        A new clone has old commits, and work that began before `git init` has old files.
        """
        return time < self._oldest_file and time < self._first_commit

    @cached_property
    def _top_and_common(self) -> list[Path]:
        places = ("--path-format=absolute", "--show-toplevel", "--git-common-dir")
        return list(map(Path, ask(self._folder, "rev-parse", *places).splitlines()))

    @cached_property
    def _oldest_file(self) -> float:
        times = []
        for folder in self._top_and_common:
            # Hidden files, such as an agent's settings, outlast a folder's other contents.
            for path in folder.glob("[!.]*"):
                with suppress(OSError):
                    times.append(path.lstat().st_mtime)
        return min(times, default=0)

    @cached_property
    def _first_commit(self) -> float:
        if self._top_and_common and is_shallow(self._top_and_common[-1]):
            return 0
        roots = ("log", "--all", "--max-parents=0", "--no-show-signature", "--format=%at")
        # Git cuts a time to the second.
        return min(map(float, ask(self._folder, *roots).split()), default=float("inf")) + 1

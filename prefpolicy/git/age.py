"""When a repository began. Earlier conversations were about what its folder held before."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from prefpolicy.git.local import ask


class Age:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def is_before(self, time: float) -> bool:
        """Whether, at `time`, there was neither a commit nor any of today's files.

        A new clone has old commits, and work that began before `git init` has old files.
        """
        return time < self._oldest_file and time < self._first_commit

    @cached_property
    def _oldest_file(self) -> float:
        places = ("--path-format=absolute", "--show-toplevel", "--git-common-dir")
        times = []
        for folder in ask(self._folder, "rev-parse", *places).splitlines():
            # Hidden files, such as an agent's settings, outlast a folder's other contents.
            for path in Path(folder).glob("[!.]*"):
                with suppress(OSError):
                    times.append(path.lstat().st_mtime)
        return min(times, default=0)

    @cached_property
    def _first_commit(self) -> float:
        if ask(self._folder, "rev-parse", "--is-shallow-repository") == "true":
            return 0
        roots = ("log", "--all", "--max-parents=0", "--no-show-signature", "--format=%at")
        # Git cuts a time to the second.
        return min(map(float, ask(self._folder, *roots).split()), default=float("inf")) + 1

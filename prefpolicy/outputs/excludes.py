"""Keep what is installed in the checkout out of `git status`, until it is taken out again."""

import os
from collections.abc import Iterable
from pathlib import Path

from prefpolicy.git.location import Repository, exclude
from prefpolicy.outputs.files import write_atomically


def hide(repository: Repository, paths: Iterable[Path]) -> None:
    exclude(repository, _from_top(repository, paths))


def unhide(repository: Repository, paths: Iterable[Path]) -> None:
    file = repository.common / "info" / "exclude"
    ours = {os.fsencode(f"/{path}") for path in _from_top(repository, paths)}
    lines = file.read_bytes().splitlines(keepends=True) if file.is_file() else []
    kept = [line for line in lines if line.rstrip(b"\r\n").replace(b"\\", b"") not in ours]
    if kept != lines:
        write_atomically(file, b"".join(kept))


def _from_top(repository: Repository, paths: Iterable[Path]) -> list[str]:
    top = repository.top.resolve()
    return [path.relative_to(top).as_posix() for path in paths if path.is_relative_to(top)]

"""The entry point."""

import atexit
import gc
import io
import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # By default, collecting garbage during imports and at exit is a tenth of a short run's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # When numpy is imported, each idle thread of its BLAS would spin for 2**26 cycles or more.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    # Windows would prefer a `git.exe` in the current folder, which a repository could hold.
    os.environ.setdefault("NODEFAULTCURRENTDIRECTORYINEXEPATH", "1")
    # Exit through the `finally` blocks, which end the programs that a command has started.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe gets UTF-8 whatever the locale, and a terminal never fails on a character.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    if folder := _folder_of_hook(sys.argv[1:]):
        from prefpolicy.cli.folder import enter
        from prefpolicy.cli.hook import take_event

        enter(folder)
        take_event(folder, only_here="--only-here" in sys.argv)
    else:
        from prefpolicy.cli.group import cli

        cli(prog_name="prefpolicy")


def _folder_of_hook(words: list[str]) -> Path | None:
    """The folder, if this is the hook as `init` installs it. That has no time to import Click."""
    name = os.environ.get("PREFPOLICY_DIR", "")
    if words[:1] == ["-C"] and words[1:]:
        _, name, *words = words
    is_hook = words in (["capture", "--hook"], ["capture", "--hook", "--only-here"])
    return Path(name) if is_hook and Path(name).is_dir() else None

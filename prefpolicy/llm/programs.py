"""Run a user's program on one request: without a shell, and never for longer than allowed."""

import json
import mmap
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from prefpolicy.errors import InputError
from prefpolicy.llm.protocol import NoAnswer, TimedOut, quote

MAX_OUTPUT = 10 << 20
_POLL = 0.1
#: Set for every program, so that our hook does not take a request of ours for a person's prompt.
_MARK = {"PREFPOLICY_MODEL_CALL": "1"}


@dataclass(frozen=True)
class Program:
    words: tuple[str, ...]
    folder: Path
    timeout: float
    #: The flag that sets `timeout`.
    timeout_flag: str = "--timeout"
    #: Added to our own environment.
    variables: Mapping[str, str] = field(default_factory=dict)
    #: Once it prints this on standard error, it is stopped. The match is given as the reason.
    fatal_error: re.Pattern[str] | None = None
    #: Another thread sets this to end the program.
    stop: threading.Event = field(default_factory=threading.Event)

    @classmethod
    def parse(cls, flag: str, command: str, folder: Path, timeout: float) -> "Program":
        lexer = shlex.shlex(command, posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        if sys.platform == "win32":
            lexer.escape = ""  # A backslash is part of a path.
        try:
            name, *rest = list(lexer) or [""]
        except ValueError as error:
            raise InputError(f"{flag} cannot be split into words: {error}.") from None
        is_path = "/" in name or os.sep in name
        found = shutil.which(str(folder.absolute() / name) if is_path else name)
        if not found:
            raise InputError(
                f"{flag} starts with {quote(name)!r}, which is not a program that can be run. "
                'No shell is used: write it like "python agent.py".'
            )
        return cls((str(Path(found).absolute()), *rest), folder, timeout)

    def ask(self, request: object) -> str:
        """What the program prints when it is given `request` as JSON."""
        return self.run(json.dumps(request) + "\n")

    def run(self, text: str) -> str:
        """The program's output for `text`. Files are used, as a child could hold a pipe open."""
        with (
            tempfile.TemporaryFile() as stdin,
            tempfile.TemporaryFile() as stdout,
            tempfile.TemporaryFile() as stderr,
        ):
            stdin.write(text.encode(errors="replace"))
            stdin.seek(0)
            try:
                process = subprocess.Popen(
                    self.words,
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    cwd=self.folder,
                    env={**os.environ, **self.variables, **_MARK},
                    start_new_session=True,
                )
            except OSError as error:
                raise NoAnswer(f"could not be started: {error.strerror}") from None
            try:
                self._wait(process, stdout, stderr)
            finally:
                if process.returncode != 0:
                    _end_tree(process)
            if status := process.returncode:
                said = (_read(stderr).strip() or _read(stdout).strip()).rpartition("\n")[2]
                how = f"exited with status {status}" if status > 0 else f"got signal {-status}"
                raise NoAnswer(
                    f"{how}: {quote(said)}" if said else how, _read(stdout) + _read(stderr)
                )
            return _read(stdout)

    def _wait(self, process: subprocess.Popen[bytes], stdout: IO[bytes], stderr: IO[bytes]) -> None:
        deadline = time.monotonic() + self.timeout
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL)
            if any(os.fstat(file.fileno()).st_size > MAX_OUTPUT for file in (stdout, stderr)):
                raise NoAnswer(f"printed more than {MAX_OUTPUT >> 20} MB")
            if process.returncode is not None:
                return
            if self.fatal_error and (said := self.fatal_error.search(_read(stderr))):
                raise NoAnswer(f"reported an error: {quote(said[0].strip())}", _read(stderr))
            if self.stop.is_set():
                raise NoAnswer("was stopped")
            if time.monotonic() > deadline:
                raise TimedOut(f"gave no answer in {self.timeout:g} s ({self.timeout_flag})")


def _read(file: IO[bytes]) -> str:
    """Mapped, because seeking would move the place at which a running program writes."""
    if not os.fstat(file.fileno()).st_size:
        return ""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content[:MAX_OUTPUT].decode("utf-8-sig", "replace")


def _end_tree(process: subprocess.Popen[bytes]) -> None:
    """Kill the process, its process group and its descendants.

    A child may have left the group, and an orphan is no descendant any more, so both are needed.
    """
    if sys.platform == "win32":
        if process.returncode is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        descendants = _descendants(process.pid) if process.returncode is None else []
        for target in (-process.pid, *descendants):  # A negative id is that of a group.
            with suppress(OSError):
                os.kill(target, signal.SIGKILL)
    process.wait()


def _descendants(pid: int) -> list[int]:
    """None are found on a system without `ps`."""
    try:
        listed = subprocess.run(["ps", "-A", "-o", "pid=", "-o", "ppid="], capture_output=True)
    except OSError:
        return []
    pairs = [tuple(map(int, line.split())) for line in listed.stdout.splitlines()]
    tree = [pid]
    for member in tree:
        tree += [child for child, parent in pairs if parent == member]
    return tree[1:]

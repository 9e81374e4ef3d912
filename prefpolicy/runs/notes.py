"""Small JSON notes in the private folder, such as how the last `propose` went."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

#: What `init` installed for each agent.
AGENTS_FILE = "agents.json"
#: The themes of the lessons that the person chose never to share.
KEPT_BACK_FILE = "not-shared.json"
_LAST_RUN, _FAILURE_TOLD, _ALIVE = "last-run.json", "failure-told", "last-run.lock"


class RunRecord(NamedTuple):
    #: Seconds since 1970. A run that was killed, or is still going, has not `ended`.
    started: float
    ended: float = 0
    process: int = 0
    background: bool = False
    #: The model that was asked, and how much it was sent.
    model: str = ""
    messages: int = 0
    requests: int = 0
    #: How many messages it left for a later run.
    left: int = 0
    opened: int = 0
    #: How many statements were not ready.
    doubtful: int = 0
    error: str = ""
    #: How many runs in a row have failed without reading anything, this one included.
    failures: int = 0


def read_note(path: Path) -> dict[str, Any]:
    """A note's content. A missing or damaged one is empty, which loses no evidence."""
    return note if isinstance(note := _content(path), dict) else {}


def read_list_note(path: Path) -> list[Any]:
    """As `read_note`, for one that holds a list."""
    return note if isinstance(note := _content(path), list) else []


def _content(path: Path) -> object:
    with suppress(FileNotFoundError, ValueError):
        return json.loads(path.read_bytes())
    return None


def write_note(path: Path, note: dict[str, Any] | list[Any]) -> None:
    from prefpolicy.outputs.files import write_atomically

    write_atomically(path, json.dumps(note, indent=1).encode(), 0o600)


def is_first(folder: Path, name: str, seconds: float) -> bool:
    """Whether no hook has claimed `name` in the last `seconds`. An empty file marks each claim."""
    folder.mkdir(exist_ok=True)
    for earlier in folder.iterdir():
        with suppress(FileNotFoundError):
            if abs(time.time() - earlier.stat().st_mtime) > seconds:
                earlier.unlink()
    try:
        (folder / name).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def hooked_agents(private: Path) -> list[tuple[str, bool]]:
    """Each agent that `init` gave a hook, and whether that hook is for every repository."""
    return [(each["agent"], each["everywhere"]) for each in read_list_note(private / AGENTS_FILE)]


def last_run(private: Path) -> RunRecord | None:
    try:
        return RunRecord(**read_note(private / _LAST_RUN))
    except TypeError:
        return None


@contextmanager
def background_run(private: Path) -> Iterator[RunRecord]:
    """Record its start, and hold a lock that shows it to be alive. A kill frees the lock."""
    from filelock import FileLock

    last = last_run(private)
    run = RunRecord(
        time.time(), process=os.getpid(), background=True, failures=last.failures if last else 0
    )
    write_note(private / _LAST_RUN, run._asdict())
    with FileLock(private / _ALIVE):
        yield run


def end_run(private: Path, run: RunRecord) -> None:
    failures = run.failures + 1 if run.error and not run.messages else 0
    run = run._replace(ended=time.time(), failures=failures)
    write_note(private / _LAST_RUN, run._asdict())
    if not run.error:
        (private / _FAILURE_TOLD).unlink(missing_ok=True)


def live_run(private: Path) -> RunRecord | None:
    """The background run that is going now, if any."""
    from filelock import FileLock, Timeout

    # The wait outlasts another process that is only looking too.
    with suppress(Timeout), FileLock(private / _ALIVE, timeout=0.1):
        return None
    run = last_run(private)
    return run if run and not run.ended else None


def untold_failure(private: Path) -> str:
    """The last background run's error, unless one has been shown since the last success."""
    run = last_run(private)
    return run.error if run and run.background and not (private / _FAILURE_TOLD).exists() else ""


def mark_failure_told(private: Path) -> None:
    (private / _FAILURE_TOLD).touch()

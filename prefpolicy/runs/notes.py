"""Small JSON notes in the private folder, such as how the last `propose` went."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

_LAST_RUN, _FAILURE_TOLD = "last-run.json", "failure-told"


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
    error: str = ""
    #: How many runs in a row have failed without reading anything, this one included.
    failures: int = 0


def read_note(path: Path) -> dict[str, Any]:
    """A note's content. A missing or damaged one is empty, which loses no evidence."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def write_note(path: Path, note: dict[str, Any]) -> None:
    from prefpolicy.outputs.files import write_atomically

    write_atomically(path, json.dumps(note, indent=1).encode(), 0o600)


def last_run(private: Path) -> RunRecord | None:
    try:
        return RunRecord(**read_note(private / _LAST_RUN))
    except TypeError:
        return None


def start_run(private: Path, *, background: bool) -> RunRecord:
    last = last_run(private)
    run = RunRecord(
        time.time(),
        process=os.getpid(),
        background=background,
        failures=last.failures if last else 0,
    )
    write_note(private / _LAST_RUN, run._asdict())
    return run


def end_run(private: Path, run: RunRecord) -> None:
    failures = run.failures + 1 if run.error and not run.messages else 0
    run = run._replace(ended=time.time(), failures=failures)
    write_note(private / _LAST_RUN, run._asdict())
    if not run.error:
        (private / _FAILURE_TOLD).unlink(missing_ok=True)


def is_running(run: RunRecord) -> bool:
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(run.process)
        # A process that began later has only been given the same id.
        is_same = process.create_time() < run.started + 2
        return not run.ended and is_same and process.status() != psutil.STATUS_ZOMBIE
    return False


def untold_failure(private: Path) -> str:
    """The last background run's error, unless one has been shown since the last success."""
    run = last_run(private)
    return run.error if run and run.background and not (private / _FAILURE_TOLD).exists() else ""


def mark_failure_told(private: Path) -> None:
    (private / _FAILURE_TOLD).touch()

"""When a background run is due. The stop hook asks this, so it imports little."""

import datetime
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from prefpolicy.git.local import STORE_FILE
from prefpolicy.runs.notes import last_run, read_note, write_note
from prefpolicy.store import spool

#: In how many runs a day the model may be asked, and how many messages each may send it.
DAILY_RUNS, MESSAGES_A_RUN = 40, 200
#: Runs that follow at once in one conversation, and after a failure. Later ones wait longer each
#: time, so that they batch more.
_IMMEDIATE_RUNS, _IMMEDIATE_RETRIES = 2, 3
_PAUSE_STEP, _LONGEST_PAUSE = 5 * 60, 20 * 60
_FILE = "background.json"


class Trigger(NamedTuple):
    """The end of an agent's turn, or of its session."""

    session: str
    transcript: str
    is_last: bool


class Today(NamedTuple):
    """The background runs of the current day."""

    day: str
    #: The runs that asked the model.
    runs: int
    #: By session, when each of its runs started.
    sessions: dict[str, list[float]]


def today(private: Path) -> Today:
    day, note = str(datetime.date.today()), read_note(private / _FILE)
    is_current = note.get("day") == day and note.keys() == set(Today._fields)
    return Today(**note) if is_current else Today(day, 0, {})


def save(private: Path, used: Today) -> None:
    write_note(private / _FILE, used._asdict())


def is_due(private: Path, trigger: Trigger) -> bool:
    starts, last = today(private).sessions.get(trigger.session, []), last_run(private)
    if starts and not trigger.is_last and _is_pausing(starts[-1], len(starts) - _IMMEDIATE_RUNS):
        return False
    if last and _is_pausing(last.started, last.failures - _IMMEDIATE_RETRIES):
        return False
    return has_work(private, trigger)


def _is_pausing(since: float, extra_runs: int) -> bool:
    """Pauses use the wall clock, which runs while a laptop sleeps. Setting it back ends one."""
    return 0 <= time.time() - since < min(_PAUSE_STEP * (extra_runs + 1), _LONGEST_PAUSE)


def has_work(private: Path, trigger: Trigger) -> bool:
    """Whether something is new or unfinished, and the daily limit allows a run."""
    used, last = today(private), last_run(private)
    if used.runs >= DAILY_RUNS:
        return False
    if not last or not last.ended or last.error or last.left or spool.files(private / STORE_FILE):
        return True
    # A transcript also holds what is no prompt, such as the reason for refusing a call. But
    # agents add to it as they exit, after the run that the last turn started.
    if trigger.is_last and trigger.session in used.sessions:
        return False
    transcript = Path(trigger.transcript)
    return transcript.is_file() and transcript.stat().st_mtime > last.started


def start_detached(folder: Path, trigger: Trigger) -> None:
    """Start the run with its own session and no pipes.

    The agent would wait for a child that shared its pipes, and kill one in its process group.
    """
    command = ["-C", str(folder.absolute()), "propose", "--background", json.dumps(trigger)]
    subprocess.Popen(
        [sys.executable, "-P", "-m", "prefpolicy", *command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=folder,
        start_new_session=True,
    )

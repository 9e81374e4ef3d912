"""The `propose` that an agent's stop hook starts: one at a time, local, and within its limits."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from prefpolicy.git.local import AUTO_SETTING, MODEL_LOCK, local_settings, private_folder
from prefpolicy.runs import notes as runs
from prefpolicy.runs import schedule
from prefpolicy.runs.schedule import Trigger

_RUNNING, _QUEUED = "background.lock", "background-queue.lock"


def run_in_background(start: Path, trigger: Trigger) -> None:
    """Run `propose` if it is due. Any error is recorded, for the next session's start to show."""
    private = private_folder(start)
    if not private:
        return
    with suppress(Timeout), _turn(private):
        is_wanted = local_settings(start).get(AUTO_SETTING) == "true"  # It may have waited long.
        if not is_wanted or not schedule.has_work(private, trigger):
            return
        # The run is counted first, so that runs which are killed cannot pass the limit.
        used = schedule.today(private)
        used.sessions.setdefault(trigger.session, []).append(time.time())
        schedule.save(private, used._replace(runs=used.runs + 1))
        with runs.background_run(private) as run:
            try:
                run = _propose(start, run)
            except Exception as error:
                run = run._replace(error=str(error) or repr(error))
            runs.end_run(private, run)
        if not run.requests:
            schedule.save(private, used)


@contextmanager
def stopped(private: Path) -> Iterator[None]:
    """End the background run, and let no model be asked meanwhile.

    Use this to erase evidence or withdraw consent, because a run holds messages in memory.
    """
    if not private.is_dir():
        yield
        return
    running = FileLock(private / _RUNNING)
    while not running.is_locked:
        if run := runs.live_run(private):
            with suppress(ProcessLookupError):
                os.kill(run.process, signal.SIGTERM)
        with suppress(Timeout):
            running.acquire(timeout=0.2)
    try:
        with FileLock(private / MODEL_LOCK):
            yield
    finally:
        running.release()


@contextmanager
def _turn(private: Path) -> Iterator[None]:
    """Wait for the run that is going. Raises Timeout if another waits: it will read what is new.

    The system frees both locks of a killed process.
    """
    running = FileLock(private / _RUNNING)
    with FileLock(private / _QUEUED, timeout=0):
        running.acquire(poll_interval=0.5)
    try:
        yield
    finally:
        running.release()


def _propose(start: Path, run: runs.RunRecord) -> runs.RunRecord:
    from prefpolicy.git.workspace import Workspace
    from prefpolicy.llm.choice import Choice
    from prefpolicy.llm.model import Model
    from prefpolicy.runs import model
    from prefpolicy.runs.planning import RunRequest
    from prefpolicy.runs.propose import propose, summary_of
    from prefpolicy.runs.waiting import count_open

    # A tracked settings file can give a hook any variable, and must not choose the model.
    for name in ("PREFPOLICY_LLM", "PREFPOLICY_LLM_MODEL"):
        os.environ.pop(name, None)
    workspace = Workspace.find(start)
    workspace.git.unattended = True
    choice = model.chosen(workspace, Choice(limit=schedule.MESSAGES_A_RUN))
    request = RunRequest(
        model=Model(choice, workspace.repository.top) if choice else None, needs_model=True
    )
    outcome = propose(workspace, request)
    count_open(start, workspace.private)  # Saves the next session's start the work.
    return summary_of(run, request, outcome)

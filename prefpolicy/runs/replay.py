"""Replay agents' logs against rules.

Agents delete their logs after some weeks. So `propose` keeps the time, the verdict and the place
of each occasion, and never a command or the name of an edited file.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from prefpolicy.policy.steps import Ban, Steps
from prefpolicy.readers.calls.logs import AGENTS, sessions_in
from prefpolicy.readers.files import STDIN, files_in
from prefpolicy.readers.json_fields import fingerprint
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs.gather import Gathered
from prefpolicy.runs.logs import find_logs
from prefpolicy.runs.notes import read_note, write_note
from prefpolicy.steps.evaluator import Counted, counted, occasions
from prefpolicy.steps.step import Step, steps_of

#: In the private folder.
COUNTS_FILE = "occasions.json"


def logged_steps(found: Gathered) -> Iterator[list[Step]]:
    """The steps of each of this repository's sessions, in the logs that `found` was read from."""
    for file, reading in _logs(found):
        yield from _steps_in(file, reading)


def replay(
    found: Gathered, checks: Collection[Steps | Ban], *, keep: bool = False
) -> dict[Steps | Ban, list[Counted]]:
    """Each check's occasions, oldest first. One that several logs hold counts once."""
    if not checks or not found.workspace:
        return {}
    keys = {check: fingerprint(check) for check in checks}
    path = found.workspace.private / COUNTS_FILE
    saved = read_note(path)
    by_log = dict(saved)
    for file, reading in _logs(found):
        name = str(Path(file).absolute())
        by_log[name] = _renewed(saved.get(name, {}), file, reading, keys)
    by_log = {name: each for name, each in by_log.items() if each["found"] or Path(name).exists()}
    if keep and by_log != saved:
        write_note(path, by_log)
    return {check: _distinct(by_log.values(), key) for check, key in keys.items()}


def _logs(found: Gathered) -> Iterator[tuple[str, ReadOptions]]:
    reading = found.reading
    for named in (each for each in found.files if each != STDIN):
        yield from (
            (file, reading) for file in (files_in(named) if Path(named).is_dir() else [named])
        )
    agents = () if "none" in reading.agents else reading.agents
    wanted = tuple(name for name in AGENTS if {name, "all"}.intersection(agents))
    reading = replace(reading, agents=wanted, found=True)
    yield from ((file, reading) for file in find_logs(reading, lambda _: None))


def _steps_in(file: str, reading: ReadOptions) -> list[list[Step]]:
    return [list(steps_of(calls, folder)) for folder, calls in sessions_in(file, reading)]


def _renewed(
    entry: dict[str, Any], file: str, reading: ReadOptions, keys: dict[Steps | Ban, str]
) -> dict[str, Any]:
    """A log's size and time, and each check's occasions in it. Without steps, it has no checks."""
    try:
        state = [(status := Path(file).stat()).st_size, status.st_mtime_ns]
    except FileNotFoundError:
        return {"state": [], "found": {}} | entry
    is_complete = not entry.get("found") or entry["found"].keys() >= set(keys.values())
    if entry.get("state") == state and is_complete:
        return entry
    sessions = list(filter(None, _steps_in(file, reading)))
    found = {
        key: [list(each) for steps in sessions for each in counted(occasions(check, steps))]
        for check, key in keys.items()
    }
    return {"state": state, "found": found if sessions else {}}


def _distinct(entries: Collection[dict[str, Any]], key: str) -> list[Counted]:
    rows = (row for each in entries for row in each["found"].get(key, ()))
    return sorted({row[1]: Counted(*row) for row in rows}.values())

"""Replay agents' logs against rules."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from prefpolicy import __version__
from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.checkable import check_of
from prefpolicy.policy.rule import GLOBAL
from prefpolicy.policy.steps import Ban, Steps, counts_every_step
from prefpolicy.proposals.state import State
from prefpolicy.readers.calls.logs import AGENTS, sessions_in
from prefpolicy.readers.files import files_in
from prefpolicy.readers.ingest import source_path
from prefpolicy.readers.json_fields import fingerprint
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs.gather import Gathered, inputs_for
from prefpolicy.runs.kept_counts import KeptCounts, LogCounts, load_counts, save_counts
from prefpolicy.runs.logs import find_logs
from prefpolicy.steps.evaluator import Counted, counted, occasions, rank
from prefpolicy.steps.step import Step, steps_of

Check: TypeAlias = Steps | Ban

#: Every command or edit is an occasion of a ban with no branch. They are kept once, as those of a
#: ban that nothing breaks, and the others keep only what they did not find kept.
_EVERY_STEP = {kind: Ban(kind, "\0") for kind in ("run", "edit")}
#: No real time is as late as this.
_NEVER = 1e11


def active_checks(found: Gathered, state: State) -> dict[str, Check]:
    """By id, those of the active rules that apply to this repository."""
    scopes = GLOBAL, found.store.view.project.casefold()
    rules = (rule for rule in state.policy.rules if rule.scope.casefold() in scopes)
    return {rule.id: check for rule in rules if (check := check_of(rule))}


def logged_steps(
    workspace: Workspace, files: Sequence[str], reading: ReadOptions
) -> list[list[Step]]:
    """The steps of each of this repository's sessions."""
    if missing := [each for each in files if not Path(each).exists()]:
        raise InputError(f"{missing[0]}: there is no such file or folder.")
    with inputs_for(workspace, files, reading) as inputs:
        return [steps for log in _logs(*inputs) for steps in _steps_in(*log) if steps]


def replay(
    found: Gathered, checks: Collection[Check], *, keep: bool = False
) -> dict[Check, list[Counted]]:
    """Each check's occasions, oldest first. One that several logs hold counts once."""
    if not checks or not found.workspace:
        return {}
    shared = (_EVERY_STEP[each.kind] for each in checks if counts_every_step(each))
    keys = {check: fingerprint(check) for check in (*checks, *shared)}
    saved = load_counts(found.workspace.private)
    logs = dict(saved.logs)
    for file, reading in _logs(found.files, found.reading):
        name = source_path(file)
        logs[name] = _renewed(logs.get(name, LogCounts()), file, reading, keys, saved.horizon)
    logs = {name: each for name, each in logs.items() if each.found or Path(name).exists()}
    if keep and logs != saved.logs:
        save_counts(found.workspace.private, KeptCounts(logs, saved.horizon))
    return {check: _distinct(logs.values(), check, keys) for check in checks}


def _logs(files: Sequence[str], reading: ReadOptions) -> Iterator[tuple[str, ReadOptions]]:
    """A pipe is left out, since `gather` has used it up."""
    for named in (Path(each).absolute() for each in files if source_path(each) != "stdin"):
        if named.is_dir():
            yield from ((file, reading) for file in files_in(str(named)))
        elif named.is_file():
            yield str(named), reading
    agents = () if "none" in reading.agents else reading.agents
    wanted = tuple(name for name in AGENTS if {name, "all"}.intersection(agents))
    reading = replace(reading, agents=wanted, found=True)
    yield from ((file, reading) for file in find_logs(reading, lambda _: None))


def _steps_in(file: str, reading: ReadOptions) -> list[list[Step]]:
    return [list(steps_of(calls, folder)) for folder, calls in sessions_in(file, reading)]


def _renewed(
    old: LogCounts, file: str, reading: ReadOptions, keys: dict[Check, str], horizon: float
) -> LogCounts:
    """Read the log again if it has changed, or has not been judged by one of the checks."""
    try:
        state = fingerprint((status := Path(file).stat()).st_size, status.st_mtime_ns, __version__)
    except OSError:
        return old
    if old.state == state and (not old.found or old.found.keys() >= set(keys.values())):
        return old
    sessions = list(filter(None, _steps_in(file, reading)))
    if not sessions:
        return old if old.found else LogCounts(state)
    # If a later session has overwritten the file, the earlier one's occasions stay.
    start = min(step.call.time for steps in sessions for step in steps)
    # Those of a check that is no longer asked for would be out of date once the log has changed.
    found = dict(old.found) if old.state == state else {}
    for check, key in keys.items():
        rows = [row for steps in sessions for row in counted(occasions(check, steps))]
        if counts_every_step(check) and check not in _EVERY_STEP.values():
            rows = [row for row in rows if row.verdict != "kept"]
        found[key] = [row for row in old.found.get(key, ()) if row.time < start]
        found[key] += [row for row in rows if row.time >= horizon]
    return LogCounts(state, found)


def _distinct(logs: Collection[LogCounts], check: Check, keys: dict[Check, str]) -> list[Counted]:
    judged = [log.found for log in logs if keys[check] in log.found]
    shared = keys[_EVERY_STEP[check.kind]] if counts_every_step(check) else ""
    rows = [row for found in judged for row in found.get(shared, ())]
    rows += sorted(
        (row for found in judged for row in found[keys[check]]),
        key=lambda row: rank(row.verdict),
    )
    return sorted({row.id: row for row in rows if 0 <= row.time < _NEVER}.values())

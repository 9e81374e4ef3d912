"""Give a Hermes assistant's nightly job our skill, and its own again.

The scheduler's file is only read. Changes go through `hermes cron`, which takes its lock.
"""

import json
import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

from prefpolicy.runs.notes import read_list_note, write_note

_JOB, _ITS_SKILL, _OUR_SKILL = "preference update", "preference-update", "prefpolicy"
_PROMPT = "Propose rules from the user's corrections, as the prefpolicy skill says. Accept none."
#: In the private folder: the home, and the arguments that restore the job.
_UNDO_FILE = "hermes-job.json"


def competing_job(home: Path) -> dict[str, Any] | None:
    """Hermes's nightly job, if it is enabled and still writes `preferences.md` itself."""
    try:
        jobs = json.loads((home / "cron" / "jobs.json").read_bytes())["jobs"]
        job: dict[str, Any] = next(each for each in jobs if each["name"] == _JOB)
    except (OSError, ValueError, KeyError, TypeError, StopIteration):
        return None
    return job if job.get("enabled", True) and _OUR_SKILL not in _skills(job) else None


def replace_job(private: Path, home: Path) -> list[str]:
    """Returns messages for the user."""
    if job := competing_job(home):
        skills = [word for skill in _skills(job) for word in ("--skill", skill)]
        undo = [str(job["id"]), *skills, f"--prompt={job.get('prompt') or ''}"]
        write_note(private / _UNDO_FILE, [str(home), undo])
        failure = _edit(home, [str(job["id"]), "--skill", _OUR_SKILL, f"--prompt={_PROMPT}"])
        return [failure or f"Its `{_JOB}` job now proposes rules, and writes none."]
    if not (private / _UNDO_FILE).exists():
        return [f"It has no `{_JOB}` job that is on. Schedule one with the skill `{_OUR_SKILL}`."]
    return []


def restore_job(private: Path) -> list[str]:
    """Returns messages for the user."""
    if not (note := read_list_note(private / _UNDO_FILE)):
        return []
    name, undo = note
    failure = None if competing_job(Path(name)) else _edit(Path(name), undo)
    (private / _UNDO_FILE).unlink()
    return [failure or f"Hermes's `{_JOB}` job is as it was."]


def _skills(job: dict[str, Any]) -> list[str]:
    return list(job.get("skills") or [job.get("skill") or _ITS_SKILL])


def _edit(home: Path, arguments: list[str]) -> str | None:
    """Returns a notice if it failed."""
    words = ["hermes", "cron", "edit", *arguments]
    env = os.environ | {"HERMES_HOME": str(home)}
    try:
        subprocess.run(words, env=env, input=b"", capture_output=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        command = f"HERMES_HOME={shlex.quote(str(home))} {shlex.join(words)}"
        return f"Hermes's `{_JOB}` job could not be changed. Where Hermes runs, run:\n  {command}"
    return None

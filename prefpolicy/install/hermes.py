"""Connect a Hermes assistant: adopt its preferences file, and give its nightly job our skill.

The scheduler's file is only read. Changes go through `hermes cron`, which takes its lock.
"""

import json
import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import GitError
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.files import read_text_file, real, write_atomically
from prefpolicy.outputs.formats.base import OutputEntry
from prefpolicy.outputs.formats.bullets import HERMES_TITLE
from prefpolicy.outputs.formats.render import format_named
from prefpolicy.outputs.registry import Output, Registry
from prefpolicy.runs.hermes import HOME_FILE, home_of
from prefpolicy.runs.notes import read_list_note, write_note
from prefpolicy.sync.importing import import_file
from prefpolicy.text.safe import plural, shorten
from prefpolicy.text.secrets import redact

PREFERENCES = Path("workspace", "policy", "preferences.md")
#: Beside that file: the entries that the policy could not take.
SET_ASIDE = "preferences.not-adopted.md"
_HEADING = f"## {HERMES_TITLE}\n\n"

_JOB, _ITS_SKILL, _OUR_SKILL = "preference update", "preference-update", "prefpolicy"
_PROMPT = "Propose rules from the user's corrections, as the prefpolicy skill says. Accept none."
#: In the private folder: the home, and the arguments that restore the job.
_UNDO_FILE = "hermes-job.json"


def connect(workspace: Workspace, home: Path) -> int:
    """Make `home` this machine's assistant, and return how many of its entries were adopted."""
    before, output = home_of(workspace), Output(home / PREFERENCES)
    with workspace.lock():
        with Registry.editing(workspace.private) as registry:
            if before and before != home:
                registry.remove(before / PREFERENCES)
            if output.path not in (known.path for known in registry.outputs):
                registry.add(output)
        write_atomically(workspace.private / HOME_FILE, os.fsencode(home), 0o600)
        if not output.path.exists() or real(output.path) in registry.written:
            return 0
        try:
            return len(import_file(workspace, output.path).added)
        except PolicyError:
            workspace.git.require_identity()
            return _adopt_what_fits(workspace, output)


def _adopt_what_fits(workspace: Workspace, output: Output) -> int:
    """Import the entries one at a time, newest first. Save those that are refused in a file."""
    contents = format_named(output.format).read(read_text_file(output.path).text)
    entries = list(contents.entries) if contents else []
    adopted, refused = 0, []
    for entry in sorted(entries, key=lambda each: each.date, reverse=True):
        content = (_HEADING + _as_typed(entry)).encode()
        try:
            adopted += len(import_file(workspace, output.path, content=content).added)
        except GitError:
            raise
        except PolicyError:
            refused.append(entry)
    if refused:
        _set_aside(workspace, output, refused)
    with Registry.editing(workspace.private) as registry:
        registry.adopt(output, entries)
    return adopted


def _as_typed(entry: OutputEntry) -> str:
    return f"- [{entry.date}] {entry.typed}\n" if entry.date else f"- {entry.typed}\n"


def _set_aside(workspace: Workspace, output: Output, entries: list[OutputEntry]) -> None:
    path = output.path.with_name(SET_ASIDE)
    earlier = read_text_file(path).text if path.exists() else _HEADING
    new = [bullet for bullet in map(_as_typed, entries) if bullet not in earlier]
    write_atomically(path, "".join([earlier.removesuffix("\n"), "\n", *new]).encode(), 0o600)
    lines = "".join(f"  {shorten(redact(entry.text), 90)}\n" for entry in entries)
    workspace.notify(
        f"{plural(len(entries), 'entry', 'entries')} did not fit the cap or pass the checks:\n"
        f"{lines}Kept in {path}, which the assistant does not read. "
        "`prefpolicy import` on that file takes them in, or says what is in the way."
    )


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

"""Give a Hermes assistant's nightly job our skill, and its own again.

The scheduler's file is only read. Changes go through `hermes cron`, which takes its lock.
"""

import os
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from prefpolicy.readers.agents.storage import text_of
from prefpolicy.readers.hermes_home import is_profile
from prefpolicy.readers.json_fields import Record, label, parsed, parts
from prefpolicy.runs.notes import read_list_note, write_note
from prefpolicy.text.safe import shorten
from prefpolicy.text.secrets import redact

_JOB, _ITS_SKILL, _OUR_SKILL = "preference update", "preference-update", "prefpolicy"
_PROMPT = "Follow the prefpolicy skill. If there is no new proposal and no error, answer [SILENT]."
#: Release 0.2 gave the job this prompt, and left its results undelivered.
_OLD_PROMPT = (
    "Propose rules from the user's corrections, as the prefpolicy skill says. Accept none."
)
#: The assistant's jobs have `local`, which only saves a result. `origin` sends it to the chat that
#: made the job, or else to the profile's home channel.
_UNDELIVERED, _DELIVERED = "--deliver=local", "--deliver=origin"
#: In the private folder: the home, and the arguments that restore the job.
_UNDO_FILE = "hermes-job.json"


def nightly_job(home: Path) -> Record:
    """Empty if the home has none."""
    jobs = parts(parsed(text_of(home / "cron" / "jobs.json")), "jobs")
    return next((each for each in jobs if each.get("name") == _JOB), {})


def job_problems(home: Path) -> Iterator[tuple[str, str]]:
    """Each problem with the job, and its fix."""
    job, fix = nightly_job(home), "Run `prefpolicy init --agent hermes`."
    if not _is_on(job):
        return
    if _OUR_SKILL not in _skills(job):
        yield "Hermes's own nightly job still writes its preferences.md, without review.", fix
    elif job.get("prompt") == _OLD_PROMPT:
        yield "Hermes's nightly job is as an earlier release left it, and tells you nothing.", fix
    elif error := label(job, "last_error", "last_delivery_error"):
        again = _shown(home, ["run", label(job, "id")])
        yield (
            f"Hermes could not run or deliver its nightly job: {shorten(redact(error), 200)}",
            f"Mend that, and run `{again}`.",
        )


def replace_job(private: Path, home: Path) -> list[str]:
    """Returns messages for the user."""
    earlier_home, undo = read_list_note(private / _UNDO_FILE) or (str(home), [])
    if earlier_home != str(home):
        return [*restore_job(private), *replace_job(private, home)]
    job = nightly_job(home)
    name, is_ours = label(job, "id"), _OUR_SKILL in _skills(job)
    if not job:
        words = ["create", "30 4 * * *", _PROMPT, "--name", _JOB, "--skill", _OUR_SKILL, _DELIVERED]
        return [f"It has no `{_JOB}` job. To schedule one, run:\n  {_shown(home, words)}"]
    if not _is_on(job):
        return [f"Its `{_JOB}` job is paused. Resume it, and run this again."]
    if is_ours and job.get("prompt") != _OLD_PROMPT:
        return []
    if not is_ours:
        skills = [word for skill in _skills(job) for word in ("--skill", skill)]
        undo = [name, *skills, f"--prompt={job.get('prompt') or ''}"]
    edit = [name, "--skill", _OUR_SKILL, f"--prompt={_PROMPT}"]
    if job.get("deliver") in (None, "local"):
        edit, undo = [*edit, _DELIVERED], [*(undo or [name]), _UNDELIVERED]
    write_note(private / _UNDO_FILE, [str(home), undo])
    done = f"Its `{_JOB}` job now proposes rules, and writes none."
    if _DELIVERED in edit:
        done += " It tells you of them in Hermes's home channel, which /sethome sets in a chat."
    return [_edit(home, edit) or done]


def restore_job(private: Path) -> list[str]:
    """Returns messages for the user."""
    if not (note := read_list_note(private / _UNDO_FILE)):
        return []
    home, undo = Path(note[0]), note[1]
    failure = _edit(home, undo) if _OUR_SKILL in _skills(nightly_job(home)) else None
    (private / _UNDO_FILE).unlink()
    return [failure or f"The `{_JOB}` job in {home} is as it was."]


def _is_on(job: Record) -> bool:
    return bool(job and job.get("enabled", True))


def _skills(job: Record) -> list[str]:
    return list(job.get("skills") or [job.get("skill") or _ITS_SKILL])


def _edit(home: Path, arguments: list[str]) -> str | None:
    """Returns a notice if it failed. Hermes exits 0 even then, so only the job itself tells."""
    before, words = nightly_job(home), ["edit", *arguments]
    env = os.environ | {"HERMES_HOME": str(home)}
    with suppress(OSError, subprocess.SubprocessError):
        command = _cron(home, words)
        subprocess.run(command, env=env, input=b"", capture_output=True, check=True, timeout=60)
    if nightly_job(home) != before:
        return None
    return (
        f"Hermes's `{_JOB}` job could not be changed. Where Hermes runs, run:\n"
        f"  {_shown(home, words)}"
    )


def _cron(home: Path, words: list[str]) -> list[str]:
    # Given only the top home, Hermes would go on to its active profile.
    return ["hermes", *(() if is_profile(home) else ("-p", "default")), "cron", *words]


def _shown(home: Path, words: list[str]) -> str:
    return f"HERMES_HOME={shlex.quote(str(home))} {shlex.join(_cron(home, words))}"

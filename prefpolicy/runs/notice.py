"""The one line that a person sees when an agent's session starts. No model reads it."""

import os
import shlex
from pathlib import Path

from prefpolicy.readers.json_fields import Record, fingerprint, label, parsed, part
from prefpolicy.readers.projects import repository_at
from prefpolicy.runs import notes as runs
from prefpolicy.runs.waiting import count_open, count_queued
from prefpolicy.text.safe import plural, shorten

#: The hook that `init` installed and a plugin's both fire within this many seconds.
_SAME_START = 5


def notice_for(start: Path, private: Path, record: Record) -> str:
    """The line to show. Empty if nothing waits and nothing has failed."""
    if record.get("source") == "compact":  # The session goes on, with a shorter context.
        return ""
    failure, count = runs.untold_failure(private), 0
    try:
        count = count_open(start, private) + count_queued(private)
    except Exception:
        if not failure:
            raise
    occasion = fingerprint(label(record, "session_id"), count, runs.last_run(private))
    if not (failure or count) or not runs.is_first(private / "notices", occasion, _SAME_START):
        return ""
    command, said = _command(start, record), []
    if count:
        said.append(f"{plural(count, 'rule')} to review: run `{command} review` in a terminal.")
    if failure:
        said.append(f"A background run failed. {shorten(failure, 300)} See `{command} status`.")
        if not _is_headless(record):
            runs.mark_failure_told(private)
    return " ".join(["prefpolicy:", *said])


def _command(start: Path, record: Record) -> str:
    """How to start prefpolicy: with -C, if the session is in another repository."""
    here = repository_at(str(record.get("cwd") or start.absolute()))
    is_here = here == repository_at(str(start.absolute()))
    return "prefpolicy" if is_here else f"prefpolicy -C {shlex.quote(str(start.absolute()))}"


def _is_headless(record: Record) -> bool:
    """`claude -p` and `codex exec` show a notice to nobody."""
    transcript, opening = Path(str(record.get("transcript_path"))), b""
    if transcript.name.startswith("rollout-") and transcript.is_file():
        with transcript.open("rb") as file:
            opening = file.readline()
    is_exec = part(parsed(opening), "payload").get("source") == "exec"
    return is_exec or os.environ.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli"

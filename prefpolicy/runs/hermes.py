"""What a run reads from this machine's Hermes assistant, and what it adds to its log."""

import os
from pathlib import Path

from prefpolicy.git.location import Repository
from prefpolicy.git.workspace import Workspace
from prefpolicy.readers.hermes_home import LEDGER, homes_in

RUN_LOG = Path("workspace", "memory", "log.md")
#: Where the nightly job's model saves its answers to `study`. The run deletes it at its end.
ANSWER = Path("workspace", "prefpolicy-answer.json")
#: In the private folder, so that nothing merged can point a run at another machine's files.
HOME_FILE = "hermes-home"


def home_of(repository: Repository) -> Path | None:
    note = repository.common / "prefpolicy" / HOME_FILE
    return Path(os.fsdecode(note.read_bytes())) if note.is_file() else None


def default_inputs(workspace: Workspace) -> list[str]:
    """What to read when no file is named: the assistant's ledger, once it has one."""
    home = home_of(workspace.repository)
    if home is None:
        return []
    if not (home / LEDGER).is_file():
        in_profile = any((each / LEDGER).is_file() for each in homes_in(home))
        fix = " A profile has one: run `prefpolicy init --agent hermes`." * in_profile
        workspace.notify(f"There is no Hermes ledger at {home / LEDGER} yet.{fix}")
        return []
    return [str(home / LEDGER)]


def append_run_log(workspace: Workspace, entry: str) -> None:
    """Add a run's entry to the assistant's log. The journal has it too, so a failure only warns."""
    home = home_of(workspace.repository)
    if home is None:
        return
    log = home / RUN_LOG
    try:
        for folder in (log.parent.parent, log.parent):  # Never the home: it may have been removed.
            folder.mkdir(exist_ok=True)
        # One appending write, because the assistant's other jobs share this file.
        # Newer releases of Hermes write it under a lock of their own, which we do not take.
        with log.open("a+b") as file:
            file.seek(max(0, file.tell() - 4))
            tail = file.read().replace(b"\r", b"")
            gap = b"" if not tail or tail.endswith(b"\n\n") else b"\n" * (2 - tail.endswith(b"\n"))
            file.write(gap + entry.strip("\n").encode() + b"\n")
    except OSError as error:
        workspace.notify(f"The run was not added to {log}: {error.strerror}.")

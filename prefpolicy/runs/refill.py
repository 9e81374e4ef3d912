"""Open the proposals that `max_open` held back, once a place is free."""

from prefpolicy.git.workspace import Workspace
from prefpolicy.proposals.state import read_state
from prefpolicy.runs.notes import read_note
from prefpolicy.runs.waiting import QUEUE_FILE


def refill(workspace: Workspace) -> None:
    """Goes by the stored evidence alone: it reads no file and asks no model."""
    note = read_note(workspace.private / QUEUE_FILE)
    if not note.get("count"):
        return
    limit = workspace.config.max_open if note["limit"] is None else note["limit"]
    if len(read_state(workspace).proposals) < limit:
        from prefpolicy.readers.options import ReadOptions
        from prefpolicy.runs.planning import Request
        from prefpolicy.runs.propose import open_ready

        reading = ReadOptions(agents=("none",))
        open_ready(workspace, Request(reading=reading, broad=note["broad"], limit=note["limit"]))

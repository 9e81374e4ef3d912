"""Open the proposals that `max_open` held back, once a place is free."""

from prefpolicy.actions.runs import read_note
from prefpolicy.actions.waiting import QUEUE_FILE
from prefpolicy.git.state import read_state
from prefpolicy.git.workspace import Workspace


def refill(workspace: Workspace) -> None:
    """Goes by the stored evidence alone: it reads no file and asks no model."""
    note = read_note(workspace.private / QUEUE_FILE)
    if not note.get("count"):
        return
    limit = workspace.config.max_open if note["limit"] is None else note["limit"]
    if len(read_state(workspace).proposals) < limit:
        from prefpolicy.actions.planning import Request
        from prefpolicy.actions.propose import open_ready
        from prefpolicy.readers.options import ReadOptions

        reading = ReadOptions(agents=("none",))
        open_ready(workspace, Request(reading=reading, broad=note["broad"], limit=note["limit"]))

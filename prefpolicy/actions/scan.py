"""`scan`: list every candidate, in a repository or outside one."""

from collections.abc import Callable

from prefpolicy.git.workspace import Workspace
from prefpolicy.proposals.plan.outcome import Outcome
from prefpolicy.proposals.state import read_state
from prefpolicy.readers.ingest import Progress
from prefpolicy.runs.planning import Request, gather_for, let_model_read, outcome_of


def scan(
    workspace: Workspace | None,
    request: Request,
    notify: Callable[[str], None],
    progress: Progress | None = None,
) -> Outcome:
    """Writes only to the cache of a model's answers."""
    with gather_for(workspace, request, notify, progress) as found:
        state = read_state(workspace) if workspace else None
        studied = let_model_read(workspace, state, found, request, notify, progress)
        return outcome_of(workspace, state, found, request, notify, studied)

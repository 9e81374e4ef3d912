"""Accept a proposal, for the project or for oneself. `accept` and `review` share this."""

from prefpolicy.cli.changes import report_commit
from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.proposals.accept import accept
from prefpolicy.runs.usage import stored_usage


def accept_for_project(
    workspace: Workspace, given: str, evict: str | None = None, **edits: str
) -> None:
    report_commit(workspace, accept(workspace, given, stored_usage(workspace), evict, **edits))


def accept_for_me(workspace: Workspace, given: str, evict: str | None = None, **edits: str) -> None:
    raise PolicyError("There is no personal policy yet.")


def ask_and_accept_for_me(workspace: Workspace, given: str) -> None:
    accept_for_me(workspace, given)

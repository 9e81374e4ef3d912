"""A policy that agents read in every project: which of its rules would reach none of them."""

from contextlib import suppress
from pathlib import Path

from prefpolicy.errors import PolicyError
from prefpolicy.git.local import PROJECTS_FILE
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.registry import Registry
from prefpolicy.policy.match import casefold
from prefpolicy.policy.rule import GLOBAL
from prefpolicy.proposals.state import (
    open_id,
    read_state,
)
from prefpolicy.runs.clones import CLONES_FILE, served_at, served_by
from prefpolicy.runs.elsewhere import checkouts_named
from prefpolicy.runs.notes import read_note
from prefpolicy.sync import local
from prefpolicy.sync.personal.places import WITH_USERS_FILE, users_outputs


def agents_with_users_file(workspace: Workspace) -> list[str]:
    """The agents that read one of this policy's outputs in every project."""
    top, paths = workspace.repository.top, []
    served = read_note(workspace.private / CLONES_FILE).get("agents", [])
    with suppress(PolicyError):  # Refreshing the outputs reports a damaged list.
        paths = [
            e.path for e in Registry(workspace.private).outputs if not e.path.is_relative_to(top)
        ]
    return [agent for agent in WITH_USERS_FILE if agent in served or users_outputs(agent, paths)]


def unserved_scope(workspace: Workspace, given: str, edits: dict[str, str]) -> str:
    """The project that the proposed rule is for, if no output gets that project's rules."""
    state = read_state(workspace)
    proposal = state.proposals.get(open_id(state, given) or "")
    if not proposal or not proposal.added:
        return ""
    scope = edits.get("scope", proposal.added.scope)
    outputs = (*Registry(workspace.private).outputs, *local.own_outputs(workspace))
    served = [local.project_of(workspace, each) for each in outputs]
    served += [each.project for each in workspace.config.outputs]
    served += [e.project for e in served_by(workspace.repository.top, workspace.private).values()]
    return "" if casefold(scope) in {GLOBAL, *map(casefold, filter(None, served))} else scope


def checkouts_to_serve(workspace: Workspace, project: str) -> list[Path]:
    """Not the policy's own, nor one that gets the rules of another personal policy."""
    own = workspace.repository.top
    found = checkouts_named(read_note(workspace.private / PROJECTS_FILE), project)
    return [top for top in found if top != own and served_at(top).policy in ("", str(own))]

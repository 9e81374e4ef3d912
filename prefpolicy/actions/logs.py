"""Agents' logs on this machine: which are read, and what their projects are called."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from prefpolicy.git.workspace import Workspace
from prefpolicy.readers.projects import Projects, repository_at

#: In this clone's git config, since a merged change must not make a run read private logs.
_FROM, _EVERYWHERE = "prefpolicy.from", "prefpolicy.everywhere"
_NAMES_FILE = "projects.json"


def remember(workspace: Workspace, agents: Sequence[str], *, everywhere: bool = False) -> None:
    """Save `--from` for this clone. With no agents, or with `none`, the choice is forgotten."""
    names = "" if "none" in agents else " ".join(dict.fromkeys(agents))
    for setting, value in ((_FROM, names), (_EVERYWHERE, names and everywhere and "true")):
        if value:
            workspace.git.call("config", "--local", "--", setting, value)
        else:
            workspace.git.call("config", "--local", "--unset-all", setting, ok=(0, 5))


def remembered(workspace: Workspace) -> tuple[tuple[str, ...], bool]:
    """The agents that `init --from` saved, and whether `--everywhere` went with them."""
    agents = tuple(workspace.git.setting(_FROM, "--local").split())
    return agents, bool(agents) and workspace.git.setting(_EVERYWHERE, "--local") == "true"


@contextmanager
def projects_of(workspace: Workspace, *, keep: bool) -> Iterator[Projects]:
    """With `keep`, the names that are given are saved, so that later runs give the same."""
    from prefpolicy.git.state import read_state
    from prefpolicy.outputs.files import write_atomically

    @cache
    def scopes() -> set[str]:
        return {each.rule.scope.casefold() for each in read_state(workspace).past_rules}

    file = workspace.private / _NAMES_FILE
    saved = _saved_names(file)
    own_name = getattr(workspace.config, "project", None) or ""
    projects = Projects(repository_at(str(workspace.repository.top)), own_name, dict(saved), scopes)
    yield projects
    if keep and projects.names != saved:
        write_atomically(file, json.dumps(projects.names, indent=1).encode(), 0o600)


def _saved_names(file: Path) -> dict[str, str]:
    try:
        return {address: str(name) for address, name in json.loads(file.read_bytes()).items()}
    except (FileNotFoundError, ValueError, AttributeError):
        return {}

"""Agents' logs on this machine: which are read, and what their projects are called."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from prefpolicy.git.local import FROM_SETTING, PROJECTS_FILE, Age
from prefpolicy.git.workspace import Workspace
from prefpolicy.readers.agents import places
from prefpolicy.readers.ingest import Intake, Notify, Progress, ingest
from prefpolicy.readers.options import ReadOptions
from prefpolicy.readers.projects import Projects, checkouts_of, repository_at
from prefpolicy.runs.notes import read_note, write_note
from prefpolicy.store.store import Store
from prefpolicy.text.safe import plural

#: In this clone's git config, since a merged change must not make a run read private logs.
_EVERYWHERE = "prefpolicy.everywhere"


def remember(workspace: Workspace, agents: Sequence[str], *, everywhere: bool = False) -> None:
    """Save `--from` for this clone. With no agents, or with `none`, the choice is forgotten."""
    names = "" if "none" in agents else " ".join(dict.fromkeys(agents))
    workspace.git.save_setting(FROM_SETTING, names)
    workspace.git.save_setting(_EVERYWHERE, "true" if names and everywhere else "")


def remembered(workspace: Workspace) -> tuple[tuple[str, ...], bool]:
    """The agents that `init --from` saved, and whether `--everywhere` went with them."""
    agents = tuple(workspace.git.setting(FROM_SETTING, local=True).split())
    return agents, bool(agents) and workspace.git.setting(_EVERYWHERE, local=True) == "true"


def read_logs(
    store: Store, reading: ReadOptions, notify: Notify, progress: Progress | None
) -> Intake:
    """Find and read the logs that `--from` asks for."""
    if not reading.agents or "none" in reading.agents:
        return Intake()
    files = find_logs(reading, notify)
    notes: list[str] = []
    reading = replace(reading, found=True)
    intake = ingest(store, files, reading, notify=notes.append, progress=progress)
    # Thousands of files can have the same thing to say.
    alike = defaultdict(list)
    for note in dict.fromkeys(notes):
        alike[re.sub(r"[\d,]+|s\b", "", note.partition(": ")[2])].append(note)
    for first, *others in alike.values():
        more = f" The same goes for {plural(len(others), 'other file')}." if others else ""
        notify(_from_home(first) + more)
    if files and not intake.rows and not notes:
        notify("These logs hold nothing that a person typed or decided.")
    return intake


def find_logs(reading: ReadOptions, notify: Notify) -> list[str]:
    checkouts = checkouts_of(reading.start.absolute())
    files = list[str]()
    for agent in places.AGENTS if "all" in reading.agents else dict.fromkeys(reading.agents):
        searched = places.find(agent, checkouts, reading.assistant)
        for folder, logs in searched.items():
            if logs:
                notify(f"Found {plural(len(logs), f'{agent} log')} in {_from_home(str(folder))}.")
                files += map(str, logs)
        if agent in reading.agents and searched and not any(searched.values()):
            usual = _from_home(str(next(iter(searched))))
            notify(f"Found no {agent} logs in the usual places, such as {usual}.")
    if not files and "all" in reading.agents:
        notify(f"Found no logs of {', '.join(places.AGENTS)}.")
    return files


def _from_home(text: str) -> str:
    return re.sub(rf"^{re.escape(str(Path.home()))}(?=[/\\])", "~", text)


@contextmanager
def projects_of(
    workspace: Workspace | None, *, keep: bool, start: Path = Path()
) -> Iterator[Projects]:
    """With `keep`, the names that are given are saved, so that later runs give the same."""
    from prefpolicy.proposals.state import read_state

    if not workspace:
        own = repository_at(str(start.absolute()))
        yield Projects(own, is_before_own=Age(start).is_before)
        return

    @cache
    def scopes() -> set[str]:
        rules = read_state(workspace).past_rules if workspace.base_has_policy() else ()
        return {each.rule.scope.casefold() for each in rules}

    file = workspace.private / PROJECTS_FILE
    saved = {address: str(name) for address, name in read_note(file).items()}
    own_name = workspace.config.project or ""
    top = workspace.repository.top
    projects = Projects(repository_at(str(top)), own_name, dict(saved), scopes, Age(top).is_before)
    # The prompt hook goes by the saved names, so they must follow a change of `project`.
    projects.name(str(top))
    yield projects
    if keep and projects.names != saved:
        write_note(file, projects.names)


def own_project(workspace: Workspace) -> str:
    """The name that this repository's conversations get, so that their rules reach its files."""
    if workspace.config.project:
        return workspace.config.project
    with projects_of(workspace, keep=False) as projects:
        return projects.name(str(workspace.repository.top))

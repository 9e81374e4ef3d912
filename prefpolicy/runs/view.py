"""Leave other repositories' conversations and bots' comments out of a run's evidence."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.config import is_bot
from prefpolicy.proposals.lesson_branches import teammates_lessons
from prefpolicy.readers.agents.places import is_in_an_agents_folder
from prefpolicy.readers.agents.turns import ELSEWHERE
from prefpolicy.readers.checkouts import worktrees_of
from prefpolicy.readers.json_fields import fingerprint
from prefpolicy.readers.options import ReadOptions
from prefpolicy.readers.projects import Projects
from prefpolicy.runs.logs import remembered
from prefpolicy.runs.notes import KEPT_BACK_FILE, hooked_agents, read_note
from prefpolicy.store.clock import seconds
from prefpolicy.store.conversations import conversation_key
from prefpolicy.store.event import HISTORY
from prefpolicy.store.item import Item
from prefpolicy.store.store import Store
from prefpolicy.store.view import View
from prefpolicy.text.safe import shorten

#: Of a log's path, format 1 kept only the file's name. Agents put a session's UUID in theirs.
_NAMED_BY_AN_AGENT = re.compile(r"-[0-9a-f]{12}\.jsonl:")


def choose_view(
    store: Store, workspace: Workspace | None, reading: ReadOptions, notify: Callable[[str], None]
) -> None:
    """`notify` is called for each item that is left out, so it must not repeat itself."""
    projects, elsewhere = reading.projects, store.held_elsewhere()
    if not reading.only_own or (elsewhere and workspace and _learns_everywhere(workspace)):
        elsewhere = {}
    is_elsewhere = _elsewhere_test(elsewhere, projects)
    bots = workspace.config.bots if workspace else ()

    def counts(item: Item) -> bool:
        if item.source_kind == "review":
            if is_bot(login := item.person.lower(), bots, reading.reviewers):
                notify(f"Left out the review comments of the bot {shorten(login, 40)}.")
                return False
        elif is_elsewhere(item):
            notify(ELSEWHERE)
            return False
        return True

    top = reading.start.absolute()
    project = projects.name(projects.own.folder) if projects.own else ""
    checkouts = _spellings(worktrees_of(top))
    places = (sorted(elsewhere.items()), sorted(projects.names.values())) if elsewhere else None
    key = fingerprint(places, bots, reading.reviewers, project, checkouts)
    shared = partial(teammates_lessons, workspace, project) if workspace else tuple
    kept_back = read_note(workspace.private / KEPT_BACK_FILE) if workspace else {}
    store.view = View(counts, project, checkouts, key, shared, kept_back)


def _learns_everywhere(workspace: Workspace) -> bool:
    hooks = hooked_agents(workspace.private)
    return remembered(workspace)[1] or any(everywhere for _, everywhere in hooks)


def _elsewhere_test(logs: dict[int, str | None], projects: Projects) -> Callable[[Item], bool]:
    """`logs` is as `Store.held_elsewhere` gives it."""
    is_agents_own = cache(lambda path: is_in_an_agents_folder(Path(path)))

    def is_elsewhere(item: Item) -> bool:
        key = conversation_key(item.run, item.agent, item.project) if logs and item.agent else None
        if key is None or key not in logs:
            return False
        if (log := logs[key]) is None:
            return True
        # A migrated conversation has no folder until its log is read again, so use its project.
        is_ours = projects.is_own_name(item.project)
        if is_agents_own(log) if log else _NAMED_BY_AN_AGENT.search(item.origin):
            return not is_ours or projects.is_before_own(_last_active(Path(log), item))
        return not is_ours and item.project in projects.names.values()

    return is_elsewhere


def _last_active(log: Path, item: Item) -> float:
    """As a reader dates a conversation: by its own file, if there is one."""
    with suppress(OSError):
        if log.name != HISTORY and log.suffix in (".json", ".jsonl", ".txt"):
            return log.stat().st_mtime
    return seconds(item.ts) if item.ts else math.inf


def _spellings(folders: list[Path]) -> list[str]:
    """Each in full, and from `~` if it is in the home folder."""
    spellings = [each.as_posix() for each in folders]
    for each in folders:
        with suppress(ValueError, RuntimeError):
            spellings.append(f"~/{each.relative_to(Path.home().resolve()).as_posix()}")
    return spellings

"""Decide which of a personal policy's rules go to which file."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.files import real
from prefpolicy.outputs.formats.base import in_words
from prefpolicy.outputs.refresh import Refresh
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.runs.clones import CLONES_FILE, served_by
from prefpolicy.runs.notes import read_note
from prefpolicy.sync.personal import codex, gemini
from prefpolicy.sync.personal.hidden import keep_hidden
from prefpolicy.sync.personal.places import (
    RULE_FILES,
    SERVABLE,
    WITH_USERS_FILE,
    reads_file_in,
    users_file,
    users_outputs,
)


class FilePlan:
    def __init__(self, listed: Collection[Path]) -> None:
        #: The real paths of the policy's other outputs.
        self.listed = listed
        #: The rules of each file. For a listed output, those that it gets besides its own.
        self.rules: defaultdict[Path, list[Rule]] = defaultdict(list)
        #: The project of each file that is for one project.
        self.projects: dict[Path, str] = {}
        #: The checkout of each file that is in one.
        self.tops: dict[Path, Path] = {}
        #: By the file of a Gemini CLI extension, the checkouts in which it is on.
        self.extensions: defaultdict[Path, list[Path]] = defaultdict(list)


def plan_files(
    workspace: Workspace,
    run: Refresh,
    rules_for: Callable[[str | None], Sequence[Rule]],
    listed: Collection[Path],
) -> FilePlan:
    """The files that the policy's clones call for now. One that is to go has no rules."""
    plan, agents = FilePlan(listed), read_note(workspace.private / CLONES_FILE).get("agents", ())
    for agent in WITH_USERS_FILE:
        if agent in agents and not users_outputs(agent, [*listed, *plan.rules]):
            plan.rules[real(users_file(agent))] += rules_for(None)
    for path, last in run.registry.written.items():
        if gemini.is_rules_file(path):
            plan.rules[path], plan.extensions[path] = [], []
        elif last.output.path in map(real, map(users_file, agents)):
            plan.rules.setdefault(path, [])
    for top, served in served_by(workspace.repository.top, workspace.private).items():
        for agent in SERVABLE:
            rules = rules_for(served.project) if agent in served.agents else []
            if agent in WITH_USERS_FILE:
                rules = [rule for rule in rules if rule.scope != GLOBAL]
            if agent == "gemini":
                _add_extension(plan, top, served.project, rules)
            elif not _add_to_checkout(plan, top, served.project, agent, rules, check=run.check):
                _add_to_users_file(plan, top, agent, rules)
    return plan


def _add_extension(plan: FilePlan, top: Path, project: str, rules: Sequence[Rule]) -> None:
    if rules:
        path = gemini.rules_file(project)
        plan.rules[path], plan.projects[path] = list(rules), project
        plan.extensions[path].append(top)


def _add_to_checkout(
    plan: FilePlan, top: Path, project: str, agent: str, rules: Sequence[Rule], *, check: bool
) -> bool:
    """False if the rules cannot go in a file there."""
    path = top / RULE_FILES[agent]
    if agent == "codex" and path.exists() and not codex.has_our_lines(path):
        return False
    is_wanted = bool(rules) and reads_file_in(top, agent)
    if not (is_wanted or path.is_file()) or not keep_hidden(top, path, check=check):
        return False
    plan.tops[path], plan.projects[path] = top, project
    plan.rules[path] += rules if is_wanted else []
    return is_wanted


def _add_to_users_file(plan: FilePlan, top: Path, agent: str, rules: Sequence[Rule]) -> None:
    if rules and agent in WITH_USERS_FILE:
        where = f"Only when you work in `{top.as_posix()}`: "
        plan.rules[real(users_file(agent))] += [
            Rule(id=rule.id, date=rule.date, text=where + in_words(rule)) for rule in rules
        ]

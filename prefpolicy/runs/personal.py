"""The user's personal rules, as a command in one of their projects sees them.

They are never part of the project's `State`, so nothing that is planned or published can name one.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import msgspec

from prefpolicy.errors import PolicyError
from prefpolicy.git.local import PROJECTS_FILE
from prefpolicy.git.personal import open_personal
from prefpolicy.git.workspace import Workspace
from prefpolicy.learn.candidate import Candidate, PastRule
from prefpolicy.policy.rule import GLOBAL, Rule, identity_of
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.proposals.state import State, read_state
from prefpolicy.readers.checkouts import main_checkout
from prefpolicy.readers.projects import Projects, repository_at
from prefpolicy.runs.clones import served_at
from prefpolicy.runs.logs import own_project
from prefpolicy.runs.notes import read_note

#: In a clone's private folder. While the personal policy cannot be read, this copy of its rules
#: keeps them from being proposed to the team.
COPY_FILE = "personal-rules.json"
MINE = "one of your personal rules"


@dataclass(frozen=True)
class Personal:
    workspace: Workspace
    state: State
    #: The name that the project has in the personal policy.
    project: str
    #: Its rules in force in the project, with the scopes that the project's policy would use.
    active: list[Rule]
    #: Those and the dropped ones, for mining. They are global, as all the project's evidence
    #: counts for them, also what names no project.
    past_rules: list[PastRule]


def read_personal(workspace: Workspace) -> Personal | None:
    """None if the user has no personal policy, or if `workspace` is that policy."""
    mine = open_personal(workspace)
    if not mine or mine.private.resolve() == workspace.private.resolve():
        return None

    def read() -> Personal:
        state, project = read_state(mine), project_names(mine, workspace)[0]
        scopes = {project.casefold(): own_project(workspace), GLOBAL: GLOBAL}
        active = [
            replace(rule, scope=scopes[rule.scope.casefold()])
            for rule in state.policy.rules
            if rule.scope.casefold() in scopes
        ]
        past = [
            replace(each, rule=replace(each.rule, scope=GLOBAL), reason=MINE)
            for each in state.past_rules
            if each.status in ("known", "dropped") and each.rule.scope.casefold() in scopes
        ]
        return Personal(mine, state, project, active, past)

    return workspace.once(("personal rules", mine.base()), read)


def personal_if_readable(workspace: Workspace) -> Personal | None:
    """A fault in the personal policy does not stop a command of the project's."""
    try:
        return read_personal(workspace)
    except (PolicyError, OSError) as error:
        message = f"Your personal policy was left out. {error}"
        workspace.once("personal fault", lambda: workspace.notify(message))
        return None


def personal_to_show(workspace: Workspace) -> Personal | None:
    """None in a workflow, whose log the repository's readers see."""
    return None if os.environ.get("GITHUB_ACTIONS") else personal_if_readable(workspace)


def my_past_rules(workspace: Workspace) -> list[PastRule]:
    try:
        personal = read_personal(workspace)
    except (PolicyError, OSError):
        personal_if_readable(workspace)
        with suppress(OSError, msgspec.DecodeError):
            copy = (workspace.private / COPY_FILE).read_bytes()
            return msgspec.json.decode(copy, type=dict[str, list[PastRule]]).get("rules", [])
        return []
    return personal.past_rules if personal else []


def project_names(mine: Workspace, workspace: Workspace) -> tuple[str, dict[str, str]]:
    """The project's name in the personal policy, and that policy's names with it among them."""
    top, saved = workspace.repository.top, read_note(mine.private / PROJECTS_FILE)
    here, served = repository_at(str(top)), served_at(top)
    # A clone keeps its name when it moves or gets another remote. A folder's name does not pass
    # to the next repository that is put there.
    kept = served.project if served.policy == str(mine.repository.top) else ""
    folder = str(main_checkout(top)).lower()
    if here and here.address.lower() != folder:
        saved.pop(folder, None)
    if here and kept:
        saved[here.address.lower()] = kept
    projects = Projects(here, names={GLOBAL: GLOBAL, **saved})
    name = projects.name(str(top))
    del projects.names[GLOBAL]
    return name, projects.names


def to_review(workspace: Workspace, state: State) -> dict[str, Proposal]:
    """The open proposals, without those that the user has taken for themselves."""
    return not_taken(workspace, state.proposals, state.published)


def not_taken(
    workspace: Workspace, proposals: Mapping[str, Proposal], published: Collection[str]
) -> dict[str, Proposal]:
    """A forgotten rule may come back, but not as the copy that stayed open for the team."""
    mine = my_past_rules(workspace) if proposals else []
    taken = {identity_of(each.rule.id): each.status for each in mine}

    def is_taken(each: Proposal) -> bool:
        status = taken.get(identity_of(each.id)) if each.added else None
        return status == "known" or (status == "dropped" and each.id in published)

    return {name: each for name, each in proposals.items() if not is_taken(each)}


def same_in_project(workspace: Workspace, rules: Sequence[Rule]) -> dict[str, Rule]:
    """By id, the project's active rule that says the same as each of `rules`, where one does."""
    active = [PastRule(rule, "known") for rule in workspace.policy().rules]
    if not active or not rules:
        return {}
    from prefpolicy.proposals.near import meaning_at_hand
    from prefpolicy.proposals.plan.past_rules import PastRules

    past = PastRules(active, meaning_at_hand(workspace))
    found = ((rule, past.equivalent_to(Candidate(rule=rule, status="ready"))) for rule in rules)
    return {rule.id: same.rule for rule, same in found if same}


def in_project_too(personal: Personal, name: str, same: str) -> str:
    """What to tell someone whose rule `name` the team has merged, as `same`."""
    said = f"The project now has {name} too" + f", as {same}" * (same != name)
    if personal.state.policy.by_id[name].scope == GLOBAL:
        return f"{said}. Yours still serves your other projects."
    return f"{said}. `prefpolicy forget {name}` drops yours."

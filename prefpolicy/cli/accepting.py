"""Accept a proposal, for the project or for oneself. `accept` and `review` share this."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

from prefpolicy.cli import terminal
from prefpolicy.cli.cards import stored_items
from prefpolicy.cli.changes import report_commit, report_personal_commit
from prefpolicy.cli.refresh import report_destinations
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.local import PROJECTS_FILE
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.registry import Registry
from prefpolicy.policy.match import casefold
from prefpolicy.policy.rule import GLOBAL
from prefpolicy.proposals.accept import accept
from prefpolicy.proposals.plan.proposal import find_id
from prefpolicy.proposals.plan.use import Usage, Use
from prefpolicy.proposals.state import (
    State,
    delete_local_branch,
    not_open_error,
    open_id,
    read_state,
    state_for_writing,
)
from prefpolicy.proposals.taking import as_personal, commit_personal
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs.clones import CLONES_FILE, served_at, served_by
from prefpolicy.runs.elsewhere import checkouts_named, with_only
from prefpolicy.runs.gather import gather
from prefpolicy.runs.logs import own_project
from prefpolicy.runs.notes import read_note
from prefpolicy.runs.personal import Personal, same_in_project
from prefpolicy.runs.usage import stored_usage, usage_in
from prefpolicy.sync import local


def accept_for_project(
    workspace: Workspace, given: str, evict: str | None = None, **edits: str
) -> None:
    agents, checkouts = _agents_with_users_file(workspace), list[Path]()
    scope = _unserved_scope(workspace, given, edits) if agents else ""
    if scope and not (checkouts := _checkouts_to_serve(workspace, scope)) and "scope" not in edits:
        edits["scope"] = _ask_scope(scope)
    made = accept(workspace, given, stored_usage(workspace), evict, **edits)
    if checkouts:
        from prefpolicy.install.personal import serve

        for top in checkouts:
            serve(workspace, top, scope, agents)
    results = report_commit(workspace, made)
    if checkouts and made:
        report_destinations(results, made.change.sources)


def _agents_with_users_file(workspace: Workspace) -> list[str]:
    """The agents that read one of this policy's outputs in every project."""
    top, paths = workspace.repository.top, []
    served = read_note(workspace.private / CLONES_FILE).get("agents", [])
    with suppress(PolicyError):  # Refreshing the outputs reports a damaged list.
        paths = [
            e.path for e in Registry(workspace.private).outputs if not e.path.is_relative_to(top)
        ]
    if not paths and not served:
        return []
    from prefpolicy.sync.personal.places import WITH_USERS_FILE, users_outputs

    return [agent for agent in WITH_USERS_FILE if agent in served or users_outputs(agent, paths)]


def _unserved_scope(workspace: Workspace, given: str, edits: dict[str, str]) -> str:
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


def _checkouts_to_serve(workspace: Workspace, project: str) -> list[Path]:
    """Not the policy's own, nor one that gets the rules of another personal policy."""
    own = workspace.repository.top
    found = checkouts_named(read_note(workspace.private / PROJECTS_FILE), project)
    return [top for top in found if top != own and served_at(top).policy in ("", str(own))]


def _ask_scope(scope: str) -> str:
    fault = f"The rule is for {scope} alone, and no agent gets this policy's rules for {scope}."
    if not terminal.is_interactive():
        raise InputError(
            f"{fault} Nothing was changed. Add `--scope global` to have it in all your projects, "
            "or name its project with --scope to accept it as it is."
        )
    terminal.echo(fault)
    return GLOBAL if click.confirm("Have it in all your projects?", default=True) else scope


def accept_for_me(workspace: Workspace, given: str, evict: str | None = None, **edits: str) -> None:
    """No dismissal is recorded, so teammates can still propose the same rule."""
    from prefpolicy.install.personal import personal_for_writing

    with workspace.lock():
        state = state_for_writing(workspace)
        proposal = state.proposals.get(open_id(state, given) or "")
        if not proposal:
            if name := find_id(given, state.policy.sources):
                raise PolicyError(f"That is known: the project has merged it, as {name}.")
            raise not_open_error(given, state)
        here = own_project(workspace)
        rule = replace(as_personal(proposal, edits.get("text")), scope=here)
        scope = casefold(edits.get("scope", here))
        if scope not in (GLOBAL, casefold(here)):
            raise InputError(
                "With --mine, a rule is for this project or, with --scope global, for all of "
                "yours. Nothing was changed."
            )
        if same := same_in_project(workspace, [rule]).get(rule.id):
            raise PolicyError(f'That is known: the project has {same.id}, "{same.sentence}"')
        personal = personal_for_writing(workspace)
        rule = replace(rule, scope=GLOBAL if scope == GLOBAL else personal.project)
        usage = _my_usage(workspace, state, personal)
        made = commit_personal(personal.workspace, proposal.added or rule, rule, usage, evict)
        delete_local_branch(workspace, state, proposal)
    items = stored_items(workspace, [rule])[rule.id]
    agents: Sequence[str] = [item.agent.removesuffix("-code") for item in items]
    report_personal_commit(workspace, personal, made, agents)
    for gone, why in proposal.removes:
        if why == "replaces":
            terminal.notify(f'The project keeps {gone.id}, and agents read it: "{gone.sentence}"')
    if proposal.id in state.published:
        terminal.notify(
            "The proposal was published, so it stays open for the team. "
            "You will not be asked about it again."
        )


def _my_usage(workspace: Workspace, state: State, personal: Personal) -> Usage:
    """The use of the personal rules in this project's evidence."""

    def find() -> dict[str, Use]:
        with gather(workspace, (), ReadOptions(agents=("none",)), notify=lambda _: None) as found:
            return dict(usage_in(workspace, with_only(state, personal.past_rules), found)())

    return lambda: workspace.once(("my usage", personal.state.base), find)


def ask_and_accept_for_me(workspace: Workspace, given: str) -> None:
    while True:
        answer = terminal.ask("In [t]his project (Enter), or in [a]ll your projects").lower()
        if "this project".startswith(answer):
            return accept_for_me(workspace, given)
        if "all your projects".startswith(answer):
            return accept_for_me(workspace, given, scope=GLOBAL)

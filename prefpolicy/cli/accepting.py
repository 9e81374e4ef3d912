"""Accept a proposal, for the project or for oneself. `accept` and `review` share this."""

from collections.abc import Sequence
from pathlib import Path

import click

from prefpolicy.cli import terminal
from prefpolicy.cli.cards import stored_items
from prefpolicy.cli.changes import report_commit, report_personal_commit
from prefpolicy.cli.refresh import report_destinations
from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.rule import GLOBAL
from prefpolicy.proposals.accept import accept
from prefpolicy.proposals.taking import WouldEvict
from prefpolicy.runs.logs import own_project
from prefpolicy.runs.usage import stored_usage
from prefpolicy.sync.personal.unserved import (
    agents_with_users_file,
    checkouts_to_serve,
    unserved_scope,
)


def accept_for_project(
    workspace: Workspace, given: str, evict: str | None = None, **edits: str
) -> None:
    agents, checkouts = agents_with_users_file(workspace), list[Path]()
    scope = unserved_scope(workspace, given, edits) if agents else ""
    if scope and not (checkouts := checkouts_to_serve(workspace, scope)) and "scope" not in edits:
        edits["scope"] = _ask_scope(scope)
    made = accept(workspace, given, stored_usage(workspace), evict, **edits)
    if checkouts:
        from prefpolicy.install.personal import serve

        for top in checkouts:
            serve(workspace, top, scope, agents)
    results = report_commit(workspace, made)
    if checkouts and made:
        report_destinations(results, made.change.sources)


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
    _take(workspace, given, evict, ask_first=False, **edits)


def _take(
    workspace: Workspace, given: str, evict: str | None, ask_first: bool, **edits: str
) -> None:
    from prefpolicy.install.taking import take

    proposal, is_published, personal, rule, made = take(workspace, given, evict, ask_first, **edits)
    items = stored_items(workspace, [rule])[rule.id]
    agents: Sequence[str] = [item.agent.removesuffix("-code") for item in items]
    report_personal_commit(workspace, personal, made, agents)
    for gone, why in proposal.removes:
        if why == "replaces":
            terminal.notify(f'The project keeps {gone.id}, and agents read it: "{gone.sentence}"')
    if is_published:
        terminal.notify(
            "The proposal was published, so it stays open for the team. "
            "You will not be asked about it again."
        )


def ask_and_accept_for_me(workspace: Workspace, given: str) -> bool:
    """False if the person goes back."""
    scope = _ask_where(workspace)
    try:
        _take(workspace, given, None, ask_first=True, scope=scope)
    except WouldEvict as full:
        terminal.echo(str(full))
        answer = terminal.ask("Evict that (Enter), another of yours (its id), or go [b]ack")
        if answer.lower() in ("b", "back"):
            return False
        accept_for_me(workspace, given, answer or full.rule.id, scope=scope)
    return True


def _ask_where(workspace: Workspace) -> str:
    while True:
        answer = terminal.ask("In [t]his project (Enter), or in [a]ll your projects").lower()
        if "this project".startswith(answer):
            return own_project(workspace)
        if "all your projects".startswith(answer):
            return GLOBAL

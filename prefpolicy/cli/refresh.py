"""Refresh the outputs after a command, and say what happened to them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from prefpolicy.cli.terminal import echo, notify
from prefpolicy.errors import PolicyError
from prefpolicy.git.personal import has_personal
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.refresh import FAILED_STATES, OutputStatus
from prefpolicy.policy.rule import Rule
from prefpolicy.sync.local import committed_status, describe_cut, refresh


def refresh_outputs(workspace: Workspace, create: bool = False) -> list[OutputStatus]:
    """Call this after a change to the base. The change is made, so a failure only warns.

    An output that a person deleted comes back only with `create`.
    """
    try:
        results = refresh(workspace, "all" if create else "new")
    except PolicyError as error:
        notify(f"The outputs were not refreshed: {error}")
        return []
    report_cuts([result for result in results if result.state == "written"])
    if any(each.budget for each in workspace.config.outputs):
        report_cuts(committed_status(workspace))
    report_failures(results)
    refresh_personal(workspace)
    return results


def refresh_personal(
    workspace: Workspace, agents: Collection[str] | None = None
) -> list[OutputStatus]:
    """Bring the user's personal rules to this clone. Given `agents`, it need not be set up."""
    if not has_personal(workspace.git):
        return []
    from prefpolicy.runs.personal import personal_if_readable

    if not (personal := personal_if_readable(workspace)):
        return []
    from prefpolicy.install.personal import deliver, in_policy, is_set_up

    try:
        results = (
            deliver(workspace, personal, agents)
            if agents is not None or is_set_up(workspace)
            else []
        )
    except (PolicyError, OSError) as error:
        notify(f"Your personal rules were not delivered: {error}")
        return []
    report_failures([replace(e, detail=in_policy(personal.workspace, e.detail)) for e in results])
    return results


def report_destinations(results: Sequence[OutputStatus], ids: Collection[str]) -> None:
    """Name the personal policy's files that have one of these rules."""
    for each in results:
        if each.state not in FAILED_STATES and not set(each.holds).isdisjoint(ids):
            echo(f"It is in {short_path(each.output.path)}.")


def report_failures(results: Sequence[OutputStatus]) -> None:
    for result in results:
        if result.state in FAILED_STATES:
            notify(f"{short_path(result.output.path)} was not refreshed: {result.detail}.")


def report_cuts(results: Sequence[OutputStatus]) -> None:
    for result in results:
        if result.state != "missing":
            report_cut(short_path(result.output.path), result.output.budget, result.cut)
        if result.state in ("written", "current") and result.detail:
            notify(f"{short_path(result.output.path)}: {result.detail}.")


def report_cut(name: str, budget: int | None, cut: Sequence[Rule]) -> None:
    if cut:
        notify(describe_cut(f"{name} has a budget of {budget:,} characters", cut))


def short_path(path: Path) -> str:
    """Relative to the current folder, if it is inside that."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)

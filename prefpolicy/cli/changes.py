"""Print what a commit changed."""

import shlex
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from prefpolicy.cli import terminal
from prefpolicy.cli.refresh import refresh_outputs, refresh_personal, report_destinations
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.refresh import OutputStatus
from prefpolicy.policy.rule import Rule
from prefpolicy.proposals.commits import BaseCommit
from prefpolicy.runs.clones import served_at

if TYPE_CHECKING:
    from prefpolicy.runs.personal import Personal

WHY_DISMISSED = "Why (shared only if the proposal was pushed)"


def report_commit(workspace: Workspace, made: BaseCommit | None) -> list[OutputStatus]:
    """Print what the commit did to each entry, and deliver the result."""
    if made is None:
        terminal.echo(f"That is on {workspace.base_branch} already. Nothing was committed.")
        return refresh_outputs(workspace)
    return report_commits(workspace, [made.commit], _print_entries(workspace, made))


def _print_entries(workspace: Workspace, made: BaseCommit) -> list[str]:
    """Returns the new entries, if the commit did nothing else."""
    after = made.before.with_sources(made.change.sources)
    for name, source in made.change.sources.items():
        verb = (
            "Removed" if source is None else "Changed" if name in made.before.sources else "Added"
        )
        rule = after.by_id.get(name) or made.before.by_id.get(name)
        terminal.echo(f"{verb} {name}" + (f"\n  {rule.sentence}" if rule else ""))
        if rule and source:
            mention_undelivered(workspace, rule)
    added = [name for name in made.change.sources if name not in made.before.sources]
    return added if len(added) == len(made.change.sources) else []


def report_personal_commit(
    workspace: Workspace,
    personal: "Personal",
    made: BaseCommit,
    agents: Collection[str] | None = None,
) -> None:
    """As `report_commit`, for a commit to the personal policy that was made from a project."""
    from prefpolicy.install.personal import in_policy, is_set_up
    from prefpolicy.sync.personal.places import WITH_USERS_FILE

    mine, short = personal.workspace, made.commit[:10]
    top, added = mine.repository.top, _print_entries(mine, made)
    undo = f"git -C {shlex.quote(str(top))} revert {short}"
    undo = f"prefpolicy forget {shlex.quote(added[0])}" if added else undo
    terminal.echo(f"Committed to your personal policy, in {top}, as {short}. To undo: {undo}")
    if agents is None and not is_set_up(workspace):
        refresh_outputs(mine)
        return
    results = refresh_personal(workspace, agents)
    if new := [name for name, source in made.change.sources.items() if source]:
        report_destinations(results, new)
        is_placed = any(new[0] in each.holds for each in results)
        if not is_placed and set(served_at(workspace.repository.top).agents).isdisjoint(
            WITH_USERS_FILE
        ):
            to_file = f"`prefpolicy sync --to FILE --project {shlex.quote(personal.project)}`"
            terminal.notify(
                "No agent gets it yet. Name yours, as in `prefpolicy init --from claude`, or an "
                f"untracked file that it reads: {in_policy(mine, to_file)}."
            )


def mention_undelivered(workspace: Workspace, rule: Rule) -> None:
    outputs = workspace.config.outputs
    served = {"global", *((each.project or "").casefold() for each in outputs)}
    if outputs and rule.scope.casefold() not in served:
        terminal.notify(
            f"{outputs[0].path} does not get the rules of {rule.scope}. If that is this "
            f"repository, set `project` to it in {workspace.config_path}."
        )


def report_commits(
    workspace: Workspace, commits: Sequence[str], added: Sequence[str]
) -> list[OutputStatus]:
    """`added` are the new entries, if the commits did nothing else.

    Their undo is `forget`, which also works after outputs are added or lines are reworded.
    """
    short = " ".join(commit[:10] for commit in commits)
    undo = " && ".join(f"prefpolicy forget {shlex.quote(name)}" for name in added)
    undo = undo or f"git revert {short}"
    terminal.echo(f"Committed to {workspace.base_branch} as {short}. To undo: {undo}")
    return refresh_outputs(workspace)

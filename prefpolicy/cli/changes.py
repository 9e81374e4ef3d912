"""Print what a commit changed."""

import shlex
from collections.abc import Sequence

from prefpolicy.cli import terminal
from prefpolicy.cli.refresh import refresh_outputs
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.rule import Rule
from prefpolicy.proposals.commits import BaseCommit

WHY_DISMISSED = "Why (shared only if the proposal was pushed)"


def report_commit(workspace: Workspace, made: BaseCommit | None) -> None:
    """Print what the commit did to each entry, and deliver the result."""
    if made is None:
        terminal.echo(f"That is on {workspace.base_branch} already. Nothing was committed.")
        refresh_outputs(workspace)
        return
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
    report_commits(
        workspace, [made.commit], added if len(added) == len(made.change.sources) else ()
    )


def mention_undelivered(workspace: Workspace, rule: Rule) -> None:
    outputs = workspace.config.outputs
    served = {"global", *((each.project or "").casefold() for each in outputs)}
    if outputs and rule.scope.casefold() not in served:
        terminal.notify(
            f"{outputs[0].path} does not get the rules of {rule.scope}. If that is this "
            f"repository, set `project` to it in {workspace.config_path}."
        )


def report_commits(workspace: Workspace, commits: Sequence[str], added: Sequence[str]) -> None:
    """`added` are the new entries, if the commits did nothing else.

    Their undo is `forget`, which also works after outputs are added or lines are reworded.
    """
    short = " ".join(commit[:10] for commit in commits)
    undo = " && ".join(f"prefpolicy forget {shlex.quote(name)}" for name in added)
    undo = undo or f"git revert {short}"
    terminal.echo(f"Committed to {workspace.base_branch} as {short}. To undo: {undo}")
    refresh_outputs(workspace)

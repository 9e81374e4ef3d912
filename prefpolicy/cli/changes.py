"""Commit what a person states, and print what a commit changed."""

import shlex
from collections.abc import Sequence

import click

from prefpolicy.cli import terminal
from prefpolicy.cli.options import Command, project_option
from prefpolicy.cli.refresh import refresh_outputs
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.change import describe_removal
from prefpolicy.policy.rule import Rule
from prefpolicy.proposals.commits import BaseCommit
from prefpolicy.proposals.plan.proposal import PREFIX
from prefpolicy.proposals.plan.stated import Contradiction
from prefpolicy.proposals.stating import overrides_of, state_rules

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
            _mention_undelivered(workspace, rule)
    added = [name for name in made.change.sources if name not in made.before.sources]
    _report_commits(
        workspace, [made.commit], added if len(added) == len(made.change.sources) else ()
    )


def _mention_undelivered(workspace: Workspace, rule: Rule) -> None:
    outputs = workspace.config.outputs
    served = {"global", *((each.project or "").casefold() for each in outputs)}
    if outputs and rule.scope.casefold() not in served:
        terminal.notify(
            f"{outputs[0].path} does not get the rules of {rule.scope}. If that is this "
            f"repository, set `project` to it in {workspace.config_path}."
        )


def _report_commits(workspace: Workspace, commits: Sequence[str], added: Sequence[str]) -> None:
    """`added` are the new entries, if the commits did nothing else.

    Their undo is `forget`, which also works after outputs are added or lines are reworded.
    """
    short = " ".join(commit[:10] for commit in commits)
    undo = " && ".join(f"prefpolicy forget {shlex.quote(name)}" for name in added)
    undo = undo or f"git revert {short}"
    terminal.echo(f"Committed to {workspace.base_branch} as {short}. To undo: {undo}")
    refresh_outputs(workspace)


def stating_options(command: Command) -> Command:
    """The flags that `add` and `set` share."""
    options = (
        project_option("Only for this project."),
        click.option(
            "--topic",
            "topics",
            metavar="NAME",
            multiple=True,
            help="Only for this topic. Repeat as needed.",
        ),
        click.option("--reason", metavar="TEXT", default="", help="Why, for `history`."),
        click.option(
            "--replace",
            "replacing",
            metavar="ID",
            multiple=True,
            help="Remove this entry in the same commit.",
        ),
        click.option(
            "--propose",
            "for_review",
            is_flag=True,
            help="Commit on a branch for review, not on the base.",
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


def state_and_report(
    workspace: Workspace,
    rules: Sequence[Rule],
    reason: str,
    replacing: Sequence[str],
    for_review: bool,
) -> None:
    """Commit `rules`. If one contradicts a stated entry, ask at a terminal which to keep."""
    try:
        proposals, commits = state_rules(
            workspace, rules, reason=reason, replacing=replacing, for_review=for_review
        )
    except Contradiction as conflict:
        if not terminal.is_interactive():
            raise
        terminal.echo(
            "These contradict each other.\n"
            f"  Active: {conflict.old.sentence}\n  New:    {conflict.new.sentence}"
        )
        if click.confirm("Replace the active one?"):
            state_and_report(workspace, rules, reason, [*replacing, conflict.old.id], for_review)
        else:
            terminal.echo("Nothing was changed.")
        return
    for planned in proposals:
        assert planned.rule
        verb = "Added" if planned.id == planned.rule.id else "Changed"
        place = f"Proposed on {PREFIX}{planned.id}" if for_review else f"{verb} {planned.rule.id}"
        removals = map(describe_removal, planned.removes)
        terminal.echo("\n  ".join([place, planned.rule.sentence, *removals]))
        _mention_undelivered(workspace, planned.rule)
    if not proposals:
        terminal.echo("The policy says that already. Nothing was changed.")
    elif for_review:
        terminal.hint(
            "`prefpolicy review` decides here; `prefpolicy propose --pr` opens a pull request."
        )
    else:
        added = [each.id for each in proposals if [each.id] == list(each.change.sources)]
        _report_commits(workspace, commits, added if len(added) == len(proposals) else ())
    for note in overrides_of(workspace.policy(), rules):
        terminal.notify(note)

"""What `add` and `set` share: their flags, their questions, and the commit."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from prefpolicy.cli import terminal
from prefpolicy.cli.changes import mention_undelivered, report_commits
from prefpolicy.cli.options import Command, project_option
from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.change import describe_removal
from prefpolicy.policy.conflict import name_one_thing
from prefpolicy.policy.match import casefold
from prefpolicy.policy.policy import full_key
from prefpolicy.policy.rule import Rule
from prefpolicy.proposals.plan.proposal import PREFIX
from prefpolicy.proposals.plan.stated import Conflict, StateOptions
from prefpolicy.proposals.stating import Eviction, Stated, overrides_of, state_rules
from prefpolicy.runs.usage import stored_usage

if TYPE_CHECKING:
    from prefpolicy.llm.study.adviser import Adviser

_OPTIONS = (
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
        "--anyway",
        is_flag=True,
        help="Take it as typed, though it seems vague or like another entry.",
    ),
    click.option(
        "--propose",
        "for_review",
        is_flag=True,
        help="Commit on a branch for review, not on the base.",
    ),
)


def stating_options(command: Command) -> Command:
    """The command gets `project` and `topics`, and the other flags as `options`."""

    @functools.wraps(command)
    def with_options(*args: Any, **flags: Any) -> Any:
        given = {name: flags.pop(name) for name in ("reason", "replacing", "anyway", "for_review")}
        return command(*args, options=StateOptions(**given), **flags)

    wrapped: Command = with_options
    for option in reversed(_OPTIONS):
        wrapped = option(wrapped)
    return wrapped


def chosen_key(given: str, active: Sequence[Rule], *, anyway: bool) -> str:
    """The key that the person means. A new key that is like an active one is a question."""
    key = terminal.asking_if_ambiguous(lambda each: full_key(each, active), given)
    keys = sorted({each.key for each in active if each.key})
    if anyway or casefold(key) in map(casefold, keys):
        return key
    for other in (each for each in keys if name_one_thing(key, each)):
        if not terminal.is_interactive():
            raise PolicyError(
                f"Do you mean {other}, which is set already? Nothing was changed. Give that key, "
                f"or add --anyway to keep {key} beside it."
            )
        if click.confirm(f"{other} is set already. Do you mean that?", default=True):
            return other
    return key


def state_and_report(
    workspace: Workspace, rules: Sequence[Rule], options: StateOptions, adviser: "Adviser | None"
) -> None:
    """Commit `rules`, and print what changed and what the person should know."""
    before = {each.id: each for each in workspace.policy().rules}
    stated = _state_asking(
        workspace, rules, replace(options, may_evict=not terminal.is_interactive())
    )
    if not stated:
        terminal.echo("Nothing was changed.")
        return
    proposals, commits, warnings = stated
    for planned in proposals:
        assert planned.rule
        verb = "Added" if planned.id == planned.rule.id else "Changed"
        place = f"{verb} {planned.rule.id}" if commits else f"Proposed on {PREFIX}{planned.id}"
        removals = map(describe_removal, planned.removes)
        was = [f"Was: {old.sentence}"] if (old := before.get(planned.rule.id)) else []
        terminal.echo("\n  ".join([place, planned.rule.sentence, *was, *removals]))
        mention_undelivered(workspace, planned.rule)
    if not proposals:
        terminal.echo("The policy says that already. Nothing was changed.")
    elif options.for_review:
        terminal.hint(
            "`prefpolicy review` decides here; `prefpolicy propose --pr` opens a pull request."
        )
    else:
        added = [each.id for each in proposals if [each.id] == list(each.change.sources)]
        report_commits(workspace, commits, added if len(added) == len(proposals) else ())
    policy = workspace.policy()
    for note in (*overrides_of(policy, rules), *(f"Warning: {each}" for each in warnings)):
        terminal.notify(note)
    for rule in filter(None, (each.rule for each in proposals)):
        for warning in adviser.warnings_on(rule, policy.rules) if adviser else ():
            terminal.notify(warning)


def _state_asking(
    workspace: Workspace, rules: Sequence[Rule], options: StateOptions
) -> Stated | None:
    """At a terminal, each conflict and eviction is a question. None if the person backs out."""
    while True:
        try:
            return state_rules(workspace, rules, options, stored_usage(workspace))
        except Eviction as eviction:
            terminal.echo(str(eviction))
            if not click.confirm("Go on?"):
                return None
            options = replace(options, may_evict=True)
        except Conflict as conflict:
            if not terminal.is_interactive():
                raise
            new, old = conflict.new, conflict.old
            terminal.echo(
                f"The new entry {conflict.verb} an active one.\n"
                f"  Active: {old.sentence}\n  New:    {new.sentence}"
            )
            if click.confirm("Replace the active one?"):
                options = replace(options, replacing=(*options.replacing, old.id))
            elif not conflict.is_sure and click.confirm("Keep both?"):
                beside = replace(new, distinct_from=(*new.distinct_from, old.id))
                rules = [beside if each.id == new.id else each for each in rules]
            else:
                return None

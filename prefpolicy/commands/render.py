import shlex
from collections.abc import Sequence
from dataclasses import replace

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import budget_option, project_option, topic_option
from prefpolicy.cli.refresh import report_cut
from prefpolicy.cli.terminal import echo_document, notify
from prefpolicy.git.workspace import Workspace
from prefpolicy.measure.matcher import overruling
from prefpolicy.outputs.formats.render import FORMATS, render
from prefpolicy.outputs.guardrails.render import GUARDRAIL_FORMATS, render_guardrails
from prefpolicy.policy.action_words import describe_drift
from prefpolicy.policy.checkable import is_worded_ban
from prefpolicy.policy.guardrail_text import has_drifted
from prefpolicy.policy.match import casefold
from prefpolicy.policy.precedence import select
from prefpolicy.policy.rule import Rule
from prefpolicy.runs.logs import own_project
from prefpolicy.sync.local import projects_with_rules, readable_rules, selection

EXAMPLES = """\b
Examples:
  prefpolicy render
  prefpolicy render --format agents --project web --topic testing --budget 1200
  prefpolicy render --format claude-permissions
"""


@click.command("render", epilog=EXAMPLES)
@click.option(
    "--format",
    type=click.Choice([*FORMATS, *GUARDRAIL_FORMATS]),
    metavar="FORMAT",
    default="hermes",
    help=f"{', '.join(FORMATS)}; or, for enforced rules, {', '.join(GUARDRAIL_FORMATS)}. "
    "[default: hermes]",
)
@project_option()
@topic_option
@budget_option
@pass_app
def command(
    app: App, format: str, project: str | None, topic: str | None, budget: int | None
) -> None:
    """Print the policy as an agent reads it.

    It comes from the base branch's commit, never from a proposal or an uncommitted edit.
    To limit a profile's section to some topics: `prefpolicy set section_topics.code testing`.
    """
    if format in GUARDRAIL_FORMATS:
        if topic or budget:
            raise click.UsageError(f"--topic and --budget do not apply to --format {format}.")
        echo_document(_guardrails(app.workspace(), format, project))
        return
    workspace = app.workspace()
    entries = selection(workspace, project, topic).delivered
    rendered = render(entries, format, budget, topic=topic)
    echo_document(rendered.text)
    report_cut("The text", budget, rendered.cut)
    if unread := FORMATS[format].unread(rendered.text):
        notify(f"{unread}.")
    if not project:
        _mention_own_project(workspace)


def _mention_own_project(workspace: Workspace) -> None:

    scopes = set(map(casefold, projects_with_rules(workspace)))
    if scopes and casefold(own := own_project(workspace)) in scopes:
        notify(f"An agent here also reads its project's entries. Add --project {shlex.quote(own)}.")


def _guardrails(workspace: Workspace, format: str, project: str | None) -> str:
    """The guardrails of the rules in force for `project` or, without one, in their own scope."""
    rules, enforced = readable_rules(workspace), []
    for rule in (each for each in rules if each.has_guardrail):
        chosen = select(rules, project or rule.scope)
        if rule in chosen.in_force:
            if has_drifted(rule) and not is_worded_ban(rule):
                workspace.notify(f"Warning: {describe_drift(rule)}")
            enforced.append(_narrowed(rule, chosen.entries))
    text, refused = render_guardrails(enforced, format, project)
    for rule, reason in refused:
        workspace.notify(f"Left out {rule.id}: {reason}.")
    if not enforced and any(rule.enforced == "remind" for rule in rules):
        workspace.notify("No rule has a guardrail. Reminders are given by the agents' hooks.")
    elif not enforced:
        workspace.notify("No rule is enforced yet. `prefpolicy graduate ID` proposes one.")
    return text


def _narrowed(rule: Rule, rules: Sequence[Rule]) -> Rule:
    """`rule`, with exceptions for the mail on which another rule overrules it."""
    unless = (*rule.match.unless, *(other.match for other in overruling(rule, rules)))
    return replace(rule, match=replace(rule.match, unless=unless))

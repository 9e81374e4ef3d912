import shlex
from typing import TYPE_CHECKING

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import budget_option, project_option, topic_option
from prefpolicy.cli.refresh import report_cut
from prefpolicy.cli.terminal import echo_document, notify
from prefpolicy.outputs.formats.render import FORMATS, render
from prefpolicy.outputs.guardrails.render import GUARDRAIL_FORMATS

if TYPE_CHECKING:
    from prefpolicy.git.workspace import Workspace

EXAMPLES = """\b
Examples:
  prefpolicy render
  prefpolicy render --format prompt --project novel --topic editing --budget 1200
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
    To limit a profile's section to some topics: `prefpolicy set section_topics.writing prose`.
    """
    from prefpolicy.sync.local import selection

    if format in GUARDRAIL_FORMATS:
        if topic or budget:
            raise click.UsageError(f"--topic and --budget do not apply to --format {format}.")
        from prefpolicy.sync.guardrails import guardrails

        echo_document(guardrails(app.workspace(), format, project))
        return
    workspace = app.workspace()
    entries = selection(workspace, project, topic).entries
    rendered = render(entries, format, budget, topic=topic)
    echo_document(rendered.text)
    report_cut("The text", budget, rendered.cut)
    if unread := FORMATS[format].unread(rendered.text):
        notify(f"{unread}.")
    if not project:
        _mention_own_project(workspace)


def _mention_own_project(workspace: "Workspace") -> None:
    from prefpolicy.policy.match import fold
    from prefpolicy.sync.local import own_project, projects_with_rules

    scopes = set(map(fold, projects_with_rules(workspace)))
    if scopes and fold(own := own_project(workspace)) in scopes:
        notify(f"An agent here also reads its project's entries. Add --project {shlex.quote(own)}.")

import sys

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.hook import take_event
from prefpolicy.cli.options import json_option, project_option
from prefpolicy.cli.terminal import echo, echo_json, hint
from prefpolicy.policy.yamlio import decode
from prefpolicy.runs.capture import capture

_EXAMPLES = """\b
Examples:
  prefpolicy capture "Use pnpm, not npm" --project shop
  echo "Keep commits small" | prefpolicy capture --agent aider --run session-41
  prefpolicy capture --hook        as an agent's hook; `init` installs it
"""


@click.command("capture", epilog=_EXAMPLES)
@click.argument("text", required=False)
@click.option(
    "--hook",
    is_flag=True,
    help="Take an agent's event, as JSON on stdin. It turns a call back only for an enforced rule.",
)
@click.option(
    "--only-here",
    is_flag=True,
    help="With --hook, act only if `init` has run here, and only on this repository's sessions.",
)
@project_option("The project that the correction was made in.")
@click.option("--agent", metavar="NAME", help="The agent that was corrected.")
@click.option("--run", metavar="ID", help="The conversation. All that is said in one counts once.")
@json_option
@pass_app
def command(
    app: App,
    text: str | None,
    hook: bool,
    only_here: bool,
    project: str | None,
    agent: str | None,
    run: str | None,
    as_json: bool,
) -> None:
    """Record one correction, from a chat or an agent's hook.

    TEXT is the person's own words; without it they are read from stdin. A correction that is
    made three times, in any wording, becomes a proposal at the next `propose`.
    """
    if hook:
        take_event(app.directory, project, agent, only_here=only_here)
        return
    if text is None and sys.stdin.isatty():
        raise click.UsageError('Give the correction, as in: prefpolicy capture "Use pnpm, not npm"')
    if text is None or text == "-":
        text = decode(sys.stdin.buffer.read())
    new = capture(app.workspace(), text, project=project, agent=agent, run=run)
    if as_json:
        echo_json({"recorded": new})
        return
    echo("Recorded." if new else "Already recorded for this run.")
    hint("`prefpolicy scan` shows what recurs.")

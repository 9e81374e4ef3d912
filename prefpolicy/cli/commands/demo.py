import shlex
import tempfile
from pathlib import Path

import click

from prefpolicy.cli import terminal
from prefpolicy.cli.context import App, pass_app


@click.command("demo")
@click.argument("folder", metavar="[DIR]", required=False)
@pass_app
def command(app: App, folder: str | None) -> None:
    """Run the whole loop on a bundled export, in a scratch repository.

    DIR must be new or empty; by default it is a temporary folder. It is left for you to look at.
    """
    from prefpolicy.demo.tour import Tour

    place = app.path(folder) if folder else Path(tempfile.mkdtemp(prefix="prefpolicy-demo-"))
    Tour(place, terminal.heading, terminal.echo).run()
    terminal.echo(f"\nThe repository is in {place}, and the report's page is report.html there.")
    terminal.hint(
        f"`prefpolicy -C {shlex.quote(str(place))} history`, or `prefpolicy scan FILE` on your own."
    )

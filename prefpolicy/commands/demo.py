import tempfile
from pathlib import Path

import click

from prefpolicy.cli import terminal
from prefpolicy.cli.context import App, pass_app
from prefpolicy.demo.tour import tour


@click.command("demo")
@click.argument("folder", metavar="[DIR]", required=False)
@pass_app
def command(app: App, folder: str | None) -> None:
    """Run the whole loop on bundled examples, in scratch repositories.

    DIR must be new or empty; by default it is a temporary folder. It is left for you to look at.
    """
    place = app.path(folder) if folder else Path(tempfile.mkdtemp(prefix="prefpolicy-demo-"))
    tour(place, terminal.heading, terminal.echo)
    terminal.echo(f"\nThe repositories are {place / 'shop'} and {place}, which has report.html.")
    terminal.hint("`prefpolicy init` in a project of your own.")

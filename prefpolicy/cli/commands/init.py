import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.delivery import refresh_outputs
from prefpolicy.cli.output import echo, notify


@click.command("init")
@click.option("--workflows/--no-workflows", default=None)
@click.option("--hooks/--no-hooks", default=True)
@click.option("--source", metavar="URL")
@pass_app
def command(app: App, workflows: bool | None, hooks: bool, source: str | None) -> None:
    """Set up a policy in this folder, and commit it."""
    from prefpolicy.apply.setup import set_up

    done = set_up(app.directory, notify, workflows=workflows, source=source)
    for path in done.committed:
        echo(f"Committed {path}")
    if done.live:
        refresh_outputs(done.workspace, create=True)

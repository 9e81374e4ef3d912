import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.terminal import echo


@click.command("uninstall")
@pass_app
def command(app: App) -> None:
    """Take the hooks, skills and settings out of this clone.

    Hooks that ours displaced are put back. The rules and the stored evidence stay, and nothing is
    committed. Run this before you remove the program.
    """
    from prefpolicy.actions.uninstall import uninstall

    echo("\n".join(uninstall(app.directory)))

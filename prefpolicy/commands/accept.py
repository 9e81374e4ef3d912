import click

from prefpolicy.cli.changes import report_commit
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.terminal import hint
from prefpolicy.git.local import BASE_SETTING
from prefpolicy.proposals.accept import accept


@click.command("accept")
@click.argument("proposal", metavar="ID")
@click.option("--text", metavar="TEXT", help="Reword the rule as you accept it.")
@click.option("--scope", metavar="NAME", help="A project's name, or global.")
@pass_app
def command(app: App, proposal: str, text: str | None, scope: str | None) -> None:
    """Merge a proposal into the base branch, as one commit.

    A plain `git merge`, squash or cherry-pick of its branch promotes it too. Only `accept` leaves
    behind the words that you edited out. Nothing is pushed.

    \b
    Examples:
      prefpolicy accept ignore-ci
      prefpolicy accept use-pnpm --text "Use pnpm, never npm." --scope web
    """
    workspace = app.workspace()
    edits = {name: value for name, value in (("text", text), ("scope", scope)) if value is not None}
    report_commit(workspace, accept(workspace, proposal, **edits))
    if not workspace.git.setting(BASE_SETTING):
        hint("`prefpolicy init` installs the hooks here, so that a revert reaches your agent too.")

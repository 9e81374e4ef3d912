import click

from prefpolicy.cli.accepting import accept_for_me, accept_for_project
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.sharing import take_back_decided
from prefpolicy.cli.terminal import hint
from prefpolicy.git.local import BASE_SETTING


@click.command("accept")
@click.argument("proposal", metavar="ID")
@click.option("--text", metavar="TEXT", help="Reword the rule as you accept it.")
@click.option("--scope", metavar="NAME", help="A project's name, or global.")
@click.option(
    "--mine",
    is_flag=True,
    help="Just for me: in this project or, with --scope global, in all of mine.",
)
@click.option(
    "--evict",
    metavar="ID",
    help="At the cap, drop this rule, not the one that has gone unused longest.",
)
@pass_app
def command(
    app: App, proposal: str, text: str | None, scope: str | None, mine: bool, evict: str | None
) -> None:
    """Merge a proposal into the base branch, as one commit.

    A plain `git merge`, squash or cherry-pick of its branch promotes it too. Only `accept` leaves
    behind the words that you edited out. Nothing is pushed.

    \b
    Examples:
      prefpolicy accept use-pnpm
      prefpolicy accept use-pnpm --text "Use pnpm, never npm." --scope web
    """
    workspace = app.workspace()
    edits = {name: value for name, value in (("text", text), ("scope", scope)) if value is not None}
    (accept_for_me if mine else accept_for_project)(workspace, proposal, evict, **edits)
    take_back_decided(workspace, may_push=False)
    if not mine and not workspace.git.setting(BASE_SETTING):
        hint("`prefpolicy init` installs the hooks here, so that a revert reaches your agent too.")

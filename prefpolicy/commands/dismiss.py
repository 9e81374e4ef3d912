import click

from prefpolicy.cli import terminal
from prefpolicy.cli.changes import WHY_DISMISSED
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.sharing import take_back_decided
from prefpolicy.runs.dismiss import dismiss, undo_dismissal


@click.command("dismiss")
@click.argument("proposal", metavar="ID")
@click.option(
    "--reason", metavar="TEXT", help="Why, for whoever wonders later. Asked for at a terminal."
)
@click.option("--undo", is_flag=True, help="Let a dismissed rule be proposed again.")
@click.option("--no-push", is_flag=True, help="Leave the remote to the next `propose --push`.")
@pass_app
def command(app: App, proposal: str, reason: str | None, undo: bool, no_push: bool) -> None:
    """Refuse a proposal for good, and remove its branch.

    If the proposal was pushed, this pushes the refusal with its reason, and closes the pull
    request. Otherwise its words stay here, and the journal gets only a hash. That is pushed if the
    remote has the journal. A candidate that `scan` lists can be dismissed before it is proposed.

    \b
    Examples:
      prefpolicy dismiss use-pnpm --reason "We are moving to bun"
      prefpolicy dismiss --undo use-pnpm
    """
    workspace = app.workspace()
    if undo:
        terminal.echo(
            f"{undo_dismissal(workspace, proposal, push=not no_push)} is no longer dismissed."
        )
        terminal.hint("`prefpolicy propose` opens it again if its evidence still holds.")
    else:
        if reason is None and terminal.is_interactive():
            reason = terminal.ask(WHY_DISMISSED)
        name = dismiss(workspace, proposal, reason or "", push=not no_push).id
        terminal.echo(f"Dismissed {name}. To undo: prefpolicy dismiss --undo {name}")
        take_back_decided(workspace, may_push=not no_push)

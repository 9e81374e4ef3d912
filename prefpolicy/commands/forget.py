import click

from prefpolicy.cli.changes import report_commit
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.keys import asking_which
from prefpolicy.cli.options import project_option


@click.command("forget")
@click.argument("entry", metavar="ID-OR-KEY")
@project_option("The project whose setting KEY is.")
@click.option("--reason", metavar="TEXT", default="", help="Why, for `history`.")
@pass_app
def command(app: App, entry: str, project: str | None, reason: str) -> None:
    """Drop an entry by one commit.

    This works also where later edits would make `git revert` conflict. A key that ends in always
    or never drops its whole list; give an id to drop one item.

    \b
    Examples:
      prefpolicy forget ignore-ci
      prefpolicy forget writing.tense --project novel
    """
    from prefpolicy.actions.forget import forget

    workspace = app.workspace()
    made = asking_which(lambda given: forget(workspace, given, project, reason), entry)
    report_commit(workspace, made)

import click

from prefpolicy.cli import terminal
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import json_option
from prefpolicy.text.safe import plural


@click.command("purge")
@click.argument("rule", metavar="ID")
@click.option(
    "--text", "texts", metavar="WORDS", multiple=True, help="Also the log lines with these words."
)
@json_option
@pass_app
def command(app: App, rule: str, texts: tuple[str, ...], as_json: bool) -> None:
    """Take a dismissed rule's words out of the journal.

    This rewrites the journal branch, on the remote too, and cannot be undone. The dismissal is
    kept as a hash, so the rule is not proposed again. Other clones follow at their next run.

    \b
    Examples:
      prefpolicy purge ignore-clinic
      prefpolicy purge ignore-clinic --text "an earlier wording"
    """
    from prefpolicy.actions.purge import purge

    done = purge(app.workspace(), rule, texts)
    if as_json:
        terminal.echo_json(done._asdict())
        return
    where = "here and on the remote" if done.pushed else "here"
    terminal.echo(
        f"Purged the rule and {plural(done.log_lines, 'log line')} from the journal, {where}. "
        f"It stays dismissed as {done.id}."
    )
    for sentence in done.left:
        terminal.notify(sentence)

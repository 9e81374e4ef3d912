"""`prefpolicy erase`"""

import datetime

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import json_option
from prefpolicy.cli.output import echo, echo_json, notify
from prefpolicy.text.safe import plural

_EXAMPLES = """\b
Examples:
  prefpolicy erase --sender ann@example.com
  prefpolicy erase --older-than 180 --dry-run
  prefpolicy erase --before 2026-01-01
"""


@click.command("erase", epilog=_EXAMPLES)
@click.option(
    "--before",
    metavar="YYYY-MM-DD",
    type=click.DateTime(["%Y-%m-%d"]),
    help="Items last acted on before this day (UTC).",
)
@click.option(
    "--older-than",
    metavar="DAYS",
    type=click.IntRange(0, 36_500),
    help="Items last acted on more than this many days ago.",
)
@click.option("--sender", metavar="WHO", help="Items from this address, id or display name.")
@click.option("--dry-run", is_flag=True, help="Count the items and erase nothing.")
@json_option
@pass_app
def command(
    app: App,
    before: datetime.datetime | None,
    older_than: int | None,
    sender: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Erase stored evidence by age or by sender.

    With an age and a sender, an item must meet both. Erased rows stay away when the same export
    is read again. Rules, commits and pull requests are not changed.
    """
    from prefpolicy.evidence.store import Store
    from prefpolicy.read.fields import sender_and_name

    day = _cutoff(before, older_than)
    who = None if sender is None else sender_and_name("", sender)[0]
    if who == "" or not (day or who):
        raise click.UsageError("Say what to erase, with --sender, --before or --older-than.")
    path = app.workspace().store_path
    with Store.scratch(path) if dry_run or not path.exists() else Store.open(path) as store:
        count = store.erase(before=day, sender=who)
    if as_json:
        echo_json({"erased": count, "dry_run": dry_run})
    elif not count:
        echo("No stored item matches.")
    else:
        echo(f"{'Would erase' if dry_run else 'Erased'} {plural(count, 'item')}.")
        if not dry_run:
            notify("Rules and their commits are unchanged; `prefpolicy forget ID` drops a rule.")


def _cutoff(before: datetime.datetime | None, older_than: int | None) -> datetime.date | None:
    if older_than is None:
        return before.date() if before else None
    if before:
        raise click.UsageError("Give --before or --older-than, not both.")
    return datetime.datetime.now(datetime.UTC).date() - datetime.timedelta(older_than)

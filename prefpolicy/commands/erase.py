import datetime
import time
from contextlib import nullcontext

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import json_option
from prefpolicy.cli.terminal import echo, echo_json, notify
from prefpolicy.text.safe import plural

_EXAMPLES = """\b
Examples:
  prefpolicy erase --older-than 180 --dry-run
  prefpolicy erase --before 2026-01-01
  prefpolicy erase --lessons
  prefpolicy erase --sender ann@example.com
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
@click.option("--source", metavar="PATH", help="Instead, all that this file or folder gave.")
@click.option(
    "--lessons",
    is_flag=True,
    help="Instead, forget what a language model has read and found, so that another can read it.",
)
@click.option("--dry-run", is_flag=True, help="Count the items and erase nothing.")
@json_option
@pass_app
def command(
    app: App,
    before: datetime.datetime | None,
    older_than: int | None,
    sender: str | None,
    source: str | None,
    lessons: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Erase stored evidence, by its age or by where it came from.

    What you erase by age or with --sender stays away when the same file is read again. With both,
    an item must meet both. What --source erased can be read again.

    Rules, commits and pull requests are not changed. The cache of a model's answers is cleared
    too.
    """
    from prefpolicy.cli.sharing import take_back_decided
    from prefpolicy.llm.cache import cache_file, clear_cache
    from prefpolicy.readers.fields import sender_and_name
    from prefpolicy.readers.ingest import source_path
    from prefpolicy.runs.background import stopped
    from prefpolicy.runs.kept_counts import erase_counts
    from prefpolicy.store import spool
    from prefpolicy.store.clock import seconds
    from prefpolicy.store.event import PROMPT_HOOK
    from prefpolicy.store.store import Store
    from prefpolicy.store.study_log import StudyLog

    day = _cutoff(before, older_than)
    who = None if sender is None else sender_and_name("", sender)[0]
    if who == "" or bool(day or who) + bool(source) + lessons != 1:
        raise click.UsageError(
            "Say what to erase: with --older-than, --before or --sender, or else with one of "
            "--source and --lessons."
        )
    # `scan --llm` fills the cache outside a repository too.
    workspace = app.workspace_if_any() if lessons else app.workspace()
    path = workspace.store_path if workspace else None
    with stopped(workspace.private) if workspace and not dry_run else nullcontext():
        is_stored = path and (path.exists() or spool.files(path))
        store = Store.open(path) if path and is_stored and not dry_run else Store.scratch(path)
        name, occasions = source or "", 0
        if source and source not in ("capture", PROMPT_HOOK):
            name = source_path(app.source(source))
        with store:
            if source:
                count = store.erase_source(name)
            else:
                count = StudyLog(store).erase() if lessons else store.erase(before=day, sender=who)
        if workspace and not who and not lessons:
            cutoff = min(seconds(str(day or "")), time.time())
            occasions = erase_counts(workspace.private, cutoff, name, dry_run=dry_run)
        if not dry_run:
            if cache_file().exists() and not lessons:
                notify("Cleared the cache of a model's answers, which all repositories share.")
            clear_cache()
    if workspace and not dry_run:
        take_back_decided(workspace, may_push=False)
    if as_json:
        echo_json({"erased": count, "occasions": occasions, "dry_run": dry_run})
    elif lessons:
        verb = "Would erase" if dry_run else "Erased"
        echo(f"{verb} {plural(count, 'stored lesson')} and the cache of a model's answers.")
    elif not count and not occasions:
        echo("No stored item matches.")
    else:
        steps = f" and the counts of {plural(occasions, 'step')} in agents' logs" * bool(occasions)
        echo(f"{'Would erase' if dry_run else 'Erased'} {plural(count, 'item')}{steps}.")
        if not dry_run:
            notify(
                "Rules, their commits and the log of runs are unchanged. "
                "`prefpolicy forget ID` drops a rule, and `prefpolicy purge` its lines in the log."
            )


def _cutoff(before: datetime.datetime | None, older_than: int | None) -> datetime.date | None:
    if older_than is None:
        return before.date() if before else None
    if before:
        raise click.UsageError("Give --before or --older-than, not both.")
    return datetime.datetime.now(datetime.UTC).date() - datetime.timedelta(older_than)

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from prefpolicy.cli import terminal
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.keys import asking_which
from prefpolicy.cli.options import json_option

if TYPE_CHECKING:
    from prefpolicy.actions.history import HistoryEntry


@click.command("history")
@click.argument("entry", metavar="[ID-OR-KEY]", required=False)
@click.option("--runs", is_flag=True, help="Print the log of `propose` runs instead.")
@json_option
@pass_app
def command(app: App, entry: str | None, runs: bool, as_json: bool) -> None:
    """Show when, why and by whom each entry came, changed and went.

    \b
    Examples:
      prefpolicy history writing.tense
      prefpolicy history --runs
    """
    from prefpolicy.actions.history import run_log, timeline

    if runs and entry:
        raise click.UsageError("--runs prints the whole log. Leave out the id.")
    if runs:
        _print_runs(run_log(app.workspace()), as_json)
        return
    find = partial(timeline, app.workspace())
    entries = find() if entry is None else asking_which(find, entry)
    if as_json:
        terminal.echo_json({"history": [_json(each) for each in entries]})
    elif entries:
        rows = [(each.when[:10], each.change, _described(each)) for each in entries]
        terminal.table(("Date", "Change", "Entry"), rows)
    else:
        terminal.echo("No entry has been added or dismissed yet.")


def _print_runs(entries: list[str], as_json: bool) -> None:
    from prefpolicy.proposals.journal.run_log import join_entries, parse_entry

    if as_json:
        runs = [{"when": when, "lines": lines} for when, lines in map(parse_entry, entries)]
        terminal.echo_json({"runs": runs})
    else:
        terminal.echo(join_entries(entries).rstrip() or "No run has been logged yet.")


def _described(each: "HistoryEntry") -> str:
    scope = f"project {each.rule.scope}" if each.rule and each.rule.scope != "global" else ""
    notes = " · ".join(filter(None, (each.id, scope, each.author, (each.commit or "")[:10])))
    lines = (each.rule.sentence if each.rule else "", each.reason, notes)
    return "\n  ".join(filter(None, lines))


def _json(each: "HistoryEntry") -> dict[str, Any]:
    rule = each.rule.as_dict() if each.rule else {}
    names = ("id", "change", "when", "author", "reason", "commit")
    fields = {name: rule.get(name) for name in ("text", "key", "value", "scope")}
    return {name: getattr(each, name) for name in names} | fields

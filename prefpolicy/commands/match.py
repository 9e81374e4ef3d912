import csv
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import export_options, format_options
from prefpolicy.cli.terminal import is_on_forge, notify, table
from prefpolicy.measure.matcher import Matcher
from prefpolicy.policy.proviso import provisos_of
from prefpolicy.policy.rule import Rule
from prefpolicy.readers.ingest import read_events
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs.gather import configured
from prefpolicy.store.event import Event
from prefpolicy.sync.local import readable_rules
from prefpolicy.text.forge import json_text, without_workflow_commands
from prefpolicy.text.safe import plural, shorten

_EXAMPLES = """\b
Examples:
  prefpolicy match inbox.csv
  prefpolicy match inbox.csv --matched --format csv > actions.csv
  fetch-mail | prefpolicy match - --format jsonl
"""
#: A table has to be held whole to be aligned, and nobody reads more of one than this.
_TABLE_ROWS = 1000
_CSV_COLUMNS = (
    "row",
    "id",
    "item_id",
    "rule",
    "action",
    "also",
    "project",
    "sender",
    "subject",
    "tool",
    "proviso",
)

MatchedRow = dict[str, Any]


@click.command("match", epilog=_EXAMPLES)
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path())
@format_options("csv", "json", "jsonl")
@click.option("--matched", is_flag=True, help="Leave out the rows that no rule applies to.")
@export_options
@pass_app
def command(
    app: App, files: tuple[str, ...], format: str, matched: bool, reading: ReadOptions
) -> None:
    """Say which rule applies to each row, with no model.

    Only rules that have `match` conditions take part. Of several, a stated rule beats a learned
    one, then a project's beats a global one, then the narrower wins. A rule with a proviso, such
    as "unless a person is named", gives no action: only a reader can tell whether that holds.
    """
    workspace = app.workspace()
    rules = readable_rules(workspace)
    if not any(rule.match for rule in rules):
        notify("No active rule has `match` conditions, so none can apply to a row.")
    matcher = Matcher.as_delivered(rules)
    reading = replace(configured(reading, workspace.config), any_rows=True)
    provisos = {rule.id: "; ".join(provisos_of(rule)) for rule in rules}
    events = read_events(app.sources(files), reading, notify=notify)
    every_row = (_row(event, matcher.applying(event), provisos) for event in events)
    rows = (row for row in every_row if row["rule"] or not matched)
    first = list(islice(rows, 1))  # A file that cannot be read fails before anything is printed.
    printers = {
        "table": _print_table,
        "csv": _print_csv,
        "json": _print_json,
        "jsonl": _print_lines,
    }
    printers[format](chain(first, rows))


def _row(event: Event, rules: list[Rule], provisos: Mapping[str, str]) -> MatchedRow:
    """`rules` are those that apply, the winner first."""
    proviso = provisos[rules[0].id] if rules else ""
    return {
        "row": event.origin,
        "id": event.id,
        "item_id": event.item,
        "rule": rules[0].id if rules else None,
        "action": rules[0].action if rules and not proviso else None,
        "also": [rule.id for rule in rules[1:]],
        "project": event.project,
        "sender": event.sender,
        "subject": event.subject,
        "tool": event.tool,
        "proviso": proviso or None,
    }


def _print_table(rows: Iterator[MatchedRow]) -> None:
    cells = [
        (
            row["id"] or row["row"],
            row["action"] or ("(proviso)" if row["proviso"] else "-"),
            row["rule"] or "-",
            shorten(" · ".join(filter(None, (row["sender"], row["tool"], row["subject"]))), 100),
        )
        for row in islice(rows, _TABLE_ROWS)
    ]
    table(("Row", "Action", "Rule", "Item"), cells)
    if more := sum(1 for _ in rows):
        notify(f"Left out {plural(more, 'more row')}. --format csv prints them all.")


def _print_csv(rows: Iterable[MatchedRow]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(_CSV_COLUMNS)
    # An Actions runner takes commands from what is printed.
    inert = without_workflow_commands if is_on_forge() else str
    for row in rows:
        row["also"] = " ".join(row["also"])
        for name in ("sender", "subject", "proviso"):
            # A stranger wrote these, and a spreadsheet would run one that starts as a formula.
            if row[name] and row[name].startswith(("=", "+", "-", "@")):
                row[name] = f"'{row[name]}"
        writer.writerow([inert(row[name] or "") for name in _CSV_COLUMNS])


def _print_json(rows: Iterable[MatchedRow]) -> None:
    sys.stdout.write('{"rows": [')
    for number, row in enumerate(rows):
        sys.stdout.write(f"{',' if number else ''}\n  {json_text(row)}")
    sys.stdout.write("\n]}\n")


def _print_lines(rows: Iterable[MatchedRow]) -> None:
    sys.stdout.writelines(f"{json_text(row)}\n" for row in rows)

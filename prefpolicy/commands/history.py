from dataclasses import dataclass
from functools import partial
from typing import Any

import click

from prefpolicy.cli import terminal
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import json_option
from prefpolicy.cli.terminal import asking_if_ambiguous
from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.match import casefold
from prefpolicy.policy.policy import full_key
from prefpolicy.policy.rule import Rule
from prefpolicy.proposals.journal.journal import Journal
from prefpolicy.proposals.journal.run_log import join_entries, parse_entry, split_entries
from prefpolicy.proposals.plan.proposal import find_id
from prefpolicy.proposals.remote import Remote
from prefpolicy.runs.personal import personal_to_show


@dataclass(frozen=True)
class HistoryEntry:
    id: str
    #: added, changed, removed or dismissed.
    change: str
    when: str
    author: str
    reason: str
    #: The entry afterwards; for a removal, before. None if its file cannot be read.
    rule: Rule | None
    commit: str | None = None


@click.command("history")
@click.argument("entry", metavar="[ID-OR-KEY]", required=False)
@click.option("--runs", is_flag=True, help="Print the log of `propose` runs instead.")
@json_option
@pass_app
def command(app: App, entry: str | None, runs: bool, as_json: bool) -> None:
    """Show when, why and by whom each entry came, changed and went.

    \b
    Examples:
      prefpolicy history use-pnpm
      prefpolicy history --runs
    """
    if runs and entry:
        raise click.UsageError("--runs prints the whole log. Leave out the id.")
    workspace = app.workspace()
    Remote(workspace).require_complete()
    if runs:
        _print_runs(split_entries(Journal(workspace).log()), as_json)
        return
    entries = _timeline(workspace)
    if entry is not None:
        entries = asking_if_ambiguous(partial(_about, entries), entry) or _mine(workspace, entry)
    if as_json:
        terminal.echo_json({"history": [_json(each) for each in entries]})
    elif entries:
        rows = [(each.when[:10], each.change, _described(each)) for each in entries]
        terminal.table(("Date", "Change", "Entry"), rows)
    else:
        terminal.echo("No entry has been added or dismissed yet.")


def _print_runs(entries: list[str], as_json: bool) -> None:
    if as_json:
        runs = [{"when": when, "lines": lines} for when, lines in map(parse_entry, entries)]
        terminal.echo_json({"runs": runs})
    else:
        terminal.echo(join_entries(entries).rstrip() or "No run has been logged yet.")


def _timeline(workspace: Workspace) -> list[HistoryEntry]:
    """The base's commits and the journal's dismissals, newest first."""
    base = workspace.base()
    workspace.policy(base)  # Refuses a newer format.
    history = workspace.history(base)
    entries = []
    for each in reversed(history.revisions):
        rule = history.rule_at(each)
        entries.append(
            HistoryEntry(each.id, each.change, each.when, each.author, each.why, rule, each.commit)
        )
    # Dismissals are inserted by time, so that commits keep git's order whatever their dates.
    for dismissal in Journal(workspace).dismissals().values():
        when, rule = dismissal.when, dismissal.rule
        place = next((at for at, each in enumerate(entries) if each.when <= when), len(entries))
        entry = HistoryEntry(dismissal.id, "dismissed", when, dismissal.by, dismissal.reason, rule)
        entries.insert(place, entry)
    return entries


def _about(entries: list[HistoryEntry], given: str) -> list[HistoryEntry]:
    """`given` is an id, a prefix of one or a setting's key. A merged rule's parts count too."""
    key = casefold(full_key(given, (each.rule for each in entries if each.rule)))
    keyed = {each.id for each in entries if each.rule and casefold(each.rule.key or "") == key}
    names = keyed if given and keyed else {find_id(given, {each.id for each in entries})}
    names |= {n for e in entries if e.id in names and e.rule for n in e.rule.merged_from}
    return [each for each in entries if each.id in names]


def _mine(workspace: Workspace, given: str) -> list[HistoryEntry]:
    personal = personal_to_show(workspace)
    if personal and (entries := _about(_timeline(personal.workspace), given)):
        terminal.notify(f"From your personal policy, in {personal.workspace.repository.top}:")
        return entries
    raise InputError(f"No entry has ever had the id or key {given!r}. See `prefpolicy history`.")


def _described(each: HistoryEntry) -> str:
    scope = f"project {each.rule.scope}" if each.rule and each.rule.scope != "global" else ""
    notes = " · ".join(filter(None, (each.id, scope, each.author, (each.commit or "")[:10])))
    lines = (each.rule.sentence if each.rule else "", each.reason, notes)
    return "\n  ".join(filter(None, lines))


def _json(each: HistoryEntry) -> dict[str, Any]:
    rule = each.rule.as_dict() if each.rule else {}
    names = ("id", "change", "when", "author", "reason", "commit")
    fields = {name: rule.get(name) for name in ("text", "key", "value", "scope")}
    return {name: getattr(each, name) for name in names} | fields

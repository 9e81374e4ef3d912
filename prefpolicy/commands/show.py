from collections import defaultdict
from typing import TYPE_CHECKING, Any

import click

from prefpolicy.cli import cards, terminal
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import json_option, project_option, topic_option

if TYPE_CHECKING:
    from prefpolicy.actions.show import Details
    from prefpolicy.policy.precedence import Selection
    from prefpolicy.policy.rule import Rule


@click.command("show")
@click.argument("entry", metavar="[ID]", required=False)
@project_option("Show this project's entries with the global ones. [default: this repository]")
@topic_option
@json_option
@pass_app
def command(
    app: App, entry: str | None, project: str | None, topic: str | None, as_json: bool
) -> None:
    """Show the active policy, or one entry with its evidence and commit.

    ID may also be a setting's key, or name a proposed, dismissed or dropped rule.

    \b
    Examples:
      prefpolicy show --project novel
      prefpolicy show ignore-ci
    """
    from prefpolicy.policy.match import fold
    from prefpolicy.sync.local import own_project, projects_with_rules, selection

    workspace = app.workspace()
    if entry is not None:
        from prefpolicy.actions.show import details

        found = details(workspace, entry)
        if as_json:
            terminal.echo_json({"rules": [_details_json(each) for each in found]})
        else:
            for each in found:
                _print_details(each)
        return
    scopes = [] if project else projects_with_rules(workspace)
    if scopes:
        project = own_project(workspace)
        scopes = [scope for scope in scopes if fold(scope) != fold(project)]
    chosen = selection(workspace, project, topic)
    if as_json:
        terminal.echo_json(_selection_json(chosen))
        return
    _print_profile(chosen)
    if scopes:
        terminal.notify(
            f"\nThese projects have entries too: {', '.join(scopes)}. See --project NAME."
        )
    elif not chosen.entries:
        terminal.hint(
            "`prefpolicy propose FILE` learns rules, and `prefpolicy add TEXT` states one."
        )


def _selection_json(chosen: "Selection") -> dict[str, Any]:
    newest_first = sorted(chosen.entries, key=lambda rule: rule.date, reverse=True)
    return {
        "rules": [rule.as_dict() for rule in newest_first],
        "overridden": [{"id": a.id, "by": b.id, "reason": why} for a, b, why in chosen.overridden],
        "cut": [rule.id for rule in chosen.cut],
    }


def _print_profile(chosen: "Selection") -> None:
    from prefpolicy.policy.rule import RULE_CAP, show_value

    rules = sorted((r for r in chosen.entries if not r.key), key=lambda r: r.date, reverse=True)
    terminal.echo(f"Rules ({len(rules)} of {RULE_CAP})")
    if rules:
        terminal.table(("Date", "Rule"), [(r.date, f"{r.sentence}\n  {_notes(r)}") for r in rules])
    sections = defaultdict(list)
    for rule in sorted(chosen.entries, key=lambda rule: (rule.key or "").casefold()):
        if rule.key:
            section, _, name = (
                rule.key.partition(".") if "." in rule.key else ("other", "", rule.key)
            )
            value = show_value(rule.value) + (f" — {rule.text}" if rule.text else "")
            sections[section].append((rule.date, f"{name}: {value}\n  {_notes(rule)}"))
    for section, rows in sections.items():
        terminal.echo(f"\n{section.capitalize()}")
        terminal.table(("Date", "Setting"), rows)
    if chosen.overridden:
        terminal.echo("\nOverridden")
    for loser, winner, why in chosen.overridden:
        terminal.echo(f"{loser.sentence} ({loser.id})")
        terminal.echo(f"  gives way to: {winner.sentence} ({winner.id})\n  because {why}")


def _notes(rule: "Rule") -> str:
    basis = f"learned ({rule.basis})" if rule.learned else "stated"
    enforced = [cards.enforcement(rule)] if rule.enforced else []
    return " · ".join([rule.id, basis, *cards.limits_of(rule), *enforced])


def _status(found: "Details") -> str:
    return "active" if found.past_rule.status == "known" else found.past_rule.status


def _details_json(found: "Details") -> dict[str, Any]:
    return found.past_rule.rule.as_dict() | {
        "status": _status(found),
        "commit": found.revision.commit if found.revision else found.tip,
        **cards.evidence_json(found.past_rule.rule, found.items),
    }


def _print_details(found: "Details") -> None:
    rule, made = found.past_rule.rule, found.revision
    commit = f"{made.commit[:10]} by {made.author} on {made.when[:10]}" if made else found.tip or ""
    facts = [("Commit", commit), ("Reason", found.past_rule.reason)]
    heading = f"{rule.id} ({_status(found)})"
    cards.print_card(heading, rule.sentence, [*facts, *cards.facts_of(rule, found.items)])

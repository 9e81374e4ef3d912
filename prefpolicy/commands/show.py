from collections import defaultdict
from typing import Any

import click

from prefpolicy.cli import cards, terminal
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import json_option, project_option, topic_option
from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.learn.candidate import PastRule
from prefpolicy.policy.match import casefold
from prefpolicy.policy.policy import full_key
from prefpolicy.policy.precedence import Selection, select
from prefpolicy.policy.rule import RULE_CAP, Rule, show_value
from prefpolicy.proposals.plan.proposal import find_id
from prefpolicy.proposals.state import State, read_state
from prefpolicy.runs.logs import own_project, remembered
from prefpolicy.runs.personal import in_project_too, personal_to_show, same_in_project
from prefpolicy.sync.local import projects_with_rules, selection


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

    ID may also be a setting's key, or name a proposed, dismissed or dropped rule. Your personal
    rules for this project, and for all, are shown after the project's.

    \b
    Examples:
      prefpolicy show use-pnpm
      prefpolicy show --project web
    """
    workspace = app.workspace()
    if entry is not None:
        _show_entry(workspace, entry, as_json)
        return
    scopes = [] if project else projects_with_rules(workspace)
    if scopes:
        project = own_project(workspace)
        scopes = [scope for scope in scopes if casefold(scope) != casefold(project)]
    chosen = selection(workspace, project, topic)
    personal = personal_to_show(workspace)
    mine = (
        select(personal.active, project or own_project(workspace), topic)
        if personal
        else select([])
    )
    shared = same_in_project(workspace, mine.entries)
    if as_json:
        document = _selection_json(chosen, "project")
        for name, more in _selection_json(mine, "mine").items():
            document[name] += more
        for each in document["rules"][len(chosen.entries) :]:
            each["in_project"] = shared[each["id"]].id if each["id"] in shared else None
        terminal.echo_json(document)
        return
    _print_profile(chosen)
    if personal and mine.entries:
        terminal.echo(f"\nJust for you, from {personal.workspace.repository.top}")
        _print_profile(mine)
        for name, same in shared.items():
            terminal.echo(in_project_too(personal, name, same.id))
    if scopes:
        terminal.notify(
            f"\nThese projects have entries too: {', '.join(scopes)}. See --project NAME."
        )
    elif not (chosen.entries or mine.entries):
        propose = "propose" if remembered(workspace)[0] else "propose FILE"
        terminal.hint(f"`prefpolicy {propose}` learns rules, and `prefpolicy add TEXT` states one.")


def _selection_json(chosen: Selection, whose: str) -> dict[str, Any]:
    newest_first = sorted(chosen.entries, key=lambda rule: rule.date, reverse=True)
    return {
        "rules": [rule.as_dict() | {"policy": whose} for rule in newest_first],
        "overridden": [{"id": a.id, "by": b.id, "reason": why} for a, b, why in chosen.overridden],
        "cut": [rule.id for rule in chosen.cut],
    }


def _print_profile(chosen: Selection) -> None:
    rules = sorted((r for r in chosen.entries if not r.key), key=lambda r: r.date, reverse=True)
    terminal.echo(f"Rules ({sum(not r.written_in for r in rules)} of {RULE_CAP})")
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


def _notes(rule: Rule) -> str:
    basis = f"learned ({rule.basis})" if rule.learned else "stated"
    enforced = [cards.enforcement(rule)] if rule.enforced else []
    basis = f"written in {rule.written_in}" if rule.written_in else basis
    return " · ".join([rule.id, basis, *cards.limits_of(rule), *enforced])


def _show_entry(workspace: Workspace, given: str, as_json: bool) -> None:
    state, personal = read_state(workspace), personal_to_show(workspace)
    mine = []
    if personal:
        here = {each.rule.id for each in personal.past_rules}
        mine = [each for each in personal.state.past_rules if each.rule.id in here]
    found = _find([*state.past_rules, *mine], given)
    items = cards.stored_items(workspace, (each.rule for each in found))
    documents = []
    for each in found:
        is_mine = any(each is one for one in mine)
        owner = (personal.workspace, personal.state) if personal and is_mine else (workspace, state)
        rule, status = each.rule, "active" if each.status == "known" else each.status
        commit, authorship = _commit_of(*owner, each)
        whose: dict[str, str | None] = {"policy": "mine" if is_mine else "project"}
        same = same_in_project(workspace, [rule] * (is_mine and status == "active")).get(rule.id)
        if is_mine:
            whose["in_project"] = same.id if same else None
        if as_json:
            evidence = cards.evidence_json(rule, items[rule.id])
            documents.append(
                rule.as_dict() | {"status": status, "commit": commit} | evidence | whose
            )
        else:
            facts = [("Commit", authorship), ("Reason", each.reason)]
            facts += (
                [("Note", in_project_too(personal, rule.id, same.id))] if personal and same else []
            )
            facts += cards.facts_of(rule, items[rule.id])
            cards.print_card(
                f"{rule.id} ({status}{', just for you' * is_mine})", rule.sentence, facts
            )
    if as_json:
        terminal.echo_json({"rules": documents})


def _find(past_rules: list[PastRule], given: str) -> list[PastRule]:
    """Each active setting with this key, or else each entry with this id, whatever its status."""
    active = [each for each in past_rules if each.status == "known"]
    given = full_key(given, (each.rule for each in active))
    if keyed := [e for e in active if e.rule.key and casefold(e.rule.key) == casefold(given)]:
        return keyed
    known, in_force = ({each.rule.id for each in some} for some in (past_rules, active))
    name = given if given in known else find_id(given, in_force) or find_id(given, known)
    if not name:
        raise InputError(
            f"No entry has the id or key {given!r}. `prefpolicy show` lists the active ones, "
            "`review` the proposals and `scan` the candidates."
        )
    return [each for each in past_rules if each.rule.id == name]


def _commit_of(workspace: Workspace, state: State, entry: PastRule) -> tuple[str | None, str]:
    """The commit that proposed, added, last set or dropped the entry, and a line about it."""
    name, history = entry.rule.id, workspace.history(state.base)
    if entry.status == "proposed":
        tip = next((each.tip for each in state.proposals.values() if each.main_file == name), None)
        return tip, tip or ""
    is_active_rule = entry.status == "known" and not entry.rule.is_setting
    made = history.arrival(name) if is_active_rule else history.latest().get(name)
    if not made or entry.status == "dismissed":
        return None, ""
    return made.commit, f"{made.commit[:10]} by {made.author} on {made.when[:10]}"

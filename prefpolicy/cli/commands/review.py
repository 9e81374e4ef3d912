from typing import TYPE_CHECKING, Any

import click

from prefpolicy.cli import cards, terminal
from prefpolicy.cli.changes import report_commit
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import json_option
from prefpolicy.errors import PolicyError

if TYPE_CHECKING:
    from prefpolicy.evidence.item import Item
    from prefpolicy.git.workspace import Workspace
    from prefpolicy.plan.proposal import Proposal

_CHOICES = ("accept", "edit", "dismiss", "skip", "quit")


@click.command("review")
@click.option("--list", "only_list", is_flag=True, help="Only list, also at a terminal.")
@json_option
@pass_app
def command(app: App, only_list: bool, as_json: bool) -> None:
    """Show the open proposals with their evidence, and decide on each.

    At a terminal it asks, for each one: accept, edit and accept, dismiss or skip.
    """
    from prefpolicy.actions.add import written_warnings
    from prefpolicy.actions.show import stored_items
    from prefpolicy.git.state import read_state

    workspace = app.workspace()
    proposals = sorted(read_state(workspace).proposals.values(), key=_strength, reverse=True)
    items = stored_items(workspace, (each.rule for each in proposals if each.rule))
    if as_json:
        listed = [_json(each, items.get(each.main_file or "", [])) for each in proposals]
        terminal.echo_json({"proposals": listed})
        return
    asking = terminal.is_interactive() and not only_list
    for number, proposal in enumerate(proposals, 1):
        warnings = written_warnings(workspace, proposal.added) if proposal.added else []
        place = f"{number} of {len(proposals)}"
        _print(proposal, items.get(proposal.main_file or "", []), place, warnings)
        if asking and not _decide(workspace, proposal):
            return
        terminal.echo()
    if not proposals:
        terminal.echo("No proposal is open.")
        terminal.hint("`prefpolicy propose FILE` looks for new ones.")
    elif not asking:
        terminal.hint("`prefpolicy accept ID`, or `prefpolicy dismiss ID --reason TEXT`.")


def _strength(proposal: "Proposal") -> int:
    evidence = proposal.added and proposal.added.evidence
    return evidence.corrections - evidence.exceptions if evidence else 0


def _json(proposal: "Proposal", items: "list[Item]") -> dict[str, Any]:
    return (proposal.rule.as_dict() if proposal.rule else {}) | {
        "id": proposal.id,
        "summary": proposal.summary,
        "branch": proposal.branch,
        "commit": proposal.tip,
        "edited": not proposal.ours,
        "removes": [{"id": rule.id, "why": why} for rule, why in proposal.removes],
        **cards.evidence_json(proposal.rule, items),
    }


def _print(proposal: "Proposal", items: "list[Item]", place: str, warnings: list[str]) -> None:
    facts = [(why.capitalize(), f"{rule.sentence} ({rule.id})") for rule, why in proposal.removes]
    if not proposal.added:
        facts.append(("Why", proposal.change.reason))
    if not proposal.ours:
        facts.append(("Note", "A person has edited this branch."))
    facts += [("Warning", each) for each in warnings]
    if proposal.rule:
        facts += cards.facts_of(proposal.rule, items)
    cards.print_card(f"{proposal.id} ({place})", proposal.summary, facts)


def _decide(workspace: "Workspace", proposal: "Proposal") -> bool:
    """False to stop reviewing."""
    from prefpolicy.actions.accept import accept
    from prefpolicy.actions.dismiss import dismiss

    while True:
        terminal.echo()
        answer = terminal.ask("[a]ccept, [e]dit, [d]ismiss, [s]kip (Enter) or [q]uit")
        choice = next(
            (each for each in _CHOICES if each.startswith(answer.strip().lower() or "s")), ""
        )
        try:
            if choice in ("accept", "edit"):
                edits = _ask_edits(proposal) if choice == "edit" else {}
                report_commit(workspace, accept(workspace, proposal.id, **edits))
            elif choice == "dismiss":
                reason = terminal.ask("Why")
                terminal.echo(f"Dismissed {dismiss(workspace, proposal.id, reason).id}.")
        except PolicyError as error:
            terminal.notify(f"Error: {error}")
            continue
        if choice:
            return choice != "quit"


def _ask_edits(proposal: "Proposal") -> dict[str, str]:
    if not proposal.rule:
        raise PolicyError("This proposal has no text to edit.")
    terminal.echo("Enter keeps what is there.")
    old = {"text": proposal.rule.text, "scope": proposal.rule.scope}
    new = {name: terminal.ask(name.capitalize(), value) for name, value in old.items()}
    return {name: value for name, value in new.items() if value != old[name]}

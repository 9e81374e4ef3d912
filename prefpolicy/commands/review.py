from typing import TYPE_CHECKING, Any

import click

from prefpolicy.cli import cards, terminal
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import json_option

if TYPE_CHECKING:
    from prefpolicy.proposals.plan.proposal import Proposal
    from prefpolicy.store.item import Item


@click.command("review")
@click.option("--list", "only_list", is_flag=True, help="Only list, also at a terminal.")
@json_option
@pass_app
def command(app: App, only_list: bool, as_json: bool) -> None:
    """Show the open proposals with their evidence, and decide on each.

    At a terminal it asks, for each one: accept, edit and accept, dismiss, send as a pull request
    or skip. Before it pushes, it shows all that will go. Rules that `max_open` held back are
    offered as soon as a place is free.
    """
    from prefpolicy.cli.reviewing import decide_on_each, open_proposals, print_proposal

    workspace = app.workspace()
    if as_json:
        terminal.echo_json({"proposals": [_json(*each) for each in open_proposals(workspace)]})
    elif not (waiting := open_proposals(workspace)):
        terminal.echo("No proposal is open.")
        terminal.hint("`prefpolicy status` says what has been read.")
    elif terminal.is_interactive() and not only_list:
        decide_on_each(workspace)
    else:
        for number, (proposal, items) in enumerate(waiting, 1):
            print_proposal(workspace, proposal, items, f"{number} of {len(waiting)}")
            terminal.echo()
        terminal.hint("`prefpolicy accept ID`, or `prefpolicy dismiss ID --reason TEXT`.")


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

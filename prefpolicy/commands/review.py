from typing import Any

import click

from prefpolicy.cli import cards, merging, terminal
from prefpolicy.cli.accepting import ask_and_accept_for_me
from prefpolicy.cli.changes import WHY_DISMISSED
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.evicting import ask_and_accept, removal_facts, removals_json
from prefpolicy.cli.options import json_option
from prefpolicy.cli.sending import ask_edits, send_if_agreed
from prefpolicy.cli.sharing import take_back_decided
from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.change import losses
from prefpolicy.policy.checkable import check_of
from prefpolicy.policy.rule import identity_of
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.proposals.remote import Remote
from prefpolicy.proposals.state import State, read_state
from prefpolicy.proposals.stating import written_warnings
from prefpolicy.runs.dismiss import dismiss
from prefpolicy.runs.personal import to_review
from prefpolicy.runs.propose import refill
from prefpolicy.runs.waiting import count_queued
from prefpolicy.store.item import Item

_CHOICES = ("accept", "mine", "edit", "combine", "dismiss", "pull request", "skip", "quit")


@click.command("review")
@click.option("--list", "only_list", is_flag=True, help="Only list, also at a terminal.")
@json_option
@pass_app
def command(app: App, only_list: bool, as_json: bool) -> None:
    """Show the open proposals with their evidence, and decide on each.

    It fetches teammates' proposals first.

    At a terminal it asks, for each one: accept, edit and accept, dismiss, send as a pull request
    or skip. Before it pushes, it shows all that will go. Rules that `max_open` held back are
    offered as soon as a place is free. At the cap, you choose which rule is evicted.

    A proposal is shown beside the rule nearest to it, and can be combined with it into one rule.
    So can two active rules that seem to make one point.
    """
    workspace = app.workspace()
    Remote(workspace).catch_up()
    waiting = _open_proposals(workspace)
    if as_json:
        state = read_state(workspace)
        proposals = [_json(workspace, state, *each) for each in waiting]
        terminal.echo_json({"proposals": proposals, "twins": merging.twins_json(workspace)})
        return
    if not waiting:
        terminal.echo("No proposal is open.")
        terminal.hint("`prefpolicy status` says what has been read.")
    if terminal.is_interactive() and not only_list:
        # A rule that is accepted now has just been shown beside its twin.
        active = workspace.policy().by_id
        if _decide_on_each(workspace, waiting):
            merging.decide_on_twins(workspace, active)
        take_back_decided(workspace, may_push=True)
        return
    if waiting:
        state = read_state(workspace)
        for number, (proposal, items) in enumerate(waiting, 1):
            _print_proposal(workspace, state, proposal, items, f"{number} of {len(waiting)}")
            terminal.echo()
        terminal.hint("`prefpolicy accept ID`, or `prefpolicy dismiss ID --reason TEXT`.")
    merging.list_twins(workspace)


def _open_proposals(workspace: Workspace) -> list[tuple[Proposal, list[Item]]]:
    """Open queued proposals up to `max_open`, and list all with their evidence, strongest first."""
    waiting = to_review(workspace, refill(workspace))
    proposals = sorted(waiting.values(), key=_strength, reverse=True)
    items = cards.stored_items(workspace, (each.rule for each in proposals if each.rule))
    return [(each, items.get(each.main_file or "", [])) for each in proposals]


def _strength(proposal: Proposal) -> int:
    evidence = proposal.added and proposal.added.evidence
    return evidence.corrections - evidence.exceptions if evidence else 0


def _json(
    workspace: Workspace, state: State, proposal: Proposal, items: list[Item]
) -> dict[str, Any]:
    return (proposal.rule.as_dict() if proposal.rule else {}) | {
        "id": proposal.id,
        "summary": proposal.summary,
        "branch": proposal.branch,
        "commit": proposal.tip,
        "author": proposal.author and proposal.author.name,
        "edited": not proposal.unedited,
        "removes": removals_json(workspace, state, proposal),
        "near": merging.near_json(workspace, state, proposal),
        **cards.evidence_json(proposal.rule, items),
    }


def _print_proposal(
    workspace: Workspace, state: State, proposal: Proposal, items: list[Item], place: str
) -> None:
    warnings = written_warnings(workspace, proposal.added) if proposal.added else []
    facts = merging.near_facts(workspace, state, proposal)
    facts += removal_facts(workspace, state, proposal)
    if proposal.author:
        facts.append(("From", proposal.author.name + " (you)" * proposal.is_own))
    if not proposal.added or (proposal.added.enforced and check_of(proposal.added)):
        facts.append(("Why", proposal.change.reason))
    if not proposal.unedited:
        facts.append(("Note", "A person has edited this branch."))
    for old, why in proposal.removes:
        warnings += losses(old, proposal.added) if proposal.added and why == "replaces" else ()
    facts += [("Warning", each) for each in warnings]
    if proposal.rule:
        facts += cards.facts_of(proposal.rule, items)
    cards.print_card(f"{proposal.id} ({place})", proposal.summary, facts)


def _decide_on_each(workspace: Workspace, waiting: list[tuple[Proposal, list[Item]]]) -> bool:
    """Go through `waiting`, then those that the decisions make room for. False on quitting."""
    shown: set[str] = set()
    while waiting:
        total = len(shown) + len(waiting) + count_queued(workspace.private)
        for proposal, items in waiting:
            shown.add(_key(proposal))
            # An earlier decision may have had it rebuilt.
            state = read_state(workspace)
            proposal = state.proposals.get(proposal.id, proposal)
            _print_proposal(workspace, state, proposal, items, f"{len(shown)} of {total}")
            if not _decide(workspace, state, proposal):
                return False
            terminal.echo()
        waiting = [each for each in _open_proposals(workspace) if _key(each[0]) not in shown]
    if more := count_queued(workspace.private):
        terminal.echo(f"{more:,} more will be offered as you decide on those that you skipped.")
    return True


def _key(proposal: Proposal) -> str:
    """An id that stays the same when a rewording renames the proposal."""
    return identity_of(proposal.id) if proposal.added else proposal.id


def _decide(workspace: Workspace, state: State, proposal: Proposal) -> bool:
    """Ask until a choice succeeds. Returns False if the person quits."""
    send = "[p]ull request, " * Remote(workspace).exists()
    partner = merging.merge_partner(workspace, state, proposal)
    combine = "[c]ombine with the near rule, " * bool(partner)
    while True:
        terminal.echo()
        question = (
            f"[a]ccept, just for [m]e, [e]dit, {combine}[d]ismiss, {send}[s]kip (Enter) or [q]uit"
        )
        choice = terminal.choose(question, _CHOICES, "skip")
        try:
            if choice in ("accept", "edit"):
                edits = ask_edits(proposal) if choice == "edit" else {}
                if not ask_and_accept(workspace, read_state(workspace), proposal, **edits):
                    continue
            elif choice == "combine":
                if not merging.ask_and_merge(workspace, proposal, partner):
                    continue
            elif choice == "mine":
                if not ask_and_accept_for_me(workspace, proposal.id):
                    continue
            elif choice == "dismiss":
                reason = terminal.ask(WHY_DISMISSED)
                terminal.echo(f"Dismissed {dismiss(workspace, proposal.id, reason).id}.")
            elif choice == "pull request" and not send_if_agreed(workspace, proposal.id):
                continue
        except PolicyError as error:
            terminal.notify(f"Error: {error}")
            continue
        if choice:
            return choice != "quit"

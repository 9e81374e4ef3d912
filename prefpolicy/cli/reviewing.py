"""Show proposals and ask for a decision on each, for `review` and `init`."""

from prefpolicy.actions.show import stored_items
from prefpolicy.cli import cards, terminal
from prefpolicy.cli.changes import WHY_DISMISSED, report_commit
from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.rule import identity_of
from prefpolicy.proposals.accept import accept
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.proposals.remote import Remote
from prefpolicy.proposals.state import read_state
from prefpolicy.proposals.stating import written_warnings
from prefpolicy.runs.dismiss import dismiss
from prefpolicy.runs.refill import refill
from prefpolicy.runs.waiting import count_queued
from prefpolicy.store.item import Item

_CHOICES = ("accept", "edit", "dismiss", "pull request", "skip", "quit")


def open_proposals(workspace: Workspace) -> list[tuple[Proposal, list[Item]]]:
    """Each open proposal with its evidence, the strongest first. Free places are filled first."""
    refill(workspace)
    proposals = sorted(read_state(workspace).proposals.values(), key=_strength, reverse=True)
    items = stored_items(workspace, (each.rule for each in proposals if each.rule))
    return [(each, items.get(each.main_file or "", [])) for each in proposals]


def decide_on_each(workspace: Workspace) -> None:
    shown: set[str] = set()
    while waiting := [each for each in open_proposals(workspace) if _key(each[0]) not in shown]:
        total = len(shown) + len(waiting) + count_queued(workspace.private)
        for proposal, items in waiting:
            shown.add(_key(proposal))
            print_proposal(workspace, proposal, items, f"{len(shown)} of {total}")
            if not _decide(workspace, proposal):
                return
            terminal.echo()
    if more := count_queued(workspace.private):
        terminal.echo(f"{more:,} more will be offered as you decide on those that you skipped.")


def _key(proposal: Proposal) -> str:
    """The same after a rewording has renamed it."""
    return identity_of(proposal.id) if proposal.added else proposal.id


def _strength(proposal: Proposal) -> int:
    evidence = proposal.added and proposal.added.evidence
    return evidence.corrections - evidence.exceptions if evidence else 0


def print_proposal(workspace: Workspace, proposal: Proposal, items: list[Item], place: str) -> None:
    warnings = written_warnings(workspace, proposal.added) if proposal.added else []
    facts = [(why.capitalize(), f"{rule.sentence} ({rule.id})") for rule, why in proposal.removes]
    if not proposal.added:
        facts.append(("Why", proposal.change.reason))
    if not proposal.ours:
        facts.append(("Note", "A person has edited this branch."))
    facts += [("Warning", each) for each in warnings]
    if proposal.rule:
        facts += cards.facts_of(proposal.rule, items)
    cards.print_card(f"{proposal.id} ({place})", proposal.summary, facts)


def _decide(workspace: Workspace, proposal: Proposal) -> bool:
    """False to stop reviewing."""
    send = "[p]ull request, " * Remote(workspace).exists()
    while True:
        terminal.echo()
        answer = terminal.ask(f"[a]ccept, [e]dit, [d]ismiss, {send}[s]kip (Enter) or [q]uit")
        choice = next(
            (each for each in _CHOICES if each.startswith(answer.strip().lower() or "s")), ""
        )
        try:
            if choice in ("accept", "edit"):
                edits = _ask_edits(proposal) if choice == "edit" else {}
                report_commit(workspace, accept(workspace, proposal.id, **edits))
            elif choice == "dismiss":
                reason = terminal.ask(WHY_DISMISSED)
                terminal.echo(f"Dismissed {dismiss(workspace, proposal.id, reason).id}.")
            elif choice == "pull request":
                from prefpolicy.cli.sending import send_if_agreed

                if not send_if_agreed(workspace, proposal.id, _ask_edits):
                    continue
        except PolicyError as error:
            terminal.notify(f"Error: {error}")
            continue
        if choice:
            return choice != "quit"


def _ask_edits(proposal: Proposal) -> dict[str, str]:
    if not proposal.rule:
        raise PolicyError("This proposal has no text to edit.")
    terminal.echo("Enter keeps what is there.")
    old = {"text": proposal.rule.text, "scope": proposal.rule.scope}
    new = {name: terminal.ask(name.capitalize(), value) for name, value in old.items()}
    return {name: value for name, value in new.items() if value != old[name]}

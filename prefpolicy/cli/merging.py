"""Show rules that seem to make one point side by side, and offer to merge them."""

from collections.abc import Collection
from typing import Any

import click

from prefpolicy.cli import cards, terminal
from prefpolicy.cli.changes import report_commit
from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.conflict import same_scope
from prefpolicy.policy.rule import Rule
from prefpolicy.proposals.merging import keep_both, merge_proposal, merge_rules
from prefpolicy.proposals.near import active_twins, near_to
from prefpolicy.proposals.plan.merged import obstacle
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.proposals.state import State, read_state
from prefpolicy.runs.usage import stored_usage


def near_facts(workspace: Workspace, state: State, proposal: Proposal) -> list[cards.Fact]:
    active, proposed = near_to(workspace, state, proposal)
    facts = [("Near", f"{proposed.sentence} ({proposed.id}, proposed)")] if proposed else []
    if active:
        fault = _obstacle(proposal, active)
        note = fault and f"\nThe two cannot be merged: {fault}."
        facts.insert(0, ("Near", f"{active.sentence} ({active.id}, active){note}"))
    return facts


def near_json(workspace: Workspace, state: State, proposal: Proposal) -> list[dict[str, Any]]:
    near = near_to(workspace, state, proposal)._asdict()
    return [_json(rule) | {"status": status} for status, rule in near.items() if rule]


def twins_json(workspace: Workspace) -> list[list[dict[str, Any]]]:
    return [list(map(_json, pair)) for pair in active_twins(workspace, read_state(workspace))]


def _json(rule: Rule) -> dict[str, Any]:
    return {"id": rule.id, "text": rule.sentence}


def merge_partner(workspace: Workspace, state: State, proposal: Proposal) -> Rule | None:
    """The active rule that the proposal can be merged with."""
    active = near_to(workspace, state, proposal).active
    return active if active and not _obstacle(proposal, active) else None


def _obstacle(proposal: Proposal, active: Rule) -> str:
    others = proposal.change.sources.keys() - {proposal.main_file, *proposal.removed_ids("evicts")}
    if others or not (proposal.added and proposal.only_rules):
        return "the proposal also changes something else"
    return obstacle(proposal.added, active, is_proposed=True)


def ask_and_merge(workspace: Workspace, proposal: Proposal, active: Rule | None) -> bool:
    """Accept the proposal as one rule with `active`. False if the person goes back."""
    if not (active and (rule := proposal.added)):
        raise PolicyError("There is no rule that this can be merged with.")
    widens = f"This is for {rule.scope}, and {active.id} is global. Make the merged rule global?"
    if not (same_scope(rule, active) or click.confirm(widens)):
        return False
    if text := _ask_wording(rule, active):
        usage = stored_usage(workspace)
        report_commit(workspace, merge_proposal(workspace, proposal, active, text, usage))
    return bool(text)


def _ask_wording(one: Rule, other: Rule) -> str:
    """Empty if the person goes back."""
    numbered = {"1": one.text, "2": other.text}
    for number, text in numbered.items():
        terminal.echo(f"  {number}. {text}")
    while True:
        words = terminal.ask("Which wording? 1, 2, your own sentence, or [b]ack (Enter)").split()
        answer = " ".join(words)
        if "back".startswith(answer.lower()):
            return ""
        # One short word is more likely a slip than a rule.
        if answer in numbered or len(words) > 1 or not answer.isascii():
            return numbered.get(answer, answer)


def list_twins(workspace: Workspace) -> None:
    pairs = active_twins(workspace, read_state(workspace))
    for pair in pairs:
        _print_twins(*pair)
    if pairs:
        terminal.hint("`prefpolicy review` at a terminal offers to merge these.")


def decide_on_twins(workspace: Workspace, among: Collection[str]) -> None:
    """Ask about each pair of these rules. A decision can change the pairs that are left."""
    asked: set[frozenset[str]] = set()
    while True:
        pairs = {
            ids: pair
            for pair in active_twins(workspace, read_state(workspace))
            if (ids := frozenset(each.id for each in pair)) not in asked and ids.issubset(among)
        }
        if not pairs:
            return
        asked.add(ids := next(iter(pairs)))
        _print_twins(*pairs[ids])
        if not _decide(workspace, *pairs[ids]):
            return


def _print_twins(one: Rule, other: Rule) -> None:
    terminal.echo("\nThese two active rules seem to make one point:")
    for rule in (one, other):
        terminal.echo(f"  {rule.sentence} ({', '.join([rule.id, *cards.limits_of(rule)])})")


def _decide(workspace: Workspace, one: Rule, other: Rule) -> bool:
    """Ask until a choice succeeds. Returns False if the person quits."""
    usage = stored_usage(workspace)
    while True:
        question = "[c]ombine them, [k]eep both, [s]kip (Enter) or [q]uit"
        choice = terminal.choose(question, ("combine", "keep both", "skip", "quit"), "skip")
        try:
            if choice == "combine":
                if not (text := _ask_wording(one, other)):
                    continue
                report_commit(workspace, merge_rules(workspace, one, other, text, usage))
            elif choice == "keep both":
                report_commit(workspace, keep_both(workspace, one, other, usage))
        except PolicyError as error:
            terminal.notify(f"Error: {error}")
            continue
        if choice:
            return choice != "quit"

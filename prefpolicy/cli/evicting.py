"""Show what accepting a proposal would evict, and let the person choose another rule."""

from typing import Any

from prefpolicy.cli import terminal
from prefpolicy.cli.accepting import accept_for_project
from prefpolicy.cli.cards import Fact
from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.change import Removal
from prefpolicy.policy.rule import Rule
from prefpolicy.proposals.acceptance import acceptance
from prefpolicy.proposals.plan.capacity import Capacity
from prefpolicy.proposals.plan.proposal import Proposal, planned
from prefpolicy.proposals.plan.use import use_of
from prefpolicy.proposals.state import State
from prefpolicy.runs.usage import stored_usage
from prefpolicy.text.safe import plural

#: How many rules are listed to choose from.
_LISTED = 5


def removal_facts(workspace: Workspace, state: State, proposal: Proposal) -> list[Fact]:
    removes, fault = _removals(workspace, state, proposal)
    facts = [
        (why.capitalize(), _with_use(workspace, rule) if why == "evicts" else _named(rule))
        for rule, why in removes
    ]
    return [*facts, ("Blocked", fault)]


def removals_json(workspace: Workspace, state: State, proposal: Proposal) -> list[dict[str, Any]]:
    def use(rule: Rule) -> dict[str, Any]:
        return use_of(rule, stored_usage(workspace))._asdict()

    return [
        {"id": rule.id, "why": why, "text": rule.sentence} | (use(rule) if why == "evicts" else {})
        for rule, why in _removals(workspace, state, proposal)[0]
    ]


def ask_and_accept(workspace: Workspace, state: State, proposal: Proposal, **edits: str) -> bool:
    """Accept it, after asking which rule goes if one must. False if the person goes back."""
    accepted, evict = _as_accepted(workspace, state, proposal, **edits), None
    suggested = [rule for rule, why in accepted.removes if why == "evicts"]
    if suggested and accepted.added:
        capacity = Capacity(state.policy, usage=stored_usage(workspace))
        others = [each for each in capacity.eviction_order(accepted.added) if each not in suggested]
        if not (evict := _ask_which(workspace, [*suggested, *others])):
            return False
    accept_for_project(workspace, proposal.id, evict, **edits)
    return True


def _ask_which(workspace: Workspace, rules: list[Rule]) -> str | None:
    numbered, shown = {str(number): rule for number, rule in enumerate(rules, 1)}, _LISTED
    terminal.echo("The policy is full, so one rule must go.")
    while True:
        for number, rule in list(numbered.items())[:shown]:
            terminal.echo(f"  {number:>2}. " + _with_use(workspace, rule).replace("\n", "\n      "))
        more = ", [l]ist all" * (shown < len(rules))
        answer = terminal.ask(f"Evict which? A number (Enter for 1){more} or [b]ack").lower() or "1"
        if answer in list(numbered)[:shown]:
            return numbered[answer].id
        if "back".startswith(answer):
            return None
        if "list all".startswith(answer):
            shown = len(rules)


def _as_accepted(workspace: Workspace, state: State, proposal: Proposal, **edits: str) -> Proposal:
    change = acceptance(proposal, state, stored_usage(workspace), None, **edits)
    return planned(proposal.id, change, state.policy)


def _removals(
    workspace: Workspace, state: State, proposal: Proposal
) -> tuple[tuple[Removal, ...], str]:
    """What `accept` would remove now, and why it would refuse, if it would."""
    if not (proposal.added and proposal.only_rules):
        return proposal.removes, ""
    try:
        return _as_accepted(workspace, state, proposal).removes, ""
    except PolicyError as error:
        return (), str(error)


def _named(rule: Rule) -> str:
    return f"{rule.sentence} ({rule.id})"


def _with_use(workspace: Workspace, rule: Rule) -> str:
    use = use_of(rule, stored_usage(workspace))
    stated = "" if rule.learned else "stated, "
    count = plural(use.corrections, rule.evidence_noun)
    return f"{_named(rule)}\n{stated}{count}, last used on {use.last}"

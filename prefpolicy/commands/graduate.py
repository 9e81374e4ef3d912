from dataclasses import replace
from typing import Any

import click

from prefpolicy.cli import terminal
from prefpolicy.cli.context import App, pass_app
from prefpolicy.clock import today
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.learn.candidate import in_scope
from prefpolicy.learn.matches.stated import bound_in, with_stated_bound
from prefpolicy.measure.matcher import overruling
from prefpolicy.outputs.guardrails.render import GUARDRAIL_FORMATS, can_be_enforced, fit, refusals
from prefpolicy.policy.change import Change, rewrite
from prefpolicy.policy.guardrail_text import says_its_match, with_text_from_match
from prefpolicy.policy.match import BOUNDS, Match
from prefpolicy.policy.precedence import select
from prefpolicy.policy.proviso import provisos_of
from prefpolicy.policy.rule import MAX_TEXT, Rule
from prefpolicy.policy.rulefile import edit_rule
from prefpolicy.proposals.plan.proposal import (
    PREFIX,
    Proposal,
    find_id,
    planned,
    proposal_id,
    with_evidence,
)
from prefpolicy.proposals.plan.stated import making_room
from prefpolicy.proposals.state import State, state_for_writing
from prefpolicy.proposals.stating import open_for_review
from prefpolicy.runs.planning import stored_candidates
from prefpolicy.store.store import Store

_WHY = "Once this is merged, `prefpolicy render` also offers the rule as a guardrail."


@click.command("graduate")
@click.argument("entry", metavar="ID")
@click.option("--ask", is_flag=True, help="Route the action to approval instead of denying it.")
@pass_app
def command(app: App, entry: str, ask: bool) -> None:
    """Propose to enforce a rule that keeps being broken.

    ID is an active rule, or a candidate for an action that is rejected again and again. Once the
    proposal is merged, `render` offers the rule as a guardrail that needs no model.

    A guardrail reads only the rule's `match`, so the proposal has a text that is made from it.

    \b
    Examples:
      prefpolicy graduate no-send-email
      prefpolicy graduate no-refund --ask
    """
    workspace = app.workspace()
    with workspace.lock():
        state = state_for_writing(workspace)
        before, rule, proposal = _plan(workspace, state, entry, ask)
        open_for_review(workspace, state, [proposal])
    for other in overruling(rule, select(state.policy.rules, rule.scope).entries):
        workspace.notify(f"The guardrail will leave out what {other.id} is about.")
    how = "Enforce by asking" if ask else "Enforce"
    terminal.echo(f"Proposed on {PREFIX}{proposal.id}\n  {how}: {rule.sentence}\n")
    if rule.text != before.text:
        terminal.echo(
            f'That is all that the guardrail knows, so it replaces the text "{before.text}"\n'
            "If you meant something else, change `match` in the rule's file and graduate again.\n"
        )
    refused = refusals(rule)
    rows = [(name, refused.get(name) or fit(rule, name)) for name in GUARDRAIL_FORMATS]
    terminal.table(("Format", "Guardrail"), rows)
    usable = next(name for name in GUARDRAIL_FORMATS if name not in refused)
    terminal.hint(f"`prefpolicy accept {proposal.id}`, then `prefpolicy render --format {usable}`.")


def _plan(workspace: Workspace, state: State, given: str, ask: bool) -> tuple[Rule, Rule, Proposal]:
    """The rule as it is, the rule as enforced, and the proposal to change or to add it."""
    if name := find_id(given, state.policy.by_id):
        old = state.policy.by_id[name]
        rule = _enforced(workspace, old, ask)
        change = _change(old, rule, state.policy.sources[name])
        return old, rule, planned(proposal_id("enforce", rule), change, state.policy)
    old, replaces = _not_yet_active(workspace, state, given)
    rule, waiting = _enforced(workspace, old, ask), state.proposals.values()
    return old, rule, making_room(rule, state.policy, replaces, waiting, for_review=True)


def _change(old: Rule, rule: Rule, source: str) -> Change:
    fields: dict[str, Any] = {"enforced": rule.enforced}
    why = f'{_WHY} It enforces "{rule.text}"'
    if rule.text != old.text:
        fields |= {"text": rule.text, "worded_by": None}
        why += f' That is made from its `match`, and replaces "{old.text}"'
    if rule.match != old.match:
        fields["match"] = rule.match.as_dict()
    return rewrite("Enforce", rule, edit_rule(source, **fields), why)


def _enforced(workspace: Workspace, old: Rule, ask: bool) -> Rule:
    rule = replace(old, enforced="ask" if ask else True)
    if provisos := provisos_of(rule):
        raise PolicyError(
            f"{rule.id} has a proviso that no guardrail can test, so it stays advice:\n"
            f'  "{provisos[0]}"\n'
            "To enforce it, take that out of its text, or say it in its `match` with `unless`."
        )
    if not can_be_enforced(rule):
        reasons = "".join(f"\n  {name}: {why}" for name, why in refusals(rule).items())
        raise PolicyError(f"No guardrail can state {rule.id} exactly, so it stays advice:{reasons}")
    if rule.match.tool and not says_its_match(rule):
        bounded = replace(rule, match=_with_stated_bounds(workspace, rule))
        rule = bounded if can_be_enforced(bounded) else rule
    rule = with_text_from_match(rule)
    if rule == old:
        raise PolicyError(f"{rule.id} is marked as enforced already.")
    if len(rule.text) > MAX_TEXT:
        raise PolicyError(
            f"The `match` of {rule.id} takes more than {MAX_TEXT} characters to say, and an "
            "enforced rule's text must say it all. Split it into two rules."
        )
    return rule


def _with_stated_bounds(workspace: Workspace, rule: Rule) -> Match:
    """The rule's `match` with the bounds in its text, where the stored calls agree with them."""
    with Store.scratch(workspace.store_path) as store:
        evidence = store.evidence()
    others = tuple(each for each in rule.match.where if each.test not in BOUNDS)
    unbounded = replace(rule.match, where=others)
    items = in_scope(rule.scope, (*evidence.corrected, *evidence.uncorrected))
    calls = list(filter(unbounded.applies_to, items))
    corrected = [call for call in calls if call.outcome == rule.action]
    allowed = [call for call in calls if call.outcome in ("kept", "restored")]
    where = [with_stated_bound(each, [rule.text], corrected, allowed) for each in rule.match.where]
    if unbounded == rule.match and (stated := bound_in(rule.text, corrected, allowed)):
        where.append(stated)
    return replace(rule.match, where=tuple(where))


def _not_yet_active(workspace: Workspace, state: State, given: str) -> tuple[Rule, list[str]]:
    """The rule, and the ids that it replaces."""
    proposal = state.proposals.get(find_id(given, state.proposals) or "")
    if proposal and proposal.added:
        return proposal.added, proposal.removed_ids("replaces")
    candidates = stored_candidates(workspace, state)
    candidate = candidates.get(find_id(given, candidates) or "")
    if not candidate:
        raise InputError(
            f"No rule or stored candidate has the id {given!r}. `prefpolicy show` lists the rules, "
            "and `prefpolicy propose FILE` stores an export's candidates."
        )
    if candidate.status != "ready":
        raise PolicyError(f"{candidate.rule.id} is {candidate.status}: {candidate.reason}")
    return with_evidence(candidate, today()), [candidate.replaces]

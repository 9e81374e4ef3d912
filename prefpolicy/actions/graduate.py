"""Propose that a rule be enforced."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from prefpolicy.actions.planning import stored_candidates
from prefpolicy.actions.proposals import open_for_review
from prefpolicy.clock import today
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.evidence.event import Event
from prefpolicy.git.state import State, state_for_writing
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.guardrails.render import can_be_enforced, refusals
from prefpolicy.outputs.guardrails.wording import unstated_proviso
from prefpolicy.plan.change import rewrite
from prefpolicy.plan.proposal import PlannedProposal, find_id, proposal_id, with_evidence
from prefpolicy.plan.stated import making_room
from prefpolicy.policy.rule import Rule
from prefpolicy.policy.rulefile import edit_rule

_WHY = "Once this is merged, `prefpolicy render` also offers the rule as a guardrail."


def graduate(
    workspace: Workspace, given: str, *, ask: bool = False
) -> tuple[PlannedProposal, Rule]:
    """An active rule gets a proposal to change it. Any other is proposed as enforced.

    With `ask`, its guardrail routes a call to a person's approval instead of denying it.
    """
    with workspace.lock():
        state = state_for_writing(workspace)
        if name := find_id(given, state.policy.by_id):
            rule = _enforced(state.policy.by_id[name], ask)
            source = edit_rule(state.policy.sources[name], enforced=rule.enforced)
            planned = PlannedProposal(
                proposal_id("enforce", rule), rewrite("Enforce", rule, source, _WHY), rule
            )
        else:
            rule, replaces = _not_yet_active(workspace, state, given)
            rule = _enforced(rule, ask)
            others = (each for each in state.proposals.values() if each.id != rule.id)
            reserved = [name for each in others for name in each.before]
            planned = making_room(rule, state.policy, replaces, reserved)
        open_for_review(workspace, state, [planned])
        for other in _overruled(rule, state.policy.rules):
            workspace.notify(
                f"Warning: the guardrail will also catch what {other.id} is about, since it knows "
                "no other rule. To spare that, add it under `unless` in this rule's `match`."
            )
        return planned, rule


def _overruled(rule: Rule, rules: Sequence[Rule]) -> Iterator[Rule]:
    """The rules that want something else for senders or subjects that `rule` covers."""
    own = rule.match.senders or (f"someone@{rule.match.domain}",)
    for other in rules:
        match = other.match
        if other.action in (None, rule.action) or match.tool:
            continue
        senders = match.senders or ((f"someone@{match.domain}",) if match.domain else own)
        subject = (match.subject or rule.match.subject).replace("*", "")
        source = match.source or rule.match.source
        mail = (Event("seen", sender=each, subject=subject, source=source) for each in senders)
        if any(rule.match.applies_to(each) and match.applies_to(each) for each in mail):
            yield other


def _enforced(old: Rule, ask: bool) -> Rule:
    rule = replace(old, enforced="ask" if ask else True)
    if rule == old:
        raise PolicyError(f"{rule.id} is marked as enforced already.")
    if rule.match and not ask and (proviso := unstated_proviso(rule, strict=True)):
        instead = " Or pass --ask, and a person decides each time." * (rule.action == "reject")
        raise PolicyError(
            f'The text of {rule.id} says more than its `match`: "{proviso}". A guardrail reads '
            "only `match`, and would ignore that. Add the condition in the rule's file, as in "
            f'`unless: {{subject: "*FAILED*"}}` inside `match`, or reword its text.{instead}'
        )
    if not can_be_enforced(rule):
        reasons = "".join(f"\n  {name}: {why}" for name, why in refusals(rule).items())
        raise PolicyError(f"No guardrail can state {rule.id} exactly, so it stays advice:{reasons}")
    return rule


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

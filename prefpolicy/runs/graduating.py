"""Find the rule that `graduate` names, and plan the proposal that enforces it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from prefpolicy.clock import today
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.learn.candidate import in_scope
from prefpolicy.learn.matches.stated import bound_in, with_stated_bound
from prefpolicy.llm.study.enforcing import Project
from prefpolicy.outputs.files import read_text_file, real
from prefpolicy.outputs.guardrails.render import can_be_enforced, formats_for, refusals
from prefpolicy.outputs.handwritten import by_hand, instructions_by_line
from prefpolicy.policy.change import rewrite
from prefpolicy.policy.checkable import check_of, is_worded_ban
from prefpolicy.policy.conflict import clash
from prefpolicy.policy.guardrail_text import says_its_match, with_text_from_match
from prefpolicy.policy.match import BOUNDS, Match
from prefpolicy.policy.proviso import provisos_of
from prefpolicy.policy.rule import FIELDS, GLOBAL, MAX_TEXT, Rule
from prefpolicy.policy.rulefile import dump_rule, edit_rule
from prefpolicy.policy.yamlio import decode
from prefpolicy.proposals.instructions import handwritten_files
from prefpolicy.proposals.plan.proposal import (
    Proposal,
    find_id,
    planned,
    proposal_id,
    with_evidence,
)
from prefpolicy.proposals.plan.stated import checked, making_room, stated_rule
from prefpolicy.proposals.plan.use import Usage
from prefpolicy.proposals.state import State
from prefpolicy.runs.personal import personal_if_readable
from prefpolicy.runs.planning import stored_candidates
from prefpolicy.steps.step import Step
from prefpolicy.store.store import Store
from prefpolicy.text.safe import shorten

How: TypeAlias = Literal["deny", "ask", "remind"]
#: How many lines on each side of a hand-written one tell a model what it means.
_AROUND = 10
#: What a commit or a push runs by itself needs no reminder.
_GIT_HOOK = re.compile(r"\.\w+/pre-(?:commit|push)|\.?(?:lefthook|pre-commit-config)\.ya?ml")


class Target(NamedTuple):
    """The rule to enforce, as it is now."""

    rule: Rule
    #: If it is not active yet, the ids that it replaces.
    replaces: tuple[str, ...] = ()
    #: If it is written by hand, the lines around it.
    context: str = ""


def find_target(workspace: Workspace, state: State, given: str, start: Path) -> Target:
    """`given` is an id, or `FILE:LINE` from the folder `start`."""
    if name := find_id(given, state.policy.by_id):
        return Target(state.policy.by_id[name])
    if place := re.fullmatch(r"(.+):(\d{1,9})", given):
        return _written_at(workspace, state, start / place[1], int(place[2]))
    proposal = state.proposals.get(find_id(given, state.proposals) or "")
    if proposal and proposal.added:
        return Target(proposal.added, tuple(proposal.removed_ids("replaces")))
    personal = personal_if_readable(workspace)
    if personal and (name := find_id(given, [rule.id for rule in personal.active])):
        raise PolicyError(f"{name} is just for you, and only a project's rules can be enforced.")
    candidates = stored_candidates(workspace, state)
    candidate = candidates.get(find_id(given, candidates) or "")
    if not candidate:
        raise InputError(
            f"No rule or stored candidate has the id {given!r}. `prefpolicy show` lists the rules, "
            "and a hand-written one is named by its line, as in CLAUDE.md:12."
        )
    if candidate.status != "ready":
        raise PolicyError(f"{candidate.rule.id} is {candidate.status}: {candidate.reason}")
    return Target(with_evidence(candidate, today()), (candidate.replaces,))


def _written_at(workspace: Workspace, state: State, path: Path, line: int) -> Target:
    """The line is counted in the checkout. Its words must be on the base, where teammates read."""
    top = real(workspace.repository.top)
    files = (each for each in handwritten_files(workspace, state.base) if each.is_committed)
    file = next((each for each in files if top / each.path == real(path)), None)
    if not file:
        raise InputError(
            f"{path} is no agent's instruction file on `{workspace.base_branch}`. Commit it there, "
            "or state the rule with `prefpolicy add` and graduate that."
        )
    text = read_text_file(real(path)).text
    lines = instructions_by_line(text)
    if line not in lines:
        nearest = min(lines, key=lambda each: abs(each - line), default=0)
        hint = (
            f' The nearest is at line {nearest}: "{shorten(lines[nearest], 80)}"' if lines else ""
        )
        raise InputError(
            f"{path}:{line}: no hand-written instruction starts here.{hint} "
            "A line that prefpolicy wrote is graduated by its rule's id."
        )
    if lines[line] not in instructions_by_line(file.text).values():
        raise InputError(f"{path}:{line} is not on `{workspace.base_branch}`. Commit it first.")
    rule = stated_rule(shorten(lines[line], MAX_TEXT), file.scope, (), file.paths)
    same = (
        each
        for each in state.policy.rules
        if each.id == rule.id
        or (each.scope in (rule.scope, GLOBAL) and clash(each, rule) == "duplicate")
    )
    around = by_hand(text).split("\n")[max(line - 1 - _AROUND, 0) : line + _AROUND]
    rule = next(same, replace(rule, date=today(), written_in=file.path))
    return Target(rule, context="\n".join(shorten(each, MAX_TEXT) for each in around))


def survey_project(workspace: Workspace, steps: Sequence[Step]) -> Project:
    base = workspace.base()
    files = workspace.git.fields("ls-tree", "-r", "-z", "--full-tree", "--name-only", base)
    found = workspace.git.blobs(f"{base}:{path}" for path in files if _GIT_HOOK.fullmatch(path))
    hooks = {name.partition(":")[2]: decode(content) for name, content in found.items()}
    return Project(steps, files, hooks)


def refuse_provisos(rule: Rule) -> None:
    if provisos := provisos_of(rule):
        raise PolicyError(
            f"{rule.id} has a proviso that no guardrail can test, so it stays advice:\n"
            f'  "{provisos[0]}"\n'
            "To enforce it, take that out of its text, or say it in its `match` with `unless`."
        )


def enforced(workspace: Workspace, rule: Rule, how: How | None, *, is_drafted: bool) -> Rule:
    """`rule`, which has its `steps` or its `match`, as the proposal will have it.

    A rule whose check was made from its words keeps them, as they may say what to do instead.
    """
    is_new = is_drafted or bool(rule.steps)
    is_worded = is_new or is_worded_ban(rule)
    how = how or ("remind" if is_new or rule.enforced == "remind" else "deny")
    if rule.steps and how != "remind":
        raise InputError(f"A rule with steps only reminds. Leave out --{how}.")
    if how == "remind" and not check_of(rule):
        raise PolicyError(f"{rule.id} is no ban on Bash or Edit, so no hook can remind of it.")
    new = replace(rule, enforced=True if how == "deny" else how)
    if is_worded or how == "remind":
        return new
    return _as_guardrail(workspace, new, keeps_match=_has_chosen_match(workspace, rule))


def _has_chosen_match(workspace: Workspace, rule: Rule) -> bool:
    """Whether a person has had its `match` enforced, or has changed it since the rule was added."""
    history = workspace.history(workspace.base())
    arrival = history.arrival(rule.id)
    first = (arrival and history.rule_at(arrival)) or rule
    return rule.has_guardrail or first.match != rule.match


def _as_guardrail(workspace: Workspace, rule: Rule, *, keeps_match: bool) -> Rule:
    if not can_be_enforced(rule):
        refused = refusals(rule)
        reasons = "".join(
            f"\n  {name}: {refused[name]}" for name in formats_for(rule) if name in refused
        )
        raise PolicyError(f"No guardrail can state {rule.id} exactly, so it stays advice:{reasons}")
    if rule.match.tool and not keeps_match and not says_its_match(rule):
        bounded = replace(rule, match=_with_stated_bounds(workspace, rule))
        rule = bounded if can_be_enforced(bounded) else rule
    rule = with_text_from_match(rule)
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


def proposal_for(state: State, target: Target, rule: Rule, replayed: str, usage: Usage) -> Proposal:
    """The proposal to change or to add the rule. `replayed` tells its reviewer what logs showed."""
    old, policy = target.rule, state.policy
    checked(rule.id, dump_rule(rule))
    why = " ".join(filter(None, [_effect(old, rule), replayed]))
    if old.id not in policy.by_id:
        waiting = state.proposals.values()
        why = why if check_of(rule) else ""
        return making_room(rule, policy, target.replaces, waiting, usage, why, for_review=True)
    changed = (name for name in FIELDS if getattr(rule, name) != getattr(old, name))
    source = edit_rule(policy.sources[old.id], **{name: rule.written(name) for name in changed})
    return planned(proposal_id("enforce", rule), rewrite("Enforce", rule, source, why), policy)


def _effect(old: Rule, rule: Rule) -> str:
    if (check := check_of(rule)) and not (rule.has_guardrail and says_its_match(rule)):
        met = {"remind": "is reminded", "ask": "must ask"}.get(str(rule.enforced), "is stopped")
        return f"Once this is merged, an agent that breaks this {met}: {check.in_words()}."
    hooks = "the agents' hooks enforce the rule, and " if check else ""
    effect = (
        f"Once this is merged, {hooks}`prefpolicy render` also offers the rule as a guardrail. "
        f'It enforces "{rule.text}"'
    )
    if rule.text != old.text:
        effect += f' That is made from its `match`, and replaces "{old.text}"'
    return effect

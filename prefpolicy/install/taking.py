"""`accept --mine`: check the proposal, and move it to the personal policy, made if need be."""

import shlex
from dataclasses import replace
from typing import NamedTuple

from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.install.personal import personal_for_writing
from prefpolicy.policy.match import casefold
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.proposals.commits import BaseCommit
from prefpolicy.proposals.plan.proposal import Proposal, find_id
from prefpolicy.proposals.state import (
    delete_local_branch,
    not_open_error,
    open_id,
    state_for_writing,
)
from prefpolicy.proposals.taking import as_personal, commit_personal
from prefpolicy.runs.logs import own_project
from prefpolicy.runs.personal import Personal, same_in_project
from prefpolicy.runs.usage import stored_usage


class Taken(NamedTuple):
    proposal: Proposal
    is_published: bool
    personal: Personal
    rule: Rule
    made: BaseCommit


def take(
    workspace: Workspace, given: str, evict: str | None, ask_first: bool, **edits: str
) -> Taken:
    """No dismissal is recorded, so teammates can still propose the same rule."""
    with workspace.lock():
        state = state_for_writing(workspace)
        proposal = state.proposals.get(open_id(state, given) or "")
        if not proposal:
            if name := find_id(given, state.policy.sources):
                raise PolicyError(f"That is known: the project has merged it, as {name}.")
            raise not_open_error(given, state)
        here = own_project(workspace)
        rule = replace(as_personal(proposal, edits.get("text")), scope=here)
        scope = casefold(edits.get("scope", here))
        if scope not in (GLOBAL, casefold(here)):
            raise InputError(
                "With --mine, a rule is for this project or, with --scope global, for all of "
                "yours. Nothing was changed."
            )
        learned_in = proposal.added.scope if proposal.added else GLOBAL
        if "scope" not in edits and casefold(learned_in) not in (GLOBAL, casefold(here)):
            raise InputError(
                f"{proposal.id} is for {learned_in}, and this project is {here}. Nothing was "
                f"changed. Add `--scope {shlex.quote(here)}` to have it here, or `--scope global`."
            )
        if same := same_in_project(workspace, [rule]).get(rule.id):
            raise PolicyError(f'That is known: the project has {same.id}, "{same.sentence}"')
        personal = personal_for_writing(workspace)
        rule = replace(rule, scope=GLOBAL if scope == GLOBAL else personal.project)
        usage = stored_usage(workspace, personal)
        made = commit_personal(
            personal.workspace, proposal.added or rule, rule, usage, evict, ask_first=ask_first
        )
        delete_local_branch(workspace, state, proposal)
    return Taken(proposal, proposal.id in state.published, personal, rule, made)

"""`forget`: drop an active entry by one commit."""

from prefpolicy.errors import InputError
from prefpolicy.git.commits import Committed, commit_to_base
from prefpolicy.git.workspace import Workspace
from prefpolicy.plan.change import removal
from prefpolicy.plan.proposal import find_id
from prefpolicy.policy.keys import full_key
from prefpolicy.policy.match import fold
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import GLOBAL, Rule


def forget(workspace: Workspace, given: str, project: str | None, reason: str) -> Committed:
    with workspace.lock():
        policy = workspace.policy()
        rules = _with_key(policy, given, project)
        if not rules:
            name = find_id(given, policy.sources)
            if not name:
                raise InputError(
                    f"No active entry has the id or key {given!r}. `prefpolicy show` lists them."
                )
            rules = [policy.by_id.get(name) or Rule(id=name, text=name)]
        change = removal("Forget", rules, reason or "Forgotten by a person.")
        [commit] = commit_to_base(workspace, [change])
        return Committed(commit, change, policy)


def _with_key(policy: Policy, key: str, project: str | None) -> list[Rule]:
    in_scope = [rule for rule in policy.rules if fold(rule.scope) == fold(project or GLOBAL)]
    key = full_key(full_key(key, in_scope), policy.rules)
    anywhere = [rule for rule in policy.rules if rule.key and fold(rule.key) == fold(key)]
    here = [rule for rule in anywhere if rule in in_scope]
    if anywhere and not here:
        scopes = ", ".join(sorted({rule.scope for rule in anywhere}))
        raise InputError(f"{key} is set only for: {scopes}. Name one with --project.")
    return here

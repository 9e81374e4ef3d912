import click

from prefpolicy.cli.changes import report_commit, report_personal_commit
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import project_option
from prefpolicy.cli.terminal import asking_if_ambiguous
from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.delivery import Delivery, refuse_doubts
from prefpolicy.outputs.handwritten import says
from prefpolicy.policy.change import Change, removal, repair
from prefpolicy.policy.match import casefold
from prefpolicy.policy.policy import Policy, full_key
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.proposals.commits import BaseCommit, commit_to_base
from prefpolicy.proposals.plan.proposal import find_id
from prefpolicy.runs.personal import Personal, personal_if_readable
from prefpolicy.sync.committed import fetch_history


@click.command("forget")
@click.argument("entry", metavar="ID-OR-KEY")
@project_option("The project whose setting KEY is.")
@click.option("--reason", metavar="TEXT", default="", help="Why, for `history`.")
@pass_app
def command(app: App, entry: str, project: str | None, reason: str) -> None:
    """Drop an entry by one commit.

    This works also where later edits would make `git revert` conflict. A key that ends in always
    or never drops its whole list; give an id to drop one item. Of an entry that both the project
    and your personal policy have, yours is dropped first.

    \b
    Examples:
      prefpolicy forget use-pnpm
      prefpolicy forget code.line_length --project web
    """
    workspace = app.workspace()
    asking_if_ambiguous(lambda given: _forget_in_either(workspace, given, project, reason), entry)


def _forget_in_either(workspace: Workspace, given: str, project: str | None, reason: str) -> None:
    personal = personal_if_readable(workspace)
    if not personal or not (rules := _personal_entries(workspace, personal, given, project)):
        report_commit(workspace, _forget(workspace, given, project, reason))
        return
    mine, change = personal.workspace, removal("Forget", rules, reason or "Forgotten by a person.")
    with mine.lock():
        policy = mine.policy()
        [commit] = commit_to_base(mine, [change])
    report_personal_commit(workspace, personal, BaseCommit(commit, change, policy))
    if rules[0].id in workspace.policy().sources:
        workspace.notify("The project has it too. The same command would now drop that.")


def _personal_entries(
    workspace: Workspace, personal: Personal, given: str, project: str | None
) -> list[Rule]:
    """Those that apply in this project and that `given` names."""
    active, shared = personal.active, workspace.policy()
    key = casefold(full_key(given, [*active, *shared.rules]))
    keyed = [rule for rule in active if casefold(rule.key or "") == key and key]
    keyed = [rule for rule in keyed if casefold(rule.scope) == casefold(project or rule.scope)]
    if keyed or any(casefold(rule.key or "") == key for rule in shared.rules):
        return [rule for rule in keyed if rule.scope == keyed[0].scope]
    name = find_id(given, {*(rule.id for rule in active), *shared.sources})
    return [rule for rule in active if rule.id == name]


def _forget(workspace: Workspace, given: str, project: str | None, reason: str) -> BaseCommit:
    with workspace.lock():
        delivery = Delivery.at(workspace, workspace.base())
        fetch_history(delivery, workspace.policy())
        policy = workspace.policy()
        rules = _with_key(policy, given, project)
        if not rules and (name := find_id(given, policy.sources)):
            rules = [policy.by_id.get(name) or Rule(id=name, text=name)]
        if rules:
            change = removal("Forget", rules, reason or "Forgotten by a person.")
        else:
            change = _repair_of_leftover_line(delivery, policy, given)
        [commit] = commit_to_base(workspace, [change])
        for path, text in delivery.by_hand().items():
            if any(says(text, rule) for rule in rules):
                workspace.notify(f"The hand-written part of {path} says it too. Delete it there.")
        return BaseCommit(commit, change, policy)


def _repair_of_leftover_line(delivery: Delivery, policy: Policy, given: str) -> Change:
    """The repair for a rule whose file has gone while an output still has its line."""
    holders: dict[str, list[str]] = {}
    for path, edits in delivery.read_back(policy).items():
        for rule_id in {edit.rule.id for edit in edits if edit.rule}:
            holders.setdefault(rule_id, []).append(path)
    if name := find_id(given, holders):
        mended = delivery.mend(policy)
        refuse_doubts(mended.doubts)
        for note in mended.notes:
            delivery.workspace.notify(note)
        return repair(holders[name], mended.sources, mended.notes)
    raise InputError(f"No active entry has the id or key {given!r}. `prefpolicy show` lists them.")


def _with_key(policy: Policy, key: str, project: str | None) -> list[Rule]:
    in_scope = [
        rule for rule in policy.rules if casefold(rule.scope) == casefold(project or GLOBAL)
    ]
    key = full_key(full_key(key, in_scope), policy.rules)
    anywhere = [rule for rule in policy.rules if rule.key and casefold(rule.key) == casefold(key)]
    here = [rule for rule in anywhere if rule in in_scope]
    if anywhere and not here:
        scopes = ", ".join(sorted({rule.scope for rule in anywhere}))
        raise InputError(f"{key} is set only for: {scopes}. Name one with --project.")
    return here

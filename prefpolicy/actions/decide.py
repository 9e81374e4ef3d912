"""A person's decisions: accept, dismiss and forget."""

from dataclasses import dataclass

from prefpolicy.clock import now, today
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.git.commits import advance_base, commit_to_base, require_valid
from prefpolicy.git.journal import JOURNAL
from prefpolicy.git.remote import Remote
from prefpolicy.git.state import State, read_state
from prefpolicy.git.workspace import Workspace
from prefpolicy.plan.acceptance import acceptance
from prefpolicy.plan.change import Change, removal
from prefpolicy.plan.proposal import Proposal, carried_over, find_id, with_evidence
from prefpolicy.policy.dismissal import Dismissal
from prefpolicy.policy.match import fold
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import GLOBAL, Rule


@dataclass(frozen=True)
class Committed:
    commit: str
    change: Change
    #: The policy before the commit.
    before: Policy


def current_state(workspace: Workspace) -> State:
    """The state for a command that writes, which may complete a shallow clone to get it."""
    workspace.git.require_identity()
    Remote(workspace).complete()
    return read_state(workspace)


def accept(workspace: Workspace, given: str, **edits: str) -> Committed | None:
    """None if it has been merged already."""
    with workspace.lock():
        state = current_state(workspace)
        proposal = state.proposals.get(_open_id(state, given) or "")
        if not proposal:
            name = find_id(given, {*state.policy.sources, *state.branches} - set(state.dismissals))
            if edits or not name or not _is_merged(state, name):
                raise _not_open(given, state)
            if here := name in state.branches and state.branches[name].local:
                _delete_local(workspace, state, here)
            return None
        others = [each for each in state.proposals.values() if each is not proposal]
        change = acceptance(proposal, state.policy, others, **edits)
        if proposal.ours and proposal.fork == state.base and change == proposal.change:
            # The very commit, so that a forge sees its pull request merged once this is pushed.
            require_valid(state.policy, change)
            advance_base(workspace, commit := proposal.tip)
        else:
            [commit] = commit_to_base(workspace, [change])
        _delete_local(workspace, state, proposal)
        return Committed(commit, change, state.policy)


def dismiss(workspace: Workspace, given: str, reason: str, *, push: bool = True) -> Dismissal:
    """Refuse an open proposal, or a candidate that has not been proposed yet."""
    with workspace.lock():
        if push:
            Remote(workspace).refresh()
        state = current_state(workspace)
        name = _open_id(state, given)
        if name:
            rule = state.proposals[name].added
        elif find_id(given, state.dismissals):
            name, rule = str(find_id(given, state.dismissals)), None
        else:
            rule = _unproposed(workspace, state, given)
            name = rule.id
        dismissal = state.dismissals.get(name)
        if not dismissal:
            person = workspace.git.text("var", "GIT_AUTHOR_IDENT").partition(" <")[0]
            dismissal = Dismissal(name, rule, now(), person, reason)
            state.journal.dismiss(dismissal)
        branch = state.branches.get(name)
        if branch and branch.open:
            _delete_local(workspace, state, branch.open)
        if push and (state.journal.fetched or (branch and branch.fetched)):
            _tell_remote(workspace, name if branch and branch.fetched else None)
        elif push and workspace.git.resolve(workspace.tracking(workspace.base_branch)):
            workspace.notify(
                "Other clones will not know of this until you run "
                f"`git push {workspace.config.remote} {JOURNAL}`."
            )
        return dismissal


def undo_dismissal(workspace: Workspace, given: str, *, push: bool = True) -> str:
    with workspace.lock():
        if push:
            Remote(workspace).refresh()
        state = current_state(workspace)
        name = find_id(given, state.dismissals)
        if not name:
            raise InputError(f"{given!r} is not dismissed. `prefpolicy history` lists what is.")
        state.journal.undo(name)
        if push and state.journal.fetched:
            _tell_remote(workspace, None)
        return name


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
    anywhere = [rule for rule in policy.rules if rule.key and fold(rule.key) == fold(key)]
    here = [rule for rule in anywhere if fold(rule.scope) == fold(project or GLOBAL)]
    if anywhere and not here:
        scopes = ", ".join(sorted({rule.scope for rule in anywhere}))
        raise InputError(f"{key} is set only for: {scopes}. Name one with --project.")
    return here


def _open_id(state: State, given: str) -> str | None:
    """The one proposal to change an active entry also answers to that entry's id."""
    if name := find_id(given, state.proposals):
        return name
    entry = find_id(given, state.policy.sources)
    about = [each.id for each in state.proposals.values() if each.rule and each.main_file == entry]
    return about[0] if len(about) == 1 else None


def _is_merged(state: State, name: str) -> bool:
    """Whether a proposal that is not open is in force, rather than merged and since dropped."""
    branch = state.branches.get(name)
    landed = branch and (branch.local or branch.fetched)
    return name in state.policy.sources or bool(landed and not carried_over(landed, state.policy))


def _not_open(given: str, state: State) -> InputError:
    if name := find_id(given, state.policy.sources):
        return InputError(f"{name} is active already. `prefpolicy forget {name}` drops it.")
    if name := find_id(given, state.dismissals):
        return InputError(f"{name} was dismissed. `prefpolicy dismiss --undo {name}` reopens it.")
    return InputError(
        f"No open proposal has the id {given!r}. `prefpolicy review` lists them; "
        "`git fetch` first if it was proposed elsewhere."
    )


def _unproposed(workspace: Workspace, state: State, given: str) -> Rule:
    from prefpolicy.actions.scan import stored_candidates

    if not find_id(given, state.policy.sources):
        candidates = stored_candidates(workspace, state)
        if name := find_id(given, candidates):
            return with_evidence(candidates[name], today())
    raise _not_open(given, state)


def _delete_local(workspace: Workspace, state: State, decided: Proposal) -> None:
    here = state.branches[decided.id].local
    if not here:
        return
    if here.branch in workspace.branches_in_use():
        workspace.notify(f"{here.branch} is checked out, so it was kept.")
    elif here.disposable or (here.tip == decided.tip and here.only_rules):
        workspace.git.move(here.branch, None, here.tip)
        if not here.disposable:
            workspace.notify(f"Deleted {here.branch}, which was at {here.tip[:10]}.")
    else:
        workspace.notify(f"{here.branch} holds other work, so it was kept.")


def _tell_remote(workspace: Workspace, dismissed: str | None) -> None:
    """The decision is safe here already, so failing to share it is only a notice."""
    from prefpolicy.actions.publish import share_decision

    try:
        share_decision(workspace, dismissed)
    except PolicyError as error:
        workspace.notify(
            f"{error}\nIt is recorded here, and the next `propose --pr` or `--push` shares it."
        )

"""Everything that has been decided or is waiting, read from git alone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from prefpolicy.apply.arrivals import arrivals
from prefpolicy.apply.branches import Branch, read_branches
from prefpolicy.apply.journal import Journal
from prefpolicy.apply.remote import Remote
from prefpolicy.apply.workspace import Workspace
from prefpolicy.mine.candidate import Precedent
from prefpolicy.plan.proposal import Proposal
from prefpolicy.policy.dismissal import Dismissal
from prefpolicy.policy.policy import Policy


@dataclass(frozen=True)
class State:
    base: str
    policy: Policy
    journal: Journal
    branches: Mapping[str, Branch]
    #: The proposals that wait for a decision.
    proposals: Mapping[str, Proposal]
    dismissals: Mapping[str, Dismissal]
    #: One for each id that has ever been active, proposed or dismissed.
    precedents: list[Precedent]


def read_state(workspace: Workspace, *, publishing: bool = False) -> State:
    """With `publishing`, the base is the remote's, so no unpushed commit leaves with a rule."""
    Remote(workspace).require_complete()
    base = local = workspace.base()
    if publishing:
        base = workspace.git.resolve(workspace.tracking(workspace.base_branch)) or local
    policy = workspace.policy(base)
    journal = Journal(workspace)
    dismissals = journal.dismissals()
    branches = read_branches(workspace, base, remote_first=publishing)
    proposals = {
        name: each.open for name, each in branches.items() if each.open and name not in dismissals
    }
    weakest_first = [
        *_dropped(workspace, base, policy),
        *(
            Precedent(each.rule, "dismissed", each.when, each.reason)
            for each in dismissals.values()
            if each.rule
        ),
        *(_active(workspace, local, workspace.policy(local)) if local != base else ()),
        *(
            Precedent(each.added, "proposed", untouched=each.ours)
            for each in proposals.values()
            if each.added
        ),
        *_active(workspace, base, policy),
    ]
    precedents = list({each.rule.id: each for each in weakest_first}.values())
    return State(base, policy, journal, branches, proposals, dismissals, precedents)


def _active(workspace: Workspace, base: str, policy: Policy) -> Iterator[Precedent]:
    since = arrivals(workspace, base, policy.by_id)
    for rule in policy.rules:
        yield Precedent(rule, "known", since.get(rule.id, ""))


def _dropped(workspace: Workspace, base: str, policy: Policy) -> Iterator[Precedent]:
    history = workspace.history(base)
    for rule_id, last in history.latest().items():
        if rule_id not in policy.sources and (rule := history.rule_at(last)):
            yield Precedent(rule, "dropped", last.when, last.why)

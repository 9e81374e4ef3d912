"""The open proposals and all past decisions, read from git alone."""

import datetime
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from prefpolicy.clock import timestamp
from prefpolicy.errors import InputError
from prefpolicy.git.history import History
from prefpolicy.git.workspace import Workspace
from prefpolicy.learn.candidate import PastRule
from prefpolicy.policy.dismissal import Dismissal, is_hashed, private_name
from prefpolicy.policy.policy import Policy
from prefpolicy.proposals.branches import Branch, read_branches
from prefpolicy.proposals.journal.journal import Journal
from prefpolicy.proposals.plan.proposal import Proposal, find_id
from prefpolicy.proposals.remote import Remote

#: The reflog entries of `accept`, and of `git merge` with a proposal.
_PROMOTION = re.compile(
    r"prefpolicy|merge (?:[0-9a-f]{7,}|\S*prefpolicy/rule/(?P<id>\S+)): Fast-forward"
)


@dataclass(frozen=True)
class State:
    base: str
    policy: Policy
    journal: Journal
    branches: Mapping[str, Branch]
    #: The proposals that wait for a decision.
    proposals: Mapping[str, Proposal]
    dismissals: Mapping[str, Dismissal]
    #: A rule can be here more than once, such as dropped and proposed again. The last counts.
    all_statuses: list[PastRule]

    @cached_property
    def past_rules(self) -> list[PastRule]:
        """One for each id that has ever been active, proposed or dismissed."""
        return list({each.rule.id: each for each in self.all_statuses}.values())

    @property
    def published(self) -> set[str]:
        """The proposals that the remote had when it was last fetched."""
        return {name for name, each in self.branches.items() if each.fetched}

    def after(self, withdrawn: Collection[str], opened: Mapping[str, Proposal]) -> Self:
        """The state that the next run would read, if this one made these changes."""
        kept = {name: each for name, each in self.proposals.items() if name not in withdrawn}
        all_statuses = [
            each
            for each in self.all_statuses
            if each.status != "proposed" or each.rule.id not in withdrawn
        ]
        all_statuses += _proposed(opened)
        return replace(self, proposals={**kept, **opened}, all_statuses=all_statuses)


def read_state(workspace: Workspace, *, publishing: bool = False) -> State:
    """With `publishing`, use the remote's base, so that proposals carry no unpushed commit."""
    Remote(workspace).require_complete()
    base = local = workspace.base()
    if publishing:
        base = workspace.git.resolve(workspace.tracking(workspace.base_branch)) or local
    policy = workspace.policy(base)
    journal = Journal(workspace)
    branches = read_branches(workspace, base, remote_first=publishing)
    dropped = journal.dropped()
    dismissals = journal.dismissals() | _known_by_hash_alone(dropped, workspace.history(base))
    for name, branch in branches.items():
        if branch.open and (hashed := dismissals.pop(private_name(name), None)):
            # Another clone dismissed it by a hash. This clone's branch has the id and the rule.
            dismissals[name] = replace(hashed, id=name, rule=branch.open.added, items=())
    proposals = {
        name: each.open for name, each in branches.items() if each.open and name not in dismissals
    }
    weakest_first = [
        *(
            PastRule(each.rule, "dropped", each.when, each.reason)
            for each in dropped.values()
            if each.rule and each.id not in policy.sources
        ),
        *_dropped(workspace, base, policy),
        *(
            PastRule(each.rule, "dismissed", each.when, each.reason)
            for each in dismissals.values()
            if each.rule
        ),
        *(_active(workspace, local, workspace.policy(local)) if local != base else ()),
        *_proposed(proposals),
        *_active(workspace, base, policy),
    ]
    return State(base, policy, journal, branches, proposals, dismissals, weakest_first)


def _known_by_hash_alone(
    dropped: Mapping[str, Dismissal], history: History
) -> dict[str, Dismissal]:
    """Rules that another clone dropped without ever pushing them. Here they count as dismissed."""
    seen = set(map(private_name, history.latest()))
    return {name: each for name, each in dropped.items() if is_hashed(name) and name not in seen}


def _proposed(proposals: Mapping[str, Proposal]) -> Iterator[PastRule]:
    for each in proposals.values():
        if each.added:
            yield PastRule(each.added, "proposed", unedited=each.unedited)


def _active(workspace: Workspace, base: str, policy: Policy) -> Iterator[PastRule]:
    since = arrivals(workspace, base, policy.by_id)
    promotions = _promotions(workspace, base) if since else []
    for rule in policy.rules:
        edit = workspace.history(base).last_edit(rule)
        moves = (when for commit, _, when in promotions if edit and commit == edit.commit)
        edited = min(moves, default=edit.when if edit else "")
        yield PastRule(rule, "known", max(since.get(rule.id, ""), edited))


def _dropped(workspace: Workspace, base: str, policy: Policy) -> Iterator[PastRule]:
    history = workspace.history(base)
    for rule_id, last in history.latest().items():
        if rule_id not in policy.sources and (rule := history.rule_at(last)):
            yield PastRule(rule, "dropped", last.when, last.why)


def arrivals(workspace: Workspace, base: str, rule_ids: Collection[str]) -> dict[str, str]:
    """When each rule became active. For a fast-forward, only the reflog has that time.

    In another clone, or once the reflog has expired, such a rule counts from when it was proposed.
    """
    history = workspace.history(base)
    promotions = _promotions(workspace, base) if rule_ids else []
    times = {}
    for rule_id in rule_ids:
        if added := history.arrival(rule_id):
            moves = (
                when
                for commit, named, when in promotions
                if commit == added.commit or (named == rule_id and when >= added.when)
            )
            times[rule_id] = min(moves, default=added.when)
    return times


def _promotions(workspace: Workspace, base: str) -> list[tuple[str, str | None, str]]:
    """The commit, the proposal if it is named, and the time of each promotion in this clone."""
    return workspace.once(("promotions", base), lambda: list(_read_promotions(workspace)))


def _read_promotions(workspace: Workspace) -> Iterator[tuple[str, str | None, str]]:
    ref = f"refs/heads/{workspace.base_branch}"
    if not workspace.git.resolve(ref):
        return
    form = ("--no-show-signature", "--date=unix", "--format=%H %gd %gs")
    for line in workspace.git.text("log", "--walk-reflogs", *form, ref, "--").split("\n"):
        entry = re.fullmatch(r"(\w+) \S+@\{(\d+)\} (.*)", line)
        if entry and (promotion := _PROMOTION.match(entry[3])):
            moment = datetime.datetime.fromtimestamp(int(entry[2]), datetime.UTC)
            yield entry[1], promotion["id"], timestamp(moment)


def state_for_writing(workspace: Workspace) -> State:
    """Read the state for a command that commits, after fetching what a shallow clone lacks."""
    workspace.git.require_identity()
    Remote(workspace).complete()
    return read_state(workspace)


def open_id(state: State, given: str) -> str | None:
    """The open proposal with this id, or the only one that changes the entry with this id."""
    if name := find_id(given, state.proposals):
        return name
    entry = find_id(given, state.policy.sources)
    about = [each.id for each in state.proposals.values() if each.rule and each.main_file == entry]
    return about[0] if len(about) == 1 else None


def not_open_error(given: str, state: State) -> InputError:
    if name := find_id(given, state.policy.sources):
        return InputError(f"{name} is active already. `prefpolicy forget {name}` drops it.")
    if name := find_id(given, state.dismissals):
        return InputError(f"{name} was dismissed. `prefpolicy dismiss --undo {name}` reopens it.")
    return InputError(
        f"No open proposal has the id {given!r}. `prefpolicy review` lists them; "
        "`git fetch` first if it was proposed elsewhere."
    )


def delete_local_branch(workspace: Workspace, state: State, decided: Proposal) -> None:
    here = state.branches[decided.id].local
    if not here:
        return
    if workspace.repository.is_in_use(here.branch):
        workspace.notify(f"{here.branch} is checked out, so it was kept.")
    elif here.disposable or (here.tip == decided.tip and here.only_rules):
        workspace.git.move(here.branch, None, here.tip)
        if not here.disposable:
            workspace.notify(f"Deleted {here.branch}, which was at {here.tip[:10]}.")
    else:
        workspace.notify(f"{here.branch} holds other work, so it was kept.")

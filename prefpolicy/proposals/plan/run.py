"""Plan one `propose` run: which proposals to open, keep up to date or withdraw."""

import datetime
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from prefpolicy.check.rules import errors_from
from prefpolicy.learn.candidate import THRESHOLD, Candidate, joint_support
from prefpolicy.policy.change import Removal, removal
from prefpolicy.policy.conflict import clash
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule, identity_of
from prefpolicy.policy.rulefile import dump_rule
from prefpolicy.proposals.plan.capacity import Capacity, NoRoom
from prefpolicy.proposals.plan.proposal import (
    Proposal,
    adding,
    carried_over,
    count_own,
    planned,
    proposal_id,
    trim_id,
    with_evidence,
)
from prefpolicy.proposals.plan.use import Usage
from prefpolicy.text.secrets import find_secrets

STATUS_ORDER = ("ready", "proposed", "held", "known", "dismissed", "dropped", "watching")
_TRIM = "The scope is over its cap, so agents do not get every entry."


@dataclass(frozen=True, kw_only=True)
class PlanInput:
    """Everything that one round of planning depends on."""

    policy: Policy
    proposals: Mapping[str, Proposal]
    candidates: Sequence[Candidate]
    #: Active learned rules that the user now goes against, each with the reason.
    contradicted: Sequence[tuple[Rule, str]] = ()
    #: What would bring the committed outputs in step with the rules, if they are not.
    repair: Proposal | None = None
    is_dismissed: Callable[[str], bool]
    #: Proposals that must stay as they are, besides those that a person has edited.
    pinned: Collection[str] = ()
    #: Ids whose branch cannot be reused, because it is checked out or holds a person's work.
    occupied: Collection[str] = ()
    #: The proposals that are on the remote.
    published: Collection[str] = ()
    #: Whether this machine holds a rule's evidence. Another machine may have proposed the rule.
    has_local_evidence: Callable[[Rule], bool]
    usage: Usage = dict
    limit: int
    today: datetime.date


class Withdrawal(NamedTuple):
    """Why a proposal is taken back."""

    #: Names nothing but the base's rules.
    reason: str
    #: May quote evidence or another candidate.
    detail: str = ""

    def __str__(self) -> str:
        return self.detail or self.reason


@dataclass
class Plan:
    #: The proposals of ours that should be open after the run, with what each should hold.
    proposals: dict[str, Proposal] = field(default_factory=dict)
    withdrawn: dict[str, Withdrawal] = field(default_factory=dict)
    candidates: list[Candidate] = field(default_factory=list)


def in_order(candidates: Collection[Candidate]) -> list[Candidate]:
    """By status, and within each the strongest first."""

    def strength(each: Candidate) -> tuple[int, bool, int, str]:
        net = each.count - (each.exceptions or 0)
        return STATUS_ORDER.index(each.status), each.count < THRESHOLD, -net, each.rule.id

    return sorted(candidates, key=strength)


def one_for_each_rule(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Merge the candidates that different miners made for one rule."""

    def rank(each: Candidate) -> tuple[int, bool, int]:
        return STATUS_ORDER.index(each.status), bool(each.doubt), -each.count

    merged: dict[str, Candidate] = {}
    for each in candidates:
        if other := merged.get(each.rule.id):
            each = replace(min(other, each, key=rank), support=joint_support(other, each))
        merged[each.rule.id] = each
    return list(merged.values())


def plan_in_rounds(
    after: Callable[[Collection[str], Mapping[str, Proposal]], PlanInput],
) -> Plan:
    """Plan so that the next run, on the same evidence, has nothing left to do.

    Mining depends on the open proposals: withdrawing one frees its corrections for another rule,
    and opening one explains corrections that had made others look like chance. So each round
    calls `after`, which mines as if the given proposals had been withdrawn and opened.
    """
    withdrawn: dict[str, Withdrawal] = {}
    opened: dict[str, Proposal] = {}
    while True:
        given = after(withdrawn, opened)
        plan = _Planner(given).plan()
        if plan.withdrawn:
            withdrawn |= plan.withdrawn
            continue
        new = {name: each for name, each in plan.proposals.items() if name not in given.proposals}
        opened |= new
        is_full = count_own(given.proposals.values()) + len(new) >= given.limit
        if is_full or not _may_release_held(plan, new):
            break
    candidates = {each.rule.id: each for each in plan.candidates}
    candidates |= {name: each.candidate for name, each in opened.items() if each.candidate}
    return Plan(
        proposals=opened | plan.proposals,
        withdrawn={name: why for name, why in withdrawn.items() if name not in opened},
        candidates=in_order(candidates.values()),
    )


def _may_release_held(plan: Plan, new: Mapping[str, Proposal]) -> bool:
    """Whether another round could release a held candidate. Only rules with a `match` can."""
    held = any(each.status == "held" and each.rule.match for each in plan.candidates)
    return held and any(each.rule and each.rule.match for each in new.values())


class _Planner:
    """Plans one round. If it withdraws anything, the rest of its plan is discarded."""

    def __init__(self, given: PlanInput) -> None:
        self.given = given
        self.policy = given.policy
        self.capacity = Capacity(given.policy, given.proposals.values(), given.usage)
        self.result = Plan()
        self.candidates = {each.rule.id: each for each in given.candidates}
        self.replaced = {each.replaces for each in given.candidates if each.replaces}

    def plan(self) -> Plan:
        adjustable = []
        for proposal in self.given.proposals.values():
            if proposal.unedited and proposal.id not in self.given.pinned:
                adjustable.append(proposal)
            else:
                self.capacity.reserve(proposal)
        self.capacity.evict_last |= self.replaced
        trims, retirements = self._trims(), self._retirements()
        for proposal in adjustable:
            if not proposal.added and not proposal.change.mends:
                self._keep_edit(proposal, {*trims, *retirements})
        self._offer_repair([each.id for each in adjustable if each.change.mends])
        # A policy that is over its cap fails its check, so its trim ignores `max_open`.
        self._open_removals(trims, waits=not self.given.limit)
        for proposal in sorted(adjustable, key=lambda each: each.removed_ids("evicts")):
            if proposal.added:
                self._keep_addition(proposal, proposal.added)
        self._open_removals(retirements, waits=True)
        for candidate in self.given.candidates:
            if candidate.status == "ready":
                self._open(candidate)
        self.result.candidates = in_order(self.candidates.values())
        return self.result

    def _is_full(self) -> bool:
        return (
            count_own({**self.result.proposals, **self.given.proposals}.values())
            >= self.given.limit
        )

    def _offer_repair(self, earlier: Collection[str]) -> None:
        """A repair ignores `max_open`, because agents read the wrong rules until it is merged."""
        given, repair = self.given, self.given.repair
        for name in earlier:
            if not repair or name != repair.id:
                self.result.withdrawn[name] = Withdrawal("the outputs no longer need this repair")
        taken = {*given.proposals, *given.occupied} - set(earlier)
        if repair and given.limit and repair.id not in taken and not given.is_dismissed(repair.id):
            self.result.proposals[repair.id] = repair

    def _trims(self) -> dict[str, Proposal]:
        kept = [rule.id for rule in self.policy.rules if self.given.is_dismissed(trim_id(rule))]
        wanted = (
            planned(trim_id(rule), removal("Trim", [rule], _TRIM), self.policy)
            for rule in self.capacity.excess(kept)
        )
        return {each.id: each for each in wanted}

    def _retirements(self) -> dict[str, Proposal]:
        wanted = (
            planned(proposal_id("retire", rule), removal("Retire", [rule], reason), self.policy)
            for rule, reason in self.given.contradicted
            if rule.id in self.policy.by_id and rule.id not in self.replaced
        )
        return {each.id: each for each in wanted if not self.given.is_dismissed(each.id)}

    def _open_removals(self, wanted: Mapping[str, Proposal], *, waits: bool) -> None:
        for name, proposal in wanted.items():
            taken = name in self.given.proposals or self.capacity.claimed & set(proposal.before)
            if not taken and not (waits and self._is_full()):
                self.result.proposals[name] = proposal
                self.capacity.reserve(proposal)

    def _keep_edit(self, proposal: Proposal, wanted: Collection[str]) -> None:
        """A proposal that changes or removes an active entry."""
        sources = carried_over(proposal, self.policy)
        lapsed = "" if sources else "the entry has since been changed or removed"
        for rule, why in proposal.removes if proposal.id not in wanted else ():
            if why == "trims":
                lapsed = "the scope no longer needs this trim"
            elif rule.id in self.replaced:
                lapsed = "a replacement for the rule has been found"
            elif self.given.has_local_evidence(rule):
                lapsed = "the rule is no longer contradicted"
        if lapsed:
            self.result.withdrawn[proposal.id] = Withdrawal(lapsed)
            return
        updated = planned(proposal.id, replace(proposal.change, sources=sources), self.policy)
        self.result.proposals[proposal.id] = updated
        self.capacity.reserve(updated)

    def _keep_addition(self, proposal: Proposal, rule: Rule) -> None:
        candidate, withdrawn = self.candidates.get(rule.id), self.result.withdrawn
        supported = candidate is not None and candidate.status == "proposed" and not candidate.doubt
        seen = {item.id for item in candidate.support} if candidate else set()
        is_known_here = rule.evidence and (
            rule.cited <= seen or self.given.has_local_evidence(rule)
        )
        if rule.evidence and rule.evidence.people and rule.worded_by and not proposal.is_own:
            is_known_here = False  # We hold copies of a teammate's conversations, not their case.
        replaces = proposal.removed_ids("replaces")
        if is_known_here and (twin := self._twin(rule)):
            withdrawn[proposal.id] = Withdrawal("another rule says this", f"{twin} says this")
            return
        if is_known_here and candidate and supported:
            rule = with_evidence(candidate, rule.date)
            replaces = [candidate.replaces] if candidate.replaces else replaces
        elif is_known_here:
            doubt = (candidate and candidate.doubt) or "its evidence has gone"
            withdrawn[proposal.id] = Withdrawal("its evidence no longer supports it", doubt)
            return
        elif candidate and candidate.count < THRESHOLD and proposal.author and not proposal.is_own:
            reason = f"proposed by {proposal.author.name}, on more evidence than is here"
            self.candidates[rule.id] = replace(candidate, reason=reason)
        if fault := self._fault_on_base(rule, replaces):
            withdrawn[proposal.id] = Withdrawal(fault)
            return
        evicted = [name for name in proposal.removed_ids("evicts") if name not in self.replaced]
        try:
            is_published = proposal.id in self.given.published
            removes = self.capacity.take(rule, replaces, evicted, is_published=is_published)
        except NoRoom as full:
            withdrawn[proposal.id] = Withdrawal(str(full))
            return
        updated = proposal
        if rule != proposal.rule or _names(removes) != _names(proposal.removes):
            updated = adding(rule, removes, self.policy)
        self.result.proposals[proposal.id] = replace(
            updated, candidate=candidate if is_known_here else None
        )

    def _twin(self, rule: Rule) -> str:
        """The active rule or the teammate's proposal that has taken over a model's lesson."""
        if not rule.worded_by:
            return ""
        for name in sorted(self.given.published):
            comes_first = rule.id not in self.given.published or name < rule.id
            is_same = name in self.given.proposals and identity_of(name) == identity_of(rule.id)
            if is_same and comes_first:
                return name
        heirs = (
            name
            for name, each in self.candidates.items()
            if each.status in ("known", "proposed") and rule.cited <= {i.id for i in each.support}
        )
        return "" if rule.id in self.candidates else next(heirs, "")

    def _fault_on_base(self, rule: Rule, replaces: Sequence[str]) -> str:
        # This version may detect more than the one that proposed it.
        if find_secrets(rule.sentence):
            return "it holds a secret, which no rule may"
        for other in self.policy.rules:
            found = None if other.id in replaces else clash(rule, other)
            if found == "duplicate":
                return f"{other.id} already says this"
            if found or (other.id in replaces and rule.learned and not other.learned):
                return f"it contradicts the active rule {other.id}"
        return ""

    def _open(self, candidate: Candidate) -> None:
        if self._is_full():
            reason = f"waits its turn: at most {self.given.limit} are open at once"
            self.candidates[candidate.rule.id] = replace(candidate, reason=reason)
            return
        rule = with_evidence(candidate, self.given.today)
        try:
            if fault := self._fault_once_all_merged(rule, candidate.replaces):
                self.candidates[rule.id] = replace(candidate, status="held", reason=fault)
                return
            removes = self.capacity.take(rule, [candidate.replaces])
        except NoRoom as full:
            self.candidates[rule.id] = replace(candidate, status="held", reason=str(full))
            return
        self.result.proposals[rule.id] = replace(
            adding(rule, removes, self.policy), candidate=candidate
        )

    def _fault_once_all_merged(self, rule: Rule, replaces: str) -> str:
        """Why `rule` would fail the check once everything that is open had been merged."""
        if rule.id in self.policy.sources:
            return "its file is on the base but cannot be read; see `prefpolicy check`"
        if rule.id in self.given.proposals or rule.id in self.given.occupied:
            return "its branch holds a person's work; mend or delete that branch"
        future = self.policy
        for each in (*self.given.proposals.values(), *self.result.proposals.values()):
            if each.rule:
                future = future.with_sources({each.rule.id: each.change.sources[each.rule.id]})
        errors = errors_from(future, {rule.id: dump_rule(rule), replaces: None})
        return next((each.message for each in errors if each.code != "cap"), "")


def _names(removes: Sequence[Removal]) -> set[tuple[str, str]]:
    return {(rule.id, why) for rule, why in removes}

"""Plan one `propose` run: which proposals to open, keep up to date or withdraw."""

import datetime
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from prefpolicy.check.rules import errors_from
from prefpolicy.mine.candidate import Candidate
from prefpolicy.plan.change import Removal, removal
from prefpolicy.plan.drafts import Draft, adding, as_drafted, carried_over, with_evidence
from prefpolicy.plan.proposal import Proposal, proposal_id, trim_id
from prefpolicy.plan.slots import NoRoom, Slots
from prefpolicy.plan.survey import in_order
from prefpolicy.policy.conflict import clash
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule
from prefpolicy.policy.rulefile import dump_rule

_TRIM = "The scope is over its cap, so no agent reads this entry."


@dataclass(frozen=True, kw_only=True)
class Situation:
    policy: Policy
    proposals: Mapping[str, Proposal]
    candidates: Sequence[Candidate]
    #: Active learned rules that the user now goes against, each with the reason.
    contradicted: Sequence[tuple[Rule, str]] = ()
    dismissed: Collection[str] = ()
    #: Proposals that must stay as they are, besides those that a person has edited.
    pinned: Collection[str] = ()
    #: Ids whose branch is decided, but still holds a person's work.
    occupied: Collection[str] = ()
    #: Whether this machine knows what became of a rule's evidence. Another may have proposed it.
    informed: Callable[[Rule], bool]
    limit: int
    today: datetime.date


@dataclass
class Plan:
    #: Every proposal of ours that should be open, as it should be.
    drafts: dict[str, Draft] = field(default_factory=dict)
    #: Why each proposal that should go should.
    withdrawn: dict[str, str] = field(default_factory=dict)
    candidates: list[Candidate] = field(default_factory=list)


def plan_run(situation: Situation) -> Plan:
    """One round. If it withdraws anything, only that part of it stands."""
    return _Planner(situation).plan()


class _Planner:
    def __init__(self, situation: Situation) -> None:
        self.given = situation
        self.policy = situation.policy
        self.slots = Slots(situation.policy)
        self.result = Plan()
        self.candidates = {each.rule.id: each for each in situation.candidates}
        self.replaced = {each.replaces for each in situation.candidates if each.replaces}

    def plan(self) -> Plan:
        adjustable = []
        for proposal in self.given.proposals.values():
            if proposal.ours and proposal.id not in self.given.pinned:
                adjustable.append(proposal)
            else:
                self.slots.hold(proposal.added, list(proposal.before))
            self.slots.spoken_for.update(proposal.before)
        self.slots.spoken_for |= self.replaced
        trims, retirements = self._trims(), self._retirements()
        for proposal in adjustable:
            if not proposal.added:
                self._keep_edit(proposal, {*trims, *retirements})
        # A policy that is over its cap fails its check, so its trim does not wait for a turn.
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
        return len({*self.given.proposals, *self.result.drafts}) >= self.given.limit

    def _trims(self) -> dict[str, Draft]:
        kept = [rule.id for rule in self.policy.rules if trim_id(rule) in self.given.dismissed]
        drafts = (
            Draft(trim_id(rule), removal("Trim", [rule], _TRIM), removes=[Removal(rule, "trims")])
            for rule in self.slots.excess(kept)
        )
        return {each.id: each for each in drafts}

    def _retirements(self) -> dict[str, Draft]:
        drafts = (
            Draft(
                proposal_id("retire", rule),
                removal("Retire", [rule], reason),
                removes=[Removal(rule, "retires")],
            )
            for rule, reason in self.given.contradicted
            if rule.id in self.policy.by_id and rule.id not in self.replaced
        )
        return {each.id: each for each in drafts if each.id not in self.given.dismissed}

    def _open_removals(self, drafts: Mapping[str, Draft], *, waits: bool) -> None:
        for name, draft in drafts.items():
            taken = name in self.given.proposals or self.slots.claimed & set(draft.change.sources)
            if not taken and not (waits and self._is_full()):
                self.result.drafts[name] = draft
                self.slots.hold(None, list(draft.change.sources))

    def _keep_edit(self, proposal: Proposal, wanted: Collection[str]) -> None:
        """A proposal that changes or removes an active entry."""
        sources = carried_over(proposal, self.policy)
        lapsed = "" if sources else "the entry has since been changed or removed"
        for rule, why in proposal.removes if proposal.id not in wanted else ():
            if why == "trims":
                lapsed = "the scope no longer needs this trim"
            elif rule.id in self.replaced:
                lapsed = "a replacement for the rule has been found"
            elif self.given.informed(rule):
                lapsed = "the rule is no longer contradicted"
        if lapsed:
            self.result.withdrawn[proposal.id] = lapsed
            return
        change = replace(proposal.change, sources=sources)
        self.result.drafts[proposal.id] = replace(as_drafted(proposal), change=change)
        self.slots.hold(None, list(sources))

    def _keep_addition(self, proposal: Proposal, rule: Rule) -> None:
        candidate, withdrawn = self.candidates.get(rule.id), self.result.withdrawn
        supported = candidate is not None and candidate.status == "proposed" and not candidate.doubt
        seen = {item.id for item in candidate.support} if candidate else set()
        knows = rule.evidence and (rule.cited <= seen or self.given.informed(rule))
        replaces = proposal.removed_ids("replaces")
        if knows and candidate and supported:
            rule = with_evidence(candidate, rule.date)
            replaces = [candidate.replaces] if candidate.replaces else replaces
        elif knows:
            withdrawn[proposal.id] = (candidate and candidate.doubt) or "its evidence has gone"
            return
        if fault := self._fault_on_base(rule, replaces):
            withdrawn[proposal.id] = fault
            return
        evicted = [name for name in proposal.removed_ids("evicts") if name not in self.replaced]
        try:
            removes = self.slots.take(rule, replaces, evicted)
        except NoRoom as full:
            withdrawn[proposal.id] = str(full)
            return
        draft = as_drafted(proposal)
        if rule != proposal.rule or set(_names(removes)) != set(_names(proposal.removes)):
            draft = adding(rule, removes)
        self.result.drafts[proposal.id] = replace(draft, candidate=candidate if knows else None)

    def _fault_on_base(self, rule: Rule, replaces: Sequence[str]) -> str:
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
            if fault := self._fault_with_all(rule, candidate.replaces):
                self.candidates[rule.id] = replace(candidate, status="held", reason=fault)
                return
            removes = self.slots.take(rule, [candidate.replaces])
        except NoRoom as full:
            self.candidates[rule.id] = replace(candidate, status="held", reason=str(full))
            return
        self.result.drafts[rule.id] = replace(adding(rule, removes), candidate=candidate)

    def _fault_with_all(self, rule: Rule, replaces: str) -> str:
        """Why `rule` would fail the check once everything that is open had been merged."""
        if rule.id in self.policy.sources:
            return "its file is on the base but cannot be read; see `prefpolicy check`"
        if rule.id in self.given.proposals or rule.id in self.given.occupied:
            return "its branch holds a person's work; mend or delete that branch"
        future = self.policy
        for each in (*map(as_drafted, self.given.proposals.values()), *self.result.drafts.values()):
            if each.rule:
                future = future.with_sources({each.rule.id: each.change.sources[each.rule.id]})
        errors = errors_from(future, {rule.id: dump_rule(rule), replaces: None})
        return next((each.message for each in errors if each.code != "cap"), "")


def _names(removes: Sequence[Removal]) -> list[tuple[str, str]]:
    return [(rule.id, why) for rule, why in removes]

"""Mine ignores and priority overrides: evidence and precedents in, candidates out."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from prefpolicy.evidence.item import Evidence
from prefpolicy.mine.candidate import THRESHOLD, Candidate, Precedent, scope_of
from prefpolicy.mine.triage.chance import Background, stands_out
from prefpolicy.mine.triage.cover import too_broad
from prefpolicy.mine.triage.groups import MIN_RATE, Group, Grouping, find_groups
from prefpolicy.mine.triage.habits import find_habits
from prefpolicy.mine.triage.index import Index
from prefpolicy.mine.triage.precedents import Claim, Opposition, settle_claims
from prefpolicy.mine.triage.reversal import is_an_exception, reverse
from prefpolicy.mine.triage.tally import Side
from prefpolicy.mine.triage.verdict import judge
from prefpolicy.mine.triage.wording import ACTIONS, make_rule
from prefpolicy.policy.match import Match
from prefpolicy.policy.rule import Rule

_TOO_BROAD = "too broad without uncorrected items to compare with; export those, or pass --broad"
_STATUS_ORDER = {"ready": 0, "held": 1, "watching": 2}


def mine_triage(
    evidence: Evidence, precedents: Sequence[Precedent], *, broad: bool = False
) -> list[Candidate]:
    """Every candidate about ignoring or ranking items, strongest first."""
    has_corrections = any(item.outcome in ACTIONS for item in evidence.corrected)
    if not has_corrections and not any(each.rule.action in ACTIONS for each in precedents):
        return []
    index = Index(evidence)
    claims = settle_claims(index, precedents)
    wanted = {item.outcome for item in index.items[: index.corrected]}
    wanted_or_claimed = {*wanted, *(claim.action for claim in claims)}
    ids = {precedent.rule.id for precedent in precedents}
    miners = [
        _Miner(Side(index, action), claims, ids)
        for action in ACTIONS
        if action in wanted_or_claimed
    ]
    candidates = [candidate for miner in miners for candidate in miner.mine(broad=broad)]
    candidates += _leftover_senders(index, miners)
    return sorted(candidates, key=_strength)


def _strength(candidate: Candidate) -> tuple[int, int, str]:
    net = candidate.count - (candidate.exceptions or 0)
    return _STATUS_ORDER[candidate.status], -net, candidate.rule.id


def _leftover_senders(index: Index, miners: Sequence["_Miner"]) -> Iterator[Candidate]:
    """One candidate for each sender with unexplained corrections, for their commonest action."""
    commonest: dict[str, tuple[list[int], _Miner]] = {}
    for miner in miners:
        for sender, rows in index.split(sorted(miner.free), "sender").items():
            if sender and (sender not in commonest or len(rows) > len(commonest[sender][0])):
                commonest[sender] = rows, miner
    for sender, (rows, miner) in commonest.items():
        yield miner.leftover(rows, index.senders[sender])


class _Miner:
    """Mines one action. Each step takes the corrections that it explains out of `free`."""

    background: Background

    def __init__(self, side: Side, claims: Sequence[Claim], ids: set[str]) -> None:
        self.side = side
        self.index = side.index
        self.taken_ids = ids
        self.own_claims = [claim for claim in claims if claim.action == side.action]
        self.contrary = [claim for claim in claims if claim.active and claim.action != side.action]
        self.opposition = Opposition(claims, side.action)
        self.free = side.agreeing.difference(*(claim.support for claim in self.own_claims))

    def mine(self, *, broad: bool) -> Iterator[Candidate]:
        yield from self._reversals()
        groups = find_groups(self.side, self.free)
        contenders = [group for group in groups if group.promising and self._may_compete(group)]
        covered = set[int]().union(*(claim.hits for claim in self.own_claims))
        choices, self.background = find_habits(self.side, self.free, contenders, covered)
        for group, support, _ in choices:
            self.free -= support
            yield self._candidate(group.match, support, group.hits)
        yield from self._runners_up(groups, broad=broad)
        for claim in self.own_claims:
            if claim.support or (claim.hits and claim.precedent.status == "proposed"):
                yield self._precedent(claim)

    def leftover(self, rows: list[int], hits: Sequence[int]) -> Candidate:
        match = Match(sender=self.index.items[rows[0]].sender)
        doubt = ""
        if len(rows) >= THRESHOLD:
            group = Group(Grouping.SENDER, match, self.side, frozenset(rows), hits)
            doubt = self._doubt(group, group.own)
        return self._candidate(match, rows, hits, doubt)

    def _may_compete(self, group: Group) -> bool:
        """A group that would clash with a person's decision leaves the field to narrower ones."""
        refused = (claim.support for claim in self.own_claims if claim.refused)
        if sum(len(group.rows & rows) for rows in refused) >= len(group.own):
            return False
        if not self.opposition:
            return True
        scope = scope_of(self.index.take(group.own))
        return not self.opposition.objection(group.match, scope, group.own)

    def _reversals(self) -> Iterator[Candidate]:
        for old in self.contrary:
            if self.index.count(self.free.intersection(old.hits)) < THRESHOLD:
                continue
            rule = self._rule(old.rule.match, old.rule.scope)
            candidate, support = reverse(old, rule, self.side, self.free)
            prevails = candidate.count > (candidate.exceptions or 0)
            stands = candidate.status == "ready" if old.rule.learned else prevails
            if stands and not is_an_exception(old, self.side, support):
                self.free -= support
                yield candidate

    def _runners_up(self, groups: Sequence[Group], *, broad: bool) -> Iterator[Candidate]:
        """Wide groups that did not qualify and that a person would still ask about."""
        unshown = set(self.free)
        for group in sorted(groups, key=lambda group: group.grouping is Grouping.KIND):
            if not group.spans_senders:
                continue
            is_broad = too_broad(group, self.background)
            notable = self.background.quiet or group.tally.rate >= MIN_RATE
            if not notable or (is_broad and group.grouping is not Grouping.KIND):
                continue
            support = group.own & (self.free if is_broad else unshown)
            senders = self.index.senders_of(support)
            if self.index.count(support) < THRESHOLD or (len(senders) < 2 and "" not in senders):
                continue
            if is_broad:
                doubt = self._broad_doubt(group, support) if broad else _TOO_BROAD
            else:
                doubt = self._doubt(group, support)
            candidate = self._candidate(group.match, support, group.hits, doubt)
            unshown -= support
            if candidate.status == "ready":
                self.free -= support
            yield candidate

    def _broad_doubt(self, group: Group, support: frozenset[int]) -> str:
        rare = self.side.tally(support, group.hits).rate < 0.5
        return "too few of its items were corrected" if rare else ""

    def _doubt(self, group: Group, support: frozenset[int]) -> str:
        """Why a group that was not chosen is held."""
        doubt = self.background.doubt(group, support, self.side.tally(support, group.hits))
        return doubt or "most of what it would cover is settled by other rules"

    def _precedent(self, claim: Claim) -> Candidate:
        """A proposal is judged more leniently than it was chosen, so that it does not flicker."""
        rule = claim.rule
        for old in self.contrary:
            same_scope = old.rule.scope.casefold() == rule.scope.casefold()
            if not claim.active and same_scope and old.rule.match.folded() == rule.match.folded():
                return reverse(old, rule, self.side, claim.support)[0]
        tally = self.side.tally(self.side.agreeing.intersection(claim.hits), claim.hits)
        doubt = ""
        if tally.rate < MIN_RATE:
            doubt = "too few of its items were corrected"
        elif tally.rate <= 0.5 and not stands_out(tally, self.background.rest):
            doubt = "not corrected clearly more often than the rest"
        objection = ""
        if not claim.active:
            objection = self.opposition.objection(
                rule.match, rule.scope, claim.support, may_enclose=True
            )
        candidate = judge(
            rule, self.side, claim.support, claim.hits, doubt=doubt, objection=objection
        )
        return self._noted(candidate, claim.hits)

    def _candidate(
        self, match: Match, support: Collection[int], hits: Sequence[int], doubt: str = ""
    ) -> Candidate:
        scope = scope_of(map(self.index.items.__getitem__, support))
        hits = self.index.within(scope, hits)
        objection = self.opposition.objection(match, scope, support)
        rule = self._rule(match, scope)
        candidate = judge(rule, self.side, support, hits, doubt=doubt, objection=objection)
        return self._noted(candidate, hits)

    def _noted(self, candidate: Candidate, hits: Sequence[int]) -> Candidate:
        if candidate.status != "ready":
            return candidate
        note = self.opposition.note(candidate.rule.match, candidate.rule.scope, hits)
        return replace(candidate, reason=note)

    def _rule(self, match: Match, scope: str) -> Rule:
        rule = make_rule(match, self.side.action, scope)
        if rule.id in self.taken_ids:
            return make_rule(match, self.side.action, scope, scoped_id=True)
        return rule

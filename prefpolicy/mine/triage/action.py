"""Turn the corrections that went one way into candidates."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from heapq import nlargest

from prefpolicy.mine.candidate import THRESHOLD, Candidate, scope_of
from prefpolicy.mine.triage.chance import RARE, UNREMARKABLE, stands_out
from prefpolicy.mine.triage.cover import too_broad
from prefpolicy.mine.triage.groups import MIN_RATE, Group, Grouping, find_groups
from prefpolicy.mine.triage.habits import Habits, Search
from prefpolicy.mine.triage.past_rules import Claim, ExceptionCount
from prefpolicy.mine.triage.reversal import is_an_exception, reverse
from prefpolicy.mine.triage.shapes import Shape
from prefpolicy.mine.triage.tally import Side
from prefpolicy.mine.triage.verdict import judge
from prefpolicy.mine.triage.wording import make_rule
from prefpolicy.policy.match import Match
from prefpolicy.policy.rule import Rule

_MAX_RUNNERS_UP = 20
_TOO_BROAD = (
    "too broad without other, uncorrected items to compare with; export those, or pass --broad"
)


class ActionMiner:
    """Mines one action. Each step takes the corrections that it explains out of `free`."""

    #: What became of the `search`.
    habits: Habits

    def __init__(self, side: Side, claims: Sequence[Claim], ids: set[str]) -> None:
        self.side = side
        self.index = side.index
        self.taken_ids = ids
        self.own_claims = [claim for claim in claims if claim.action == side.action]
        self.contrary = [claim for claim in claims if claim.active and claim.action != side.action]
        self.opposition = ExceptionCount(claims, side.action)
        self.free = side.agreeing.difference(*(claim.support for claim in self.own_claims))
        self._groups: list[Group] = []

    def search(self, shapes: Sequence[Shape] | None) -> Search:
        """The groups that could explain what is free. Without `shapes`, it finds its own."""
        settled = {claim.rule.match.folded() for claim in self.own_claims if claim.gives_way}
        groups = find_groups(self.side, self.free, shapes)
        self._groups = [
            each for each in groups if not settled or each.match.folded() not in settled
        ]
        contenders = [each for each in self._groups if each.promising and self._may_compete(each)]
        covered = set[int]().union(*(claim.covered for claim in self.own_claims))
        return Search(self.side, self.free, contenders, covered)

    def verdicts(self, *, broad: bool) -> Iterator[Candidate]:
        for group, _, support, _ in self.habits.choices:
            self.free -= support
            yield self._candidate(group.match, support, group.hits)
        yield from self._runners_up(broad=broad)
        for claim in self.own_claims:
            if claim.gives_way:
                claim.support |= self.free.intersection(claim.hits)
            if claim.support or (claim.hits and claim.past_rule.status == "proposed"):
                yield self._past_rule(claim)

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

    def reversals(self) -> Iterator[Candidate]:
        """Candidates that say the opposite of an active rule."""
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

    def _runners_up(self, *, broad: bool) -> Iterator[Candidate]:
        """Wide groups that did not qualify and that a person would still ask about."""
        unshown = set(self.free)
        for group in self._notable():
            is_broad = too_broad(group, self.habits.background)
            support = group.own & (self.free if is_broad else unshown)
            senders = self.index.senders_of(support)
            if self.index.count(support) < THRESHOLD or (len(senders) < 2 and "" not in senders):
                continue
            if is_broad:
                rare = self.side.tally(support, group.hits).rate < 0.5
                doubt = RARE if rare else "" if broad else _TOO_BROAD
            else:
                doubt = self._doubt(group, support)
            candidate = self._candidate(group.match, support, group.hits, doubt)
            unshown -= support
            if candidate.status == "ready":
                self.free -= support
            yield candidate

    def _notable(self) -> list[Group]:
        """The wide groups with the most unexplained corrections, and then the kinds."""
        background = self.habits.background
        wide = [group for group in self._groups if group.spans_senders]
        wide = [group for group in wide if background.quiet or group.promising]
        kinds = [group for group in wide if group.grouping is Grouping.KIND and group.promising]
        others = (each for each in wide if not (each.match.kind or each.shape.is_loose))
        return nlargest(_MAX_RUNNERS_UP, others, key=lambda each: len(each.own & self.free)) + kinds

    def _doubt(self, group: Group, support: frozenset[int]) -> str:
        """Why a group that was not chosen is held."""
        doubt = self.habits.background.doubt(group, support, self.side.tally(support, group.hits))
        return doubt or "most of what it would cover is settled by other rules"

    def _past_rule(self, claim: Claim) -> Candidate:
        """A proposal is judged more leniently than it was chosen, so that it does not flicker."""
        rule = claim.rule
        for old in self.contrary:
            same_scope = old.rule.scope.casefold() == rule.scope.casefold()
            if not claim.active and same_scope and old.rule.match.folded() == rule.match.folded():
                return reverse(old, rule, self.side, claim.support)[0]
        tally = self.side.tally(self.side.agreeing.intersection(claim.hits), claim.hits)
        doubt = ""
        if tally.rate < MIN_RATE:
            doubt = RARE
        elif tally.rate <= 0.5 and not stands_out(tally, self.habits.background.rest):
            doubt = UNREMARKABLE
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
        rule = self._rule(match, scope, self.index.items[max(support)].name)
        candidate = judge(rule, self.side, support, hits, doubt=doubt, objection=objection)
        return self._noted(candidate, hits)

    def _noted(self, candidate: Candidate, hits: Sequence[int]) -> Candidate:
        if candidate.status != "ready":
            return candidate
        note = self.opposition.note(candidate.rule.match, candidate.rule.scope, hits)
        return replace(candidate, reason=note)

    def _rule(self, match: Match, scope: str, name: str = "") -> Rule:
        rule = make_rule(match, self.side.action, scope, name)
        if rule.id in self.taken_ids:
            return make_rule(match, self.side.action, scope, name, scoped_id=True)
        return rule

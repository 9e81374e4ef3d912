"""Turn the corrections that went one way into candidates."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from heapq import nlargest

from prefpolicy.learn.candidate import THRESHOLD, Candidate, scope_of
from prefpolicy.learn.triage.counts import ActionCounts
from prefpolicy.learn.triage.cover import Cover, Search
from prefpolicy.learn.triage.exceptions import provisos, with_exceptions
from prefpolicy.learn.triage.groups import MIN_RATE, RARE, Group, Grouping, find_groups
from prefpolicy.learn.triage.noise import UNREMARKABLE, Noise, stands_out
from prefpolicy.learn.triage.outdated import ChangeOfMind, change_of_mind
from prefpolicy.learn.triage.past_rules import ContraryRules, RuleRows, is_an_exception, reverse
from prefpolicy.learn.triage.sentences import make_rule, rule_id
from prefpolicy.learn.triage.shapes import Shape
from prefpolicy.learn.triage.width import too_broad
from prefpolicy.policy.match import Match
from prefpolicy.policy.rule import Rule
from prefpolicy.store.item import Item

_MAX_RUNNERS_UP = 20
#: Examining a group reads its subjects, so groups times corrections stay under a limit. The
#: strongest few groups are examined in any export.
_MAX_EXAMINED, _MIN_EXAMINED = 60_000, 10
UNSEEN_EXCEPTION = "the reasons given name an exception that no item shows"
_TOO_BROAD = (
    "too broad without other, uncorrected items to compare with; export those, or pass --broad"
)


class ActionMiner:
    """Mines one action. Call the public methods in the order in which they stand.

    Each takes the corrections that it accounts for out of `unexplained`.
    """

    def __init__(self, counts: ActionCounts, past: Sequence[RuleRows], ids: set[str]) -> None:
        self.counts = counts
        self.index = counts.index
        self._taken_ids = ids
        self._past = [each for each in past if each.action == counts.action]
        self._contrary = ContraryRules(past, counts.action)
        self._groups: list[Group] = []
        self._changes: list[ChangeOfMind] = []
        self.unexplained = counts.agreeing.difference(*(each.support for each in self._past))

    def reversals(self) -> Iterator[Candidate]:
        """Candidates that say the opposite of an active rule."""
        for old in self._contrary.rules:
            if self.index.count(self.unexplained.intersection(old.hits)) < THRESHOLD:
                continue
            rule = self._rule(old.rule.match, old.rule.scope, self.index.take(old.support))
            candidate, support = reverse(old, rule, self.counts, self.unexplained)
            prevails = candidate.count > (candidate.exceptions or 0)
            stands = candidate.status == "ready" if old.rule.learned else prevails
            if stands and not is_an_exception(old, self.index, support):
                self.unexplained -= support
                yield candidate

    def find_groups(self, shapes: Sequence[Shape] | None) -> None:
        """Those that could explain what is left. Without `shapes`, it finds its own."""
        refused = {_plain(each.rule.match) for each in self._past if each.is_refused_kind}
        groups = find_groups(self.counts, self.unexplained, shapes)
        self._groups = [g for g in groups if not refused or g.match.folded() not in refused]

    def outdated(self) -> Iterator[int]:
        """The rows that came before the person changed their mind."""
        proposed = (
            self._group_of(each) for each in self._past if each.past_rule.status == "proposed"
        )
        for change in filter(None, map(change_of_mind, (*self._worth_a_look(), *proposed))):
            self._changes.append(change)
            yield from change.outdated

    def forget(self, rows: set[int]) -> None:
        self.counts.forget(rows)
        self.unexplained -= rows
        groups = (replace(group, own=group.own - rows) for group in self._groups)
        self._groups = [each for each in groups if self.index.count(each.own) >= THRESHOLD]

    def search(self) -> Search:
        narrowed = {g: with_exceptions(g) for g in self._worth_a_look() if g.tally.rate >= MIN_RATE}
        self._groups = [narrowed.get(group, group) for group in self._groups]
        contenders = [each for each in self._groups if each.promising and self._may_compete(each)]
        covered = set[int]().union(*(each.covered for each in self._past))
        return Search(self.counts, self.unexplained, contenders, covered)

    def candidates(self, cover: Cover, *, broad: bool) -> Iterator[Candidate]:
        """For the chosen groups, the wide ones that were not chosen, and the past rules."""
        for group, _, support, _ in cover.chosen:
            self.unexplained -= support
            yield self._unless_said_otherwise(self._candidate(group.match, support, group.hits))
        yield from self._given_up()
        yield from self._runners_up(cover.noise, broad=broad)
        for each in self._past:
            if each.is_refused_kind:
                each.support |= self.unexplained.intersection(each.hits)
            if each.support or (each.hits and each.past_rule.status == "proposed"):
                yield from self._narrowings(each)
                yield self._past_rule(each, cover.noise)

    def leftover(self, sender: str, rows: list[int], noise: Noise) -> Candidate:
        """For a sender whose corrections, `rows`, are still unexplained."""
        match, hits = Match(sender=self.index.person(rows[0])), self.index.senders[sender]
        group = Group(Grouping.SENDER, match, self.counts, frozenset(rows), hits)
        doubt = self._why_held(group, group.own, noise) if len(rows) >= THRESHOLD else ""
        return self._candidate(match, rows, hits, doubt)

    def _worth_a_look(self) -> list[Group]:
        """The groups in which exceptions and changes of mind are looked for."""
        groups = (each for each in self._groups if not each.shape.is_loose and each.tally.misses)
        most = max(_MAX_EXAMINED // (self.index.corrected or 1), _MIN_EXAMINED)
        return nlargest(most, groups, key=lambda each: each.tally.corrections * each.tally.rate)

    def _group_of(self, past: RuleRows) -> Group:
        own = frozenset(past.support & self.counts.agreeing)
        return Group(Grouping.SENDER, past.rule.match, self.counts, own, past.hits)

    def _given_up(self) -> Iterator[Candidate]:
        """Show the largest group behind each taste that the person no longer has."""
        shown = set[int]().union(*(each.support for each in self._past))
        for change in sorted(self._changes, key=lambda c: (-len(c.given_up), len(c.group.hits))):
            if (support := change.given_up) and shown.isdisjoint(support):
                shown |= support
                candidate = self._candidate(change.group.match, support, ())
                later = (r for r in change.group.hits if self.index.times[r] >= change.since)
                units, examples = self.counts.exceptions(later)
                reason = f"outdated: treated otherwise since {change.since[:10]}"
                candidate = replace(candidate, exceptions=units, exception_examples=examples)
                yield replace(candidate, status="held", reason=reason)

    def _unless_said_otherwise(self, candidate: Candidate) -> Candidate:
        """Hold a rule for all of a group if most reasons name an exception that no item shows."""
        match = candidate.rule.match
        if candidate.status != "ready" or match.unless or match.subject:
            return candidate
        if len(provisos(candidate.support)) * 2 <= len(candidate.support):
            return candidate
        return replace(candidate, status="held", reason=UNSEEN_EXCEPTION)

    def _narrowings(self, past: RuleRows) -> Iterator[Candidate]:
        """A learned rule with the exceptions that have shown since, if there are any.

        An open proposal follows its evidence, and an active rule is replaced.
        """
        old = past.rule
        if not old.learned or not (past.active or past.past_rule.untouched):
            return
        group = with_exceptions(self._group_of(past))
        if group.match == old.match:
            return
        rule = self._rule(group.match, old.scope, self.index.take(group.own))
        if past.active:
            candidate = self.counts.candidate(rule, group.own, group.hits)
            # Items that were corrected another way get a narrower rule of their own instead.
            spared = self.counts.missed(past.rows - group.rows)
            were_left = sum(row >= self.index.corrected for row in spared) * 2 > len(spared)
            if candidate.status == "ready" and were_left:
                yield replace(candidate, replaces=old.id, reason=f"adds an exception to {old.id}")
        else:
            past.past_rule = replace(past.past_rule, rule=replace(rule, id=old.id))
            past.hits, past.support = group.hits, set(group.own)

    def _may_compete(self, group: Group) -> bool:
        """False if it clashes with a person's decision, so that narrower groups get its rows."""
        refused = (each.support for each in self._past if each.refused)
        if sum(len(group.rows & rows) for rows in refused) >= len(group.own):
            return False
        if not self._contrary.rules:
            return True
        scope = scope_of(self.index.take(group.own))
        return not self._contrary.objection(group.match, scope, group.own)

    def _runners_up(self, noise: Noise, *, broad: bool) -> Iterator[Candidate]:
        """Wide groups that did not qualify and that a person would still ask about."""
        unshown = set(self.unexplained)
        for group in self._notable(noise):
            is_broad = too_broad(group, noise)
            support = group.own & (self.unexplained if is_broad else unshown)
            senders = self.index.senders_of(support)
            if self.index.count(support) < THRESHOLD or (len(senders) < 2 and "" not in senders):
                continue
            if not is_broad:
                doubt = self._why_held(group, support, noise)
            elif self.counts.tally(support, group.hits).rate < 0.5:
                doubt = RARE
            else:
                doubt = "" if broad else _TOO_BROAD
            candidate = self._candidate(group.match, support, group.hits, doubt)
            unshown -= support
            if candidate.status == "ready":
                self.unexplained -= support
            yield candidate

    def _notable(self, noise: Noise) -> list[Group]:
        """The wide groups with the most unexplained corrections, and then the kinds."""
        wide = [g for g in self._groups if g.spans_senders and (noise.is_low or g.promising)]
        kinds = [group for group in wide if group.grouping is Grouping.KIND and group.promising]
        others = (
            group
            for group in wide
            if group.grouping is not Grouping.KIND and not group.shape.is_loose
        )
        return (
            nlargest(_MAX_RUNNERS_UP, others, key=lambda g: len(g.own & self.unexplained)) + kinds
        )

    def _why_held(self, group: Group, support: frozenset[int], noise: Noise) -> str:
        doubt = noise.doubt(group, support, self.counts.tally(support, group.hits))
        return doubt or "most of what it would cover is settled by other rules"

    def _past_rule(self, past: RuleRows, noise: Noise) -> Candidate:
        """A proposal is judged more leniently than it was chosen, so that it does not flicker."""
        rule, objection = past.rule, ""
        if not past.active:
            if old := self._contrary.opposite_of(rule):
                return reverse(old, rule, self.counts, past.support)[0]
            objection = self._contrary.objection(
                rule.match, rule.scope, past.support, may_enclose=True
            )
        tally = self.counts.tally(self.counts.agreeing.intersection(past.hits), past.hits)
        doubt = ""
        if tally.rate < MIN_RATE:
            doubt = RARE
        elif tally.rate <= 0.5 and not stands_out(tally, noise.tally):
            doubt = UNREMARKABLE
        return self._judged(rule, past.support, past.hits, doubt, objection)

    def _candidate(
        self, match: Match, support: Collection[int], hits: Sequence[int], doubt: str = ""
    ) -> Candidate:
        items = self.index.take(support)
        rule = self._rule(match, scope_of(items), items)
        objection = self._contrary.objection(match, rule.scope, support)
        return self._judged(rule, support, self.index.within(rule.scope, hits), doubt, objection)

    def _judged(
        self, rule: Rule, support: Collection[int], hits: Sequence[int], doubt: str, objection: str
    ) -> Candidate:
        candidate = self.counts.candidate(rule, support, hits, doubt=doubt, objection=objection)
        if candidate.status != "ready":
            return candidate
        return replace(candidate, reason=self._contrary.note(rule, hits))

    def _rule(self, match: Match, scope: str, items: Sequence[Item]) -> Rule:
        rule = make_rule(match, self.counts.action, scope, items, self._name_of)
        if rule.id in self._taken_ids:
            return replace(rule, id=rule_id(match, self.counts.action, scope))
        return rule

    def _name_of(self, sender: str) -> str:
        rows = self.index.hits(Match(sender=sender))
        return next(filter(None, (self.index.items[row].name for row in reversed(rows))), "")


def _plain(match: Match) -> Match:
    return replace(match, unless=()).folded()

"""What rules that are open, active, dismissed or dropped mean for today's evidence."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from prefpolicy.learn.candidate import THRESHOLD, Candidate, PastRule, last_day
from prefpolicy.learn.triage.counts import ActionCounts
from prefpolicy.learn.triage.groups import MIN_RATE, RARE
from prefpolicy.learn.triage.index import Index
from prefpolicy.policy.conflict import same_scope
from prefpolicy.policy.match import Match, fits
from prefpolicy.policy.rule import GLOBAL, TRIAGE, Rule, Support
from prefpolicy.store.item import total_weight


@dataclass(eq=False)
class RuleRows:
    """A past rule, the rows that it hits, and the corrections that are its own."""

    past_rule: PastRule
    hits: Sequence[int]
    support: set[int] = field(default_factory=set)

    @property
    def rule(self) -> Rule:
        return self.past_rule.rule

    @property
    def action(self) -> str:
        return self.rule.action or ""

    @property
    def active(self) -> bool:
        return self.past_rule.status == "known"

    @property
    def refused(self) -> bool:
        return self.past_rule.status in ("dismissed", "dropped")

    @property
    def is_refused_kind(self) -> bool:
        """A refused rule about a whole kind of item, which must not silence later corrections."""
        match = self.rule.match
        return self.refused and not (match.sender or match.domain or match.subject)

    @cached_property
    def rows(self) -> frozenset[int]:
        return frozenset(self.hits)

    @property
    def covered(self) -> Collection[int]:
        """The rows that a new rule gets no credit for."""
        return self.support if self.is_refused_kind else self.hits


def rows_of_past_rules(index: Index, past_rules: Sequence[PastRule]) -> list[RuleRows]:
    """Give each correction to at most one past rule.

    Active rules choose first. Among the others a correction stays with the rule that cited it,
    and otherwise goes to the narrowest.
    """
    past = [
        RuleRows(past_rule, index.within(past_rule.rule.scope, index.hits(past_rule.rule.match)))
        for past_rule in past_rules
        if past_rule.rule.match and past_rule.rule.action in TRIAGE
    ]
    past.sort(key=lambda each: (len(each.hits), each.rule.id, each.past_rule.status))
    taken: set[int] = set()
    for active, cited_only in ((True, True), (True, False), (False, True), (False, False)):
        for each in past:
            if each.active == active:
                rows = set(_agreeing(index, each, cited_only=cited_only)) - taken
                each.support |= rows
                taken |= rows
    return past


def _agreeing(index: Index, past: RuleRows, *, cited_only: bool) -> Iterator[int]:
    evidence = past.rule.evidence or Support()
    cited = past.rule.cited
    # A rule cites only so many of its corrections; its last date tells the others.
    last = evidence.last.isoformat() if evidence.last and evidence.corrections > len(cited) else ""
    for row in past.hits:
        item = index.items[row]
        if item.outcome != past.action:
            continue
        earlier = bool(item.ts) and item.ts[:10] <= last
        if item.id in cited or (not cited_only and (earlier or not past.is_refused_kind)):
            yield row


def _includes(wide: Match, narrow: Match) -> bool:
    """Whether `wide` hits whatever `narrow` does, judged by their conditions alone."""
    wide, narrow = wide.folded(), narrow.folded()
    exact = ("source", "kind", "tool", "arguments", "channel", "addressing")
    if any(getattr(wide, name) not in ("", getattr(narrow, name)) for name in exact):
        return False
    if wide.sender and not set(wide.senders).issuperset(narrow.senders or [""]):
        return False
    if any(_includes(each, narrow) for each in wide.unless):
        return False
    host = narrow.domain or (narrow.sender.rpartition("@")[2] if "@" in narrow.sender else "")
    if wide.domain and not f".{host}".endswith(f".{wide.domain}"):
        return False
    return not wide.subject or fits(wide.subject, narrow.subject)


class ContraryRules:
    """The active rules whose action is not the given one."""

    def __init__(self, past: Sequence[RuleRows], action: str) -> None:
        self.rules = [each for each in past if each.active and each.action != action]

    def opposite_of(self, rule: Rule) -> RuleRows | None:
        """The one with the same scope and conditions."""
        same = (old for old in self.rules if old.rule.match.folded() == rule.match.folded())
        return next((old for old in same if same_scope(old.rule, rule)), None)

    def objection(
        self, match: Match, scope: str, support: Collection[int], *, may_enclose: bool = False
    ) -> str:
        """Why a rule with `match` may not stand beside the active ones; empty if it may."""
        for rule, rows in self._in_scope(scope):
            inside = len(rows.intersection(support)) > len(support) / 2
            if inside and not rule.learned:
                return f"contradicts {rule.id}, which a person stated"
            encloses = _includes(match, rule.match)
            if inside and (encloses or not _includes(rule.match, match)):
                return f"contradicts the active rule {rule.id}"
            if encloses and not may_enclose:
                return f"would override the narrower rule {rule.id}"
        return ""

    def note(self, new: Rule, hits: Sequence[int]) -> str:
        """What a reviewer should know about a rule that shares items with an active one."""
        for rule, rows in self._in_scope(new.scope):
            if _includes(rule.match, new.match):
                return f"makes an exception to {rule.id}"
            if not rows.isdisjoint(hits) or _includes(new.match, rule.match):
                return f"overlaps {rule.id}, which says {rule.action}"
        return ""

    def _in_scope(self, scope: str) -> Iterator[tuple[Rule, frozenset[int]]]:
        for old in self.rules:
            scopes = {scope.casefold(), old.rule.scope.casefold()}
            if len(scopes) == 1 or GLOBAL in scopes:
                yield old.rule, old.rows


def reverse(
    old: RuleRows, rule: Rule, counts: ActionCounts, rows: set[int]
) -> tuple[Candidate, set[int]]:
    """Judge `rule` as the replacement of `old`, on those of `rows` that are newer than it.

    Returns those rows too.
    """
    if not old.rule.learned:
        support = rows.intersection(old.hits)
        objection = f"contradicts {old.rule.id}, which a person stated"
        return counts.candidate(rule, support, old.hits, objection=objection), support
    newer = _newer(old, counts.index)
    support = rows.intersection(newer)
    doubt = RARE if counts.tally(support, newer).rate < MIN_RATE else ""
    candidate = counts.candidate(rule, support, newer, doubt=doubt)
    return replace(candidate, replaces=old.rule.id), support


def is_an_exception(old: RuleRows, index: Index, support: set[int]) -> bool:
    """Whether `support` is about one of the several senders that `old` speaks for."""
    if old.rule.match.sender or not old.rule.learned or index.count(support) < THRESHOLD:
        return False
    senders = index.senders_of(support)
    return len(senders) == 1 and index.senders_of(old.hits).keys() != senders.keys()


def _newer(old: RuleRows, index: Index) -> list[int]:
    """The rows that `old` hits and that did not yet exist when it was learned.

    This is stricter than `newer_than`, since exports of mail often lack dates: an undated
    correction is newer only if the counts in the rule's file leave no room for it.
    """
    items, corrected = index.items, index.corrected
    day = last_day(old.rule)
    own_times = (items[row].ts for row in old.support if items[row].ts[:10] == day)
    # On the rule's last day, only what follows its own corrections can be newer.
    moment = max(own_times, default=f"{day}T24")
    cited = old.rule.cited
    newer, unsure = [], []
    for row in sorted(old.hits):
        item = items[row]
        if item.ts[:10] > day or (row >= corrected and (not item.ts or item.weight > 1)):
            newer.append(row)
        elif row < corrected and item.id not in cited and (not item.ts or item.ts > moment):
            unsure.append(row)
    return newer + _beyond_the_record(old, index, unsure)


def _beyond_the_record(old: RuleRows, index: Index, unsure: list[int]) -> list[int]:
    """Those of `unsure` that the rule's file counts neither as corrections nor as exceptions."""
    evidence = old.rule.evidence
    agreeing = [row for row in unsure if index.items[row].outcome == old.action]
    contrary = [row for row in unsure if index.items[row].outcome != old.action]
    if not evidence:
        return contrary
    added = max(0, index.count(old.support) - evidence.corrections)
    uncorrected = (index.items[row] for row in old.hits if row >= index.corrected)
    kept = total_weight(item for item in uncorrected if item.outcome != "seen")
    return agreeing[::-1][:added] + contrary[max(0, evidence.exceptions - kept) :]

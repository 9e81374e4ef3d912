"""What rules that are open, active, dismissed or dropped mean for today's evidence."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from prefpolicy.mine.candidate import PastRule
from prefpolicy.mine.triage.index import Index
from prefpolicy.mine.triage.wording import ACTIONS
from prefpolicy.policy.match import Match, fits
from prefpolicy.policy.rule import GLOBAL, Rule, Support


@dataclass(eq=False)
class Claim:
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
    def gives_way(self) -> bool:
        """Refusing a rule about a whole kind of item must not silence all later corrections."""
        match = self.rule.match
        return self.refused and not (match.sender or match.domain or match.subject)

    @property
    def covered(self) -> Collection[int]:
        """The rows that a new rule gets no credit for."""
        return self.support if self.gives_way else self.hits


def settle_claims(index: Index, past_rules: Sequence[PastRule]) -> list[Claim]:
    """Give each correction to at most one past rule.

    Active rules choose first. Among the others a correction stays with the rule that cited it,
    and otherwise goes to the narrowest.
    """
    claims = [
        Claim(past_rule, index.within(past_rule.rule.scope, index.hits(past_rule.rule.match)))
        for past_rule in past_rules
        if past_rule.rule.match and past_rule.rule.action in ACTIONS
    ]
    claims.sort(key=lambda claim: (len(claim.hits), claim.rule.id, claim.past_rule.status))
    taken: set[int] = set()
    for active, cited_only in ((True, True), (True, False), (False, True), (False, False)):
        for claim in claims:
            if claim.active == active:
                rows = set(_agreeing(index, claim, cited_only=cited_only)) - taken
                claim.support |= rows
                taken |= rows
    return claims


def _agreeing(index: Index, claim: Claim, *, cited_only: bool) -> Iterator[int]:
    evidence = claim.rule.evidence or Support()
    cited = claim.rule.cited
    # A rule cites only so many of its corrections; its last date tells the others.
    last = evidence.last.isoformat() if evidence.last and evidence.corrections > len(cited) else ""
    action, gives_way = claim.action, claim.gives_way
    for row in claim.hits:
        item = index.items[row]
        if item.outcome != action:
            continue
        earlier = bool(item.ts) and item.ts[:10] <= last
        if item.id in cited or (not cited_only and (earlier or not gives_way)):
            yield row


def includes(wide: Match, narrow: Match) -> bool:
    """Whether `wide` hits whatever `narrow` does, judged by their conditions alone."""
    wide, narrow = wide.folded(), narrow.folded()
    exact = ("sender", "source", "kind", "tool", "arguments")
    if any(getattr(wide, name) not in ("", getattr(narrow, name)) for name in exact):
        return False
    host = narrow.domain or (narrow.sender.rpartition("@")[2] if "@" in narrow.sender else "")
    if wide.domain and not f".{host}".endswith(f".{wide.domain}"):
        return False
    return not wide.subject or fits(wide.subject, narrow.subject)


class ExceptionCount:
    """The active rules whose action is not a given one."""

    def __init__(self, claims: Sequence[Claim], action: str) -> None:
        self._rules = [
            (claim.rule, frozenset(claim.hits))
            for claim in claims
            if claim.active and claim.action != action
        ]

    def __bool__(self) -> bool:
        return bool(self._rules)

    def objection(
        self, match: Match, scope: str, support: Collection[int], *, may_enclose: bool = False
    ) -> str:
        """Why a rule with `match` may not stand beside the active ones; empty if it may."""
        for rule, rows in self._in_scope(scope):
            inside = len(rows.intersection(support)) > len(support) / 2
            if inside and not rule.learned:
                return f"contradicts {rule.id}, which a person stated"
            encloses = includes(match, rule.match)
            if inside and (encloses or not includes(rule.match, match)):
                return f"contradicts the active rule {rule.id}"
            if encloses and not may_enclose:
                return f"would override the narrower rule {rule.id}"
        return ""

    def note(self, match: Match, scope: str, hits: Sequence[int]) -> str:
        """What a reviewer should know about a rule that shares items with an active one."""
        for rule, rows in self._in_scope(scope):
            if includes(rule.match, match):
                return f"makes an exception to {rule.id}"
            if not rows.isdisjoint(hits) or includes(match, rule.match):
                return f"overlaps {rule.id}, which says {rule.action}"
        return ""

    def _in_scope(self, scope: str) -> Iterator[tuple[Rule, frozenset[int]]]:
        for rule, rows in self._rules:
            scopes = {scope.casefold(), rule.scope.casefold()}
            if len(scopes) == 1 or GLOBAL in scopes:
                yield rule, rows

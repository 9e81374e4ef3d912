"""Tell a habit from stray corrections.

People make some corrections for no lasting reason, and in a large export three of those share a
sender by chance. So a group is weighed against the corrections that no rule explains.
"""

import math
from collections.abc import Collection, Iterable
from functools import cached_property

from prefpolicy.mine.triage.groups import MIN_RATE, Group, Grouping
from prefpolicy.mine.triage.tally import Side, Tally
from prefpolicy.mine.triage.volume import FEW_STRAYS, SOME_STRAYS, Strays

RARE = "too few of its items were corrected"
UNREMARKABLE = "not corrected clearly more often than the rest"

#: What it takes to prefer a grouping to a sender, in natural-log units of likelihood.
_DISTRUST = {
    Grouping.SENDER: 0.0,
    Grouping.DOMAIN: 0.7,
    Grouping.SHAPE: 1.0,
    Grouping.SENDER_SHAPE: 2.3,
    Grouping.KIND: 3.0,
}
_DISTRUST_OF_PARTIAL_SHAPE = 0.5
_DISTRUST_OF_VAGUE_SHAPE = 1.5
_COST_OF_ANY_RULE = 2.0
#: How much likelier than chance a sender's habit must be, in the same units.
_MARGIN = 1.0
#: Before any evidence, the stray rate is taken as that of this many corrections in as many items.
_PRIOR_STRAYS, _PRIOR_ITEMS = 0.3, 20


def log_likelihood(tally: Tally) -> float:
    """Of `tally` under a habit that is followed at an unknown rate, whose prior is Beta(2, 1)."""
    count, misses = tally.count, tally.misses
    beta = math.lgamma(count + 2) + math.lgamma(misses + 1) - math.lgamma(count + misses + 3)
    return math.log(2) + beta


def _evidence(tally: Tally, rest: Tally) -> float:
    stray_rate = (rest.count + _PRIOR_STRAYS) / (rest.total + _PRIOR_ITEMS)
    as_strays = tally.count * math.log(stray_rate) + tally.misses * math.log1p(-stray_rate)
    return log_likelihood(tally) - as_strays


def stands_out(tally: Tally, rest: Tally) -> bool:
    """Whether it is corrected twice as often as `rest`, or left alone half as often."""
    return not rest.misses or tally.rate >= min(2 * rest.rate, (1 + rest.rate) / 2)


class Background:
    """The items that no rule explains, for one action."""

    def __init__(
        self, side: Side, strays: set[int], explained: set[int], usual_rate: float, habitual: int
    ) -> None:
        """`strays` are of any action. The habits found so far are followed at `usual_rate`.

        `habitual` senders have most of their items corrected one way.
        """
        self.side = side
        self.explained = explained
        self._all_strays = strays
        self.strays = strays & side.agreeing
        index = side.index
        self.rest = Tally(index.count(self.strays), side.all_misses - side.weigh(explained))
        self.quiet = self.rest.count <= FEW_STRAYS
        #: Whether the export shows enough of what was left alone for rates to mean something.
        self.has_rates = index.untouched > 0 and index.untouched >= self.rest.count / 2
        self._known = self.rest if self.has_rates else Tally(0, 0)
        self.min_rate = max(MIN_RATE, min(0.5, 0.6 * usual_rate))
        # The more groups there are, the more of them look like a habit by chance.
        self.rule_cost = _COST_OF_ANY_RULE + math.log(max(1, index.regular_senders))
        # And the more senders are habits, the less it takes to believe it of another.
        ordinary = max(0, index.regular_senders - habitual)
        self._odds_against_a_sender = _MARGIN + math.log((ordinary + 1) / (habitual + 1))

    @cached_property
    def all_strays(self) -> Strays:
        return Strays(self.side, self._all_strays)

    def cost(self, group: Group) -> float:
        cost = self.rule_cost + _DISTRUST[group.grouping]
        cost += _DISTRUST_OF_PARTIAL_SHAPE * group.shape.partial
        return cost + _DISTRUST_OF_VAGUE_SHAPE * group.shape.vague

    def evidence(self, tally: Tally) -> float:
        """The log Bayes factor of a habit against stray corrections."""
        return _evidence(tally, self._known)

    def score(self, group: Group, tally: Tally) -> float:
        return self.evidence(tally) - self.cost(group)

    def outside(self, own: Iterable[int], hits: Iterable[int]) -> Tally:
        """The background without one group's rows."""
        inside = self.side.tally(self.strays.intersection(own), set(hits) - self.explained)
        return Tally(max(0, self.rest.count - inside.count), self.rest.misses - inside.misses)

    def doubt(self, group: Group, support: Collection[int], tally: Tally) -> str:
        """Why `support` may be stray corrections; empty if it is a habit."""
        if tally.rate < (0.5 if group.grouping is Grouping.KIND else self.min_rate):
            return RARE
        if not self.has_rates:
            if self.all_strays.are_outdone_by(group, support):
                return ""
            return "could be chance among this many corrections; export uncorrected items too"
        # A few completed items from elsewhere say nothing about how often the rest is corrected.
        comparable = self.side.index.has_seen or not self.quiet or group.match.kind
        outside = self.outside(group.own, group.hits)
        if comparable and not stands_out(tally, outside):
            return UNREMARKABLE
        evidence = _evidence(tally, outside if outside.total >= tally.total else self.rest)
        if tally.rate <= 0.5:
            return "" if evidence > self.cost(group) else RARE
        if group.grouping is Grouping.SENDER:
            sure = outside.count <= SOME_STRAYS or evidence > self._odds_against_a_sender
        else:
            sure = (self.quiet and not group.shape.is_loose) or evidence > self.cost(group)
        return "" if sure else "could be chance among this many corrections"

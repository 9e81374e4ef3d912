"""Tell a real pattern from noise: the corrections that no rule explains.

People make some corrections for no lasting reason, and in a large export three of those share a
sender by chance. So a group is weighed against the noise. Costs, odds and evidence here are all
natural logarithms of likelihood ratios.
"""

import math
from collections import Counter
from collections.abc import Collection
from functools import cached_property

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.triage.counts import ActionCounts, Tally
from prefpolicy.learn.triage.groups import ENOUGH_TO_TELL, MIN_RATE, RARE, Group, Grouping
from prefpolicy.learn.triage.shapes import conversation_of, share_a_template

UNREMARKABLE = "not corrected clearly more often than the rest"
_CHANCE = "could be chance among this many corrections"

#: With no more noise than this, three alike are not put down to chance.
_LITTLE_NOISE = 12
#: The same for one sender with next to no exceptions.
_SOME_NOISE = 30

#: The evidence that any rule needs, and how much more for a group that is not one sender.
_RULE_COST, _WIDE_COST = 2.0, 1.0
_GROUPING_COST = {Grouping.SENDER: 0.0, Grouping.SENDER_PART: 2.3, Grouping.KIND: 3.0}
_VAGUE_SHAPE_COST = 1.5
#: How much likelier than chance a mostly corrected sender must be.
_SENDER_MARGIN = 1.0
#: Before any evidence, the rate of noise is taken as this many corrections in this many items.
_PRIOR_NOISE, _PRIOR_ITEMS = 0.3, 20


class Noise:
    """The items that no rule explains, for one action."""

    def __init__(
        self,
        counts: ActionCounts,
        all_rows: set[int],
        explained: set[int],
        usual_rate: float,
        consistent_senders: int,
    ) -> None:
        """`all_rows` are the unexplained corrections of any action, `explained` what rules hit.

        The person follows those rules at `usual_rate`. `consistent_senders` is how many senders
        have most of their items corrected one way.
        """
        index = counts.index
        self.counts = counts
        self._explained = explained
        self._all_rows = all_rows
        self.rows = all_rows & counts.agreeing
        self.tally = Tally(index.count(self.rows), counts.all_misses - counts.misses(explained))
        self.is_low = self.tally.corrections <= _LITTLE_NOISE
        #: Whether the export shows enough of what was left alone for rates to mean something.
        self.has_rates = index.untouched > 0 and index.untouched >= self.tally.corrections / 2
        self.min_rate = max(MIN_RATE, min(0.5, 0.6 * usual_rate))
        # The more senders there are, the more of them look like a pattern by chance.
        self._rule_cost = _RULE_COST + math.log(max(1, index.regular_senders))
        # The more of them are corrected consistently, the easier that is to believe of another.
        ordinary = max(0, index.regular_senders - consistent_senders)
        self._sender_cost = _SENDER_MARGIN + math.log((ordinary + 1) / (consistent_senders + 1))

    @cached_property
    def volume(self) -> "NoiseVolume":
        return NoiseVolume(self.counts, self._all_rows)

    def cost(self, group: Group) -> float:
        cost = self._rule_cost + _GROUPING_COST.get(group.grouping, _WIDE_COST)
        # "Unless" speaks for mail of sorts that nobody has seen, as a kind does.
        cost += _GROUPING_COST[Grouping.KIND] * len(group.match.unless)
        return cost + _VAGUE_SHAPE_COST * group.shape.vague

    def evidence(self, tally: Tally) -> float:
        return _evidence(tally, self.tally if self.has_rates else Tally(0, 0))

    def doubt(self, group: Group, support: Collection[int], tally: Tally) -> str:
        """Why `support` may be noise; empty if it is a real pattern."""
        if tally.rate < (0.5 if group.grouping is Grouping.KIND else self.min_rate):
            return RARE
        if not self.has_rates:
            exceeded = self.volume.is_exceeded_by(group, support)
            return "" if exceeded else f"{_CHANCE}; export uncorrected items too"
        # A few completed items from elsewhere say nothing about how often the rest is corrected.
        comparable = (
            self.counts.index.has_seen or not self.is_low or group.grouping is Grouping.KIND
        )
        outside = self._outside(group)
        if comparable and not stands_out(tally, outside):
            return UNREMARKABLE
        evidence = _evidence(tally, outside if outside.total >= tally.total else self.tally)
        if tally.rate <= 0.5:
            return "" if evidence > self.cost(group) else RARE
        if group.grouping is Grouping.SENDER:
            sure = outside.corrections <= _SOME_NOISE or evidence > self._sender_cost
        else:
            sure = (self.is_low and not group.shape.is_loose) or evidence > self.cost(group)
        return "" if sure else _CHANCE

    def _outside(self, group: Group) -> Tally:
        """The noise without one group's rows."""
        corrections, misses = self.counts.tally(self.rows & group.own, group.rows - self._explained)
        return Tally(max(0, self.tally.corrections - corrections), self.tally.misses - misses)


def stands_out(tally: Tally, rest: Tally) -> bool:
    """Whether it is corrected twice as often as `rest`, or left alone half as often."""
    return not rest.misses or tally.rate >= min(2 * rest.rate, (1 + rest.rate) / 2)


def _evidence(tally: Tally, noise: Tally) -> float:
    """For a pattern with an unknown rate, whose prior is Beta(2, 1), against the noise's rate."""
    count, misses = tally
    beta = math.lgamma(count + 2) + math.lgamma(misses + 1) - math.lgamma(count + misses + 3)
    rate = (noise.corrections + _PRIOR_NOISE) / (noise.total + _PRIOR_ITEMS)
    return math.log(2) + beta - (count * math.log(rate) + misses * math.log1p(-rate))


#: The share of all mail that a busy template, sender and wider group are expected to have.
_TEMPLATE_SHARE, _SENDER_SHARE, _WIDE_SHARE = 0.012, 0.05, 0.12
#: The share of a real pattern's corrections that go its own way.
_PURITY = 0.97
#: The odds that a pattern needs, and how much more for several senders, where a mistake hits more.
_ODDS, _WIDE_ODDS = 6.0, 1.5
#: Those hold for this many regular senders. Each further one is another chance of a fluke.
_USUAL_SENDERS = 50
_MAX_SUBJECTS_COMPARED = 40
#: The share of a group's noise that may fall in a thread that has been corrected already.
_THREADED = 0.25


class NoiseVolume:
    """The test for an export of corrections alone, which has no rates.

    Ten corrections may then be ten items out of twelve or out of three hundred. But a busy group
    collects only a share of all the noise, and noise goes every way where a pattern goes one way.
    """

    def __init__(self, counts: ActionCounts, rows: set[int]) -> None:
        """`rows` are the unexplained corrections of any action."""
        self._index = counts.index
        self._rows = rows
        self._agreeing = rows & counts.agreeing
        self._senders = self._index.senders_of(rows)
        self._recurring = _recurring_share(self._senders)
        self.is_high = len(rows) > _SOME_NOISE
        least = _USUAL_SENDERS if self.is_high else 1
        crowd = max(least, self._index.regular_senders) / _USUAL_SENDERS
        self._odds = _ODDS + math.log(crowd)
        # The fewer senders there are, the more of all mail the busiest has.
        self._sender_share = min(_WIDE_SHARE, _SENDER_SHARE / math.sqrt(min(1, crowd)))
        #: In a short export, three alike are taken at face value.
        self.is_long = self._index.corrected > _SOME_NOISE

    def is_exceeded_by(self, group: Group, support: Collection[int]) -> bool:
        """Whether `support` is more than `group` would collect in noise if it were busy."""
        inside = self._rows & group.rows
        others = len(self._rows) - len(inside)
        plain = not group.spans_senders and group.exceptions < 2
        if not others or (not self.is_long and (plain or others <= _LITTLE_NOISE)):
            return True
        if group.match.unless and len(support) < ENOUGH_TO_TELL:
            return False  # Other rules cross it, so it is busy.
        if not group.spans_senders and self._only_repeats_in(inside):
            return True
        count, agreeing = self._index.count(support), len(inside & self._agreeing)
        usual = (len(self._agreeing) - agreeing + 1) / (others + 1)
        needed = self._odds - _one_sidedness(count, len(inside) - agreeing, usual)
        needed += _WIDE_ODDS * group.spans_senders
        if _surplus(count, others * _TEMPLATE_SHARE) <= needed:
            return False
        if _surplus(count, others * self._expected_share(group, support)) > needed:
            return True
        subjects = [item.subject for item in self._index.take(support)]
        return (
            _repeats_threads(subjects)
            or group.shape.is_template
            or share_a_template(subjects[:_MAX_SUBJECTS_COMPARED])
        )

    def _only_repeats_in(self, inside: set[int]) -> bool:
        """Whether all other noise has a sender of its own, so that none looks busy."""
        repeats = len(self._rows) - len(self._senders)
        if repeats > len(inside):
            return False
        own = self._index.senders_of(inside)
        return repeats == sum(min(own[sender], self._senders[sender] - 1) for sender in own)

    def _expected_share(self, group: Group, support: Collection[int]) -> float:
        if not group.spans_senders:
            return self._sender_share
        if group.grouping is Grouping.SHAPE and not self.is_high:
            return _SENDER_SHARE
        # One domain or list can hold half of all mail, but then its noise is spread as thinly
        # over senders as any other, where a pattern hits the same senders again and again.
        dense = _recurring_share(self._index.senders_of(support)) > (1 + self._recurring) / 2
        return _SENDER_SHARE if dense else _WIDE_SHARE


def _repeats_threads(subjects: list[str]) -> bool:
    """Whether the same threads are corrected again and again, which noise seldom does."""
    threads = Counter(map(conversation_of, subjects))
    repeats = [count - 1 for thread, count in threads.items() if thread and count > 1]
    return len(repeats) > 1 and sum(repeats) >= THRESHOLD + _THREADED * len(subjects)


def _recurring_share(senders: Counter[str]) -> float:
    return sum(count > 1 for count in senders.values()) / (len(senders) or 1)


def _surplus(count: int, expected: float) -> float:
    """The odds against noise of `count` corrections or more, if their number is geometric."""
    return count * math.log1p(1 / expected)


def _one_sidedness(count: int, contrary: int, usual: float) -> float:
    """The odds that a pattern splits like this, against noise that agrees at the `usual` rate."""
    if usual >= _PURITY:
        return 0
    return count * math.log(_PURITY / usual) + contrary * math.log((1 - _PURITY) / (1 - usual))

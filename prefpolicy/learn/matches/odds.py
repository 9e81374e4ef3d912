"""The learner's one statistical test: are these corrections a habit, or chance?

The test is a Bayes factor, and all odds and costs are its natural logarithm. A whole group is
compared with the noise: the corrections that no rule explains. An exception, a limit and a change
of mind are a part of a group, and are compared with the rest of that group.
"""

from collections.abc import Iterable
from functools import cached_property
from math import inf, lgamma, log, log1p
from typing import TypeVar

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.matches.table import ItemGroup, Rows, Sort, Table, Tally

Key = TypeVar("Key")

#: What is expected of a habit, as if this had been seen already: it is followed most of the time.
_HABIT = Tally(4, 1)
#: The same where only corrections are seen: nearly all of them go one way.
_ONE_WAY = Tally(30, 1)
#: The same for noise.
_NOISE = Tally(0.3, 20)
#: The odds that a part of a group needs for each part that was tried, and the least in all.
_PART_COST, _LEAST_PART_COST = 2.0, log(20)

#: Up to this many corrections, an export of corrections alone is taken nearly at face value.
SHORT_EXPORT = 30
#: Without rates, this share of a habit's corrections must go one way.
_PURITY_IF_SHORT, _PURITY = 0.8, 0.9
#: The share of all mail that a busy group is expected to have, in a short export and a long one.
_SHARES = {
    Sort.SENDER: (0.012, 0.03),
    Sort.SENDER_PART: (0.012, 0.03),
    Sort.TEMPLATE: (0.012, 0.03),
    Sort.TAG: (0.03, 0.06),
}
_OTHER_SHARES = (0.06, 0.12)
#: In a long export, at least this share of all corrections is supposed to be noise.
_LEAST_NOISE = 0.2
#: A sender with this share of all corrections may just have written that share of the mail. It
#: takes this much other noise to suspect so.
_DOMINANT_SHARE, _SOME_NOISE = 1 / 3, 8


def odds(tally: Tally, rest: Tally, habit: Tally = _HABIT) -> float:
    """How much better a habit explains `tally` than the rate in `rest` does."""
    return _log_chance(tally, habit) - _log_chance(tally, Tally(rest.hits + 0.5, rest.misses + 0.5))


def _log_chance(tally: Tally, seen: Tally) -> float:
    """Of these outcomes, if their rate is drawn from the beta distribution `seen`."""
    hits, misses = tally.hits + seen.hits, tally.misses + seen.misses
    after = lgamma(hits) + lgamma(misses) - lgamma(hits + misses)
    return after - lgamma(seen.hits) - lgamma(seen.misses) + lgamma(seen.hits + seen.misses)


def _at_rate(rate: float) -> Tally:
    """So many items that their rate is certain. The odds of two groups then add up."""
    return Tally(1e10 * rate, 1e10 * (1 - rate))


def clearest_part(
    parts: Iterable[tuple[Key, Tally]], whole: Tally, tried: int, purity: float
) -> Key | None:
    """The first of the parts that stand out most from the rest of `whole`.

    A part needs three hits, a rate above `purity`, and odds that grow with the number `tried`.
    """
    best, most = None, max(_LEAST_PART_COST, _PART_COST + log(tried or 1))
    for key, part in parts:
        if part.hits >= THRESHOLD and part.rate > purity:
            rest = Tally(whole.hits - part.hits, whole.misses - part.misses)
            if rest.rate < part.rate and (found := odds(part, rest)) > most:
                best, most = key, found
    return best


class Noise:
    """The corrections that no rule explains, and how a group compares with them."""

    def __init__(self, table: Table, explained: set[int]) -> None:
        self._table = table
        self._rows = frozenset(table.corrections) - explained
        self._counts = {
            action: table.count(self._rows & rows) for action, rows in table.corrected_to.items()
        }
        self._total = sum(self._counts.values())
        #: Whether the export shows enough of what was left alone for rates to mean something.
        self.has_rates = table.untouched >= max(1, self._total / 2)
        self._rates: dict[str, float] = {}
        for action, count in self._counts.items():
            # One edit is no noise for another.
            if self.has_rates and table.corrected_to[action] and action != "edit":
                weights = table.weights(action)
                items = sum(weights) - sum(map(weights.__getitem__, explained))
                self._rates[action] = Tally(count + _NOISE.hits, items - count + _NOISE.misses).rate

    def odds_by_rate(self, group: ItemGroup, tally: Tally) -> float:
        """That `tally` is a habit. Noise whose rate is unknown is supposed to be rare."""
        rate = self._rates.get(group.action, _NOISE.rate)
        return odds(tally, _at_rate(rate)) if tally.rate > rate else -inf

    def odds_by_volume(self, group: ItemGroup, tally: Tally) -> float:
        """The same for corrections alone, where ten may be ten items of twelve or of three hundred.

        Noise goes every way, where a habit goes one way. And even a busy sender or list collects
        only a share of the noise.
        """
        total = len(self._table.corrections)
        if len(group.rows) == len(self._table.items) <= SHORT_EXPORT:
            return inf  # There is no noise to compare it with.
        if tally.rate < (_PURITY if total > SHORT_EXPORT else _PURITY_IF_SHORT):
            return -inf
        inside = self._rows & group.rows
        others = self._total - self._table.count(inside)
        agreeing = self._counts[group.action] - self._table.count(inside & group.agreeing)
        if group.sort is Sort.SENDER and self._may_dominate(group, tally, others):
            # The number says nothing then, so only noise that goes other ways can tell.
            return odds(tally, _at_rate(min((agreeing + 1) / (others + 1), 0.99)), _ONE_WAY)
        one_way = odds(tally, _at_rate(min((agreeing + 1.5) / (others + 2), 0.99)), _ONE_WAY)
        # The odds against so many, if the number that a busy group collects is geometric.
        expected = self._if_busy(group, tally, inside, max(0, others))
        return one_way + tally.hits * log1p(1 / (expected + 0.05))

    def _may_dominate(self, group: ItemGroup, tally: Tally, others: int) -> bool:
        """Whether the sender could have written half of all mail, and so have half of the noise."""
        total = len(self._table.corrections)
        if others >= _SOME_NOISE and _DOMINANT_SHARE * total <= tally.hits < 3 * others:
            return True
        has_other_mail = len(group.rows) - tally.hits - tally.misses >= THRESHOLD
        return total > SHORT_EXPORT and has_other_mail and tally.hits > others

    def _if_busy(self, group: ItemGroup, tally: Tally, inside: Rows, others: int) -> float:
        """How many corrections the group would collect if it were just busy."""
        total = len(self._table.corrections)
        if_short, if_long = _SHARES.get(group.sort, _OTHER_SHARES)
        is_short = total <= SHORT_EXPORT
        expected = if_short * others if is_short else if_long * max(others, _LEAST_NOISE * total)
        if group.sort is not Sort.SENDER:
            return expected
        if others > SHORT_EXPORT:  # Where hardly any other sender recurs, nobody is busy.
            repeats = self._repeats - len(inside) + len(self._table.senders_of(inside))
            expected = min(expected, 0.1 + 0.2 * max(0, repeats))
        # A sender's corrections that other rules explain show that there is other mail from them.
        return expected + 0.15 * max(0, len(group.rows) - tally.hits - tally.misses)

    @cached_property
    def _repeats(self) -> int:
        return len(self._rows) - len(self._table.senders_of(self._rows))

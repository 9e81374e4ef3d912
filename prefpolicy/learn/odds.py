"""The one statistical test: are these corrections a habit, or chance?

The test is a Bayes factor, and all odds and costs are its natural logarithm. `matches/noise.py`
applies it to a whole group. An exception, a limit, a change of mind and a phrase that is cut from
drafts are each a part of something, and are compared with the rest of it.
"""

from collections.abc import Iterable
from math import lgamma, log, log1p
from typing import NamedTuple, TypeVar

from prefpolicy.learn.candidate import THRESHOLD

Key = TypeVar("Key")


class Tally(NamedTuple):
    #: Corrections of the wanted kind. A bulk action counts once.
    hits: float
    #: Items that could have been corrected that way, and were not.
    misses: float

    @property
    def rate(self) -> float:
        return self.hits / (self.hits + self.misses or 1)


#: What is expected of a habit, as if this had been seen already: it is followed most of the time.
_HABIT = Tally(4, 1)
#: The odds that a part needs for each part that was tried, and the least in all.
_PART_COST, _LEAST_PART_COST = 2.0, log(20)


def odds_against(tally: Tally, rate: float, habit: Tally = _HABIT) -> float:
    """How much better a habit explains `tally` than a known `rate` does."""
    return _log_chance(tally, habit) - tally.hits * log(rate) - tally.misses * log1p(-rate)


def clearest_part(
    parts: Iterable[tuple[Key, Tally]], whole: Tally, tried: int, purity: float = 0
) -> Key | None:
    """The first of the parts that stand out most from the rest of `whole`, if any stands out.

    A part needs three hits, a rate above `purity`, and odds that grow with the number `tried`.
    """
    best, most = None, max(_LEAST_PART_COST, _PART_COST + log(tried or 1))
    for key, part in parts:
        if part.hits >= THRESHOLD and part.rate > purity:
            rest = Tally(whole.hits - part.hits, whole.misses - part.misses)
            like_the_rest = _log_chance(part, Tally(rest.hits + 0.5, rest.misses + 0.5))
            odds = _log_chance(part, _HABIT) - like_the_rest
            if rest.rate < part.rate and odds > most:
                best, most = key, odds
    return best


def _log_chance(tally: Tally, seen: Tally) -> float:
    """Of these outcomes, if their rate is drawn from the beta distribution `seen`."""
    hits, misses = tally.hits + seen.hits, tally.misses + seen.misses
    after = lgamma(hits) + lgamma(misses) - lgamma(hits + misses)
    return after - lgamma(seen.hits) - lgamma(seen.misses) + lgamma(seen.hits + seen.misses)

"""Whether a condition tells two sorts of item apart better than chance would.

One test serves every mined condition: an exception, a bound, a domain and a change of mind. It is
Fisher's exact test, multiplied by the number of conditions that could have done as well (Tarone).
"""

import math
from collections.abc import Iterable, Sequence
from typing import Generic, NamedTuple, TypeVar

from prefpolicy.learn.candidate import THRESHOLD

#: How often chance alone may produce a condition for one group.
SIGNIFICANCE = 0.05
#: Logarithms that differ by less than this are equal but for rounding.
_ROUNDING = 1e-9

Key = TypeVar("Key")


class Split(NamedTuple, Generic[Key]):
    """A condition, and how many items of each sort meet it."""

    key: Key
    wanted: int
    others: int


class Totals(NamedTuple):
    """How many items of each sort there are."""

    wanted: int
    others: int

    def surprise(self, wanted: int, others: int) -> float:
        """Minus the log of the chance that as many items, drawn blindly, are as often wanted."""
        first = _log_choose(self.wanted, wanted) + _log_choose(self.others, others)
        term = tail = 1.0
        for step in range(min(others, self.wanted - wanted)):
            term *= (self.wanted - wanted - step) * (others - step)
            term /= (wanted + step + 1) * (self.others - others + step + 1)
            tail += term
            if term < _ROUNDING or tail > 1 / _ROUNDING:
                break
        return _log_choose(sum(self), wanted + others) - first - math.log(tail)

    def is_enriched(self, split: Split[Key]) -> bool:
        return split.wanted * self.others > split.others * self.wanted

    def best(self, splits: Iterable[Split[Key]]) -> tuple[Split[Key] | None, float]:
        """The first of the most surprising splits, and its surprise."""
        found, most = None, 0.0
        for split in filter(self.is_enriched, splits):
            if (surprise := self.surprise(split.wanted, split.others)) > most + _ROUNDING:
                found, most = split, surprise
        return found, most

    def clearest(
        self, splits: Sequence[Split[Key]], purity: float, searches: int = 1
    ) -> Split[Key] | None:
        """The best of the splits that are wanted more than `purity`, unless it could be chance.

        `searches` is in how many such lists a condition was looked for.
        """
        pure = (s for s in splits if s.wanted >= THRESHOLD and s.wanted > purity * sum(s[1:]))
        found, surprise = self.best(pure)
        if not found or surprise < -math.log(SIGNIFICANCE) - _ROUNDING:
            return None
        sizes = ((min(s.wanted + s.others, self.wanted), s.wanted + s.others) for s in splits)
        rivals = sum(self.surprise(most, n - most) > surprise - _ROUNDING for most, n in sizes)
        is_clear = surprise > math.log(rivals * searches / SIGNIFICANCE) - _ROUNDING
        return found if is_clear else None


def _log_choose(total: int, some: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(some + 1) - math.lgamma(total - some + 1)

"""A small stand-in for a large export, on which subject shapes are tried first."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from prefpolicy.evidence.item import Evidence, Item
from prefpolicy.mine.triage.index import Index

MOST_CORRECTED = 3000
MOST_UNCORRECTED = 6000
# Multiples of this fall evenly on 0..1 without falling into step with a periodic export.
_GOLDEN = (5**0.5 - 1) / 2


def is_large(index: Index) -> bool:
    return index.corrected > MOST_CORRECTED or len(index.items) > 3 * MOST_UNCORRECTED


def sample(index: Index, rows: Sequence[int]) -> Evidence:
    """Some of the corrected `rows`, and uncorrected items that weigh in the same proportion."""
    corrected = [index.items[rows[place]] for place in _places(len(rows), MOST_CORRECTED)]
    share = len(corrected) / max(1, len(rows))
    return Evidence(corrected, list(_uncorrected(index, share)))


def _uncorrected(index: Index, share: float) -> Iterator[Item]:
    ends = list(accumulate(index.weights[index.corrected :]))
    total = ends[-1] if ends else 0
    weight = int(total * share / MOST_UNCORRECTED) + 1
    for place in _places(total, round(total * share / weight)):
        yield index.items[index.corrected + bisect_right(ends, place)]._replace(weight=weight)


def _places(total: int, most: int) -> Sequence[int]:
    """At most `most` numbers below `total`, spread evenly."""
    if total <= most:
        return range(total)
    return sorted({int(total * (step * _GOLDEN % 1)) for step in range(most)})

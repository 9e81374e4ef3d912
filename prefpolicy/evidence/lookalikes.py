"""Merge untouched items that look alike, so that mining a million stays quick.

Counts by sender and outcome are always exact. Detail is given up in steps, and only in a large
store: first the digits in subjects, then some of the subjects unlike any that was corrected.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from operator import floordiv
from typing import Any, TypeAlias

from prefpolicy.evidence.batch import BATCH_ROWS
from prefpolicy.evidence.clock import DAY
from prefpolicy.evidence.item import Item
from prefpolicy.evidence.settle import Settled

#: Up to this many untouched items are given one by one.
MOST_UNMERGED = 20_000
#: With more groups of look-alikes than this, a sender's other subjects are sampled.
MOST_GROUPS = 60_000

#: Rows by their who, sort and shape.
Groups: TypeAlias = dict[tuple[Any, ...], list[int]]


def merged(settled: Settled) -> list[Item]:
    """The untouched items, with weights."""
    if len(settled.untouched) <= MOST_UNMERGED:
        return list(map(settled.item, settled.untouched))
    groups = _grouped(settled)
    runs = groups.values() if len(groups) <= MOST_GROUPS else _sampled(settled, groups)
    return list(_representatives(settled, runs))


def merged_by_day(settled: Settled) -> Iterator[Item]:
    if len(settled.untouched) <= MOST_UNMERGED:
        return map(settled.item, settled.untouched)
    days = map(floordiv, settled.rows.sightings.time, repeat(DAY))
    return _representatives(settled, _grouped(settled, days).values())


def _shapes(subjects: Sequence[str]) -> Iterator[bytes]:
    for start in range(0, len(subjects), BATCH_ROWS):
        text = "\n".join(subjects[start : start + BATCH_ROWS]).encode()
        yield from text.translate(None, b"0123456789").split(b"\n")


def _grouped(settled: Settled, *more: Iterable[float]) -> Groups:
    seen = settled.rows.sightings
    standing = bytearray(len(seen))
    for row in settled.untouched:
        standing[row] = True
    groups: Groups = defaultdict(list)
    for row, look in enumerate(zip(seen.who, seen.sort, _shapes(seen.subject), *more, strict=True)):
        if standing[row]:
            groups[look].append(row)
    return groups


def _representatives(settled: Settled, runs: Iterable[list[int]]) -> Iterator[Item]:
    # Keys are hashes, so this is a fair pick that does not depend on the order of the rows.
    key = settled.rows.sightings.key.__getitem__
    return (settled.item(min(rows, key=key), len(rows)) for rows in runs)


def _sampled(settled: Settled, groups: Groups) -> Iterator[list[int]]:
    """Fewer, longer runs of rows. A shape that was corrected for a sender keeps its own."""
    whos, sorts = settled.rows.whos, settled.rows.sorts
    shapes = _shapes([item.subject for item in settled.acted])
    corrected = set(zip((item.sender for item in settled.acted), shapes, strict=True))
    others = defaultdict(list)
    for (who, sort, shape), rows in groups.items():
        if (whos[who].sender, shape) in corrected:
            yield rows
        else:
            others[who, sorts[sort].type, sorts[sort].project].append((shape, sort, rows))
    length = len(settled.untouched) // MOST_GROUPS + 1
    for alike in others.values():
        run: list[int] = []
        for _, _, rows in sorted(alike):
            if len(rows) >= length:
                yield rows
                continue
            run += rows
            if len(run) >= length:
                yield run
                run = []
        if run:
            yield run

"""Merge untouched items that look alike, so that mining a million stays quick.

Counts by sender, outcome and priority are exact. Detail is given up in steps, and only in a large
store: first the digits in subjects, then some of the subjects unlike any that was corrected.
"""

from typing import NamedTuple

import numpy as np

from prefpolicy.evidence.arrays import (
    Array,
    among,
    digests,
    mixed,
    numbered,
    perhaps_among,
    run_lengths,
    run_starts,
)
from prefpolicy.evidence.clock import DAY
from prefpolicy.evidence.fold import sender_hashes
from prefpolicy.evidence.item import Item
from prefpolicy.evidence.settle import Settled
from prefpolicy.evidence.sightings import shapes

#: Up to this many untouched items are given one by one.
MOST_UNMERGED = 20_000
#: With more groups of look-alikes than this, a sender's other subjects are sampled.
MOST_GROUPS = 60_000


class _Groups(NamedTuple):
    """One of the glimpses for each group, and how many items it stands for."""

    entries: Array
    weights: Array


def merged(settled: Settled) -> list[Item]:
    """The untouched items, with weights."""
    if len(settled.untouched) <= MOST_UNMERGED:
        return settled.glimpses.items(settled.untouched)
    groups = _alike(settled)
    if len(groups.entries) > MOST_GROUPS:
        groups = _sampled(settled, groups)
    return settled.glimpses.items(*groups)


def merged_by_day(settled: Settled) -> list[Item]:
    glimpses = settled.glimpses
    if len(settled.untouched) <= MOST_UNMERGED:
        return glimpses.items(settled.untouched)
    days = glimpses.seen.time[glimpses.last[settled.untouched]] // DAY
    return glimpses.items(*_alike(settled, days.astype(np.int64)))


def _looks(settled: Settled, entries: Array) -> tuple[Array, Array, Array]:
    glimpses, seen = settled.glimpses, settled.glimpses.seen
    who, shape = seen.who[glimpses.last[entries]], seen.shape[glimpses.titled[entries]]
    return who, glimpses.sort[entries], shape


def _alike(settled: Settled, *more: Array) -> _Groups:
    # The entries are in the order of their hashes, so the least is a fair pick.
    looks = mixed(*_looks(settled, settled.untouched), *more)
    order = np.argsort(looks)
    starts = run_starts(looks[order])
    entries = np.minimum.reduceat(settled.untouched[order], starts)
    return _Groups(entries, run_lengths(starts, len(order)))


def _sampled(settled: Settled, groups: _Groups) -> _Groups:
    """Fewer, heavier groups. A shape that was corrected for a sender keeps its own."""
    length = len(settled.untouched) // MOST_GROUPS + 1
    who, sort, shape = _looks(settled, groups.entries)
    own = (groups.weights >= length) | _was_corrected(settled, who, shape)
    sorts = settled.glimpses.sorts
    outcomes = digests(f"{each.type}\0{each.project}\0{each.priority}" for each in sorts.values())
    buckets = mixed(who, outcomes[numbered(sort, list(sorts))])
    # The high bits keep a bucket together, and the low bits a shape within it.
    order = np.flatnonzero(~own)
    order = order[np.argsort((buckets[order] << 20) | (shape[order] & 0xFFFFF), kind="stable")]
    pooled = _pooled(_Groups(groups.entries[order], groups.weights[order]), buckets[order], length)
    entries = np.hstack([groups.entries[own], pooled.entries])
    return _Groups(entries, np.hstack([groups.weights[own], pooled.weights]))


def _was_corrected(settled: Settled, who: Array, shape: Array) -> Array:
    senders = np.array([sender_hashes[item.sender] for item in settled.acted], np.int64)
    corrected = shapes("\n".join([item.subject for item in settled.acted]).encode())
    found = perhaps_among(shape, corrected)
    rows = np.flatnonzero(found)
    looks = mixed(settled.glimpses.senders(who[rows]), shape[rows])
    found[rows] = among(looks, mixed(senders, corrected))
    return found


def _pooled(groups: _Groups, buckets: Array, length: int) -> _Groups:
    """Neighbouring groups of one bucket joined into runs of about `length` items."""
    if not len(buckets):
        return groups
    firsts = run_starts(buckets)
    before = np.cumsum(groups.weights) - groups.weights
    within = before - np.repeat(before[firsts], run_lengths(firsts, len(buckets)))
    starts = run_starts(buckets, within // length)
    return _Groups(
        np.minimum.reduceat(groups.entries, starts), np.add.reduceat(groups.weights, starts)
    )

"""Sightings folded by item: what is known of each item apart from a person's acts on it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, repeat
from typing import TypeAlias

import numpy as np

from prefpolicy.evidence.acts import Act
from prefpolicy.evidence.arrays import (
    Array,
    last_where,
    mixed,
    numbered,
    run_lengths,
    run_starts,
    spans,
    stamps,
)
from prefpolicy.evidence.batch import decoded
from prefpolicy.evidence.item import Item
from prefpolicy.evidence.labels import Labels, Sort, Who
from prefpolicy.evidence.sightings import Sightings
from prefpolicy.evidence.states import ID_BITS, fullest, sender_hashes, senders_agree

_FIRST_TURN, _LAST_TURN = -1, 1 << 62

#: When an item was last seen, and as what.
Summary: TypeAlias = tuple[float, Who, Sort]


class _Columns:
    """Sightings by name. A subject is decoded only when it is asked for."""

    def __init__(self, rows: Sightings) -> None:
        self.key, self.item, self.serial, _, self.who, self.sort, self.shape = rows.numbers
        self.time, self._text = rows.time, rows.subjects
        breaks = np.flatnonzero(np.frombuffer(self._text, np.uint8) == ord("\n"))
        self._breaks = np.hstack([-1, breaks, len(self._text)])

    def subjects(self, rows: Array) -> list[str]:
        starts, ends = (self._breaks[rows] + 1).tolist(), self._breaks[rows + 1].tolist()
        return [self._text[start:end].decode() for start, end in zip(starts, ends, strict=True)]

    def has_subject(self, rows: Array) -> Array:
        found: Array = self._breaks[rows + 1] - self._breaks[rows] > 1
        return found


class Glimpses:
    """Arrays with one entry for each item, in the order of the items' hashes."""

    def __init__(self, rows: Sightings, labels: Labels) -> None:
        self._labels, self.whos, self.sorts = labels, labels.whos, labels.sorts
        self.seen = seen = _Columns(rows)
        #: The rows by item and then oldest first, and where each item's start.
        self._order = self._ordered()
        self._starts = run_starts(seen.item[self._order], seen.who[self._order])
        self._counts = run_lengths(self._starts, len(self._order))
        #: Each item's latest row, its latest row with a subject, and the `Sort` of them all.
        self.last = self.titled = self._order[self._starts + self._counts - 1]
        self.sort = seen.sort[self.last]
        if len(self._starts) < len(self._order):
            self.titled = self._order[last_where(seen.has_subject(self._order), self._starts)]
            self.sort = self._blended()

    def _ordered(self) -> Array:
        seen, items = self.seen, np.sort(self.seen.item)
        starts = run_starts(items)
        if len(starts) == len(items):
            return np.argsort(seen.item)
        order, counts = np.argsort(seen.item, kind="stable"), run_lengths(starts, len(items))
        who = seen.who[order]
        mixed_up = np.minimum.reduceat(who, starts) != np.maximum.reduceat(who, starts)
        for start, count in zip(starts[mixed_up], counts[mixed_up], strict=True):
            self._unify_senders(order[start : start + count])
        # Most items' rows were stored oldest first, and sorting by five columns is slow.
        shuffled = np.repeat(mixed_up | ~self._are_in_order(order, starts), counts)
        rows = order[shuffled]
        ranks = (seen.key, seen.serial, seen.time, seen.who, seen.item)
        order[shuffled] = rows[np.lexsort([column[rows] for column in ranks])]
        return order

    def _are_in_order(self, rows: Array, starts: Array) -> Array:
        """Whether each run of `rows` rises by time, and by serial where times are equal."""
        later = np.diff(self.seen.time[rows], prepend=0)
        rises = np.where(later, later > 0, np.diff(self.seen.serial[rows], prepend=0) > 0)
        rises[starts] = True
        found: Array = np.logical_and.reduceat(rises, starts)
        return found

    def _unify_senders(self, rows: Array) -> None:
        """Two ledgers can use one item id, and only their senders tell them apart."""
        keys, whos = self.seen.who[rows].tolist(), self.whos
        ranked = sorted(set(keys), key=lambda key: (fullest(whos[key]), key), reverse=True)
        self.seen.who[rows] = [
            next(best for best in ranked if senders_agree(whos[best], whos[key])) for key in keys
        ]

    def _blended(self) -> Array:
        """Each field comes from the item's latest row that has it. Once kept, it stays kept."""
        sorts = list(self.sorts.values())
        numbers = numbered(self.seen.sort[self._order], list(self.sorts))
        picks = []
        for values in zip(*sorts, strict=True):
            telling = np.array([value not in ("", "seen") for value in values])
            if len(set(values)) == 1:
                picks.append(np.zeros(len(self._starts), np.intp))
            else:
                picks.append(numbers[last_where(telling[numbers], self._starts)])
        _, firsts, blends = np.unique(mixed(*picks), return_index=True, return_inverse=True)
        keys = []
        for chosen in zip(*(pick[firsts].tolist() for pick in picks), strict=True):
            blend = Sort._make((sorts[number][field] for field, number in enumerate(chosen)))
            keys.append(self._labels.add(blend))
        return np.array(keys, np.int64)[blends]

    def find(self, items: Sequence[int]) -> list[range]:
        """The entries that go by each of these item hashes."""
        starts, ends = spans(self.seen.item[self.last], np.array(items, np.int64))
        return list(map(range, starts.tolist(), ends.tolist()))

    def apart_from(self, found: Iterable[range]) -> Array:
        """The entries that are not among those `found`."""
        others = np.ones(len(self.last), bool)
        others[list(chain.from_iterable(found))] = False
        return np.flatnonzero(others)

    def summaries(self, found: Iterable[range]) -> dict[int, Summary]:
        entries = list(chain.from_iterable(found))
        rows = self.last[entries]
        whos = map(self.whos.__getitem__, self.seen.who[rows].tolist())
        sorts = map(self.sorts.__getitem__, self.sort[entries].tolist())
        summaries = zip(self.seen.time[rows].tolist(), whos, sorts, strict=True)
        return dict(zip(entries, summaries, strict=True))

    def as_acts(self, entries: range) -> Iterator[Act]:
        """The entries' rows one by one, to be weighed against a person's acts."""
        seen = self.seen
        for entry in entries:
            start = self._starts.item(entry)
            rows = self._order[start : start + self._counts.item(entry)]
            for row, subject in zip(rows.tolist(), seen.subjects(rows), strict=True):
                sort = self.sorts[seen.sort.item(row)]
                yield Act(
                    key=seen.key.item(row),
                    item=seen.item.item(row),
                    turn=_LAST_TURN if sort.type == "kept" else _FIRST_TURN,
                    id=str(seen.serial.item(row) or ""),
                    time=seen.time.item(row),
                    subject=subject,
                    **self.whos[seen.who.item(row)]._asdict(),
                    **sort._asdict(),
                )

    def senders(self, who: Array) -> Array:
        """A hash of the folded sender of each `Who`."""
        found: Array = self._senders[numbered(who, list(self.whos))]
        return found

    @cached_property
    def _senders(self) -> Array:
        return np.array([sender_hashes[who.sender] for who in self.whos.values()], np.int64)

    def ids(self, entries: Array) -> Array:
        """Each entry's `item_id`, as a number."""
        rows = self.last[entries]
        found: Array = (self.seen.item[rows] ^ self.senders(self.seen.who[rows])) & ID_BITS
        return found

    def named(self, entries: Array, ids: Iterable[str]) -> Array:
        """Those of the entries that have one of these item ids."""
        numbers = [int(name, 16) for name in ids if re.fullmatch("[0-9a-f]{10}", name)]
        return entries[np.isin(self.ids(entries), numbers)]

    def items(self, entries: Array, weights: Array | None = None) -> list[Item]:
        # Made in the order in which miners go through them, they lie side by side in memory.
        ids = self.ids(entries)
        order = np.lexsort([ids, self.seen.time[self.last[entries]]])
        entries = entries[order]
        rows = self.last[entries]
        return list(
            map(
                _item,
                map("{:010x}".format, ids[order].tolist()),
                stamps(self.seen.time[rows]),
                self.seen.subjects(self.titled[entries]),
                map(self.whos.__getitem__, self.seen.who[rows].tolist()),
                map(self.sorts.__getitem__, self.sort[entries].tolist()),
                repeat(1) if weights is None else weights[order].tolist(),
            )
        )


def _item(name: str, ts: str, subject: str, who: Who, sort: Sort, weight: int) -> Item:
    kind, person, source, genre, tool, priority, before, project = sort
    what = (subject, *who, source, genre, tool, priority, decoded(before), None, "")
    return Item._make((name, kind, "", name, ts, *what, project, "", "", person, "", False, weight))

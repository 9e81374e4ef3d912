"""Sightings folded by item: what is known of each item apart from a person's acts on it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, repeat
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np

from prefpolicy.evidence.arrays import (
    Array,
    among,
    last_where,
    mixed,
    numbered,
    run_lengths,
    run_starts,
    sorted_within,
    spans,
    stamps,
)
from prefpolicy.evidence.batch import decoded
from prefpolicy.evidence.digest import Memo
from prefpolicy.evidence.fold import ID_BITS, fullest, sender_hashes, senders_agree
from prefpolicy.evidence.item import Item
from prefpolicy.evidence.labels import Labels, Sort, Who
from prefpolicy.evidence.outcomes import from_columns
from prefpolicy.evidence.row import Act
from prefpolicy.evidence.sightings import Sightings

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
        #: The rows by item and then oldest first, and where each item's start and end.
        self._order, self._bounds = np.argsort(seen.item), np.arange(len(rows) + 1)
        #: Each item's hash, its latest row, its latest row with a subject, and its `Sort`.
        self.item = seen.item[self._order]
        self.last = self.titled = self._order
        self.sort = seen.sort[self.last]
        if (self.item[1:] == self.item[:-1]).any():
            self._fold()

    def _fold(self) -> None:
        """Some items have several rows."""
        seen = self.seen
        self._order = order = self._ordered(run_starts(self.item))
        starts = run_starts(self.item, seen.who[order])
        self._bounds = np.append(starts, len(order))
        self.item = self.item[starts]
        self.last = order[self._bounds[1:] - 1]
        self.titled = order[last_where(seen.has_subject(order), starts)]
        self.sort = self._blended(starts)

    def _ordered(self, starts: Array) -> Array:
        seen = self.seen
        # Most items' rows were stored oldest first, and sorting by five columns is slow.
        order = sorted_within(self._order, starts)
        counts, who = run_lengths(starts, len(order)), seen.who[order]
        mixed_up = np.minimum.reduceat(who, starts) != np.maximum.reduceat(who, starts)
        for start, count in zip(starts[mixed_up], counts[mixed_up], strict=True):
            self._unify_senders(order[start : start + count])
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

    def _blended(self, starts: Array) -> Array:
        """Each field comes from the item's latest row that has it. Once kept, it stays kept."""
        sorts = list(self.sorts.values())
        numbers = numbered(self.seen.sort[self._order], list(self.sorts))
        picks = []
        for values in zip(*sorts, strict=True):
            telling = np.array([value not in ("", "seen") for value in values])
            if len(set(values)) == 1:
                picks.append(np.zeros(len(starts), np.intp))
            else:
                picks.append(numbers[last_where(telling[numbers], starts)])
        _, firsts, blends = np.unique(mixed(*picks), return_index=True, return_inverse=True)
        keys = []
        for chosen in zip(*(pick[firsts].tolist() for pick in picks), strict=True):
            blend = Sort._make((sorts[number][field] for field, number in enumerate(chosen)))
            keys.append(self._labels.add(blend))
        return np.array(keys, np.int64)[blends]

    def find(self, items: Sequence[int]) -> list[range]:
        """The entries that go by each of these item hashes."""
        starts, ends = spans(self.item, np.array(items, np.int64))
        return list(map(range, starts.tolist(), ends.tolist()))

    def apart_from(self, items: Array) -> Array:
        """The entries that go by none of these item hashes."""
        return np.flatnonzero(~among(self.item, items))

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
            rows = self._order[self._bounds.item(entry) : self._bounds.item(entry + 1)]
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
        if not len(entries):
            return []
        # Made in the order in which miners go through them, they lie side by side in memory.
        ids = self.ids(entries)
        order = np.lexsort([ids, self.seen.time[self.last[entries]]])
        entries = entries[order]
        rows, names = self.last[entries], list(map("{:010x}".format, ids[order].tolist()))
        columns = _spread(self.whos, self.seen.who[rows]) | _spread(self.sorts, self.sort[entries])
        columns |= {
            "id": names,
            "outcome": columns["type"],
            "row": names,
            "ts": stamps(self.seen.time[rows]),
            "subject": self.seen.subjects(self.titled[entries]),
            "before": Memo(decoded).column(columns["before"]),
            "weight": repeat(1) if weights is None else weights[order].tolist(),
        }
        return list(from_columns(columns))


def _spread(labels: Mapping[int, Who | Sort], keys: Array) -> dict[str, Iterable[Any]]:
    """The labels with these keys, by field."""
    found: list[Who | Sort] = list(map(labels.__getitem__, keys.tolist()))
    return {name: map(itemgetter(place), found) for place, name in enumerate(found[0]._fields)}

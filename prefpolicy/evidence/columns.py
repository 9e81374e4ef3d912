"""Every stored sighting at once, as arrays. A million are sorted and grouped without a loop."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from prefpolicy.evidence.sightings import NUMBERS, Page

Array: TypeAlias = NDArray[Any]

_MIXER = np.int64(-0x61C8864680B583EB)


class Columns:
    """As in `Sightings`. A subject is decoded only when it is asked for."""

    def __init__(self, pages: Sequence[Page]) -> None:
        blocks = [np.frombuffer(page.numbers, "<i8").reshape(len(NUMBERS), -1) for page in pages]
        numbers = np.hstack([np.empty((len(NUMBERS), 0), "<i8"), *blocks])
        self.key, self.item, self.serial, time, self.who, self.sort, self.shape = numbers
        self.time = time.view("<f8")
        self._text = b"\n".join([b"", *(page.subjects for page in pages), b""])
        self._breaks = np.flatnonzero(np.frombuffer(self._text, np.uint8) == ord("\n"))

    def subjects(self, rows: Array) -> list[str]:
        spans = zip((self._breaks[rows] + 1).tolist(), self._breaks[rows + 1].tolist(), strict=True)
        return [self._text[start:end].decode() for start, end in spans]

    def has_subject(self, rows: Array) -> Array:
        found: Array = self._breaks[rows + 1] - self._breaks[rows] > 1
        return found


def mixed(first: Array, *others: Array) -> Array:
    """One hash for each row of several columns of hashes."""
    for column in others:
        first = (first ^ (first >> 29)) * _MIXER + column
    return first


def run_starts(*columns: Array) -> Array:
    """Where each run of equal rows starts."""
    differs = np.zeros(len(columns[0]), bool)
    differs[:1] = True
    for column in columns:
        differs[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(differs)


def run_lengths(starts: Array, total: int) -> Array:
    return np.diff(starts, append=total)


def last_where(flags: Array, starts: Array) -> Array:
    """The last place in each run whose flag is set, else the run's first."""
    places = np.maximum.reduceat(np.where(flags, np.arange(len(flags)), 0), starts)
    found: Array = np.maximum(places, starts)
    return found


def numbered(keys: Array, known: Sequence[int]) -> Array:
    """Each key's place among the `known` ones."""
    table = np.array(known, np.int64)
    order = np.argsort(table)
    return order[np.searchsorted(table, keys, sorter=order)]

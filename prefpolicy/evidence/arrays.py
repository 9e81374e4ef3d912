"""Hash, group and spell whole columns without a loop in Python."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

Array: TypeAlias = NDArray[Any]

_MIXER = np.int64(-0x61C8864680B583EB)
_FEW_KEYS = 1_000
_ENDINGS = 1 << 21


def hashes(blobs: Sequence[bytes]) -> Array:
    """The `digest` of each encoded text."""
    return np.fromiter(map(xxh3_64_intdigest, blobs), np.uint64, len(blobs)).view(np.int64)


def digests(texts: Iterable[str]) -> Array:
    return hashes(list(map(str.encode, texts)))


def stamps(times: Array | Sequence[float]) -> list[str]:
    """The `stamp` of each time."""
    moments = np.rint(np.asarray(times) * 1e6).astype(np.int64).view("datetime64[us]")
    text = b"Z\n".join([*moments.astype("S26").tolist(), b""]).decode()
    short = text.replace(".000000Z", "Z").replace("000Z", "Z")
    return short.replace("1970-01-01T00:00:00Z", "").splitlines()


def mixed(first: Array, *others: Array) -> Array:
    """One hash for each row of several columns of hashes."""
    for column in others:
        first = first ^ (first >> 29)
        first *= _MIXER
        first += column
    return first


def run_starts(*columns: Array) -> Array:
    """Where each run of equal rows starts."""
    differs = np.zeros(len(columns[0]), bool)
    differs[:1] = True
    for column in columns:
        differs[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(differs)


def distinct(keys: Array) -> list[int]:
    ordered = np.sort(keys)
    found: list[int] = ordered[run_starts(ordered)].tolist()
    return found


def run_lengths(starts: Array, total: int) -> Array:
    return np.diff(starts, append=total)


def sorted_within(places: Array, starts: Array) -> Array:
    """`places`, which are all less than their count, with each run sorted."""
    runs = np.repeat(np.arange(len(starts)) * len(places), run_lengths(starts, len(places)))
    found: Array = np.sort(runs + places) - runs
    return found


def last_where(flags: Array, starts: Array) -> Array:
    """The last place in each run whose flag is set, else the run's first."""
    places = np.maximum.reduceat(np.where(flags, np.arange(len(flags)), 0), starts)
    found: Array = np.maximum(places, starts)
    return found


def numbered(keys: Array, known: Sequence[int]) -> Array:
    """Each key's place among the `known` ones."""
    table = np.array(known, np.int64)
    order = np.argsort(table)
    if len(table) < _FEW_KEYS:
        return order[np.searchsorted(table[order], keys)]
    return order[spans(table[order], keys)[0]]


def spans(ordered: Array, keys: Array) -> tuple[Array, Array]:
    """Where each key's run starts and ends. Searching in order spares the processor's cache."""
    order = np.argsort(keys)
    wanted, (starts, ends) = keys[order], np.empty((2, len(keys)), np.intp)
    starts[order] = np.searchsorted(ordered, wanted, "left")
    ends[order] = np.searchsorted(ordered, wanted, "right")
    return starts, ends


def repeated(keys: Array) -> Array:
    """Whether each key is there more than once."""
    ordered = np.sort(keys)
    return among(keys, ordered[1:][ordered[1:] == ordered[:-1]])


def among(keys: Array, known: Array) -> Array:
    """Whether each key is one of the `known` ones."""
    found = perhaps_among(keys, known)
    rows = np.flatnonzero(found)
    starts, ends = spans(np.sort(known), keys[rows])
    found[rows] = starts < ends
    return found


def perhaps_among(keys: Array, known: Array) -> Array:
    """Keys are hashes, so their last bits rule out most of those that are not `known`."""
    endings = np.zeros(_ENDINGS, bool)
    endings[known & (_ENDINGS - 1)] = True
    found: Array = endings[keys & (_ENDINGS - 1)]
    return found

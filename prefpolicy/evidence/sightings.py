"""Rows that correct nothing. They are most of an export, so they are kept as arrays, in pages."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice

import numpy as np

from prefpolicy.evidence.arrays import Array, hashes, mixed, numbered, run_lengths, run_starts
from prefpolicy.evidence.batch import Batch
from prefpolicy.evidence.labels import Labels
from prefpolicy.evidence.row import serial

#: The rows of `Sightings.numbers`.
KEY, ITEM, SERIAL, TIME, WHO, SORT, SHAPE = range(WIDTH := 7)
#: Batches a page. The memory of a few large blocks can be used again; that of many small ones not.
_PAGE_BATCHES = 64


@dataclass
class Sightings:
    """Each sighting is a column of `numbers` and a line of `subjects`."""

    #: KEY is the same for the same row in another export. ITEM is as `Act.item`, but a row
    #: without one is an item of its own. TIME holds the bits of a float. WHO and SORT are keys of
    #: labels. SHAPE is a hash of the subject without its digits.
    numbers: Array
    subjects: bytes

    @classmethod
    def of(cls, batch: Batch) -> "Sightings":
        """The batch's background rows. `finish_file` completes them."""
        text = "\n".join(batch.subject).encode()
        subjects = text.split(b"\n")
        numbers = np.empty((WIDTH, len(batch)), "<i8")
        numbers[ITEM] = _hashes_or_zero(batch.item)
        numbers[SERIAL] = serials = _serials(batch.id)
        numbers[TIME] = np.array(batch.time, "<f8").view("<i8")
        numbers[WHO], numbers[SORT], numbers[SHAPE] = batch.who, batch.sort, shapes(text)
        ids = serials if serials.all() else np.where(serials, serials, _hashes_or_zero(batch.id))
        numbers[KEY] = mixed(hashes(subjects), ids, *numbers[[ITEM, TIME, WHO, SORT]])
        # Until the file is finished, ITEM is zero for a row with neither kind of id.
        numbers[ITEM] = np.where((numbers[ITEM] == 0) & (ids != 0), numbers[KEY], numbers[ITEM])
        wanted = np.ones(len(batch), bool)
        wanted[list(batch.acts)] = False
        return cls(numbers[:, wanted], b"\n".join(compress(subjects, wanted.tolist())))

    def __len__(self) -> int:
        return int(self.numbers.shape[1])

    @property
    def time(self) -> Array:
        times: Array = np.ascontiguousarray(self.numbers[TIME]).view("<f8")
        return times

    def where(self, wanted: Array) -> "Sightings":
        if wanted.all():
            return self
        subjects = compress(self.subjects.split(b"\n"), wanted.tolist())
        return Sightings(self.numbers[:, wanted], b"\n".join(subjects))


def in_pages(batches: Iterable[Batch]) -> Iterator[Sightings]:
    parts = map(Sightings.of, batches)
    while some := list(islice(parts, _PAGE_BATCHES)):
        subjects = b"\n".join(part.subjects for part in some)
        yield Sightings(np.hstack([part.numbers for part in some]), subjects)


def shapes(subjects: bytes) -> Array:
    return hashes(subjects.translate(None, b"0123456789").split(b"\n"))


def _hashes_or_zero(texts: Sequence[str]) -> Array:
    if not any(texts):
        return np.zeros(len(texts), np.int64)
    found = hashes("\n".join(texts).encode().split(b"\n"))
    return found if all(texts) else np.where(list(map(bool, texts)), found, 0)


def _serials(ids: Sequence[str]) -> Array:
    if not any(map(str.isdecimal, ids)):
        return np.zeros(len(ids), np.int64)
    plain = all(ids) and "".join(ids).isdecimal() and max(map(len, ids)) < 19
    return np.fromiter(map(int if plain else serial, ids), np.int64, len(ids))


def finish_file(parts: Sequence[Sightings], labels: Labels, project: str) -> None:
    """Do what takes one file's rows together."""
    _number_copies(parts)
    if project:
        known = list(labels.sorts)
        named = [each._replace(project=each.project or project) for each in labels.sorts.values()]
        keys = np.array(list(map(labels.add, named)), np.int64)
        for part in parts:
            part.numbers[SORT] = keys[numbered(part.numbers[SORT], known)]


def _number_copies(parts: Sequence[Sightings]) -> None:
    """Identical rows without ids are told apart by how many came before them in the file."""
    nameless = [part.numbers[ITEM] == 0 for part in parts]
    pieces = [part.numbers[KEY, rows] for part, rows in zip(parts, nameless, strict=True)]
    keys = np.hstack(pieces)
    order = np.argsort(keys)
    starts = run_starts(keys[order])
    keys[order] ^= np.arange(len(keys)) - np.repeat(starts, run_lengths(starts, len(keys)))
    numbered_pieces = np.split(keys, np.cumsum(list(map(len, pieces)))[:-1])
    for part, rows, piece in zip(parts, nameless, numbered_pieces, strict=True):
        part.numbers[KEY, rows] = part.numbers[ITEM, rows] = piece

"""Rows that correct nothing. They are most of an export, so they are kept by column, in pages."""

import json
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress, repeat
from typing import Any, NamedTuple

from prefpolicy.evidence.acts import encoded, serial
from prefpolicy.evidence.batch import Batch
from prefpolicy.evidence.digest import (
    Hashes,
    Memo,
    blob_digests,
    digest,
    digests,
    portable,
    row_digests,
)

NUMBERS = ("key", "item", "serial", "time", "who", "sort", "shape")


class Who(NamedTuple):
    sender: str
    name: str


class Sort(NamedTuple):
    """The fields that few values cover. `before` is JSON or empty."""

    type: str
    person: str
    source: str
    kind: str
    tool: str
    priority: str
    before: str
    project: str


def _hashes() -> Hashes:
    return array("q")


@dataclass
class Sightings:
    """Columns of equal length."""

    #: The same for the same row in another export.
    key: Hashes = field(default_factory=_hashes)
    #: As `Act.item`, but a row without one is an item of its own.
    item: Hashes = field(default_factory=_hashes)
    serial: Hashes = field(default_factory=_hashes)
    time: "array[float]" = field(default_factory=lambda: array("d"))
    #: The hashes under which the `labels` table holds the row's `Who` and `Sort`.
    who: Hashes = field(default_factory=_hashes)
    sort: Hashes = field(default_factory=_hashes)
    #: A hash of the subject without its digits.
    shape: Hashes = field(default_factory=_hashes)
    subject: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.key)

    def where(self, wanted: Sequence[bool]) -> "Sightings":
        chosen = Sightings(subject=list(compress(self.subject, wanted)))
        for name in NUMBERS:
            getattr(chosen, name).extend(compress(getattr(self, name), wanted))
        return chosen

    def page(self) -> "Page":
        numbers = b"".join(getattr(self, name).tobytes() for name in NUMBERS)
        return Page(portable(numbers), "\n".join(self.subject).encode())

    @classmethod
    def of(cls, page: "Page") -> "Sightings":
        rows = cls(subject=page.subjects.decode().split("\n"))
        numbers, size = portable(page.numbers), len(page.numbers) // len(NUMBERS)
        for index, name in enumerate(NUMBERS):
            getattr(rows, name).frombytes(numbers[index * size : (index + 1) * size])
        return rows


class Page(NamedTuple):
    """One or more sightings as they are stored."""

    numbers: bytes
    subjects: bytes


def keys_in(numbers: bytes) -> Hashes:
    """The `key` column of a page."""
    return array("q", portable(numbers[: len(numbers) // len(NUMBERS)]))


def shapes_of(subjects: Sequence[str]) -> Hashes:
    text = "\n".join(subjects).encode().translate(None, b"0123456789")
    return blob_digests(text.split(b"\n") if subjects else ())


class SightingNamer:
    """Turns the background rows of one file into sightings, and notes their labels in `labels`."""

    def __init__(self, labels: dict[int, str], *, project: str) -> None:
        self._labels = labels
        self._who: Memo[tuple[str, ...], int] = Memo(self._label)
        self._sort: Memo[tuple[str, ...], int] = Memo(
            lambda sort: self._label((*sort[:-1], sort[-1] or project))
        )
        self._copies: dict[int, int] = {}

    def sightings(self, batch: Batch, wanted: Sequence[bool]) -> Sightings:
        def chosen(column: Iterable[Any]) -> list[Any]:
            return list(compress(column, wanted))

        before = map(encoded, batch.before) if any(batch.before) else repeat("")
        sorts = (batch.type, batch.person, batch.source, batch.kind, batch.tool, batch.priority)
        who = zip(batch.sender, batch.name, strict=True)
        sort = zip(*sorts, before, batch.project, strict=False)
        ids, items = chosen(batch.id), chosen(batch.item)
        rows = Sightings(
            item=digests(items),
            serial=_serials(ids),
            time=array("d", chosen(batch.time)),
            who=array("q", self._who.column(compress(who, wanted))),
            sort=array("q", self._sort.column(compress(sort, wanted))),
            subject=chosen(batch.subject),
        )
        rows.key = row_digests(
            "qqdqqq", rows.item, digests(ids), rows.time, rows.who, rows.sort, digests(rows.subject)
        )
        rows.shape = shapes_of(rows.subject)
        if not all(items):
            self._stand_alone(rows, items, ids)
        return rows

    def _stand_alone(self, rows: Sightings, items: list[str], ids: list[str]) -> None:
        """Make an item of each row that names none, numbering identical rows that have no id."""
        copies = self._copies
        for row, key in enumerate(rows.key):
            if items[row]:
                continue
            if not ids[row]:
                earlier = copies[key] = copies.get(key, -1) + 1
                key = rows.key[row] = key ^ earlier
            rows.item[row] = key

    def _label(self, values: tuple[str, ...]) -> int:
        text = json.dumps(values, ensure_ascii=False)
        self._labels[key := digest(text)] = text
        return key


def _serials(ids: list[str]) -> Hashes:
    try:
        return array("q", list(map(int, ids)))
    except (ValueError, OverflowError):
        counters = any(map(str.isdecimal, ids))
        return array("q", map(serial, ids) if counters else bytes(8 * len(ids)))

"""Decode the tables of format 1, which held events by column in blobs. Only a migration uses it."""

import json
import sqlite3
import struct
from collections.abc import Iterator
from typing import Any

from xxhash import xxh3_64_intdigest

from prefpolicy.store.digest import digest

_ACT_NUMBERS = {"key": "q", "identity": "q", "item": "q", "thread": "q", "turn": "q", "time": "d"}
_PAGE_NUMBERS = {"key": "q", "item": "q", "id": "q", "time": "d", "who": "q", "sort": "q", "_": "q"}
#: A page refers to two labels a row, each a JSON list of these.
_LABELS = ("sender", "name", "type", "person", "source", "kind", "tool", "priority", "before")


def events(db: sqlite3.Connection) -> Iterator[list[dict[str, Any]]]:
    """Runs of events that have the same columns, by the names of today's table."""
    query = "SELECT coalesce(stored, 0), checksum, numbers, {} FROM {} ORDER BY id"
    for stored, checksum, numbers, fields in db.execute(query.format("fields", "acts")):
        _check(checksum, numbers, fields)
        rows = _unpack(numbers, _ACT_NUMBERS)
        for name, values in json.loads(fields).items():
            for place, row in enumerate(rows):
                # A value that all the rows share is there once.
                row[name] = values[place % len(values)]
        yield [row | {"stored": stored} for row in rows]
    labels = _labels(db)
    for stored, checksum, numbers, subjects in db.execute(query.format("subjects", "pages")):
        _check(checksum, numbers, subjects)
        rows = _unpack(numbers, _PAGE_NUMBERS)
        for row, subject in zip(rows, subjects.decode().split("\n"), strict=True):
            values = labels.get(row.pop("who"), []) + labels.get(row.pop("sort"), [])
            if len(values) != len(_LABELS) + 1:
                raise sqlite3.DatabaseError("a label is missing")
            row.update(zip((*_LABELS, "project"), values, strict=True))
            row.update(id=str(row["id"] or ""), subject=subject, stored=stored)
            del row["_"]
        yield rows


def erasures(db: sqlite3.Connection) -> Iterator[tuple[str, int]]:
    for what, checksum, hashes in db.execute("SELECT what, checksum, keys FROM erased"):
        _check(checksum, hashes)
        yield from ((what.removesuffix("s"), each) for (each,) in struct.iter_unpack("<q", hashes))


def _labels(db: sqlite3.Connection) -> dict[int, list[str]]:
    rows = db.execute("SELECT key, CAST(value AS TEXT) FROM labels")
    return {key: json.loads(text) for key, text in rows if digest(text) == key}


def _unpack(numbers: bytes, codes: dict[str, str]) -> list[dict[str, Any]]:
    """The blob holds one column after another, at eight bytes a value."""
    count = len(numbers) // (8 * len(codes))
    columns = [
        struct.unpack_from(f"<{count}{code}", numbers, 8 * count * place)
        for place, code in enumerate(codes.values())
    ]
    return [dict(zip(codes, values, strict=True)) for values in zip(*columns, strict=True)]


def _check(expected: int, *blobs: object) -> None:
    checksum = 0
    for blob in blobs:
        checksum = xxh3_64_intdigest(blob if isinstance(blob, bytes) else b"", checksum)
    if checksum - (1 << 63) != expected:
        raise sqlite3.DatabaseError("a row does not match its checksum")

"""Hashes that name rows and items. Changing one changes the store's format and every item id."""

import struct
import sys
from array import array
from collections.abc import Callable, Iterable
from typing import TypeAlias, TypeVar

from xxhash import xxh3_64_intdigest

Hashes: TypeAlias = "array[int]"
Key = TypeVar("Key")
Value = TypeVar("Value")

_SIGN = 1 << 63
_MEMO_SIZE = 100_000


class Memo(dict[Key, Value]):
    """A function's results by argument. Mapping a column through it costs one look-up a value."""

    def __init__(self, function: Callable[[Key], Value]) -> None:
        self._function = function

    def __missing__(self, key: Key) -> Value:
        if len(self) > _MEMO_SIZE:
            self.clear()
        value = self[key] = self._function(key)
        return value

    def column(self, keys: Iterable[Key]) -> list[Value]:
        return list(map(self.__getitem__, keys))


def digest(text: str) -> int:
    """64 bits of `text`, signed as SQLite's integers are."""
    return (xxh3_64_intdigest(text.encode()) ^ _SIGN) - _SIGN


def blob_digests(blobs: Iterable[bytes]) -> Hashes:
    return array("q", array("Q", list(map(xxh3_64_intdigest, blobs))).tobytes())


def digests(texts: Iterable[str]) -> Hashes:
    """The `digest` of each text."""
    return blob_digests(map(str.encode, texts))


def row_digests(layout: str, *columns: Iterable[float]) -> Hashes:
    """A hash of each row of numeric columns, whose types `layout` gives as `struct` does."""
    return blob_digests(map(struct.Struct(f"<{layout}").pack, *columns))


def short_id(text: str) -> str:
    """Ten hex digits of `text`."""
    return f"{xxh3_64_intdigest(text.encode()) >> 24:010x}"


def checksum(*blobs: bytes) -> int:
    return digest(" ".join(str(xxh3_64_intdigest(blob)) for blob in blobs))


def portable(numbers: bytes) -> bytes:
    """Eight-byte numbers turned between this machine's byte order and little-endian."""
    if sys.byteorder == "little":
        return numbers
    swapped = array("q", numbers)
    swapped.byteswap()
    return swapped.tobytes()

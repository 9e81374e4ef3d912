"""Hashes that name rows and items. Changing one changes the store's format and every item id."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from xxhash import xxh3_64_intdigest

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


def short_id(text: str) -> str:
    """Ten hex digits of `text`."""
    return f"{xxh3_64_intdigest(text.encode()) >> 24:010x}"


def conversation_unit(conversation: int, project: str) -> str:
    """The unit that all that was said in a conversation shares. Takes the digest of its id."""
    return short_id(f"{conversation}\0{project}")


def checksum(*blobs: bytes) -> int:
    value = 0
    for blob in blobs:
        value = xxh3_64_intdigest(blob, value)
    return value - _SIGN

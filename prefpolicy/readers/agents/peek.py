"""Look at either end of a log, without reading it all. One that cannot be read has no records."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from prefpolicy.errors import InputError
from prefpolicy.readers.json_fields import Record, parsed

#: The opening message is near the top, but may hold a pasted image.
_OPENING_BYTES = 16_000_000
_ENDING_BYTES = 100_000


def opening(path: Path) -> Iterator[Record]:
    """The first records."""
    with suppress(OSError, ValueError, InputError):
        for file in _unpacked(path):
            while file.tell() < _OPENING_BYTES and (line := file.readline(_OPENING_BYTES)):
                yield parsed(line)


def ending(path: Path, end: int | None = None) -> list[Record]:
    """The last records, or those before the byte `end`. Oldest first."""
    with suppress(OSError, ValueError, OverflowError, InputError):
        for file in _unpacked(path):
            end = file.seek(0, os.SEEK_END) if end is None else end
            start = file.seek(max(0, end - _ENDING_BYTES))
            return list(map(parsed, file.read(end - start).splitlines()))
    return []


def last_said(records: list[Record], said_in: Callable[[Record], str]) -> str:
    return next(filter(None, map(said_in, reversed(records))), "")


def _unpacked(path: Path) -> Iterator[IO[bytes]]:
    """Only a regular file is opened: a pipe could make us wait."""
    if not path.is_file():
        return
    if path.suffix == ".zst":
        from prefpolicy.readers.files import opened  # Too slow for most prompts' hooks.

        yield from (each.file for each in opened(str(path)))
    else:
        with path.open("rb") as file:
            yield file

"""Files, folders and standard input, as unpacked bytes and then as text."""

import gzip
import io
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from prefpolicy.readers.context import ReadContext
from prefpolicy.readers.limits import TOO_COMPRESSED, expands_too_far

STDIN = "-"
HERMES_LEDGER = Path("workspace", "ledger", "state.db")

_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet", ".db", ".sqlite")
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_BLOCK = 1 << 20


@dataclass
class Source:
    #: Seekable, and no longer compressed.
    file: IO[bytes]
    size: int
    #: Where exactly these bytes are, unless they came from a pipe or were unpacked.
    path: Path | None

    def head(self, size: int) -> bytes:
        self.file.seek(0)
        start = self.file.read(size)
        self.file.seek(0)
        return start

    def blocks(self) -> Iterator[bytes]:
        self.file.seek(0)
        yield from iter(partial(self.file.read, _BLOCK), b"")


def files_in(folder: Path) -> list[str]:
    """The files under `folder` that may be exports. Of a Hermes home, that is its ledger."""
    if (folder / HERMES_LEDGER).is_file():
        return [str(folder / HERMES_LEDGER)]
    found = []
    for parent, folders, names in os.walk(folder, onerror=_raise):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(parent, name) for name in names if _looks_like_export(name))
        found += [str(path) for path in paths if path.is_file()]
    return sorted(found)


def _raise(error: OSError) -> None:
    raise error


def _looks_like_export(name: str) -> bool:
    bare = name.lower().removesuffix(".gz").removesuffix(".zst")
    return bare.endswith(_SUFFIXES) and not name.startswith((".", "~$"))


@contextmanager
def opened(path: str, reading: ReadContext) -> Iterator[Source]:
    with ExitStack() as stack:
        place = None if path == STDIN else Path(path)
        file: IO[bytes] = stack.enter_context(place.open("rb")) if place else sys.stdin.buffer
        if not place or not place.is_file():
            pipe, file, place = file, stack.enter_context(_spool()), None
            shutil.copyfileobj(pipe, file)
        source = Source(file, file.seek(0, io.SEEK_END), place)
        if source.head(4).startswith((_GZIP, _ZSTD)):
            unpacked = stack.enter_context(_spool())
            _unpack(source, unpacked, reading)
            source = Source(unpacked, unpacked.tell(), None)
        yield source


def _spool() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(16 * _BLOCK)


def _unpack(source: Source, target: IO[bytes], reading: ReadContext) -> None:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    is_gzip = source.head(2) == _GZIP
    with gzip.open(source.file) if is_gzip else zstd.open(source.file) as packed:
        try:
            while block := packed.read(_BLOCK):
                target.write(block)
                if expands_too_far(source.file.tell(), target.tell()):
                    raise reading.error(TOO_COMPRESSED)
        except (EOFError, zlib.error, gzip.BadGzipFile, zstd.ZstdError) as error:
            cause = f"the compressed data is damaged or cut short ({error}). Export it again."
            raise reading.error(cause) from None

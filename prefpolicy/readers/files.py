"""Find the exports in a folder, and open a file or standard input as unpacked bytes."""

import gzip
import io
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from prefpolicy.errors import InputError
from prefpolicy.readers.limits import TOO_COMPRESSED, expands_too_far
from prefpolicy.readers.source import BLOCK

STDIN = "-"
HERMES_LEDGER = Path("workspace", "ledger", "state.db")

_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet", ".db", ".sqlite")
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"


def files_in(folder: str) -> list[str]:
    """The files under `folder` that may be exports. Of a Hermes home, that is its ledger."""
    if (folder / HERMES_LEDGER).is_file():
        return [str(folder / HERMES_LEDGER)]
    found = []
    for parent, folders, names in os.walk(Path(folder), onerror=_cannot_list):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(parent, name) for name in names if _looks_like_export(name))
        found += [str(path) for path in paths if path.is_file()]
    if not found:
        raise InputError(f"{folder}: this folder holds no CSV, JSON, xlsx, Parquet or SQLite file.")
    return sorted(found)


def _cannot_list(error: OSError) -> None:
    raise InputError(f"{error.filename}: cannot list it: {error.strerror}.")


def _looks_like_export(name: str) -> bool:
    bare = name.lower().removesuffix(".gz").removesuffix(".zst")
    return bare.endswith(_SUFFIXES) and not name.startswith((".", "~$"))


@contextmanager
def opened(path: str) -> Iterator[tuple[IO[bytes], int, Path | None]]:
    """A seekable file, its size, and its path unless it came from a pipe or was unpacked."""
    with ExitStack() as stack:
        place = None if path == STDIN else Path(path)
        file: IO[bytes] = stack.enter_context(place.open("rb")) if place else sys.stdin.buffer
        if not place or not place.is_file():
            pipe, file, place = file, stack.enter_context(_spool()), None
            shutil.copyfileobj(pipe, file)
        file.seek(0)
        if (magic := file.read(4)).startswith((_GZIP, _ZSTD)):
            packed, file, place = file, stack.enter_context(_spool()), None
            _unpack(packed, file, magic.startswith(_GZIP), "stdin" if path == STDIN else path)
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        yield file, size, place


def _spool() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(16 * BLOCK)


def _unpack(file: IO[bytes], target: IO[bytes], is_gzip: bool, name: str) -> None:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    file.seek(0)
    with gzip.open(file) if is_gzip else zstd.open(file) as packed:
        try:
            while block := packed.read(BLOCK):
                target.write(block)
                if expands_too_far(file.tell(), target.tell()):
                    raise InputError(f"{name}: {TOO_COMPRESSED}")
        except (EOFError, zlib.error, gzip.BadGzipFile, zstd.ZstdError) as error:
            cause = f"the compressed data is damaged or cut short ({error}). Export it again."
            raise InputError(f"{name}: {cause}") from None

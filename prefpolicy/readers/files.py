"""Find the exports in a folder, and open a file or standard input as unpacked bytes."""

import io
import os
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from pathlib import Path, PurePath
from typing import IO, NamedTuple

from prefpolicy.errors import InputError
from prefpolicy.readers.limits import TOO_COMPRESSED, expands_too_far
from prefpolicy.readers.source import BLOCK, NotAnExportError

STDIN = "-"
HERMES_LEDGER = Path("workspace", "ledger", "state.db")

_SUFFIXES = (
    *(".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet", ".zip"),
    *(".db", ".sqlite", ".sqlite3"),
)
#: Agents' logs whose endings are too common to take every such file.
_LOGS = ("state.vscdb", ".aider.chat.history.md", "history/*.md", "agent-transcripts/*.txt")
#: By the bytes that each starts with: the ending, and the module that unpacks it.
_PACKERS = {
    b"\x1f\x8b": (".gz", "gzip"),
    b"BZh": (".bz2", "bz2"),
    b"\xfd7zXZ\0": (".xz", "lzma"),
    b"\x28\xb5\x2f\xfd": (
        ".zst",
        "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
    ),
}


class Opened(NamedTuple):
    """The first fields of a `Source`."""

    name: str
    file: IO[bytes]
    size: int
    path: Path | None


def files_in(folder: str) -> list[str]:
    """The files under `folder` that may be exports. Of a Hermes home, that is its ledger."""
    if (folder / HERMES_LEDGER).is_file():
        return [str(folder / HERMES_LEDGER)]
    found = []
    for parent, folders, names in os.walk(Path(folder), onerror=_cannot_list):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(parent, name) for name in names)
        found += [str(path) for path in paths if _looks_like_export(path) and path.is_file()]
    if not found:
        raise InputError(f"{folder}: this folder holds no CSV, JSON, xlsx, Parquet or SQLite file.")
    return sorted(found)


def _cannot_list(error: OSError) -> None:
    raise InputError(f"{error.filename}: cannot list it: {error.strerror}.")


def _looks_like_export(path: PurePath) -> bool:
    is_packed = path.suffix.lower() in (ending for ending, _ in _PACKERS.values())
    is_table = (path.stem if is_packed else path.name).lower().endswith(_SUFFIXES)
    return (is_table and not path.name.startswith((".", "~$"))) or any(map(path.match, _LOGS))


def opened(path: str) -> Iterator[Opened]:
    """The file, unpacked and seekable; or each export in a zip archive, open until the next."""
    name, place = ("stdin", None) if path == STDIN else (path, Path(path))
    with ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(place.open("rb")) if place else sys.stdin.buffer
        if not place or not place.is_file():
            pipe, file, place = file, stack.enter_context(_spool()), None
            shutil.copyfileobj(pipe, file)
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        head = file.read(8)
        file.seek(0)
        if module := next(
            (m for magic, (_, m) in _PACKERS.items() if head.startswith(magic)), None
        ):
            yield from _unpacked(name, partial(import_module(module).open, file), size)
        elif head.startswith(b"PK\x03\x04") and (members := _members(file, name)) is not None:
            with zipfile.ZipFile(file) as archive:
                for member in members:
                    yield from _unpacked(f"{name}/{member}", partial(archive.open, member), size)
        else:
            file.seek(0)
            yield Opened(name, file, size, place)


def _members(file: IO[bytes], name: str) -> list[str] | None:
    """The exports in a zip archive. None for a workbook, which is a zip archive too."""
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return None
    if any(each.filename.startswith("xl/workbook") for each in members):
        return None
    if expands_too_far(file.seek(0, io.SEEK_END), sum(each.file_size for each in members)):
        raise InputError(f"{name}: {TOO_COMPRESSED}")
    if found := sorted(
        each.filename for each in members if _looks_like_export(PurePath(each.filename))
    ):
        return found
    raise NotAnExportError(f"{name}: this zip archive holds no CSV, JSON or other export.")


def _spool() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(16 * BLOCK)


def _unpacked(name: str, opener: Callable[[], IO[bytes]], packed_size: int) -> Iterator[Opened]:
    with _spool() as target:
        try:
            with opener() as packed:
                while not expands_too_far(packed_size, target.tell()) and (
                    block := packed.read(BLOCK)
                ):
                    target.write(block)
        except Exception as error:  # Each module has errors of its own.
            cause = f"the compressed data is damaged or cut short ({error}). Export it again."
            raise InputError(f"{name}: {cause}") from None
        if expands_too_far(packed_size, size := target.tell()):
            raise InputError(f"{name}: {TOO_COMPRESSED}")
        target.seek(0)
        yield Opened(name, target, size, None)

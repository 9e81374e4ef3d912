"""Read parts of an agent's log: its ends, its sections of text, its tables, the files beside it.

The prompt hook imports this module, so anything slow is imported where it is used.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING
from urllib.parse import unquote

from prefpolicy.errors import InputError
from prefpolicy.readers.json_fields import Record, label, parsed

if TYPE_CHECKING:
    from prefpolicy.readers.source import Source

#: The opening message is near the top, but may hold a pasted image.
_OPENING_BYTES = 16_000_000
_ENDING_BYTES = 100_000


def first_records(path: Path) -> Iterator[Record]:
    """The records from the top on. A log that cannot be read has none."""
    with suppress(OSError, ValueError, InputError):
        for file in _unpacked(path):
            while file.tell() < _OPENING_BYTES and (line := file.readline(_OPENING_BYTES)):
                yield parsed(line)


def last_records(path: Path, end: int | None = None) -> list[Record]:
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
        from prefpolicy.readers.files import opened

        yield from (each.file for each in opened(str(path)))
    else:
        with path.open("rb") as file:
            yield file


def opens_with(source: "Source", pattern: str) -> bool:
    return not source.is_json and bool(re.match(pattern, source.text().read(1 << 16).lstrip()))


def sections(source: "Source", heading: str) -> Iterator[tuple[int, re.Match[str], str]]:
    """Each line that is a heading, with its number and the text down to the next."""
    pattern, start, above, lines = re.compile(heading), 0, None, list[str]()
    for number, line in enumerate(source.text(), 1):
        if found := pattern.fullmatch(line.rstrip()):
            if above:
                yield start, above, "".join(lines)
            start, above, lines = number, found, []
        else:
            lines.append(line)
    if above:
        yield start, above, "".join(lines)


def has_tables(source: "Source", *names: str) -> bool:
    from prefpolicy.readers.tables import database

    if not database.recognises(source):
        return False
    with database.connected(source) as db:
        return {name for (name,) in db.execute("SELECT name FROM sqlite_master")} >= set(names)


def text_of(path: Path) -> str:
    """The text of a file beside the log; empty if it is missing or cannot be read."""
    try:
        return path.read_text("utf-8-sig", "replace").strip()
    except OSError:
        return ""


def workspace_folder(storage: Path) -> str:
    """The folder that an editor's `workspaceStorage/HASH` belongs to. A remote one stays a URL."""
    uri = label(parsed(text_of(storage / "workspace.json")), "folder")
    return re.sub(r"^file://(?:/(?=\w:))?", "", unquote(uri))

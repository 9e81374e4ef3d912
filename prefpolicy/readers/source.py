"""One input file as bytes, text or JSON, and how its errors are reported."""

import io
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import IO, Any

from xxhash import xxh3_128

from prefpolicy.errors import InputError
from prefpolicy.readers import json_stream
from prefpolicy.readers.agents.places import is_in_an_agents_folder
from prefpolicy.readers.json_fields import Record
from prefpolicy.readers.names import Names
from prefpolicy.readers.options import ReadOptions
from prefpolicy.text.encoding import encoding_of
from prefpolicy.text.safe import one_line, plural, shorten
from prefpolicy.text.secrets import redact

BLOCK = 1 << 20
_SKIPS_SHOWN = 5
#: A transcript can open with many records that say nothing about its format.
_SAMPLE = 200


class NotAnExportError(InputError):
    """The file is of no format that we read. In a folder, such a file is passed over."""


class BadValueError(ValueError):
    """A field cannot be read. The message is the cause, without the place."""


def quoted(value: str) -> str:
    """A user's value as a message may show it."""
    return f'"{shorten(redact(value[:5000]), 60)}"'


@dataclass
class Source:
    #: The path as the user gave it.
    name: str
    #: Seekable, and no longer compressed.
    file: IO[bytes]
    size: int
    #: Where exactly these bytes are, unless they came from a pipe or were unpacked.
    path: Path | None
    options: ReadOptions
    names: Names
    notify: Callable[[str], None]
    #: The user named this very file, and not a folder or an agent.
    is_named: bool = True
    #: All the files of this run.
    read_with: Sequence[str] = ()
    #: How many rows have been read, and how many left out as bad.
    rows: int = 0
    skipped: int = 0
    is_export: bool = True
    is_table: bool = False
    #: A table's first rows by its own column names, from which to suggest a `--map`.
    sample: list[dict[str, str]] = field(default_factory=list)

    @cached_property
    def is_agents_own(self) -> bool:
        """Whether this is the agent's own log, and not a copy that someone saved elsewhere."""
        return self.options.found or is_in_an_agents_folder(Path(self.name))

    @cached_property
    def last_written(self) -> float:
        return self.path.stat().st_mtime if self.path else time.time()

    def head(self, size: int) -> bytes:
        position = self.file.tell()
        self.file.seek(0)
        start = self.file.read(size)
        self.file.seek(position)
        return start

    def blocks(self) -> Iterator[bytes]:
        self.file.seek(0)
        yield from iter(partial(self.file.read, BLOCK), b"")

    def digest(self, size: int) -> str:
        """A hash of the first `size` bytes. Ask for it before any events."""
        hashed = xxh3_128()
        for block in self.blocks():
            hashed.update(block[:size])
            if (size := size - len(block)) <= 0:
                break
        self.file.seek(0)
        return hashed.hexdigest()

    def text(self) -> IO[str]:
        """The text from its start, with every line ending as a newline."""
        self._text.seek(0)
        return self._text

    @cached_property
    def _text(self) -> IO[str]:
        # ASCII is the same in most encodings, so the sample is the first block with more than that.
        sample = next((block for block in self.blocks() if not block.isascii()), self.head(4096))
        encoding = encoding_of(sample)
        if not encoding:
            raise self.unknown(
                "this is neither text nor a format that prefpolicy reads. "
                "Export it as CSV, JSON, xlsx or Parquet."
            )
        if "1252" in encoding:
            self.note(
                "is not UTF-8, and was read as Windows-1252. If names look wrong, convert it."
            )
        return io.TextIOWrapper(self.file, encoding, "strict" if "16" in encoding else "replace")

    @cached_property
    def is_json(self) -> bool:
        return json_stream.looks_like_json(self.text().read(1 << 16))

    @cached_property
    def _values(self) -> Iterator[tuple[int, Any]]:
        return json_stream.values(self.text(), self.error) if self.is_json else iter(())

    @cached_property
    def first_values(self) -> list[tuple[int, Any]]:
        """The first JSON values, with their lines. There are none if this is not JSON."""
        return list(islice(self._values, _SAMPLE))

    def has_record(self, test: Callable[[Record], object]) -> bool:
        """Whether one of the first JSON objects passes the test."""
        return any(test(value) for _, value in self.first_values if isinstance(value, dict))

    def records(self, *, tolerant: bool = False) -> Iterator[tuple[int, Record]]:
        """Each JSON object with its line. `tolerant` is for a log that a crash may have cut."""
        broken = []
        for line, value in chain(self.first_values, self._values):
            if isinstance(value, dict):
                yield line, value
            elif tolerant:
                broken.append(line)
            else:
                is_broken = isinstance(value, json_stream.Broken)
                self.bad_row(line, value.cause if is_broken else "this is not a JSON object")
        # A log that is being written can end in half a line.
        if broken and (self.is_named or broken != [line]):
            self.skipped += len(broken)
            self.note(f"passed over {plural(len(broken), 'broken line')}, from line {broken[0]}.")

    @cached_property
    def short_name(self) -> str:
        """The name in a row's origin. That reaches pull requests, so it has no folders."""
        return one_line(PurePath(self.name).name)

    def note(self, message: str) -> None:
        self.notify(f"{self.name}: {message}")

    def explain(self, message: str) -> None:
        """Say why the file gives nothing. Among an agent's many logs, that is usual."""
        if self.is_named:
            self.note(message)

    def error(self, cause: str, place: int | str = "") -> InputError:
        return InputError(f"{self.name}:{place}: {cause}" if place else f"{self.name}: {cause}")

    def unknown(self, cause: str) -> NotAnExportError:
        return NotAnExportError(f"{self.name}: {cause}")

    def bad_row(self, place: int | str, cause: str) -> None:
        """Fail, or count the row if the user asked for that. The caller then leaves it out."""
        if not self.options.skip_bad:
            raise self.error(f"{cause}. Fix the row, or leave it out with --skip-bad.", place)
        self.skipped += 1
        if self.skipped <= _SKIPS_SHOWN:
            self.notify(f"{self.name}:{place}: skipped: {cause}.")

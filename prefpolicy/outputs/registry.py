"""This machine's list of outputs, and what each held when it was last written."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from prefpolicy.errors import InputError, PolicyError
from prefpolicy.outputs.files import (
    absolute,
    cause,
    link_path,
    read_text_file,
    real,
    refuse_escaping_links,
    write_atomically,
)
from prefpolicy.outputs.formats.base import OutputEntry
from prefpolicy.outputs.formats.bullets import refuse_slotted
from prefpolicy.outputs.formats.render import format_named

VERSION = 1
LOCK_SECONDS = 60


@dataclass(frozen=True)
class Output:
    """A file that an agent reads, and which entries go in it."""

    path: Path
    format: str = "hermes"
    project: str | None = None
    topic: str | None = None
    budget: int | None = None


@dataclass
class LastWrite:
    output: Output
    #: The entries as last written. There is a second list for as long as a write is under way.
    versions: list[list[OutputEntry]]
    #: False for a file that was only ever imported.
    delivered: bool = True


class Registry:
    """The per-machine outputs. The list is kept in `.git`, so no tracked file can add to it.

    Construct one to read it. To change it, use `editing`.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder / "outputs.json"
        self.outputs: list[Output] = []
        #: By the file's real path.
        self.written: dict[Path, LastWrite] = {}
        try:
            self._load(json.loads(self._path.read_bytes()))
        except FileNotFoundError:
            pass
        except (ValueError, TypeError, KeyError) as error:
            raise PolicyError(
                f"{self._path} is damaged ({error}). Delete it, then add each output again with "
                "`prefpolicy sync --to PATH`."
            ) from None

    @classmethod
    @contextmanager
    def editing(cls, folder: Path) -> Iterator[Self]:
        """Load it under a lock, and save it afterwards."""
        from filelock import FileLock, Timeout

        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(folder / "outputs.lock", timeout=LOCK_SECONDS):
                registry = cls(folder)
                yield registry
                registry.save()
        except Timeout:
            raise PolicyError("Another prefpolicy is writing the outputs. Try again.") from None
        except OSError as error:
            raise PolicyError(f"Cannot write in {folder}: {cause(error)}.") from None

    def add(self, output: Output) -> None:
        """Register `output`. Its options replace those of any other path to the same file."""
        output = replace(output, path=absolute(output.path))
        format = format_named(output.format)
        try:
            refuse_escaping_links(output.path)
            if output.path.exists():
                refuse_slotted(text := read_text_file(output.path).text)
                format.read(text)
        except (PolicyError, OSError) as error:
            raise InputError(f"{output.path} cannot be an output: {cause(error)}.") from None
        self.outputs = [
            replace(output, path=known.path) if real(known.path) == real(output.path) else known
            for known in self.outputs
        ]
        if output not in self.outputs:
            self.outputs.append(output)

    def remove(self, path: Path) -> bool:
        """Stop writing to `path`, and leave the file as it is. False if it was no output."""
        known = self.outputs
        self.outputs = [output for output in known if link_path(output.path) != link_path(path)]
        return self.outputs != known

    def adopt(self, output: Output, entries: Sequence[OutputEntry]) -> None:
        """Record that `entries` were imported, so they no longer count as edits."""
        known = self.written.get(real(output.path))
        delivered = bool(known and known.delivered)
        self.written[real(output.path)] = LastWrite(output, [list(entries)], delivered)

    def _load(self, stored: dict[str, Any]) -> None:
        if stored["version"] > VERSION:
            raise PolicyError(f"{self._path} is from a newer prefpolicy. Upgrade to use it.")
        self.outputs = [self._output(fields) for fields in stored["outputs"]]
        for one in stored["written"]:
            versions = [[OutputEntry(*entry) for entry in version] for version in one["versions"]]
            output = self._output(one["output"])
            self.written[output.path] = LastWrite(output, versions, one["delivered"])

    def save(self) -> None:
        written = [
            {
                "output": self._fields(one.output) | {"path": self._stored_path(path)},
                "versions": [[entry[:3] for entry in version] for version in one.versions],
                "delivered": one.delivered,
            }
            for path, one in self.written.items()
        ]
        outputs = [self._fields(output) for output in self.outputs]
        content = json.dumps({"version": VERSION, "outputs": outputs, "written": written}).encode()
        if not self._path.exists() or self._path.read_bytes() != content:
            write_atomically(self._path, content, 0o600)

    @property
    def _checkout(self) -> Path:
        """Paths in the checkout are kept relative, so that they follow a move or a copy of it."""
        folder = real(self._folder)
        return folder.parent.parent if folder.parent.name == ".git" else folder

    def _stored_path(self, path: Path) -> str:
        inside = path.is_relative_to(self._checkout)
        return str(path.relative_to(self._checkout) if inside else path)

    def _fields(self, output: Output) -> dict[str, Any]:
        return asdict(output) | {"path": self._stored_path(output.path)}

    def _output(self, fields: dict[str, Any]) -> Output:
        return Output(**fields | {"path": self._checkout / fields["path"]})

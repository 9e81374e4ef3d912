"""This machine's list of outputs, and what each held when it was last written."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from prefpolicy.errors import PolicyError
from prefpolicy.outputs.files import real, write_atomically
from prefpolicy.outputs.formats.base import Entry

VERSION = 1


@dataclass(frozen=True)
class Output:
    """A file that an agent reads, and which entries go in it."""

    path: Path
    format: str = "hermes"
    project: str | None = None
    topic: str | None = None
    budget: int | None = None


@dataclass
class Written:
    output: Output
    #: The entries as last written. There is a second list for as long as a write is under way.
    versions: list[list[Entry]]
    #: False for a file that was only ever imported.
    delivered: bool = True


@dataclass
class Record:
    folder: Path
    outputs: list[Output] = field(default_factory=list)
    #: By the file's real path.
    written: dict[Path, Written] = field(default_factory=dict)

    @property
    def path(self) -> Path:
        return self.folder / "outputs.json"

    @classmethod
    def load(cls, folder: Path) -> "Record":
        record = cls(folder)
        try:
            record._restore(json.loads(record.path.read_bytes()))
        except FileNotFoundError:
            pass
        except (ValueError, TypeError, KeyError) as error:
            raise PolicyError(
                f"{record.path} is damaged ({error}). Delete it, then add each output again with "
                "`prefpolicy sync --to PATH`."
            ) from None
        return record

    def _restore(self, stored: dict[str, Any]) -> None:
        if stored["version"] > VERSION:
            raise PolicyError(f"{self.path} is from a newer prefpolicy. Upgrade to use it.")
        self.outputs = [self._output(fields) for fields in stored["outputs"]]
        for one in stored["written"]:
            versions = [[Entry(*entry) for entry in version] for version in one["versions"]]
            output = self._output(one["output"])
            self.written[output.path] = Written(output, versions, one["delivered"])

    def save(self) -> None:
        written = [
            {
                "output": self._fields(one.output) | {"path": self._spell(path)},
                "versions": [[entry[:3] for entry in version] for version in one.versions],
                "delivered": one.delivered,
            }
            for path, one in self.written.items()
        ]
        outputs = [self._fields(output) for output in self.outputs]
        content = json.dumps({"version": VERSION, "outputs": outputs, "written": written}).encode()
        if not self.path.exists() or self.path.read_bytes() != content:
            write_atomically(self.path, content, 0o600)

    @property
    def _checkout(self) -> Path:
        """Paths in the checkout are kept relative, so that they follow a move or a copy of it."""
        folder = real(self.folder)
        return folder.parent.parent if folder.parent.name == ".git" else folder

    def _spell(self, path: Path) -> str:
        inside = path.is_relative_to(self._checkout)
        return str(path.relative_to(self._checkout) if inside else path)

    def _fields(self, output: Output) -> dict[str, Any]:
        return asdict(output) | {"path": self._spell(output.path)}

    def _output(self, fields: dict[str, Any]) -> Output:
        return Output(**fields | {"path": self._checkout / fields["path"]})

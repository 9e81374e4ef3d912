"""What every reader knows about the file in hand, and how it reports trouble with it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath

from prefpolicy.errors import InputError
from prefpolicy.readers.names import Names
from prefpolicy.readers.options import ReadOptions
from prefpolicy.text.safe import one_line, plural, shorten
from prefpolicy.text.secrets import redact

_SKIPS_SHOWN = 5


class NotAnExportError(InputError):
    """The file is of no format that we read. In a folder, such a file is passed over."""


class BadValueError(ValueError):
    """A field cannot be read. The message is the cause, without the place."""


def quoted(value: str) -> str:
    """A user's value as a message may show it."""
    return f'"{shorten(redact(value[:5000]), 60)}"'


@dataclass
class ReadContext:
    #: The path as the user gave it.
    name: str
    options: ReadOptions
    names: Names
    notify: Callable[[str], None]
    rows: int = 0
    skipped: int = 0

    @property
    def short_name(self) -> str:
        """The name in a row's origin. That reaches pull requests, so it has no folders."""
        return one_line(PurePath(self.name).name)

    def note(self, message: str) -> None:
        self.notify(f"{self.name}: {message}")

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

    def finish(self) -> None:
        if self.skipped:
            self.note(f"skipped {plural(self.skipped, 'bad row')}.")

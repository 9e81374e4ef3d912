"""Results go to stdout, notices and progress to stderr. Control characters are escaped."""

import os
import re
import shutil
import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

import click

from prefpolicy.text.forge import json_text
from prefpolicy.text.safe import one_line, printable

if TYPE_CHECKING:
    from prefpolicy.readers.ingest import Progress

T = TypeVar("T")

#: The colour of a table cell that holds just this word.
_COLOURS = {
    **dict.fromkeys(("ready", "proposed", "working", "written", "added", "fixed"), "green"),
    **dict.fromkeys(("held", "recurring", "stale", "missing", "changed"), "yellow"),
    **dict.fromkeys(("contradicted", "edited", "failed", "removed", "broken"), "red"),
    **dict.fromkeys(("watching", "known", "dismissed", "dropped", "too-early"), "dim"),
    "quiet": "cyan",
}
#: These columns are never wrapped, because people copy their values.
_UNBROKEN = ("ID", "Status", "Verdict", "Date", "Commit")
#: No column is wrapped to less than this.
_NARROWEST = 4
#: It has no clock, which would stand still while a model thinks.
_BAR = "{desc} {bar} {percentage:3.0f}%"
#: The progress bar, while one is shown.
_bar: list[Any] = []


def is_on_forge() -> bool:
    """Whether what we print goes into a workflow's log, which the repository's readers see."""
    return bool(os.environ.get("GITHUB_ACTIONS"))


def _escaped(text: str) -> str:
    """Escape what a terminal or an Actions runner would take as a command."""
    if is_on_forge():
        from prefpolicy.text.forge import without_workflow_commands

        text = without_workflow_commands(text)
    return printable(text)


def echo(text: str = "") -> None:
    click.echo(_escaped(text))


def echo_document(text: str) -> None:
    """Print a file's content: byte for byte into a pipe, and escaped on a terminal."""
    click.echo(printable(text) if sys.stdout.isatty() else text, nl=False, color=True)


def echo_json(document: object) -> None:
    click.echo(json_text(document, indent=2))


def notify(message: str) -> None:
    if _bar:
        _bar[0].clear()
    click.echo(_escaped(message), err=True)


def notify_on_summary(message: str) -> None:
    """In Actions, also write to the step summary, since nobody reads a passing job's log."""
    notify(message)
    if is_on_forge() and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(f"\n```text\n{one_line(_escaped(message))}\n```\n\n")


def hint(message: str) -> None:
    """Name the next step, unless PREFPOLICY_HINTS is off."""
    tip(f"Next: {message}")


def tip(message: str) -> None:
    #: `$PREFPOLICY_HINTS`: `off` hides the hints at the next step.
    if os.environ.get("PREFPOLICY_HINTS") != "off":
        notify(message)


def heading(text: str) -> None:
    click.secho(f"\n# {printable(text)}", bold=_is_rich(sys.stdout) or None)


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def ask(label: str, old: str = "") -> str:
    """Read a line, with `old` filled in for editing. An empty answer keeps `old`."""
    try:
        import readline
    except ImportError:  # Windows' console edits lines by itself.
        return str(click.prompt(label, default=old, show_default=bool(old)))
    readline.set_startup_hook(lambda: readline.insert_text(printable(old)))
    try:
        return input(f"{label}: ").strip() or old
    finally:
        readline.set_startup_hook()


def choose(question: str, choices: Sequence[str], default: str) -> str:
    """The first choice that starts with the answer, or empty if none does."""
    answer = ask(question).strip().lower() or default
    return next((each for each in choices if each.startswith(answer)), "")


def asking_if_ambiguous(action: Callable[[str], T], key: str) -> T:
    """Call `action` with a setting's key. At a terminal, ask which is meant if several fit."""
    from prefpolicy.policy.policy import AmbiguousKey

    try:
        return action(key)
    except AmbiguousKey as several:
        if not is_interactive():
            raise
        return action(click.prompt("Which key", type=click.Choice(several.keys)))


def _is_rich(stream: TextIO) -> bool:
    #: `$NO_COLOR`: Makes the output at a terminal plain.
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print rows under their headings. Put the longest text last. A cell may have several lines."""
    cells = [[_escaped(str(cell)).split("\n") for cell in row] for row in (columns, *rows)]
    widths = [max(map(_width, chain(*column))) for column in zip(*cells, strict=True)]
    if _is_rich(sys.stdout):
        widths = _narrowed(columns, widths)
        head, *body = (list(map(_wrapped, row, widths)) for row in cells)
        head = [[click.style(line, bold=True) for line in cell] for cell in head]
        cells = [head, [["─" * room] for room in widths], *body]
    for row in cells:
        for line in zip_longest(*row, fillvalue=""):
            pairs = zip(line, widths, strict=True)
            click.echo(
                "  ".join(text + " " * (room - _width(text)) for text, room in pairs).rstrip()
            )


def _width(text: str) -> int:
    """The columns that `text` takes. Colours, Indic vowel signs and joined characters take none."""
    if (text := click.unstyle(text)).isascii():
        return len(text)
    from wcwidth import width

    text = re.sub("\u200d.\ufe0f?", "", text)
    return width("".join(char for char in text if unicodedata.category(char) != "Mc"))


def _narrowed(columns: Sequence[str], widths: Sequence[int]) -> list[int]:
    """Cut the widest columns to one limit, the highest at which the table fits the terminal."""
    room, pairs = shutil.get_terminal_size().columns, list(zip(columns, widths, strict=True))
    for limit in range(max(room, _NARROWEST), _NARROWEST - 1, -1):
        cut = [width if name in _UNBROKEN else min(width, limit) for name, width in pairs]
        if sum(cut) + 2 * (len(cut) - 1) <= room:
            break
    return cut


def _wrapped(cell: list[str], room: int) -> list[str]:
    from wcwidth import wrap

    lines = []
    for line in cell:
        if _width(line) > room:
            indent = "  " * line.startswith("  ")
            lines += wrap(line.lstrip(), room, initial_indent=indent, break_on_hyphens=False)
        else:
            lines.append(line)
    if not (colour := _COLOURS.get("\n".join(cell))):
        return lines
    is_dim = colour == "dim"
    return [click.style(line, None if is_dim else colour, dim=is_dim or None) for line in lines]


@contextmanager
def progress() -> Iterator["Progress | None"]:
    """A callback `(name, done, total)` that draws a bar; None if stderr is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    def update(name: str, done: int, total: int | None) -> None:
        if done == total:
            _remove_bar()  # Leaves the terminal to whatever comes next.
            return
        room = _columns_for_bar() - 1
        label = _end_of(printable(name), room // 2)
        if not _bar:
            _bar.append(tqdm(desc=label, bar_format=_BAR, leave=False, ncols=room, nrows=24))
        _bar[0].desc, _bar[0].n, _bar[0].total, _bar[0].ncols = label, done, total, room
        _bar[0].refresh()

    try:
        yield update
    finally:
        _remove_bar()


def _columns_for_bar() -> int:
    """Some terminals give no size, or 0 by 0. Left to itself, tqdm would draw nothing there."""
    try:
        return os.get_terminal_size(sys.stderr.fileno()).columns or 80
    except OSError:
        return 80


def _end_of(text: str, length: int) -> str:
    return text if len(text) <= length else "…" + text[len(text) - length + 1 :]


def _remove_bar() -> None:
    if _bar:
        _bar.pop().close()

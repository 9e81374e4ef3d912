"""Results go to stdout, notices and progress to stderr. Control characters are escaped."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, TextIO, TypeVar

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
    cells = [[_escaped(str(cell)) for cell in row] for row in rows]
    if _is_rich(sys.stdout):
        _rich_table(columns, cells)
    else:
        _plain_table([list(columns), *cells])


def _plain_table(rows: list[list[str]]) -> None:
    from rich.cells import cell_len

    split = ([cell.split("\n") for cell in row] for row in rows)
    lines = [line for row in split for line in zip_longest(*row, fillvalue="")]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        pairs = zip(line, widths, strict=True)
        click.echo("  ".join(cell + " " * (room - cell_len(cell)) for cell, room in pairs).rstrip())


def _rich_table(columns: Sequence[str], rows: list[list[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in columns:
        grid.add_column(name, no_wrap=name in _UNBROKEN, overflow="fold")
    for row in rows:
        grid.add_row(*(Text(cell, style=_COLOURS.get(cell, "")) for cell in row))
    Console().print(grid)


@contextmanager
def progress() -> Iterator["Progress | None"]:
    """A callback `(name, done, total)` that draws a bar; None if stderr is no terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress as bars
    from rich.console import Console

    label = bars.TextColumn("{task.description}", markup=False)
    columns = (label, bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeElapsedColumn())
    display = bars.Progress(*columns, console=Console(stderr=True), transient=True)
    task = display.add_task("")

    def update(name: str, done: int, total: int | None) -> None:
        display.update(task, description=printable(name), completed=done, total=total)
        if done == total:
            display.stop()  # Leaves the terminal to whatever comes next.
        else:
            display.start()

    try:
        yield update
    finally:
        display.stop()

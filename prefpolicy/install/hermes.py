"""Connect a Hermes assistant, and adopt its preferences file."""

import os
from pathlib import Path

from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import GitError
from prefpolicy.git.workspace import Workspace
from prefpolicy.outputs.files import read_text_file, real, write_atomically
from prefpolicy.outputs.formats.base import OutputEntry
from prefpolicy.outputs.formats.bullets import HERMES_TITLE
from prefpolicy.outputs.formats.render import format_named
from prefpolicy.outputs.registry import Output, Registry
from prefpolicy.runs.hermes import HOME_FILE, home_of
from prefpolicy.sync.importing import import_file
from prefpolicy.text.safe import plural, shorten
from prefpolicy.text.secrets import redact

PREFERENCES = Path("workspace", "policy", "preferences.md")
#: Beside that file: the entries that the policy could not take.
SET_ASIDE = "preferences.not-adopted.md"
_HEADING = f"## {HERMES_TITLE}\n\n"


def connect(workspace: Workspace, home: Path) -> int:
    """Make `home` this machine's assistant, and return how many of its entries were adopted."""
    before, output = home_of(workspace.repository), Output(home / PREFERENCES)
    with workspace.lock():
        with Registry.editing(workspace.private) as registry:
            if before and before != home:
                registry.remove(before / PREFERENCES)
            if output.path not in (known.path for known in registry.outputs):
                registry.add(output)
        write_atomically(workspace.private / HOME_FILE, os.fsencode(home), 0o600)
        if not output.path.exists() or real(output.path) in registry.written:
            return 0
        try:
            return len(import_file(workspace, output.path).added)
        except PolicyError:
            workspace.git.require_identity()
            return _adopt_what_fits(workspace, output)


def _adopt_what_fits(workspace: Workspace, output: Output) -> int:
    """Import the entries one at a time, newest first. Save those that are refused in a file."""
    contents = format_named(output.format).read(read_text_file(output.path).text)
    entries = list(contents.entries) if contents else []
    adopted, refused = 0, []
    for entry in sorted(entries, key=lambda each: each.date, reverse=True):
        content = (_HEADING + _as_typed(entry)).encode()
        try:
            adopted += len(import_file(workspace, output.path, content=content).added)
        except GitError:
            raise
        except PolicyError:
            refused.append(entry)
    if refused:
        _set_aside(workspace, output, refused)
    with Registry.editing(workspace.private) as registry:
        registry.adopt(output, entries)
    return adopted


def _as_typed(entry: OutputEntry) -> str:
    return f"- [{entry.date}] {entry.typed}\n" if entry.date else f"- {entry.typed}\n"


def _set_aside(workspace: Workspace, output: Output, entries: list[OutputEntry]) -> None:
    path = output.path.with_name(SET_ASIDE)
    earlier = read_text_file(path).text if path.exists() else _HEADING
    new = [bullet for bullet in map(_as_typed, entries) if bullet not in earlier]
    write_atomically(path, "".join([earlier.removesuffix("\n"), "\n", *new]).encode(), 0o600)
    lines = "".join(f"  {shorten(redact(entry.text), 90)}\n" for entry in entries)
    workspace.notify(
        f"{plural(len(entries), 'entry', 'entries')} did not fit the cap or pass the checks:\n"
        f"{lines}Kept in {path}, which the assistant does not read. "
        "`prefpolicy import` on that file takes them in, or says what is in the way."
    )

"""Whether agents will read an output where it is."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from prefpolicy.outputs.files import absolute, real
from prefpolicy.outputs.formats.bullets import BEGIN, END, READ_LIMIT
from prefpolicy.outputs.loading import CLAUDE_FILES, IMPORT, imported_names, text_of


class Fault(NamedTuple):
    message: str
    fix: str


def _imports(path: Path) -> list[Path]:
    return [absolute(path.parent / name) for name in imported_names(text_of(path))]


def where_read(path: Path) -> Path:
    """For a CLAUDE.md or GEMINI.md that only imports AGENTS.md, that file. Otherwise `path`."""
    said = re.sub(r"(?m)^#.*", "", IMPORT.sub("", text_of(path))).strip()
    shared = [each for each in _imports(path) if each.name == "AGENTS.md" and each.is_file()]
    return shared[0] if shared and not said and path.name in ("CLAUDE.md", "GEMINI.md") else path


def placement_faults(path: Path, name: str) -> Iterator[Fault]:
    """Why an agent would miss the output at `path`, or read it twice. `name` is for display."""
    text, agents = text_of(path), path.with_name("AGENTS.md")
    if path.suffix == ".md" and "/.cursor/rules/" in path.as_posix():
        yield Fault(f"Cursor ignores {name}.", f"Use {name}c in its place.")
    if (
        path.name.startswith("AGENTS.")
        and text.encode(errors="replace").find(END.encode()) > READ_LIMIT
    ):
        yield Fault(
            f"Codex reads 32 KiB of {name}, and the block ends later.", "Move the block up."
        )
    override = text_of(path.with_name("AGENTS.override.md"))
    if path == agents and override.strip() and BEGIN not in override:
        message = f"Codex reads AGENTS.override.md in place of {name}."
        yield Fault(message, "Make that file an output too, or remove it.")
    claude = {each: file for each in CLAUDE_FILES if (file := path.parent / each).is_file()}
    reached = {real(one) for file in claude.values() for one in (file, *_imports(file))}
    if claude and agents.is_file() and real(agents) not in reached:
        hider = next(iter(claude))
        is_missed = path == agents and BEGIN not in text_of(claude[hider])
        if is_missed or (path.name == hider and text.startswith(BEGIN)):
            message = f"Claude Code reads {hider} in place of AGENTS.md."
            yield Fault(message, f"Add the line @{'../' * hider.count('/')}AGENTS.md to {hider}.")
    block = {line for line in text.partition(BEGIN)[2].splitlines() if line.startswith("- ")}
    for other in _imports(path):
        if block.intersection(text_of(other).partition(BEGIN)[2].splitlines()):
            message = f"{name} imports {other.name}, so its agent reads the rules twice."
            yield Fault(message, f"Remove {name} from the outputs, and delete its block.")

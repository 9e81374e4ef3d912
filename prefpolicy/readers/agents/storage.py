"""How agents store their logs: in sections of text, in SQLite, and with facts in files beside."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from prefpolicy.readers.json_fields import label, parsed
from prefpolicy.readers.source import Source
from prefpolicy.readers.tables import database


def opens_with(source: Source, pattern: str) -> bool:
    return not source.is_json and bool(re.match(pattern, source.text().read(1 << 16).lstrip()))


def sections(source: Source, heading: str) -> Iterator[tuple[int, re.Match[str], str]]:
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


def has_tables(source: Source, *names: str) -> bool:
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

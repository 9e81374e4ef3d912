"""Gemini CLI reads a project's personal rules from an extension that is on in its checkouts."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from prefpolicy.errors import PolicyError
from prefpolicy.outputs.files import read_text_file, real, write_atomically
from prefpolicy.outputs.formats.jsonedit import load_object
from prefpolicy.readers.agents.places import users_folder
from prefpolicy.readers.json_fields import fingerprint

_PREFIX = "prefpolicy-personal-"
_MANIFEST = "gemini-extension.json"


def rules_file(project: str) -> Path:
    name = _PREFIX + fingerprint(project)[:8]
    return real(users_folder("gemini") / "extensions" / name) / "GEMINI.md"


def is_rules_file(path: Path) -> bool:
    return path.parent.name.startswith(_PREFIX)


def switches_file() -> Path:
    return users_folder("gemini") / "extensions/extension-enablement.json"


def switch_on(extensions: Mapping[Path, Sequence[Path]]) -> None:
    """Have the extension of each rules file on in these checkouts, and off everywhere else."""
    path = switches_file()
    before = load_object(read_text_file(path).text) if path.exists() else {}
    switches = dict(before)
    for file, tops in extensions.items():
        on = [f"/{top.as_posix().lstrip('/')}/*" for top in tops]
        switches[file.parent.name] = {"overrides": ["!/*", *on]}
        if not (tops or file.exists()):
            del switches[file.parent.name]
    if switches != before:
        write_atomically(path, json.dumps(switches, indent=2).encode())
    for file, tops in extensions.items():
        if tops and not (manifest := file.with_name(_MANIFEST)).exists():
            fields = {"name": file.parent.name, "version": "1.0.0"}
            write_atomically(manifest, json.dumps(fields).encode())


def remove_extension(file: Path) -> None:
    """Call this once its rules file has gone."""
    file.with_name(_MANIFEST).unlink(missing_ok=True)
    with suppress(PolicyError, OSError):  # The switches are damaged, or the folder holds more.
        switch_on({file: ()})
        file.parent.rmdir()

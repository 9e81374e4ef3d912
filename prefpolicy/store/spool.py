"""What the prompt hook has recorded and the store has not taken in yet: one file a prompt.

The hook must not wait for the store's lock, so it never opens the store.
"""

import json
import os
import time
import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from prefpolicy.store.event import Event, Message
from prefpolicy.text.secrets import redact

#: A file that cannot be read is being written, unless it is older than this.
_WRITING_SECONDS = 60


def files(store: Path) -> list[Path]:
    """Oldest first."""
    return sorted(store.with_name("spool").glob("*.json"))


def write(store: Path, found: Iterable[Event | Message]) -> None:
    folder = store.with_name("spool")
    folder.mkdir(mode=0o700, exist_ok=True)
    rows = [(isinstance(each, Message), asdict(_as_stored(each))) for each in found]
    path = folder / f"{time.time_ns()}-{uuid.uuid4().hex}.json"
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(json.dumps(rows))


def _as_stored(found: Event | Message) -> Event | Message:
    """Of a whole prompt's event, the store keeps only its time and whether it was praise."""
    if isinstance(found, Event) and found.type == "message":
        kept = ("time", "person", "item", "run", "project", "agent", "is_praise")
        return Event("message", **{name: getattr(found, name) for name in kept})
    return found


def read(store: Path) -> dict[Path, list[Event | Message]]:
    """What each file holds. One that a kill or a full disk cut short holds nothing."""
    found: dict[Path, list[Event | Message]] = {}
    for path in files(store):
        with suppress(FileNotFoundError):  # Another run has just taken it in.
            try:
                rows = json.loads(path.read_bytes())
                found[path] = [_restored(whole, row) for whole, row in rows]
            except (ValueError, TypeError, AttributeError):
                if time.time() - path.stat().st_mtime > _WRITING_SECONDS:
                    found[path] = []
    return found


def _restored(is_message: bool, row: dict[str, Any]) -> Event | Message:
    """An earlier release may have written it, which knew fewer secrets."""
    found = (Message if is_message else Event)(**row)
    return found._replace(text=redact(found.text), context=redact(found.context))

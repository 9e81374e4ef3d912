"""The last fault of the hook that enforces rules, which is kept for `status`."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from prefpolicy.readers.json_fields import Record
from prefpolicy.runs.notes import read_note, write_note

_FAULT_FILE = "hook-fault.json"


@contextmanager
def noting_faults(private: Path) -> Iterator[None]:
    """A fault of ours must not stop an agent's work."""
    try:
        yield
    except Exception as error:
        from prefpolicy.text.secrets import redact

        fault = {"time": time.time(), "error": redact(f"{type(error).__name__}: {error}")[:300]}
        write_note(private / _FAULT_FILE, fault)


def last_fault(private: Path) -> Record:
    return read_note(private / _FAULT_FILE)


def forget_fault(private: Path) -> None:
    (private / _FAULT_FILE).unlink(missing_ok=True)

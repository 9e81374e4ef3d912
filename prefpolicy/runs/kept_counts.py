"""The counts that a replay keeps.

Agents delete their logs after some weeks. So `propose` keeps the time, the verdict and the place
of each occasion, and never a command or the name of an edited file.
"""

import json
from pathlib import Path

import msgspec

from prefpolicy.outputs.files import write_atomically
from prefpolicy.runs.notes import read_note
from prefpolicy.steps.evaluator import Counted

#: In the private folder.
COUNTS_FILE = "occasions.json"


class LogCounts(msgspec.Struct):
    #: Changes with the file, and with the release that judged it.
    state: str = ""
    #: The occasions, by the fingerprint of their check. Empty for a file with no steps of ours.
    found: dict[str, list[Counted]] = {}


class KeptCounts(msgspec.Struct):
    #: By `source_path`.
    logs: dict[str, LogCounts] = {}
    #: Earlier occasions were erased, and are left out when their log is read again.
    horizon: float = 0


def erase_counts(private: Path, before: float, source: str, *, dry_run: bool) -> int:
    """Forget the occasions before a time, or those of a file or folder. Returns how many."""
    counts, gone = load_counts(private), set[str]()
    counts.horizon = max(counts.horizon, before)
    for name, log in list(counts.logs.items()):
        is_named = bool(source) and Path(name).is_relative_to(source)
        for rows in log.found.values():
            gone.update(row.id for row in rows if is_named or row.time < before)
            rows[:] = [row for row in rows if not is_named and row.time >= before]
        if not any(log.found.values()):
            del counts.logs[name]
    if not dry_run and ((private / COUNTS_FILE).exists() or (before and private.is_dir())):
        save_counts(private, counts)
    return len(gone)


def load_counts(private: Path) -> KeptCounts:
    """After damage, the counts start again from the logs that are left."""
    try:
        return msgspec.convert(read_note(private / COUNTS_FILE), KeptCounts)
    except (msgspec.ValidationError, UnicodeError):
        return KeptCounts()


def save_counts(private: Path, counts: KeptCounts) -> None:
    write_atomically(private / COUNTS_FILE, json.dumps(msgspec.to_builtins(counts)).encode(), 0o600)

"""Which conversation a Codex thread belongs to.

A fork names only its parent, and an imported thread does not name its original at all. Both are
looked up in the other files of Codex's folder.
"""

import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PureWindowsPath

from prefpolicy.readers.agents.storage import first_records, last_records
from prefpolicy.readers.json_fields import Record, label, parsed, part, parts

_FOLDERS = ("sessions", "archived_sessions")
_IMPORTS = "external_agent_session_imports.json"
_ROLLOUT = re.compile(r"rollout-[\d-]+T\d\d-\d\d-\d\d-([\da-f-]+)[_.]")


def thread_in(rollout: Path) -> str:
    """The thread's id. It is in the file's name, unless that was changed."""
    found = _ROLLOUT.match(rollout.name)
    return found[1] if found else label(header_of(rollout), "id")


def header_of(rollout: Path) -> Record:
    """The payload of the `session_meta` record."""
    return part(next(first_records(rollout), {}), "payload")


def parent_of(header: Record) -> str:
    return label(header, "forked_from_id") or label(part(header, "history_base"), "thread_id")


class Threads:
    """The threads beside one of Codex's files."""

    def __init__(self, file: Path) -> None:
        self._folder = file.absolute().parent
        above = (each.parent for each in file.absolute().parents if each.name in _FOLDERS)
        self._home = next(above, self._folder)

    def conversation(self, thread: str, parent: str | None = None) -> str:
        """The id of the first thread in its line of forks, or of the session it imported.

        `parent` is the thread's own, if the caller knows it.
        """
        line = [thread]
        parent = self._parent(thread) if parent is None else parent
        while parent and parent not in line:
            line.append(parent)
            parent = self._parent(parent)
        return self.imported_from(line[-1]) or line[-1]

    def imported_from(self, thread: str) -> str:
        """The id of the Claude Code session that the thread is a copy of, if that is recorded."""
        return self._imports.get(thread, "")

    def inherited(self, header: Record) -> list[Record]:
        """The last records that a fork takes over from its parent without copying them."""
        base = part(header, "history_base")
        parent, end = label(base, "thread_id"), base.get("end_byte_offset")
        is_known = parent and isinstance(end, int) and parent in self._rollouts
        return last_records(self._rollouts[parent], end) if is_known else []

    def _parent(self, thread: str) -> str:
        return parent_of(header_of(self._rollouts[thread])) if thread in self._rollouts else ""

    @cached_property
    def _rollouts(self) -> dict[str, Path]:
        files = list(self._folder.glob("rollout-*.jsonl*"))
        files += (each for name in _FOLDERS for each in (self._home / name).rglob("rollout-*"))
        return {thread_in(each): each for each in sorted(files)}

    @cached_property
    def _imports(self) -> dict[str, str]:
        with suppress(OSError, ValueError):
            return {
                label(each, "imported_thread_id"): PureWindowsPath(label(each, "source_path")).stem
                for each in parts(parsed((self._home / _IMPORTS).read_bytes()), "records")
            }
        return {}

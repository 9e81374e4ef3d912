"""One conversation can be seen by the hook and in several logs. It has one project all the same.

What those readings share is the `run`: the agent's own id for the session.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from prefpolicy.evidence.event import Event

if TYPE_CHECKING:  # The prompt hook imports this module, and must start quickly.
    import sqlite3

    from prefpolicy.evidence.messages import Message

#: The `run` of a copied conversation that does not say which one it copies.
UNKNOWN_RUN = "(unknown)"
#: The file in which Claude Code and Codex list every prompt, without answers or pastes.
HISTORY = "history.jsonl"

_FILL_BLANKS = """
    UPDATE placed SET project = known.project FROM (
        SELECT run, project FROM events WHERE identity != 0 AND project != ''
        UNION SELECT run, project FROM messages WHERE project != ''
    ) AS known WHERE placed.project = '' AND known.run = placed.run
"""
_MOVE = """
    UPDATE {0} SET project = placed.project FROM placed
    WHERE {1} AND {0}.run = placed.run AND placed.project NOT IN ('', {0}.project)
"""


class Placing:
    """Gives all that is stored of a conversation the project that was read last."""

    def __init__(self) -> None:
        self._projects: dict[str, str] = {}

    def watch(self, events: Iterable[Event | Message]) -> Iterator[Event | Message]:
        for event in events:
            # The runs that `capture` is given are the caller's own, and may span projects.
            if isinstance(event, Event) and event.unique_id and event.origin != "capture":
                self._projects[event.run] = event.project or self._projects.get(event.run, "")
            yield event

    def apply(self, db: sqlite3.Connection) -> None:
        known = [each for each in self._projects.items() if each[0] not in ("", UNKNOWN_RUN)]
        if not known:
            return
        db.execute("CREATE TEMP TABLE placed (run TEXT PRIMARY KEY, project TEXT)")
        db.executemany("INSERT INTO placed VALUES (?, ?)", known)
        db.execute(_FILL_BLANKS)
        db.execute(_MOVE.format("events", "identity != 0"))
        db.execute(_MOVE.format("messages", "TRUE"))
        db.execute("DROP TABLE placed")

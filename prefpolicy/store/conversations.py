"""One conversation can be seen by the hook and in several logs. It has one project all the same.

What those readings share is the `run`: the agent's own id for the session.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from prefpolicy.store.digest import digest
from prefpolicy.store.event import Event

if TYPE_CHECKING:  # The prompt hook imports this module, and must start quickly.
    import sqlite3

    from prefpolicy.store.messages import Message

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
_RECORD = """
    INSERT INTO conversations (key, is_here) VALUES (?, ?)
    ON CONFLICT (key) DO UPDATE SET is_here = coalesce(is_here, 0) OR excluded.is_here
"""


def conversation_key(run: str, agent: str, project: str) -> int:
    """The conversations that one agent's logs do not name share a key for each project."""
    return digest(f"{agent}\0{project}" if run in ("", UNKNOWN_RUN) else run)


def held_elsewhere(db: sqlite3.Connection) -> dict[int, str | None]:
    """The keys of the conversations that are not known to be this repository's.

    Each has None if it is known not to be. Otherwise an earlier format stored it, and it has the
    path of its log, or "" if that was not recorded either.
    """
    query = """
        SELECT key, iif(is_here IS NULL, coalesce(path, ''), NULL)
        FROM conversations LEFT JOIN sources ON sources.id = source_id WHERE is_here IS NOT 1
    """
    return dict(db.execute(query))


class Placing:
    """Gives all that is stored of a conversation the project that was read last.

    It also records whether it was held in this repository. Some logs cannot tell, so one that says
    so is believed.
    """

    def __init__(self, project: str) -> None:
        #: For events that name none.
        self._project = project
        self._projects: dict[str, str] = {}
        self._places: set[tuple[int, bool]] = set()

    def watch(self, events: Iterable[Event | Message]) -> Iterator[Event | Message]:
        for event in events:
            # The runs that `capture` is given are the caller's own, and may span projects.
            if isinstance(event, Event) and event.unique_id and event.origin != "capture":
                self._projects[event.run] = event.project or self._projects.get(event.run, "")
                if event.agent:
                    key = conversation_key(event.run, event.agent, event.project or self._project)
                    self._places.add((key, not event.elsewhere))
            yield event

    def apply(self, db: sqlite3.Connection) -> None:
        db.executemany(_RECORD, self._places)
        known = [each for each in self._projects.items() if each[0] not in ("", UNKNOWN_RUN)]
        if not known:
            return
        db.execute("CREATE TEMP TABLE placed (run TEXT PRIMARY KEY, project TEXT)")
        db.executemany("INSERT INTO placed VALUES (?, ?)", known)
        db.execute(_FILL_BLANKS)
        db.execute(_MOVE.format("events", "identity != 0"))
        db.execute(_MOVE.format("messages", "TRUE"))
        db.execute(_MOVE.format("conversation_times", "TRUE"))
        db.execute("DROP TABLE placed")

"""One conversation can be seen by the hook and in several logs. It has one project all the same.

What those readings share is the `run`: the agent's own id for the session.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from prefpolicy.evidence.event import Event

if TYPE_CHECKING:  # The prompt hook imports this module, and must start quickly.
    import sqlite3

    from prefpolicy.evidence.messages import Message
    from prefpolicy.evidence.row import Row

#: The `run` of a copied conversation that does not say which one it copies.
UNKNOWN_RUN = "(unknown)"

#: Their forks and duplicated chats have new ids, but each message keeps its time.
_FORKING = ("cursor", "copilot", "gemini", "opencode", "cline", "roo")

_Said = TypeVar("_Said", "Row", "Message")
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


def without_unnamed_copies(said: Sequence[_Said]) -> list[_Said]:
    """Leaves out the words that are known from a log that names their conversation better.

    One such copy has no session id. Others have that of a fork, or of one of the several sessions
    of a resumed conversation; their time tells.
    """

    def words(each: _Said) -> str:
        return getattr(each, "whole", each.text)  # A message may keep only a hash of its text.

    def is_history(each: _Said) -> bool:
        return each.origin.startswith("history.jsonl")

    originals = [each for each in said if each.run not in ("", UNKNOWN_RUN)]
    named = set(map(words, originals))
    timed = {
        (words(each), each.time // 60 + later)
        for each in originals
        if not is_history(each)
        for later in (0, 1)
    }

    # The first session to have these words in this second, of those that log milliseconds.
    precise = sorted((each for each in originals if each.time % 1), key=lambda each: each.run)
    first = {(words(each), int(each.time)): each for each in reversed(precise)}

    def is_copy(each: _Said) -> bool:
        if each.run == UNKNOWN_RUN:
            return words(each) in named
        if is_history(each):
            return (words(each), round(each.time / 60)) in timed
        if each.agent != "specstory" and each.agent not in _FORKING:
            return False
        other = first.get((words(each), int(each.time)), each)
        return other.run != each.run and (each.agent == "specstory" or other.time == each.time)

    return [each for each in said if not is_copy(each)]

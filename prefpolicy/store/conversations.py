"""What is kept of each conversation without its words: its project, its place and its times.

The hook and several logs can all give one conversation. What they share is the `run`: the agent's
own id for the session. Most conversations hold no correction, and `report` must count those too.
"""

import sqlite3
from collections.abc import Callable

from prefpolicy.store.clock import stamp
from prefpolicy.store.digest import conversation_unit, digest
from prefpolicy.store.event import UNKNOWN_RUN, Event
from prefpolicy.store.item import Item
from prefpolicy.store.tables import IS_REMARK

_RECORD_TIME = """
    INSERT INTO conversation_times VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7, ?8)
    ON CONFLICT (key) DO UPDATE SET first = min(first, ?7), last = max(last, ?7)
"""
# Some logs cannot tell where a conversation was held, so one that says "here" is believed.
_RECORD_PLACE = """
    INSERT INTO conversations (key, is_here) VALUES (?, ?)
    ON CONFLICT (key) DO UPDATE SET is_here = coalesce(is_here, 0) OR excluded.is_here
"""
_FILL_BLANKS = """
    UPDATE placed SET project = known.project FROM (
        SELECT run, project FROM history WHERE identity != 0 AND project != ''
        UNION SELECT run, project FROM messages WHERE project != ''
    ) AS known WHERE placed.project = '' AND known.run = placed.run
"""
_MOVE = """
    UPDATE {0} SET project = placed.project FROM placed
    WHERE {1} AND {0}.run = placed.run AND placed.project NOT IN ('', {0}.project)
"""


def conversation_key(run: str, agent: str, project: str) -> int:
    """The conversations that one agent's logs do not name share a key for each project."""
    return digest(f"{agent}\0{project}" if run in ("", UNKNOWN_RUN) else run)


class ConversationPlaces:
    """Collects, during one transaction, each conversation's project and where it was held."""

    def __init__(self) -> None:
        self._projects: dict[str, str] = {}
        self._places: set[tuple[int, bool]] = set()

    def add(self, event: Event, project: str) -> None:
        """`project` is for an event that names none."""
        # The runs that `capture` is given are the caller's own, and may span projects.
        if event.origin != "capture":
            self._projects[event.run] = event.project or self._projects.get(event.run, "")
            if event.agent:
                key = conversation_key(event.run, event.agent, event.project or project)
                self._places.add((key, not event.elsewhere))

    def save(self, db: sqlite3.Connection) -> bool:
        """Move each conversation to the project read last. Returns whether any words moved."""
        db.executemany(_RECORD_PLACE, self._places)
        known = [each for each in self._projects.items() if each[0] not in ("", UNKNOWN_RUN)]
        if not known:
            return False
        db.execute("CREATE TEMP TABLE placed (run TEXT PRIMARY KEY, project TEXT)")
        db.executemany("INSERT INTO placed VALUES (?, ?)", known)
        db.execute(_FILL_BLANKS)
        moved = db.execute(_MOVE.format("history", f"identity != 0 AND {IS_REMARK}")).rowcount
        moved += db.execute(_MOVE.format("messages", "TRUE")).rowcount
        for table in ("conversation_times", "praise", "delays"):
            db.execute(_MOVE.format(table, "TRUE"))
        db.execute("DROP TABLE placed")
        return moved > 0


def held_elsewhere(db: sqlite3.Connection) -> dict[int, str | None]:
    """The keys of the conversations that are not known to be this repository's.

    Each has None if it is known not to be. Otherwise an earlier format stored it, and it has the
    path of its log, or "" if that was not recorded either.
    """
    query = """
        SELECT key, iif(is_here IS NULL, iif(source_id > 0, coalesce(path, ''), ''), NULL)
        FROM conversations LEFT JOIN sources ON sources.id = source_id WHERE is_here IS NOT 1
    """
    return dict(db.execute(query))


def record_time(db: sqlite3.Connection, message: Event) -> None:
    """A conversation has a row of times for each person and run."""
    name = message.item or message.thread
    if name and message.time and message.person:
        whose = (message.run, message.project, message.person, message.agent)
        key = digest("\0".join((name, *whose)))
        db.execute(_RECORD_TIME, (key, digest(name), *whose, message.time, message.source_id))


def conversation_namer(db: sqlite3.Connection) -> Callable[[int, str, str, str], Item]:
    """A function that gives the item for a conversation. Its id is the `unit` of its remarks."""
    rows = db.execute("SELECT conversation, run FROM conversation_times")
    # At a conversation's first prompt, a hook knows it only by its run.
    by_run = {digest(run): name for name, run in rows if name != digest(run)}

    def named(name: int, run: str, project: str, agent: str) -> Item:
        unit = conversation_unit(by_run.get(name, name), project)
        return Item(unit, "correction", unit, run=run, project=project, person="user", agent=agent)

    return named


def first_and_last_messages(db: sqlite3.Connection) -> list[Item]:
    """Of every conversation, without their words."""
    named = conversation_namer(db)
    query = "SELECT person, first, last, conversation, run, project, agent FROM conversation_times"
    return [
        named(*whose)._replace(person=person, ts=stamp(time))
        for person, first, last, *whose in db.execute(query)
        for time in (first, last)
    ]

"""The `conversation_times` table: when each conversation went on, with none of its words.

Most conversations hold no correction and leave nothing else, and `report` must count those too.
The caller holds the transaction.
"""

import sqlite3
from typing import NamedTuple

from prefpolicy.evidence.clock import stamp
from prefpolicy.evidence.digest import conversation_unit, digest
from prefpolicy.evidence.event import Event
from prefpolicy.evidence.messages import as_item, load_messages

_NOTE = """
    INSERT INTO conversation_times VALUES (:key, :name, :run, :project, :person, :at, :at, :source)
    ON CONFLICT (key) DO UPDATE SET first = min(first, :at), last = max(last, :at)
"""


class ConversationTime(NamedTuple):
    """One person's part in a conversation. A conversation can have several, even of one person."""

    #: The `Item.unit` of its remarks.
    unit: str
    project: str
    #: The digest of `Item.person`, so that `erase --sender` leaves no name.
    person: int
    #: As `Event.ts`.
    first: str
    last: str


def note_message(db: sqlite3.Connection, event: Event, project: str, source_id: int) -> None:
    """`project` is for a message that names none."""
    name, project = event.item or event.thread, event.project or project
    if name and event.time and event.person:
        key = digest("\0".join((name, event.run, project, event.person)))
        hashes = {"key": key, "name": digest(name), "person": digest(event.person)}
        plain = {"run": event.run, "project": project, "at": event.time, "source": source_id}
        db.execute(_NOTE, hashes | plain)


def all_conversations(db: sqlite3.Connection) -> list[ConversationTime]:
    query = "SELECT conversation, run, project, person, first, last FROM conversation_times"
    rows = db.execute(query).fetchall()
    # At a conversation's first prompt, a hook knows it only by its run.
    by_run = {digest(run): name for name, run, *_ in rows if name != digest(run)}
    return [
        ConversationTime(
            conversation_unit(by_run.get(name, name), project), project, person, *map(stamp, times)
        )
        for name, _, project, person, *times in rows
    ]


def read_by_model(db: sqlite3.Connection) -> list[ConversationTime]:
    """One for each dated message that a model has read."""
    studied = {name for (name,) in db.execute("SELECT message FROM studied")}
    read = (as_item(each) for each in load_messages(db) if each.id in studied and each.time)
    return [ConversationTime(i.unit, i.project, digest(i.person), i.ts, i.ts) for i in read]


def model_has_read(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM studied").fetchone())

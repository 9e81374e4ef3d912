"""The `conversation_times` table: when each conversation went on, with none of its words.

Most conversations hold no correction and leave nothing else, and `report` must count those too.
The caller holds the transaction.
"""

import sqlite3

from prefpolicy.store.clock import stamp
from prefpolicy.store.digest import conversation_unit, digest
from prefpolicy.store.event import Event
from prefpolicy.store.item import Item
from prefpolicy.store.messages import as_item, load_messages

_NOTE = """
    INSERT INTO conversation_times VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7, ?8)
    ON CONFLICT (key) DO UPDATE SET first = min(first, ?7), last = max(last, ?7)
"""


def note_message(db: sqlite3.Connection, event: Event, project: str, source_id: int) -> None:
    """A conversation has a row for each person and run. `project` is for one that names none."""
    name = event.item or event.thread
    if name and event.time and event.person:
        whose = (event.run, event.project or project, event.person, event.agent)
        key = digest("\0".join((name, *whose)))
        db.execute(_NOTE, (key, digest(name), *whose, event.time, source_id))


def first_and_last_messages(db: sqlite3.Connection) -> list[Item]:
    """Of every conversation, without their words. Each has the `unit` of its remarks."""
    query = "SELECT conversation, run, project, person, agent, first, last FROM conversation_times"
    rows = db.execute(query).fetchall()
    # At a conversation's first prompt, a hook knows it only by its run.
    by_run = {digest(run): name for name, run, *_ in rows if name != digest(run)}
    messages = []
    for name, run, project, person, agent, *times in rows:
        unit = conversation_unit(by_run.get(name, name), project)
        item = Item(unit, "correction", unit, run=run, project=project, person=person, agent=agent)
        messages += [item._replace(ts=stamp(time)) for time in times]
    return messages


def read_by_model(db: sqlite3.Connection) -> list[Item]:
    """The dated messages that a model has read."""
    studied = {name for (name,) in db.execute("SELECT message FROM studied")}
    return [as_item(each) for each in load_messages(db) if each.id in studied and each.time]


def model_has_read(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM studied").fetchone())

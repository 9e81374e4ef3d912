"""The `messages` table: a row for each chat message that holds a remark or is for a model to read.

The caller holds the transaction.
"""

import sqlite3
import time
from collections.abc import Iterable
from typing import NamedTuple

from prefpolicy.evidence.clock import stamp
from prefpolicy.evidence.digest import conversation_unit, digest, short_id
from prefpolicy.evidence.item import Item
from prefpolicy.policy.match import fold
from prefpolicy.text.templates import Outline, find_templates


class Message(NamedTuple):
    """Fields are as in `Event` unless noted."""

    #: The same for the same message, whichever file or hook it came from.
    id: str
    conversation: str
    row: str
    #: `Event.ts` in seconds.
    time: float
    sender: str
    name: str
    project: str
    agent: str
    run: str
    person: str
    origin: str
    #: Hashes of the text and of its sentences, by which templates are found.
    whole: str
    sentences: str
    #: Empty unless the message waits for a model.
    text: str
    context: str
    path: str


_COLUMNS = ", ".join(Message._fields)
_INSERT = f"""
    INSERT INTO messages ({_COLUMNS}, stored, source_id)
    VALUES ({"?, " * len(Message._fields)}?, ?)
    ON CONFLICT (id) DO UPDATE SET text = excluded.text, context = excluded.context
    WHERE excluded.text != '' AND messages.text = ''
"""
# A message can have another id: format 2 hashed its project too, and at a conversation's first
# prompt, a hook knows that only by its run.
_TWIN = """
    SELECT id FROM messages WHERE conversation IN (:run, nullif(:conversation, ''))
    AND whole = :whole AND :run IN (conversation, run)
"""
_ADOPT = "UPDATE messages SET source_id = ? WHERE id = ? AND source_id = 0"


def add_messages(
    db: sqlite3.Connection, messages: Iterable[Message], source_id: int, horizon: float
) -> None:
    """Store each once, unless it is older than what was erased by age."""
    now = time.time()
    for message in messages:
        if 0 < message.time < horizon:
            continue
        twin = message.run and db.execute(_TWIN, message._asdict()).fetchone()
        name = twin[0] if twin else message.id
        is_read = db.execute("SELECT 1 FROM studied WHERE message = ?", (name,)).fetchone()
        kept = message._replace(id=name, text="" if is_read else message.text)
        db.execute(_INSERT, (*kept, now, source_id))
        db.execute(_ADOPT, (source_id, name))


def load_messages(db: sqlite3.Connection) -> list[Message]:
    rows = list(map(Message._make, db.execute(f"SELECT {_COLUMNS} FROM messages ORDER BY rowid")))
    by_run = {row.run: row.conversation for row in rows if row.conversation not in ("", row.run)}
    by_run.pop("", None)
    return [
        row._replace(conversation=by_run.get(row.conversation, row.conversation)) for row in rows
    ]


def templates_in(messages: Iterable[Message]) -> set[str]:
    return find_templates(
        Outline(each.conversation or each.id, each.whole, each.sentences.split())
        for each in messages
    )


def as_item(message: Message) -> Item:
    unit = message.conversation and conversation_unit(digest(message.conversation), message.project)
    shared = ("sender", "name", "project", "agent", "run", "person", "origin", "text", "context")
    return Item(
        id=short_id(message.id),
        outcome="correction",
        unit=unit or short_id(message.id),
        row=message.row,
        ts=stamp(message.time),
        message=message.id,
        path=message.path,
        **{name: getattr(message, name) for name in shared},
    )


def erase_messages(db: sqlite3.Connection, cutoff: float | None, sender: str | None) -> list[str]:
    """Delete those that meet every given condition. Returns their ids."""
    query = "SELECT id, coalesce(nullif(time, 0), stored), sender, name FROM messages"
    doomed = [
        message
        for message, age, *who in db.execute(query)
        if (cutoff is None or age < cutoff)
        and (sender is None or fold(sender.strip()) in map(fold, filter(None, who)))
    ]
    db.executemany("DELETE FROM messages WHERE id = ?", zip(doomed))
    return doomed

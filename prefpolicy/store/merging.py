"""Store each message once, with the best that any of its copies tells.

A stored message keeps its id, so a model does not read it again and its quotes stay. The caller
holds the transaction.
"""

import sqlite3
import time
from collections.abc import Collection, Mapping, Sequence

from prefpolicy.store import spool
from prefpolicy.store.conversations import UNKNOWN_RUN
from prefpolicy.store.copies import is_history, sets_of_copies
from prefpolicy.store.digest import digest
from prefpolicy.store.messages import Message, stored_messages, with_one_name_each

_COLUMNS, _PLACES = ", ".join(Message._fields), ", ".join("?" * len(Message._fields))
_INSERT = f"INSERT INTO messages ({_COLUMNS}, stored, source_id) VALUES ({_PLACES}, ?, ?)"
_UPDATE = f"UPDATE messages SET ({_COLUMNS}) = ({_PLACES}) WHERE id = ?"
# A migrated message has no source until one gives it again.
_ADOPT = "UPDATE messages SET source_id = ? WHERE id = ? AND source_id = 0"
_MOVE_REMARKS = """
    UPDATE events SET message = moved.new, item = iif(item, moved.conversation, 0)
    FROM moved WHERE identity != 0 AND message = moved.old
    AND (message != moved.new OR item NOT IN (0, moved.conversation))
"""


def add_messages(db: sqlite3.Connection, arriving: Sequence[tuple[Message, int]]) -> None:
    """Takes each message with the id of its source."""
    if not arriving:
        return
    stored, now = stored_messages(db), time.time()
    given = [*stored, *(message for message, _ in arriving)]
    named = with_one_name_each(given)
    read = {name for (name,) in db.execute("SELECT message FROM studied")}
    quoted = {name for (name,) in db.execute("SELECT message FROM quotes")}
    moved: dict[str, Message] = {}
    for members in sets_of_copies(named):
        message = _merged([named[n] for n in members], read, quoted)
        rows = [stored[n] for n in members if n < len(stored)]
        sources = [arriving[n - len(stored)][1] for n in members if n >= len(stored)]
        for extra in rows[1:]:
            db.execute("DELETE FROM messages WHERE id = ?", (extra.id,))
        if not rows:
            db.execute(_INSERT, (*message, now, sources[0]))
        elif rows[0] != message:
            db.execute(_UPDATE, (*message, rows[0].id))
        if rows and sources:
            db.execute(_ADOPT, (sources[0], message.id))
        for copy in (given[n] for n in members):
            if (copy.id, copy.conversation) != (message.id, message.conversation):
                moved[copy.id] = message
    _follow(db, moved, quoted)


def _merged(copies: Sequence[Message], read: Collection[str], quoted: Collection[str]) -> Message:
    """`copies` are in the order of their arrival."""
    name = next((each.id for each in copies if each.id in read), copies[0].id)
    ranked = sorted(copies, key=_rank)
    project, text, context = (
        next(filter(None, (getattr(each, field) for each in ranked)), "")
        for field in ("project", "text", "context")
    )
    if name in read:
        text, context = "", context if any(each.id in quoted for each in copies) else ""
    return ranked[0]._replace(id=name, project=project, text=text, context=context)


def _rank(copy: Message) -> tuple[bool, ...]:
    """Least for the agent's own transcript, which has the whole prompt and its exact time."""
    return (
        copy.run == UNKNOWN_RUN,
        is_history(copy),
        copy.agent == "specstory",
        copy.origin == spool.SOURCE,
        not copy.time % 1,
    )


def _follow(db: sqlite3.Connection, moved: Mapping[str, Message], quoted: Collection[str]) -> None:
    """Give the remarks and quotes of each copy to the message that was kept."""
    if not moved:
        return
    renamed = [(new.id, old) for old, new in moved.items() if old in quoted and old != new.id]
    db.executemany("UPDATE OR REPLACE quotes SET message = ? WHERE message = ?", renamed)
    db.execute("CREATE TEMP TABLE moved (old TEXT PRIMARY KEY, new TEXT, conversation INTEGER)")
    rows = ((old, new.id, digest(new.conversation)) for old, new in moved.items())
    db.executemany("INSERT INTO moved VALUES (?, ?, ?)", rows)
    db.execute(_MOVE_REMARKS)
    db.execute("DROP TABLE moved")

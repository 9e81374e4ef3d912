"""What is kept of a person's replies in chat without their words: praise, and how soon they came.

The tables `praise` and `delays` name a conversation as `conversation_times` does.
"""

import sqlite3
from collections import defaultdict
from typing import NamedTuple

from prefpolicy.store.clock import DAY, stamp
from prefpolicy.store.conversations import conversation_namer
from prefpolicy.store.digest import digest, short_id
from prefpolicy.store.event import UNKNOWN_RUN, Event
from prefpolicy.store.fold import sender_hash
from prefpolicy.store.item import Item

TABLES = ("praise", "delays")
_WHOSE = "conversation, run, project, agent"


class TimedReply(NamedTuple):
    time: float
    #: The length of the agent's message, and the seconds from that to the reply.
    words: int
    delay: float


class TimedConversation(NamedTuple):
    #: Stands for the conversation, and has the time of its first reply.
    item: Item
    #: Oldest first.
    replies: list[TimedReply]


def record_reply(db: sqlite3.Connection, message: Event) -> None:
    """Keys are made of what every copy of the message has, whatever it calls its conversation."""
    if not (message.is_praise or message.delay) or not message.time:
        return
    # Messages that name no conversation are taken to be one for each day.
    name = message.item or message.thread or f"day {message.time // DAY}"
    whose = (digest(name), message.run, message.project, message.agent)
    head = (
        *whose,
        message.time,
        message.source_id,
        *map(sender_hash, (message.sender, message.name)),
    )
    if message.is_praise:
        # Only a time with a fraction of a second is exact enough to tell a message by.
        key = digest(f"praise\0{message.time}\0{'' if message.time % 1 else name}")
        _insert(db, "praise", key, *head, message.kind, message.source, message.path)
    if message.delay:
        key = digest(f"delay\0{int(message.time)}")
        _insert(db, "delays", key, *head, message.answered_words, message.delay)


def _insert(db: sqlite3.Connection, table: str, *row: object) -> None:
    """Unless its key is there already, or was erased."""
    erased = "SELECT 1 FROM erasures WHERE what = 'row' AND hash = ?1"
    values = ", ".join("?" * len(row))
    db.execute(f"INSERT OR IGNORE INTO {table} SELECT {values} WHERE NOT EXISTS ({erased})", row)


def erase(db: sqlite3.Connection, cutoff: float | None, sender: str | None) -> list[int]:
    """Erase the rows that meet every given condition. Returns their keys."""
    where = "(?1 IS NULL OR time < ?1) AND (?2 IS NULL OR ?2 IN (sender, name))"
    values = (cutoff, sender and sender_hash(sender))
    queries = (f"DELETE FROM {table} WHERE {where} RETURNING key" for table in TABLES)
    return [key for query in queries for (key,) in db.execute(query, values)]


def chat_praise(db: sqlite3.Connection) -> list[Item]:
    """An item for each message of praise, with the `unit` of its conversation's remarks."""
    named = conversation_namer(db)
    rows = db.execute(f"SELECT key, time, kind, source, path, {_WHOSE} FROM praise").fetchall()
    found = [
        named(*whose)._replace(
            id=short_id(str(key)), ts=stamp(time), kind=kind, source=source, path=path
        )
        for key, time, kind, source, path, *whose in rows
    ]
    # A copy that names no session may repeat any other praise of its day.
    days = {item.ts[:10] for item in found if item.run != UNKNOWN_RUN}
    return [item for item in found if item.run != UNKNOWN_RUN or item.ts[:10] not in days]


def timed_conversations(db: sqlite3.Connection, most: int) -> list[TimedConversation]:
    """Those of the latest `most` replies, in the order in which they began."""
    query = f"SELECT time, words, delay, {_WHOSE} FROM delays ORDER BY time DESC, key LIMIT ?"
    by_run = defaultdict[tuple[int, str, str, str], list[TimedReply]](list)
    for row in reversed(db.execute(query, (most,)).fetchall()):
        by_run[row[3:]].append(TimedReply(*row[:3]))
    named, found = conversation_namer(db), dict[str, TimedConversation]()
    for whose, replies in by_run.items():
        item = named(*whose)._replace(outcome="seen", ts=stamp(replies[0].time))
        found.setdefault(item.unit, TimedConversation(item, [])).replies.extend(replies)
    return [TimedConversation(item, sorted(replies)) for item, replies in found.values()]


def conversation_ids(db: sqlite3.Connection) -> set[str]:
    """Of the conversations that have praise or a timed reply."""
    named = conversation_namer(db)
    rows = db.execute(" UNION ".join(f"SELECT {_WHOSE} FROM {table}" for table in TABLES))
    return {named(*whose).id for whose in rows}

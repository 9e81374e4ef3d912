"""The `messages` table: a row for each chat message that holds a remark or is for a model to read.

The caller holds the transaction.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from prefpolicy.policy.match import fold
from prefpolicy.store.clock import stamp
from prefpolicy.store.digest import conversation_unit, digest, short_id
from prefpolicy.store.item import Item
from prefpolicy.text.templates import Outline, find_templates


class Message(NamedTuple):
    """Fields are as in `Event` unless noted."""

    #: A hash of the conversation's name and the text, in the copy that was stored first.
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


def stored_messages(db: sqlite3.Connection) -> list[Message]:
    query = f"SELECT {', '.join(Message._fields)} FROM messages ORDER BY rowid"
    return list(map(Message._make, db.execute(query)))


def load_messages(db: sqlite3.Connection) -> list[Message]:
    return with_one_name_each(stored_messages(db))


def with_one_name_each(messages: Sequence[Message]) -> list[Message]:
    """Some logs know a conversation only by its run. They get the name that the others give."""
    by_run = {
        m.run: m.conversation for m in messages if m.run and m.conversation not in ("", m.run)
    }

    def named(message: Message) -> Message:
        names = [message.conversation]
        # A Codex thread can go by the run of its parent, or of the session that it imported.
        if message.conversation != message.run and message.agent != "codex":
            return message
        while names[-1] in by_run and by_run[names[-1]] not in names:
            names.append(by_run[names[-1]])
        return message._replace(conversation=names[-1]) if names[1:] else message

    return list(map(named, messages))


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

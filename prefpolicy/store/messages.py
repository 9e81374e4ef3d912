"""The `messages` table: each chat message once, with the best that any of its copies tells.

A stored message keeps its id, so a model does not read it again and its quotes stay.
"""

import sqlite3
from collections.abc import Collection, Mapping, Sequence

from prefpolicy.store import tables
from prefpolicy.store.clock import stamp
from prefpolicy.store.copies import is_history, sets_of_copies
from prefpolicy.store.digest import conversation_unit, digest, short_id
from prefpolicy.store.event import PROMPT_HOOK, UNKNOWN_RUN, Message, details_of
from prefpolicy.store.item import Item
from prefpolicy.store.sources import has_path
from prefpolicy.store.tables import LIST, MESSAGE_COLUMNS, as_list
from prefpolicy.text.templates import Outline, find_templates

_MOVE_REMARKS = """
    UPDATE history SET message = moved.new, item_key = iif(item_key, moved.conversation, 0)
    FROM moved WHERE identity != 0 AND message = moved.old
    AND (message != moved.new OR item_key NOT IN (0, moved.conversation))
"""


def load_messages(db: sqlite3.Connection, where: str = "TRUE", *values: object) -> list[Message]:
    query = f"SELECT {', '.join(MESSAGE_COLUMNS)} FROM messages WHERE {where} ORDER BY rowid"
    rows = db.execute(query, values)
    return [Message(**dict(zip(MESSAGE_COLUMNS, row, strict=True))) for row in rows]


def load_templates(db: sqlite3.Connection) -> set[str]:
    rows = db.execute("SELECT id, conversation, whole, sentences FROM messages ORDER BY rowid")
    return find_templates(
        Outline(conversation or name, whole, sentences.split())
        for name, conversation, whole, sentences in rows
    )


def as_item(message: Message) -> Item:
    name = short_id(message.id)
    unit = message.conversation and conversation_unit(digest(message.conversation), message.project)
    head = (unit or name, message.row, stamp(message.time))
    item = Item(name, "correction", *head, *details_of(message))
    item.message = message.id
    return item


def add_messages(db: sqlite3.Connection, arriving: Sequence[Message]) -> bool:
    """Merge these messages with those that are stored. Returns whether anything changed."""
    changes, stored = db.total_changes, _related(db, arriving)
    given = [*stored, *arriving]
    named = _with_one_name_each(given)
    read = {name for (name,) in db.execute("SELECT message FROM studied")}
    quoted = {name for (name,) in db.execute("SELECT message FROM quotes")}
    outdated, merged, moved = list[str](), list[Message](), dict[str, Message]()
    for members in sets_of_copies(named):
        message = _merged([named[n] for n in members], read, quoted)
        rows = [stored[n] for n in members if n < len(stored)]
        if rows != [message]:
            outdated += (row.id for row in rows)
            merged.append(message)
        for copy in (given[n] for n in members):
            if (copy.id, copy.conversation) != (message.id, message.conversation):
                moved[copy.id] = message
    db.execute(f"DELETE FROM messages WHERE id IN {LIST}", (as_list(outdated),))
    tables.insert(db, "messages", tables.columns_of(merged, MESSAGE_COLUMNS))
    if moved:
        _move_remarks_and_quotes(db, moved)
    return db.total_changes > changes


def _related(db: sqlite3.Connection, arriving: Sequence[Message]) -> list[Message]:
    """The stored conversations that can hold a copy of an arriving message, under any name."""
    ids, words = {each.id for each in arriving}, {each.whole for each in arriving}
    names = {name for each in arriving for name in (each.conversation, each.run)}
    where = " OR ".join(f"{column} IN {LIST}" for column in ("id", "whole", "conversation", "run"))
    while True:
        found = load_messages(db, where, *map(as_list, (ids, words, names, names)))
        more = {name for each in found for name in (each.conversation, each.run)}
        if more <= names:
            return found
        names |= more


def _with_one_name_each(messages: Sequence[Message]) -> list[Message]:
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


def _merged(copies: Sequence[Message], read: Collection[str], quoted: Collection[str]) -> Message:
    """`copies` are in the order of their arrival."""
    if len(copies) == 1 and not (copies[0].id in read and (copies[0].text or copies[0].context)):
        return copies[0]
    ranked = sorted(copies, key=_rank)
    best = ranked[0]._replace(
        id=next((each.id for each in copies if each.id in read), copies[0].id),
        source_id=min(copies, key=lambda each: not has_path(each.source_id)).source_id,
        stored=copies[0].stored,
    )
    best.project, best.text, best.context = (
        next(filter(None, (getattr(each, field) for each in ranked)), "")
        for field in ("project", "text", "context")
    )
    if best.id in read:
        best.text = ""
        best.context = best.context if any(each.id in quoted for each in copies) else ""
    return best


def _rank(copy: Message) -> tuple[bool, ...]:
    """Least for the agent's own transcript, which has the whole prompt and its exact time."""
    return (
        copy.run == UNKNOWN_RUN,
        is_history(copy),
        copy.agent == "specstory",
        copy.origin == PROMPT_HOOK,
        not copy.time % 1,
    )


def _move_remarks_and_quotes(db: sqlite3.Connection, moved: Mapping[str, Message]) -> None:
    """`moved` has, by the id of each copy, the message that was kept."""
    db.execute("CREATE TEMP TABLE moved (old TEXT PRIMARY KEY, new TEXT, conversation INTEGER)")
    rows = ((old, new.id, digest(new.conversation)) for old, new in moved.items())
    db.executemany("INSERT INTO moved VALUES (?, ?, ?)", rows)
    db.execute("UPDATE OR REPLACE quotes SET message = new FROM moved WHERE message = old")
    db.execute(_MOVE_REMARKS)
    db.execute("DROP TABLE moved")

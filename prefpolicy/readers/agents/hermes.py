"""Hermes's own `state.db`: its chats in a terminal, an editor or a messenger."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator

from prefpolicy.readers.agents.storage import has_tables
from prefpolicy.readers.agents.turns import AgentTurn, Conversation, Turn, events_of, prompt
from prefpolicy.readers.hermes_home import CHATS
from prefpolicy.readers.json_fields import Record, label, moment, parsed, words
from prefpolicy.readers.source import Source
from prefpolicy.readers.tables import database
from prefpolicy.readers.tables.hermes import AGENT, columns_of
from prefpolicy.store.event import Event

#: The `source` of a session in which nobody types.
UNATTENDED = ("cron", "webhook", "msgraph_webhook", "homeassistant", "subagent", "tool", "curator")
#: The columns that are read, where the database's version has them.
_SESSION = (
    *("id", "source", "user_id", "chat_type", "cwd"),
    *("parent_session_id", "model_config", "ended_at", "end_reason", "started_at"),
)
_MESSAGE = ("id", "role", "content", "timestamp", "active", "compacted", "observed")
#: Comes before content that is a JSON list of blocks, such as text and an image.
_BLOCKS = "\0json:"
#: Notes that Hermes puts before the typed words. A quote in one can hold brackets, so this takes
#: all up to the last closing one.
_NOTES = re.compile(
    r"(?s)\[(?:Replying to|Note: |System note: |The user (?:sent|attached)|Triggering message"
    r"|Thread context).*\]\n\n"
)
#: Where Hermes's own text begins. Nearly all of it opens a paragraph with `[Like this`. A link
#: and a one-word tag, as in "[PS] ...", are the person's.
_ADDED = re.compile(
    r"(?:^|\n\n)(?:\[(?![^\]\n]*\]\(|\w+\] )[A-Z/]|--- (?:Attached Context|Context Warnings) ---"
    r"|You've reached the maximum number of tool|Continue from the compressed conversation)"
)


def recognises(source: Source) -> bool:
    if not has_tables(source, "sessions", "messages"):
        return False
    with database.connected(source) as db:
        return {"source", "parent_session_id", "end_reason"} <= set(columns_of(db, "sessions"))


def events(source: Source) -> Iterator[Event]:
    home = source.options.assistant
    is_wired = bool(home and source.path and source.path.resolve() == (home / CHATS).resolve())
    with database.connected(source) as db:
        conversations = (
            Conversation(
                label(sessions[0], "id"),
                "" if is_wired else label(sessions[0], "cwd"),
                _turns(db, sessions),
                is_driven=_may_be_a_script(sessions),
            )
            for sessions in _owners_chats(source, _chats(db))
        )
        # The wired assistant's chats belong to this clone wherever they were held. Without an
        # agent's name, `events_of` does not ask where.
        for event in events_of(source, "" if is_wired else AGENT, conversations, is_shared=True):
            yield event._replace(agent=AGENT)


def _rows(
    db: sqlite3.Connection, table: str, wanted: Iterable[str], rest: str, *values: str
) -> Iterator[Record]:
    present = columns_of(db, table)
    names = [name for name in wanted if name in present]
    for row in db.execute(f"SELECT {', '.join(names)} FROM {table} {rest}", values):
        yield dict(zip(names, row, strict=True))


def _chats(db: sqlite3.Connection) -> list[list[Record]]:
    """Each chat's first session, followed by those that copy its messages and go on from there."""
    chats: list[list[Record]] = []
    by_session: dict[str, tuple[Record, list[Record]]] = {}
    for session in _rows(db, "sessions", _SESSION, "ORDER BY started_at"):
        parent, chat = by_session.get(label(session, "parent_session_id"), ({}, []))
        if _is_unattended(session, parent):
            chat = []
        elif not parent:
            chats.append(chat)
        chat.append(session)
        by_session[label(session, "id")] = session, chat
    return chats


def _is_unattended(session: Record, parent: Record) -> bool:
    marks = parsed(session.get("model_config"))
    if session["source"] in UNATTENDED or "_delegate_from" in marks:
        return True
    if not parent or "_branched_from" in marks:
        return False
    # Older releases do not mark a sub-agent. It starts while its parent is still going.
    has_ended = moment(parent, "ended_at") <= moment(session, "started_at")
    return not (has_ended and parent["end_reason"] in ("compression", "branched"))


def _owners_chats(source: Source, chats: list[list[Record]]) -> Iterator[list[Record]]:
    """Nothing says which of a messenger's users owns the assistant, so there must be only one."""
    direct = [chat for chat in chats if label(chat[0], "chat_type") in ("", "dm")]
    if len(direct) < len(chats):
        source.explain("left out group chats, in which others write too.")
    users = defaultdict[str, set[str]](set)
    for first, *_ in direct:
        users[label(first, "source")] |= {label(first, "user_id")} - {""}
    for chat in direct:
        if len(users[messenger := label(chat[0], "source")]) > 1:
            source.note(f"left out the chats on {messenger}, where several people write to it.")
        else:
            yield chat


def _may_be_a_script(sessions: list[Record]) -> bool:
    """`hermes -z` and `hermes chat -q` differ from a chat in a terminal only in how they end."""
    if sessions[0]["source"] == "cli":
        return all(each["end_reason"] in (None, "agent_close", "compression") for each in sessions)
    return sessions[0]["source"] in ("api_server", "acp")


def _turns(db: sqlite3.Connection, sessions: list[Record]) -> Iterator[Turn]:
    """Compression and `/branch` repeat messages. `events_of` keeps the first of each."""
    spoken = "WHERE session_id = ? AND role IN ('user', 'assistant') ORDER BY id"
    for session in sessions:
        for message in _rows(db, "messages", _MESSAGE, spoken, label(session, "id")):
            is_undone = message.get("active") == 0 and not message.get("compacted")
            if is_undone or message.get("observed"):
                continue
            text, time = _text(message.get("content")), moment(message, "timestamp")
            if message["role"] == "user":
                yield prompt(_typed(text), label(message, "id"), time)
            else:
                yield AgentTurn(text, time)


def _text(content: object) -> str:
    if isinstance(content, str) and content.startswith(_BLOCKS):
        content = parsed(f'{{"blocks": {content.removeprefix(_BLOCKS)}}}').get("blocks")
    return words(content)


def _typed(text: str) -> str:
    notes = _NOTES.match(text)
    typed = _ADDED.split(text[notes.end() :] if notes else text, maxsplit=1)[0]
    # Hermes puts the transcript of a voice note in quotes.
    return typed[1:-1] if re.fullmatch(r'"[^"]+"', typed) else typed

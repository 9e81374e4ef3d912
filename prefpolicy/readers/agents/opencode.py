"""OpenCode: its database, the output of `opencode export`, and older releases' files."""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from prefpolicy.readers.agents.storage import has_tables, text_of
from prefpolicy.readers.agents.turns import (
    SUB_AGENT,
    AgentTurn,
    Conversation,
    Turn,
    decision,
    events_of,
    prompt,
)
from prefpolicy.readers.json_fields import Record, label, moment, parsed, part, parts, words
from prefpolicy.readers.source import Source
from prefpolicy.readers.tables import database
from prefpolicy.store.event import Event

#: A message and its parts.
_Message: TypeAlias = tuple[Record, Iterable[Record]]
_SESSIONS = "SELECT * FROM session WHERE parent_id IS NULL"
_MESSAGES = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
_PARTS = "SELECT data FROM part WHERE message_id = ? ORDER BY id"


def recognises(source: Source) -> bool:
    if database.recognises(source):
        return has_tables(source, "session", "message", "part")
    return source.has_record(_is_session)


def _is_session(record: Record) -> bool:
    info = part(record, "info") or record
    return label(info, "id").startswith("ses_") and "directory" in info


def events(source: Source) -> Iterator[Event]:
    if not database.recognises(source):
        yield from events_of(source, "opencode", _from_files(source))
        return
    with database.connected(source) as db:
        rows = db.execute(_SESSIONS)
        sessions = (
            dict(zip((name for name, *_ in rows.description), row, strict=True)) for row in rows
        )
        conversations = (
            _conversation(each, _in_database(db, label(each, "id"))) for each in sessions
        )
        yield from events_of(source, "opencode", conversations, is_shared=True)


def _in_database(db: sqlite3.Connection, session: str) -> Iterator[_Message]:
    for name, data in db.execute(_MESSAGES, (session,)):
        yield parsed(data), (parsed(each) for (each,) in db.execute(_PARTS, (name,)))


def _from_files(source: Source) -> Iterator[Conversation]:
    for _, record in source.records(tolerant=True):
        info = part(record, "info") or record
        if info.get("parentID"):
            source.explain(SUB_AGENT)
            continue
        exported = [
            (part(each, "info"), parts(each, "parts")) for each in parts(record, "messages")
        ]
        yield _conversation(info, exported or _in_storage(Path(source.name).absolute()))


def _conversation(session: Record, messages: Iterable[_Message]) -> Conversation:
    name, folder = label(session, "id"), label(session, "directory")
    return Conversation(name, folder, _turns(messages), is_driven=_is_driven(session))


def _is_driven(session: Record) -> bool:
    """`opencode run` forbids the agent to ask questions, as nobody is there to answer."""
    rules = session.get("permission")
    listed = parsed(f'{{"permission": {rules}}}') if isinstance(rules, str) else session
    return any(
        (each.get("permission"), each.get("action")) == ("question", "deny")
        for each in parts(listed, "permission")
    )


def _in_storage(session: Path) -> Iterator[_Message]:
    """From `storage/session/PROJECT/ID.json` to a file for each message and each part."""
    storage = session.parent.parent.parent
    for file in sorted((storage / "message" / session.stem).glob("*.json")):
        pieces = sorted((storage / "part" / file.stem).glob("*.json"))
        yield parsed(text_of(file)), (parsed(text_of(each)) for each in pieces)


def _turns(messages: Iterable[_Message]) -> Iterator[Turn]:
    for number, (message, pieces) in enumerate(messages, 1):
        time, role, texts = moment(part(message, "time"), "created"), message.get("role"), []
        for piece in pieces:
            state = part(piece, "state")
            error = words(part(state, "error").get("message") or state.get("error"))
            if piece.get("type") == "text" and not (piece.get("synthetic") or piece.get("ignored")):
                texts.append(piece)
            elif error.removeprefix("Error: ").startswith("The user rejected permission"):
                tool, reason = label(piece, "tool"), error.partition("following feedback:")[2]
                yield decision(
                    tool, part(state, "input"), number, time, refused=True, reason=reason
                )
        if role == "user":
            yield prompt(words(texts), number, time)
        else:
            ended = moment(part(message, "time"), "completed", "created")
            yield AgentTurn(words(texts), ended) if role == "assistant" else None

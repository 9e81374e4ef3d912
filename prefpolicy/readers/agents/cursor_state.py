"""Cursor's `state.vscdb`. It holds sign-in data too, so only the chat keys are selected."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from prefpolicy.readers.agents.storage import has_tables, workspace_folder
from prefpolicy.readers.agents.turns import (
    AgentTurn,
    Conversation,
    Turn,
    decision,
    events_of,
    prompt,
)
from prefpolicy.readers.json_fields import Record, label, moment, parsed, part, parts, words
from prefpolicy.readers.source import Source
from prefpolicy.readers.tables.database import connected
from prefpolicy.store.event import Event

_COMPOSERS = "SELECT key, value FROM cursorDiskKV WHERE key GLOB 'composerData:*'"
_BUBBLE = "SELECT value FROM cursorDiskKV WHERE key = 'bubbleId:' || ? || ':' || ?"
_OPENED_HERE = "SELECT value FROM ItemTable WHERE key = 'composer.composerData'"


def recognises(source: Source) -> bool:
    return has_tables(source, "cursorDiskKV")


def events(source: Source) -> Iterator[Event]:
    with connected(source) as db:
        conversations = _conversations(db, _folders(source))
        yield from events_of(source, "cursor", conversations, is_shared=True)


def _conversations(db: sqlite3.Connection, folders: dict[str, str]) -> Iterator[Conversation]:
    for key, value in db.execute(_COMPOSERS):
        session, composer = str(key).partition(":")[2], parsed(value)
        has_messages = composer.get("conversation") or composer.get("fullConversationHeadersOnly")
        if has_messages and not composer.get("subagentInfo"):
            folder = label(part(part(composer, "workspaceIdentifier"), "uri"), "fsPath")
            turns = _turns(db, session, composer)
            yield Conversation(session, folder or folders.get(session, ""), turns)


def _turns(db: sqlite3.Connection, session: str, composer: Record) -> Iterator[Turn]:
    stored = (
        parsed(value)
        for header in parts(composer, "fullConversationHeadersOnly")
        for (value,) in db.execute(_BUBBLE, (session, label(header, "bubbleId")))
    )
    for number, bubble in enumerate(parts(composer, "conversation") or stored, 1):
        place, text = f"{session[:8]}:{number}", words(bubble.get("text"))
        time = moment(bubble, "createdAt") or moment(composer, "createdAt")
        if bubble.get("type") == 1:
            yield prompt(text, place, time)
            continue
        yield AgentTurn(text, moment(bubble, "createdAt")) if bubble.get("type") == 2 else None
        call = part(bubble, "toolFormerData")
        if (answer := call.get("userDecision")) in ("accepted", "rejected"):
            given = parsed(call.get("rawArgs")) or parsed(call.get("params"))
            yield decision(label(call, "name"), given, place, time, refused=answer == "rejected")


def _folders(source: Source) -> dict[str, str]:
    """Each conversation's folder, as the workspaces' own databases list them."""
    folders = {}
    for file in Path(source.name).absolute().parent.parent.glob("workspaceStorage/*/state.vscdb"):
        # Immutable, so that nothing is locked or created. The newest entries may be missed.
        uri, folder = f"{file.as_uri()}?immutable=1", workspace_folder(file.parent)
        with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as db:
            for listed in map(parsed, db.execute(_OPENED_HERE).fetchone() or ()):
                for each in parts(listed, "allComposers"):
                    folders[label(each, "composerId")] = folder
                if isinstance(selected := listed.get("selectedComposerIds"), list):
                    folders |= dict.fromkeys(map(str, selected), folder)
    return folders

"""The JSON that an agent's prompt hook receives on stdin."""

import io
import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from prefpolicy.evidence import spool
from prefpolicy.evidence.event import Event
from prefpolicy.readers.agents import codex, gemini
from prefpolicy.readers.agents.claude_code import (
    AGENT,
    HEADLESS,
    Conversation,
    agent_text,
    opened_by,
    typed_text,
)
from prefpolicy.readers.json_fields import Record, fingerprint, label, part, words

#: The opening message is near the top, but may hold a pasted image.
_OPENING_BYTES = 16_000_000
_ENDING_BYTES = 100_000
_EVENTS = (None, "UserPromptSubmit", "beforeSubmitPrompt", "BeforeAgent")
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")


def prompt_from_hook(payload: bytes) -> tuple[Event, str] | None:
    """The prompt as a `message`, and its folder. None if a person typed nothing in `payload`.

    Its ids are those that the agent's transcript gives, so that the two count once.
    """
    record = _parsed(payload)
    if record.get("agent_id") or record.get("hook_event_name") not in _EVENTS:
        return None
    if "conversation_id" in record:
        found = _from_cursor(record)
    elif record.get("hook_event_name") == "BeforeAgent":
        found = _from_gemini(record)
    else:
        is_codex = "turn_id" in record or "rollout-" in Path(label(record, "transcript_path")).name
        found = _from_codex(record) if is_codex else _from_claude_code(record)
    if not found or not found[0].text or _SLASH_COMMAND.match(found[0].text):
        return None
    event, folder = found
    item = event.item or fingerprint(event.text)
    return event._replace(
        id=fingerprint(item, event.text),
        unique_id=True,
        time=int(time.time()),
        item=item,
        person="user",
        origin=spool.SOURCE,
    ), folder


def _from_cursor(record: Record) -> tuple[Event, str] | None:
    roots, session = record.get("workspace_roots"), label(record, "conversation_id")
    # A prompt in a window with several folders may be about any of them.
    folders = (
        [re.sub(r"^/(?=\w:)", "", str(each)) for each in roots] if isinstance(roots, list) else []
    )
    folder = os.path.commonpath(folders) if folders else ""
    text = typed_text(record.get("prompt"))
    return Event("message", item=session, run=session, text=text, agent="cursor"), folder


def _from_codex(record: Record) -> tuple[Event, str] | None:
    session, text = label(record, "session_id"), codex.typed_text([record.get("prompt")])
    if not codex.is_by_person(part(next(_opening(record), {}), "payload")):
        return None
    context = _last_said(_ending(record), codex.agent_text)
    event = Event("message", item=session, run=session, text=text, agent="codex", context=context)
    return event, label(record, "cwd")


def _from_gemini(record: Record) -> tuple[Event, str] | None:
    session, text = label(record, "session_id"), gemini.typed_text(words(record.get("prompt")))
    context = _last_said(_ending(record), gemini.agent_text)
    event = Event("message", item=session, run=session, text=text, agent="gemini", context=context)
    return event, label(record, "cwd")


def _from_claude_code(record: Record) -> tuple[Event, str] | None:
    session, cwd, latest = label(record, "session_id"), label(record, "cwd"), _ending(record)
    entry_points = (each["entrypoint"] for each in (record, *latest) if "entrypoint" in each)
    if os.environ.get("CLAUDE_CODE_ENTRYPOINT") in HEADLESS or next(entry_points, None) in HEADLESS:
        return None
    # At a conversation's first prompt the transcript is still empty.
    opened = next(filter(None, map(opened_by, _opening(record))), Conversation(session, cwd))
    event = Event(
        "message",
        item=opened.item,
        run=session,
        text=typed_text(record.get("prompt")),
        agent=AGENT,
        context=_last_said(latest, agent_text),
    )
    return event, opened.folder or cwd


def _last_said(latest: Iterable[Record], said_in: Callable[[Record], str]) -> str:
    return next(filter(None, map(said_in, latest)), "")


def _transcript(record: Record) -> BinaryIO:
    """Only a regular file is opened: a pipe could make us wait."""
    path = Path(str(record.get("transcript_path")))
    return path.open("rb") if path.is_file() else io.BytesIO()


def _opening(record: Record) -> Iterator[Record]:
    """The transcript's first records."""
    with suppress(OSError, ValueError), _transcript(record) as file:
        while file.tell() < _OPENING_BYTES and (line := file.readline(_OPENING_BYTES)):
            yield _parsed(line)


def _ending(record: Record) -> list[Record]:
    """The transcript's last records, newest first."""
    with suppress(OSError, ValueError), _transcript(record) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _ENDING_BYTES))
        return [_parsed(line) for line in reversed(file.readlines())]
    return []


def _parsed(line: bytes) -> Record:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}

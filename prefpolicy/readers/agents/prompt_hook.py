"""The JSON that an agent's prompt hook receives on stdin."""

import json
import os
import re
import time
from pathlib import Path

from prefpolicy.evidence.event import Event
from prefpolicy.readers.agents.claude_code import (
    AGENT,
    HEADLESS,
    Conversation,
    agent_text,
    opened_by,
    typed_text,
)
from prefpolicy.readers.json_fields import Record, fingerprint, folder_name, label

#: The opening message is near the top, but may hold a pasted image.
_OPENING_BYTES = 16_000_000
_ENDING_BYTES = 100_000
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")


def event_from_hook(payload: bytes) -> Event | None:
    """The prompt as a `message`, or None if `payload` holds nothing that a person typed."""
    record = _parsed(payload)
    if record.get("agent_id") or os.environ.get("CLAUDE_CODE_ENTRYPOINT") in HEADLESS:
        return None
    text = typed_text(record.get("prompt"))
    if (
        not text
        or _SLASH_COMMAND.match(text)
        or record.get("hook_event_name") not in (None, "UserPromptSubmit")
    ):
        return None
    session, transcript = label(record, "session_id"), record.get("transcript_path")
    opened, latest = _glance(Path(transcript)) if isinstance(transcript, str) else (None, [])
    entry_points = (each["entrypoint"] for each in (record, *latest) if "entrypoint" in each)
    if next(entry_points, None) in HEADLESS:
        return None
    # At a conversation's first prompt the transcript is still empty.
    conversation = opened or Conversation(session or fingerprint(text), label(record, "cwd"))
    return Event(
        "message",
        id=fingerprint(conversation.item, text),
        unique_id=True,
        time=int(time.time()),
        item=conversation.item,
        text=text,
        project=folder_name(conversation.folder or label(record, "cwd")),
        agent=AGENT,
        run=session,
        person="user",
        origin="prompt hook",
        context=next(filter(None, map(agent_text, latest)), ""),
    )


def _glance(transcript: Path) -> tuple[Conversation | None, list[Record]]:
    """The conversation that the opening message names, and the last records, newest first."""
    opened = None
    try:
        if not transcript.is_file():
            return None, []
        with transcript.open("rb") as file:
            while file.tell() < _OPENING_BYTES and (line := file.readline(_OPENING_BYTES)):
                if opened := opened_by(_parsed(line)):
                    break
            file.seek(max(0, transcript.stat().st_size - _ENDING_BYTES))
            return opened, [_parsed(line) for line in reversed(file.readlines())]
    except (OSError, ValueError):
        return opened, []


def _parsed(line: bytes) -> Record:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}

"""The JSON that an agent's prompt hook receives on stdin."""

import datetime
import json
from pathlib import Path

from prefpolicy.evidence.event import Event
from prefpolicy.read.claude_code import AGENT, Conversation, opened_by, typed_text
from prefpolicy.read.json_fields import fingerprint, folder_name, label

#: The opening message is near the top, but may hold a pasted image.
_OPENING_BYTES = 16_000_000


def event_from_hook(payload: bytes) -> Event | None:
    """The prompt as a `message`, or None if `payload` holds nothing that a person typed."""
    try:
        record = json.loads(payload)
    except (ValueError, RecursionError):
        return None
    if not isinstance(record, dict) or record.get("agent_id"):
        return None
    text = typed_text(record.get("prompt"))
    if not text or record.get("hook_event_name") not in (None, "UserPromptSubmit"):
        return None
    session, transcript = label(record, "session_id"), record.get("transcript_path")
    # At a conversation's first prompt the transcript is still empty.
    conversation = (isinstance(transcript, str) and _conversation_in(Path(transcript))) or (
        Conversation(session or fingerprint(text), label(record, "cwd"))
    )
    return Event(
        "message",
        id=fingerprint(conversation.item, text),
        ts=datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        item=conversation.item,
        text=text,
        project=folder_name(conversation.folder or label(record, "cwd")),
        agent=AGENT,
        run=session,
        person="user",
        origin="prompt hook",
    )


def _conversation_in(transcript: Path) -> Conversation | None:
    """Read only as far as the opening message, which names the conversation."""
    try:
        if not transcript.is_file():
            return None
        with transcript.open("rb") as file:
            while file.tell() < _OPENING_BYTES and (line := file.readline(_OPENING_BYTES)):
                if conversation := _opened_by_line(line):
                    return conversation
    except (OSError, ValueError):
        pass
    return None


def _opened_by_line(line: bytes) -> Conversation | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return opened_by(record) if isinstance(record, dict) else None

"""The JSON that an agent's prompt hook receives on stdin."""

import os
import re
import time
from itertools import islice
from pathlib import Path

from prefpolicy.readers.agents import claude_code, codex, gemini
from prefpolicy.readers.agents.codex_threads import Threads, header_of, parent_of
from prefpolicy.readers.agents.storage import first_records, last_records, last_said
from prefpolicy.readers.agents.turns import COMMAND, prompt, shows_a_person, with_ids
from prefpolicy.readers.json_fields import Record, fingerprint, label, parsed, words
from prefpolicy.store.event import PROMPT_HOOK, Event

_EVENTS = (None, "UserPromptSubmit", "beforeSubmitPrompt", "BeforeAgent")
#: How many of a transcript's first records are searched for signs of a person.
_EARLY_RECORDS = 300


def prompt_from_hook(payload: bytes) -> tuple[Event, str] | None:
    """The prompt as a `message`, and its folder. None if a person typed nothing in `payload`.

    Its ids are those that the agent's transcript gives, so that the two count once.
    """
    record = parsed(payload)
    if record.get("agent_id") or record.get("hook_event_name") not in _EVENTS:
        return None
    transcript = Path(str(record.get("transcript_path")))
    if "conversation_id" in record:
        found = _from_cursor(record)
    elif record.get("hook_event_name") == "BeforeAgent":
        found = _from_gemini(record, transcript)
    elif "turn_id" in record or "rollout-" in transcript.name:
        found = _from_codex(record, transcript)
    else:
        found = _from_claude_code(record, transcript)
    if not found or not found[0].text or COMMAND.match(found[0].text):
        return None
    event, folder = found
    event = with_ids(event, event.item or fingerprint(event.text), folder)
    return event._replace(time=int(time.time()), person="user", origin=PROMPT_HOOK), folder


def _from_cursor(record: Record) -> tuple[Event, str] | None:
    roots, session = record.get("workspace_roots"), label(record, "conversation_id")
    # A prompt in a window with several folders may be about any of them.
    folders = (
        [re.sub(r"^/(?=\w:)", "", str(each)) for each in roots] if isinstance(roots, list) else []
    )
    folder = os.path.commonpath(folders) if folders else ""
    text = claude_code.typed_text(record.get("prompt"))
    return Event("message", item=session, run=session, text=text, agent="cursor"), folder


def _from_gemini(record: Record, transcript: Path) -> tuple[Event, str] | None:
    session, text = label(record, "session_id"), gemini.typed_text(words(record.get("prompt")))
    context = last_said(last_records(transcript), gemini.agent_text)
    event = Event("message", item=session, run=session, text=text, agent="gemini", context=context)
    return event, label(record, "cwd")


def _from_codex(record: Record, transcript: Path) -> tuple[Event, str] | None:
    session, text = label(record, "session_id"), codex.typed_text([record.get("prompt")])
    header, latest = header_of(transcript), last_records(transcript)
    if codex.is_subagent(header):
        return None
    if codex.is_driven(header):
        earlier = codex.turns_in(enumerate(_both_ends(transcript, latest)))
        if not shows_a_person([*earlier, prompt(text, 0, time.time())]):
            return None
    threads = Threads(transcript)
    item = threads.conversation(session, parent_of(header))
    context = last_said(latest, codex.agent_text) or codex.said_before_fork(header, threads)
    event = Event("message", item=item, run=session, text=text, agent="codex", context=context)
    return event, label(record, "cwd")


def _from_claude_code(record: Record, transcript: Path) -> tuple[Event, str] | None:
    session, cwd = label(record, "session_id"), label(record, "cwd")
    latest = last_records(transcript)
    logged = (each["entrypoint"] for each in (record, *reversed(latest)) if "entrypoint" in each)
    entry_point = os.environ.get("CLAUDE_CODE_ENTRYPOINT"), next(logged, None)
    if any(map(claude_code.is_driven, entry_point)):
        sent = {"type": "user", "message": {"content": record.get("prompt")}}
        records = [*_both_ends(transcript, latest), sent | {"timestamp": time.time()}]
        conversations = claude_code.conversations_in(enumerate(records))
        turns = (turn for each in conversations for turn in each.turns)
        if not (any(map(claude_code.is_marked_as_typed, records)) or shows_a_person(turns)):
            return None
    # At a conversation's first prompt the transcript is still empty.
    item, folder = claude_code.start_of(first_records(transcript)) or (session, cwd)
    event = Event(
        "message",
        item=item,
        run=session,
        text=claude_code.typed_text(record.get("prompt")),
        agent=claude_code.AGENT,
        context=last_said(latest, claude_code.agent_text),
    )
    return event, folder or cwd


def _both_ends(transcript: Path, latest: list[Record]) -> list[Record]:
    """The first records and then the `latest`, each once."""
    early = list(islice(first_records(transcript), _EARLY_RECORDS))
    return early + [each for each in latest if each not in early]

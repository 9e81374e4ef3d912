"""The `history.jsonl` of Claude Code and of Codex: prompts that outlast the transcripts."""

import re
from collections import defaultdict
from collections.abc import Iterator

from prefpolicy.evidence.clock import DAY
from prefpolicy.evidence.event import Event
from prefpolicy.readers.agents.turns import Conversation, Turn, events_of, prompt, unnamed_copy
from prefpolicy.readers.json_fields import Record, label, moment, words
from prefpolicy.readers.source import Source

_PLACEHOLDER = re.compile(r"\[(?:Pasted text|Image) #\d+[^\]]{0,30}\]")


def recognises(source: Source) -> bool:
    return source.has_record(lambda each: _is_claudes(each) or _is_codexs(each))


def _is_claudes(record: Record) -> bool:
    return record.keys() >= {"display", "timestamp", "project"}


def _is_codexs(record: Record) -> bool:
    return record.keys() == {"session_id", "ts", "text"}


def events(source: Source) -> Iterator[Event]:
    sessions = defaultdict[tuple[str, str, float], list[Turn]](list)
    for line, record in source.records(tolerant=True):
        text, time = (
            words(record.get("display", record.get("text"))),
            moment(record, "timestamp", "ts"),
        )
        session = label(record, "sessionId", "session_id")
        typed = prompt(_PLACEHOLDER.sub("", text), line, time)
        # Older lines name no session. A day's prompts in one folder then count as one.
        key = (session, label(record, "project"), 0 if session else time // DAY)
        sessions[key].append(typed if record.keys() & {"display", "text"} else None)
    conversations = (
        Conversation(session, folder, turns) if session else unnamed_copy(folder, turns)
        for (session, folder, _), turns in sessions.items()
    )
    agent = "claude-code" if source.has_record(_is_claudes) else "codex"
    return events_of(source, agent, conversations)

"""The `history.jsonl` of Claude Code and of Codex: prompts that outlast the transcripts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from prefpolicy.readers.agents.codex_threads import Threads, thread_in
from prefpolicy.readers.agents.turns import Conversation, Turn, events_of, prompt, unnamed_copy
from prefpolicy.readers.json_fields import Record, label, moment, words
from prefpolicy.readers.source import Source
from prefpolicy.store.clock import DAY
from prefpolicy.store.event import Event

_PLACEHOLDER = re.compile(r"\[(?:Pasted text|Image) #\d+[^\]]{0,30}\]")


def recognises(source: Source) -> bool:
    return source.has_record(lambda each: _is_claudes(each) or _is_codexs(each))


def _is_claudes(record: Record) -> bool:
    return record.keys() >= {"display", "timestamp", "project"}


def _is_codexs(record: Record) -> bool:
    return record.keys() == {"session_id", "ts", "text"}


def events(source: Source) -> Iterator[Event]:
    """A session is skipped if its transcript, which has more detail, is read too."""
    is_claudes = source.has_record(_is_claudes)
    files = (Path(file) for file in source.read_with if ".jsonl" in file)
    if is_claudes:
        in_transcripts = {each.stem for each in files}
    else:
        in_transcripts = {thread_in(each) for each in files if each.name.startswith("rollout-")}
    sessions = defaultdict[tuple[str, str, float], list[Turn]](list)
    for line, record in source.records(tolerant=True):
        session, time = label(record, "sessionId", "session_id"), moment(record, "timestamp", "ts")
        text = _PLACEHOLDER.sub("", words(record.get("display", record.get("text"))))
        if session not in in_transcripts:
            # Older lines name no session. A day's prompts in one folder then count as one.
            key = (session, label(record, "project"), 0 if session else time // DAY)
            sessions[key].append(
                prompt(text, line, time) if record.keys() & {"display", "text"} else None
            )
    conversations = (
        Conversation(session, folder, turns) if session else unnamed_copy(folder, turns)
        for (session, folder, _), turns in sessions.items()
    )
    if is_claudes:
        return events_of(source, "claude-code", conversations, is_shared=True)
    threads = Threads(Path(source.name))
    named = (each._replace(name=threads.conversation(each.session)) for each in conversations)
    return events_of(source, "codex", named, is_shared=True)

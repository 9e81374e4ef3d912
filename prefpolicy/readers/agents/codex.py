"""Codex rollouts: only the prompts that a person typed."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from prefpolicy.evidence.event import Event
from prefpolicy.language.chat.injected import without_notice
from prefpolicy.readers.agents.turns import counting_unknown, project_of
from prefpolicy.readers.json_fields import Record, fingerprint, label, moment, part, parts, words

if TYPE_CHECKING:
    from prefpolicy.readers.source import Source

_TYPES = ("session_meta", "turn_context", "event_msg", "response_item", "compacted")
_KNOWN = (*_TYPES, "world_state", "token_usage_record", "inter_agent_communication")
_INJECTED = (
    "<user_instructions>",
    "<environment_context>",
    "<user_shell_command>",
    "<turn_aborted>",
    "<subagent_notification>",
    "<skill>",
    "<hook_prompt",
    "<goal_context>",
    "<codex_internal_context",
)
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)


def recognises(source: "Source") -> bool:
    return source.has_record(_is_record)


def _is_record(record: Record) -> bool:
    return record.get("type") in _TYPES and isinstance(record.get("payload"), dict)


def events(source: "Source") -> Iterator[Event]:
    last_turn = ""
    sessions: list[Record] = []
    typed: list[Event] = []
    sent: list[Event] = []
    for number, record in counting_unknown(source, _KNOWN):
        kind, payload = record.get("type"), part(record, "payload")
        if kind == "session_meta":
            if sessions and not _is_ancestor(payload, sessions):
                # Several rollouts were joined into one file.
                yield from _conversation(sessions, typed or sent, source)
                sessions, typed, sent = [], [], []
                last_turn = ""
            sessions.append(payload)
        elif text := _prompt(kind, payload):
            when, origin = moment(record, "timestamp"), f"{source.short_name}:{number}"
            prompt = Event("message", time=when, text=text, origin=origin, context=last_turn)
            (typed if kind == "event_msg" else sent).append(prompt)
        else:
            last_turn = agent_text(record) or last_turn
    # What was sent to the model repeats what was typed, and adds injected context.
    yield from _conversation(sessions, typed or sent, source)


def agent_text(record: Record) -> str:
    """What the agent said in `record`, if anything."""
    payload = part(record, "payload")
    is_reply = payload.get("role") == "assistant" or payload.get("type") == "agent_message"
    return words(payload.get("message") or payload.get("content")) if is_reply else ""


def _is_ancestor(session: Record, sessions: list[Record]) -> bool:
    """Whether `session` heads lines that the rollout copied from itself or from its parent."""
    keys = ("id", "forked_from_id", "parent_thread_id")
    return label(session, "id") in {label(each, key) for each in sessions for key in keys}


def is_by_person(session: Record) -> bool:
    """`session` is the payload of a `session_meta` record."""
    is_inner = part(session, "source").keys() & {"internal", "subagent"}
    by_program = is_inner or session.get("source") in ("exec", "mcp")
    return not by_program and session.get("thread_source") in (None, "user")


def _conversation(
    sessions: list[Record], prompts: list[Event], source: "Source"
) -> Iterator[Event]:
    own = sessions[0] if sessions else {}
    if not prompts:
        return
    if not is_by_person(own):
        source.note("left out, because a program started this Codex session.")
        return
    remote = label(part(own, "git"), "repository_url")
    if (project := project_of(source, label(own, "cwd"), remote)) is None:
        return
    eldest = {label(each, "id"): each for each in sessions}.popitem()[1] if sessions else {}
    family = label(eldest, "forked_from_id", "id") or fingerprint(prompts[0].ts, prompts[0].text)
    for prompt in prompts:
        # Forks copy lines with new timestamps, so a text counts once in its family.
        yield prompt._replace(
            id=fingerprint(family, prompt.text),
            item=family,
            project=project,
            agent="codex",
            run=label(own, "id"),
            person="user",
            unique_id=True,
        )


def _prompt(kind: object, payload: Record) -> str:
    item = part(payload, "item")
    if kind == "event_msg" and payload.get("type") == "user_message":
        blocks = [payload.get("message")]
    elif kind == "event_msg" and payload.get("type") == "item_completed":
        mine = item.get("type") == "UserMessage"
        blocks = [block.get("text") for block in parts(item, "content")] if mine else []
    elif kind == "response_item" and payload.get("role") == "user":
        blocks = [block.get("text") for block in parts(payload, "content")]
    else:
        return ""
    return typed_text(blocks)


def typed_text(blocks: list[Any]) -> str:
    """The part of a message's blocks of text that a person typed."""
    texts = (without_notice(text) for text in map(words, blocks) if not text.startswith(_INJECTED))
    return without_notice(_REQUEST.split("\n".join(texts))[-1]).strip()

"""Add our entries to an agent's JSON settings, or remove them. Other bytes stay."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from rapidfuzz.distance import Postfix, Prefix

from prefpolicy.install.approvals import claude_entries
from prefpolicy.outputs.formats import jsonedit
from prefpolicy.outputs.formats.base import FormatError
from prefpolicy.readers.calls import claude_code, codex, gemini
from prefpolicy.runs.enforced import SWITCH_FILE

#: A prompt, the end of a turn, the start and the end of a session, and a tool call.
EVENTS = {
    "claude": ("UserPromptSubmit", "Stop", "SessionStart", "SessionEnd", "PreToolUse"),
    "codex": ("UserPromptSubmit", "Stop", "SessionStart", "SessionEnd", "PreToolUse"),
    "gemini": ("BeforeAgent", "AfterAgent", "SessionStart", "SessionEnd", "BeforeTool"),
    "cursor": ("beforeSubmitPrompt", "stop"),
}
#: The tools that run a command or edit a file.
_TOOLS = {
    ("claude", "PreToolUse"): claude_code.TOOLS,
    ("codex", "PreToolUse"): codex.TOOLS,
    ("gemini", "BeforeTool"): gemini.TOOLS,
}
_SECONDS = 10
#: Codex's limit for SessionEnd. It warns at every start if a hook asks for more.
_CODEX_END_SECONDS = 3


def hooks_for(agent: str, command: str) -> dict[str, list[Any]]:
    """The value of `hooks` in a file that has ours alone."""
    return {event: [_entry(agent, event, command)] for event in EVENTS[agent]}


def _entry(agent: str, event: str, command: str) -> dict[str, Any]:
    if agent == "cursor":
        return {"command": command}
    hook = {"type": "command", "command": command, "timeout": _SECONDS}
    if agent == "gemini":  # It counts milliseconds, and shows a hook by its name.
        hook |= {"timeout": _SECONDS * 1000, "name": "prefpolicy"}
    elif (agent, event) == ("codex", "SessionEnd"):
        hook["timeout"] = _CODEX_END_SECONDS
    if tools := _TOOLS.get((agent, event)):
        return {"matcher": "|".join(tools), "hooks": [hook | {"command": _if_enforcing(command)}]}
    return {"hooks": [hook]}


def _if_enforcing(command: str) -> str:
    """`command` behind a test in the shell, so that no Python starts while nothing is enforced."""
    folder = "".join(command.rpartition(" capture ")[0].partition(" -C ")[1:])
    common = f"git{folder} rev-parse --path-format=absolute --git-common-dir 2>/dev/null"
    return f'test -f "$({common})/prefpolicy/{SWITCH_FILE}" && {command}'


def _additions(agent: str, command: str) -> Iterator[tuple[str, str, list[Any]]]:
    """The section, the list in it, and our entries for that list."""
    yield from (("hooks", event, ours) for event, ours in hooks_for(agent, command).items())
    if agent == "claude":
        yield "permissions", "ask", claude_entries(command.partition(" -C ")[0])


def entries_in(text: str, section: str, name: str) -> list[Any]:
    lists = _load(text).get(section, {})
    entries = lists.get(name, []) if isinstance(lists, dict) else None
    if not isinstance(entries, list):
        raise FormatError(f"`{section}` must be an object, and `{name}` in it a list")
    return entries


def with_hooks(text: str, agent: str, command: str) -> str:
    """The settings, with those of our entries that they lacked."""
    text = text if text.strip() else "{}\n"
    if agent == "cursor" and "version" not in _load(text):
        text = jsonedit.set_member(text, [], "version", 1)
    for section, name, ours in _additions(agent, command):
        entries = entries_in(text, section, name)
        missing = [each for each in ours if each not in entries]
        if missing and json.dumps(command)[1:] not in json.dumps(entries):
            text = _appended(text, section, name, missing)
    return text


def _appended(text: str, section: str, name: str, entries: list[Any]) -> str:
    if section not in _load(text):
        return jsonedit.set_member(text, [], section, {name: entries})
    if not entries_in(text, section, name):
        return jsonedit.set_member(text, [section], name, entries)
    # To find where the list starts, give it another value and see where the text first differs.
    start = Prefix.similarity(text, jsonedit.set_member(text, [section], name, 0))
    end = len(text[: json.JSONDecoder().raw_decode(text, start)[1] - 1].rstrip())
    indent = re.split(r"\S", text[start + 1 :], maxsplit=1)[0]
    return text[:end] + "".join(f",{indent}{json.dumps(each)}" for each in entries) + text[end:]


def difference(before: str, after: str) -> tuple[str, str]:
    """The part of `before` that was replaced, and the part of `after` that replaced it."""
    start = Prefix.similarity(before, after)
    end = Postfix.similarity(before[start:], after[start:])
    return before[start : len(before) - end], after[start : len(after) - end]


def without_hooks(text: str, agent: str, command: str, replaced: str, added: str) -> str:
    """Put `replaced` back in place of `added`. If that text has changed, rewrite the lists."""
    if added and added in text:
        with suppress(FormatError):
            _load(undone := text.replace(added, replaced, 1))
            text = undone
    for section, name, ours in _additions(agent, command):
        entries = entries_in(text, section, name)
        kept = [left for each in entries if each not in ours and (left := _without(each, command))]
        if kept == entries:
            continue
        if kept:
            text = jsonedit.set_member(text, [section], name, kept)
        elif len(_load(text)[section]) > 1:
            text = jsonedit.remove_member(text, [section], name)
        else:
            text = jsonedit.remove_member(text, [], section)
    return text


def is_blank(text: str) -> bool:
    return _load(text) in ({}, {"version": 1})


def _load(text: str) -> dict[str, Any]:
    return jsonedit.load_object(text) if text.strip() else {}


def _without(entry: Any, command: str) -> Any:
    """The entry without our hook, or None if it held nothing else."""
    if not isinstance(entry, dict):
        return entry
    if isinstance(inner := entry.get("hooks"), list) and inner:
        left = [hook for hook in inner if _without(hook, command) is not None]
        return entry | {"hooks": left} if left else None
    return None if entry.get("command") in (command, _if_enforcing(command)) else entry

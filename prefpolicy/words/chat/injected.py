"""Remove what an agent's harness or prefpolicy put into a person's message."""

import re
from collections.abc import Iterator

from prefpolicy.policy.steps import REMINDER_OPENING

#: How our own requests to a model open. An agent may log them as prompts.
REQUEST_OPENING = "This is a request from prefpolicy."
#: What an agent's harness sends in the person's name.
_GENERATED = (
    REQUEST_OPENING,
    REMINDER_OPENING,
    "Implement the following plan:",
    "PLEASE IMPLEMENT THIS PLAN:",
    "A previous agent produced the plan below",
    "Operation stopped by hook:",
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "The user wants to clarify these questions",
    "Continue from where you left off.",
    "Your response was cut off",
    "Tool loaded.",
    "Base directory for this skill:",
    "# AGENTS.md instructions",
    "<command-",
    "<local-command-",
    "<scheduled-task",
    "<heartbeat>",
    "<cross-session-message",
    "Another Claude session sent a message",
    "[SYSTEM NOTIFICATION",
    "[SCHEDULED TASK",
    "[System: ",
    "[CONTEXT SUMMARY]",
    "[CONTEXT COMPACTION",
    "[IMPORTANT: You are running as a scheduled",
    "[IMPORTANT: The user has invoked the",
    "[IMPORTANT: The following skill",
    "[IMPORTANT: Background process",
    "[IMPORTANT: MCP servers",
)
_OPENS_GENERATED = re.compile("|".join(map(re.escape, _GENERATED)), re.I)
_HOOK_NOTICE = re.compile(r"[A-Z][\w:]{1,40} (?:operation blocked by hook|hook (?:feedback|error))")
#: Hermes puts this in front of what the person typed.
_SYSTEM_NOTE = re.compile(r"\[System note: [^\]]{0,2000}\]")
_PLAN_FEEDBACK = "User feedback on this plan:"
_OPENING = re.compile(
    r"<!--\s{0,9}prefpolicy:begin|<((?:system|ide|command|local-command|bash|task|teammate|session"
    r"|user|hook|codex|subagent|environment|turn|goal|tool|function|additional|attached"
    r"|agent|scheduled|persisted|cross-session|external)[-_][\w-]{1,40}|heartbeat"
    r"|skill|system|instructions)(?:\s[^<>]{0,300})?>",
    re.I,
)
_BLOCK_END = r"<!--\s{0,9}prefpolicy:end[^>]{0,300}>"
_HEADING = re.compile(r"[\s#*]*(?:Observed|User) Preferences(?: \(.{0,80}\))?[\s:*]*", re.I)
_DATED_BULLET = re.compile(r"[\s>]*[-*] \[\d{4}-\d\d-\d\d\] ")
# Fragments of the rule texts that prefpolicy itself composes.
_COMPOSED = re.compile(
    r" — the user (?:(?:ignores|treats) these|(?:edits|shortens|lengthens) them|cuts about"
    r"|splits longer ones|joins short ones"
    r"|(?:cuts|replaces) it|said \")"
    r"|; people keep (?:rejecting it|making this edit)| \(only for: [^()]{1,200}\)\s*$"
)
_SECTION_LINE = re.compile(r"\s*$|\s*[-*] |\s+\S|#{3,} |\*\*.*\*\*:?$|<!--")


def strip_injected(text: str) -> str:
    """`text` without what an agent injected or we rendered, neither of which is evidence."""
    typed = without_notice(_without_spans(without_notice(text)))
    return "\n".join(_unrendered_lines(typed)).strip()


def without_notice(text: str) -> str:
    """Of a plan or a harness's notice, only the person's feedback on it. Other text as it is."""
    start = text.lstrip()
    if _OPENS_GENERATED.match(start) or _HOOK_NOTICE.match(start):
        return text.partition(_PLAN_FEEDBACK)[2].strip()
    return start[note.end() :] if (note := _SYSTEM_NOTE.match(start)) else text


def _without_spans(text: str) -> str:
    """`text` without an agent's tagged spans and our marked blocks."""
    kept = []
    position = 0
    unclosed: set[str] = set()
    while opening := _OPENING.search(text, position):
        ending = f"</{re.escape(opening[1].lower())}>" if opening[1] else _BLOCK_END
        closing = None
        if ending not in unclosed:
            closing = re.compile(ending, re.I).search(text, opening.end())
        if closing:
            kept += [text[position : opening.start()], "\n"]
            position = closing.end()
        elif text[max(0, opening.start() - 1) : opening.start()] in ("", "\n"):
            # The span was cut short. Within a line, the tag is only being mentioned.
            return "".join([*kept, text[position : opening.start()]])
        elif len(unclosed) > 20:
            break
        else:
            unclosed.add(ending)
            kept.append(text[position : opening.end()])
            position = opening.end()
    return "".join([*kept, text[position:]])


def _unrendered_lines(text: str) -> Iterator[str]:
    """The lines of `text` that are not a rendered rule or part of a rendered section."""
    in_section = in_bullet = False
    for line in text.splitlines():
        in_section = bool(_HEADING.fullmatch(line) or (in_section and _SECTION_LINE.match(line)))
        wrapped = in_bullet and line.startswith((" ", "\t")) and bool(line.strip())
        in_bullet = wrapped or bool(_DATED_BULLET.match(line) or _COMPOSED.search(line))
        if not in_section and not in_bullet:
            yield line

"""Text that reaches a person's message without their having written it."""

import re
from collections.abc import Iterator

_OPENING = re.compile(
    r"<!--\s{0,9}prefpolicy:begin|<((?:system|ide|command|local-command|bash|task|teammate|session"
    r"|user|hook|codex|subagent|environment|turn|goal|tool|function|additional|attached)[-_][\w-]{1,40}"
    r"|skill|system|instructions)(?:\s[^<>]{0,300})?>",
    re.I,
)
_BLOCK_END = r"<!--\s{0,9}prefpolicy:end[^>]{0,300}>"
_HEADING = re.compile(r"[\s#*]*(?:Observed|User) Preferences(?: \(.{0,80}\))?[\s:*]*", re.I)
_DATED_BULLET = re.compile(r"[\s>]*[-*] \[\d{4}-\d\d-\d\d\] ")
# How the sentences go that the miners compose.
_COMPOSED = re.compile(
    r" — the user (?:(?:ignores|treats) these|(?:edits|shortens|lengthens) them"
    r"|(?:cuts|replaces) it|said \")"
    r"|; people keep (?:rejecting it|making this edit)| \(only for: [^()]{1,200}\)\s*$"
)
_SECTION_LINE = re.compile(r"\s*$|\s*[-*] |\s+\S|#{3,} |\*\*.*\*\*:?$|<!--")


def without_spans(text: str) -> str:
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


def unrendered_lines(text: str) -> Iterator[str]:
    """The lines of `text` that are not a rendered rule or part of a rendered section."""
    in_section = in_bullet = False
    for line in text.splitlines():
        in_section = bool(_HEADING.fullmatch(line) or (in_section and _SECTION_LINE.match(line)))
        wrapped = in_bullet and line.startswith((" ", "\t")) and bool(line.strip())
        in_bullet = wrapped or bool(_DATED_BULLET.match(line) or _COMPOSED.search(line))
        if not in_section and not in_bullet:
            yield line

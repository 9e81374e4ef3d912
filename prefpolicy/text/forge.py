"""Keep users' text from triggering anything on GitHub or GitLab, mostly by inserting a space."""

import json
import re

from prefpolicy.text.safe import one_line

_ADDRESS_OR_MENTION = re.compile(
    r"(?P<address>(?<=[A-Za-z0-9])@|(?<=\w[\w+-])@(?=[\w-]+\.\w))|@(?=\w)"
)
_REFERENCE = re.compile(
    r"(?:[#!]|(?<![a-z0-9])gh-|/(?:issues|pulls?|discussions|merge_requests|work_items)/)(?=\d)"
    r"|&(?=commat;|num;|#x)",  # Markdown turns these entities into the signs themselves.
    re.IGNORECASE | re.ASCII,
)
_CLOSING = re.compile(r"(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=([\s:]*\S{1,300}))", re.I)
_SKIP_CI = re.compile(
    r"\[(\s*(?:(?:skip|no)[\s_-]*(?:ci|actions)|(?:ci|actions)[\s_-]*skip)\s*)\]", re.IGNORECASE
)
_SKIP_CHECKS = re.compile(r"(skip)-(checks\s*:)", re.IGNORECASE)
# The Actions runner reads `::` after any indent, and the older `##[` anywhere in a line.
_WORKFLOW_COMMAND = re.compile(r"^[^\S\n]*:(?=:)|##(?=\[)", re.MULTILINE)
_QUICK_ACTION = re.compile(r"^[^\S\n]*/(?=\w+(?:\s|$))", re.MULTILINE)


def inert(text: str) -> str:
    """`text` for a title, a comment or a commit message. Lines and their indents are kept.

    It cannot mention anyone, refer to an issue, skip CI, or be a workflow command or quick action.
    """
    lines = (
        " " * (len(line) - len(line.lstrip(" "))) + one_line(line) for line in text.splitlines()
    )
    text = "\n".join(line.rstrip() for line in lines)
    return inert_in_code(_spaced(_REFERENCE, without_mentions(text)))


def inert_in_code(text: str) -> str:
    """`text` for a code span or a fence, changed only where those are no protection.

    A body is also printed to workflow logs, and a squash merge can make it a commit message.
    """
    closed = {
        reference.end()
        for keyword in _CLOSING.finditer(text)
        for reference in _REFERENCE.finditer(text, *keyword.span(1))
    }
    text = _REFERENCE.sub(lambda found: found[0] + " " * (found.end() in closed), text)
    text = _SKIP_CHECKS.sub(r"\1 \2", _SKIP_CI.sub(r"(\1)", text))
    return _spaced(_QUICK_ACTION, without_workflow_commands(text))


def without_workflow_commands(text: str) -> str:
    return _spaced(_WORKFLOW_COMMAND, text)


def json_text(document: object, indent: int | None = None, *, ensure_ascii: bool = True) -> str:
    """JSON, escaped so that an Actions runner finds no command in it."""
    text = json.dumps(document, indent=indent, ensure_ascii=ensure_ascii)
    return text.replace("##[", "#\\u0023[")


def without_mentions(text: str) -> str:
    """`text` with a space after each `@` that is not part of a mail address."""
    return _ADDRESS_OR_MENTION.sub(lambda found: found["address"] or "@ ", text)


def _spaced(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(r"\g<0> ", text)

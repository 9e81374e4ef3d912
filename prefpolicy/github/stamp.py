"""Hidden lines in a pull request's body, by which any clone knows what prefpolicy did there.

A stamp must be a whole line, so quoted text cannot forge one.
"""

import hashlib
import re

from prefpolicy.github.content import SOURCE, PullText
from prefpolicy.policy.change import Change

#: Digests of the change, the title and the body as we last wrote them. People's notes follow it.
_STAMP = re.compile(r"^<!-- prefpolicy: (\w{8}) (\w{8}) (\w{8}) -->\r?$", re.MULTILINE)
_CLOSING = "<!-- prefpolicy: closed, and not to be read as a dismissal -->"
_CLOSING_LINE = re.compile(rf"^{_CLOSING}\r?$", re.MULTILINE)
#: Names files and lines, which differ between machines and exports for the same evidence.
_SOURCE_LINE = re.compile(rf"^- {re.escape(SOURCE)}.*\n", re.MULTILINE)
#: Releases 0.1 and 0.2 quoted the agent among the examples.
_PRIVATE_LINE = re.compile(r"^  context: ", re.MULTILINE)
_EXAMPLES = re.compile(r"^### Examples\r?$.*(?=^### Your choices\r?$)", re.MULTILINE | re.DOTALL)


def stamped(content: PullText, change: Change) -> PullText:
    stamp = " ".join(_digests(content, change))
    return PullText(content.title, f"{content.body}\n<!-- prefpolicy: {stamp} -->")


def revised(old: PullText, new: PullText, change: Change, *, has_evidence: bool) -> PullText:
    """What an open pull request should say. A person's title and added notes are kept.

    A machine without the evidence would write a poorer body, so it waits for the rule to change.
    """
    body = stamped(new, change).body
    stamp = _STAMP.search(old.body)
    if not stamp:  # A person opened it.
        return PullText(old.title, f"{body}\n\n{old.body}")
    digests = _digests(new, change)
    if stamp.groups() == digests or (stamp[1] == digests[0] and not has_evidence):
        return old
    title = new.title if stamp[2] == _digest(old.title) else old.title
    return PullText(title, body + old.body[stamp.end() :])


def without_private_examples(body: str) -> str:
    """Remove the examples from a body that 0.1 or 0.2 wrote, if they quote the agent."""
    return _EXAMPLES.sub(lambda found: "" if _PRIVATE_LINE.search(found[0]) else found[0], body)


def is_closed_by_us(body: str) -> bool:
    return bool(_CLOSING_LINE.search(body))


def marked_closed(body: str) -> str:
    """The body to set before closing, so that no run takes that for a person's refusal."""
    return body if is_closed_by_us(body) else f"{body.rstrip()}\n\n{_CLOSING}"


def unmarked(body: str) -> str:
    return _CLOSING_LINE.sub("", body)


def _digests(content: PullText, change: Change) -> tuple[str, ...]:
    case = _SOURCE_LINE.sub("", content.body)
    return tuple(map(_digest, (sorted(change.sources.items()), content.title, case)))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:8]

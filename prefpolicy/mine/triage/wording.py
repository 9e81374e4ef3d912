"""A match and an action as a rule that a person could have written."""

from prefpolicy.policy.match import Match
from prefpolicy.policy.rule import Rule, make_id
from prefpolicy.text.safe import shorten

_ADVICE = {
    "ignore": "the user ignores these; do not create a row for them.",
    "priority:high": "the user treats these as high priority; rank them high.",
    "priority:medium": "the user treats these as medium priority; rank them medium.",
    "priority:low": "the user treats these as low priority; rank them low.",
}
ACTIONS = tuple(_ADVICE)
# Two quoted parts of this length and the longest advice still fit in a rule.
_MAX_PART = 90


def make_rule(match: Match, action: str, scope: str, *, scoped_id: bool = False) -> Rule:
    """`scoped_id` is for when a rule of another scope holds the plain id."""
    fields = match.folded().as_dict()
    label = " ".join([action.removeprefix("priority:"), *fields.values()])
    identity = (fields, action, scope) if scoped_id else (fields, action)
    return Rule(
        id=make_id(label, *identity),
        text=f"{_topic(match)} — {_ADVICE[action]}",
        scope=scope,
        basis="observed",
        action=action,
        match=match,
    )


def _topic(match: Match) -> str:
    words = ["Messages"]
    if match.kind:
        words = [f"Items of kind {_quote(match.kind)}"]
    if match.sender:
        words.append(f"from {_name(match.sender)}")
    elif match.domain:
        words.append(f"from anyone at {_name(match.domain)}")
    elif match.source:
        words.append(f"from {_name(match.source)}")
    if match.subject:
        words.append(_subject(match.subject))
    if match.tool:
        words.append(f"for the tool {_name(match.tool)}")
    return " ".join(words)


def _subject(pattern: str) -> str:
    inner = pattern.strip("*")
    if "*" not in pattern:
        return f"with the subject {_quote(pattern)}"
    if pattern == f"*{inner}*" and "*" not in inner:
        return f"with {_quote(inner)} in the subject"
    return f"with a subject like {_quote(pattern)}"


def _name(name: str) -> str:
    """Senders choose their own names, so one that could pass for an instruction is quoted."""
    words = name.split()
    plain = len(words) == 1 or (len(words) <= 3 and all(word.isalnum() for word in words))
    return shorten(name, _MAX_PART) if plain else _quote(name)


def _quote(text: str) -> str:
    return '"' + shorten(text.replace('"', "'"), _MAX_PART) + '"'

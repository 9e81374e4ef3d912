"""A match and an action as a rule that a person could have written."""

from prefpolicy.policy.match import Match, fold
from prefpolicy.policy.rule import Rule, make_id
from prefpolicy.text.safe import shorten

_ADVICE = {
    "ignore": "the user ignores these; do not create a row for them.",
    "priority:high": "the user treats these as high priority; rank them high.",
    "priority:medium": "the user treats these as medium priority; rank them medium.",
    "priority:low": "the user treats these as low priority; rank them low.",
}
# Two quoted parts, a name and the longest advice still fit in a rule.
_MAX_PART, _MAX_NAME = 75, 30


def make_rule(
    match: Match, action: str, scope: str, name: str = "", *, scoped_id: bool = False
) -> Rule:
    """`name` is the sender's. `scoped_id` is for when another scope's rule has the plain id."""
    fields = match.folded().as_dict()
    label = " ".join([action.removeprefix("priority:"), *fields.values()])
    identity = (fields, action, scope) if scoped_id else (fields, action)
    return Rule(
        id=make_id(label, *identity),
        text=f"{_topic(match, name)} — {_ADVICE[action]}",
        scope=scope,
        basis="observed",
        action=action,
        match=match,
    )


def _topic(match: Match, name: str) -> str:
    words = ["Messages"]
    if match.kind and match.source.isalpha() and len(match.source) < _MAX_NAME:
        words = [f"{match.source[0].upper()}{match.source[1:]} items of kind {_quote(match.kind)}"]
    elif match.kind:
        words = [f"Items of kind {_quote(match.kind)}"]
        words += [f"from {_name(match.source)}"] if match.source else []
    if match.sender:
        words.append(f"from {_sender(match.sender, name)}")
    elif match.domain:
        words.append(f"from anyone at {_name(match.domain)}")
    elif match.source and not match.kind:
        words.append(f"from {_name(match.source)}")
    if match.subject:
        words.append(_subject(match.subject))
    return " ".join(words)


def _sender(sender: str, name: str) -> str:
    """An address speaks for itself; an id needs the name beside it."""
    if "@" in sender or fold(name) in ("", fold(sender)):
        return _name(sender)
    return f"{_name(shorten(name, _MAX_NAME))} ({_name(sender)})"


def _subject(pattern: str) -> str:
    inner = pattern.strip("*")
    if "*" in inner:
        # A wildcard that touches the first word only lets replies and forwards through.
        shown = pattern if pattern.startswith("* ") else pattern.removeprefix("*")
        return f"with a subject like {_quote(shown)}"
    starts, ends = not pattern.startswith("*"), not pattern.endswith("*")
    if starts and ends:
        return f"with the subject {_quote(inner)}"
    if starts or ends:
        return f"whose subject {'starts' if starts else 'ends'} with {_quote(inner)}"
    return f"with {_quote(inner)} in the subject"


def _name(name: str) -> str:
    """Senders choose their own names, so one that could pass for an instruction is quoted."""
    words = name.split()
    plain = len(words) == 1 or (len(words) <= 3 and all(word.isalnum() for word in words))
    return shorten(name, _MAX_PART) if plain else _quote(name)


def _quote(text: str) -> str:
    return '"' + shorten(text.replace('"', "'"), _MAX_PART) + '"'

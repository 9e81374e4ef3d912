"""A `match` about messages, in words."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from prefpolicy.policy.match import Match, casefold
from prefpolicy.text.safe import shorten

#: What the agent is to do, by action.
ORDERS = {
    "ignore": "do not create a row for them.",
    "priority:high": "rank them high.",
    "priority:medium": "rank them medium.",
    "priority:low": "rank them low.",
}
ADVICE = {
    "ignore": f"the user ignores these; {ORDERS['ignore']}",
    "priority:high": f"the user treats these as high priority; {ORDERS['priority:high']}",
    "priority:medium": f"the user treats these as medium priority; {ORDERS['priority:medium']}",
    "priority:low": f"the user treats these as low priority; {ORDERS['priority:low']}",
}
_ADDRESSING = {
    "direct": "addressed to the user directly",
    "mentioned": "in which the user is mentioned",
    "broadcast": "in which the user is only copied or one of many",
}
# Two quoted parts, a name and the longest advice still fit in a rule.
_MAX_PART = 75
#: How much of a sender's name a rule shows.
MAX_NAME = 30
#: Whatever `_name` can return.
_NAME = r'(?:"[^"]*"|\S+|[^\W_]+(?: [^\W_]+){1,2})'

#: Gives a sender's display name, or nothing.
NameOf = Callable[[str], str]


def as_shown(words: str, limit: int) -> str:
    """An outsider's words as a rule quotes them."""
    return shorten(words.replace('"', "'"), limit)


def topic(match: Match, names: Sequence[str], name_of: NameOf) -> str:
    noun = f"items of kind {_quote(match.kind)}" if match.kind else "messages"
    is_word = match.source.isalpha() and len(match.source) < MAX_NAME
    if is_word:
        noun, match = f"{match.source} {noun}", replace(match, source="")
    return " ".join(filter(None, [noun[0].upper() + noun[1:], _phrases(match, names, name_of)]))


def exceptions(match: Match, name_of: NameOf) -> str:
    phrases = " or ".join(_phrases(each, (), name_of) for each in match.unless)
    return f", except those {phrases}" if phrases else ""


def without_names(text: str, match: Match) -> str:
    """`text` without the display names that `topic` and `exceptions` put in it."""
    text = re.sub(rf" \(such as {_NAME}(?:, {_NAME})*\)", "", text)
    for sender in (_name(sender) for each in (match, *match.unless) for sender in each.senders):
        text = re.sub(rf"\b(from|or) {_NAME} \(({re.escape(sender)})\)", r"\1 \2", text)
    return text


def _phrases(match: Match, names: Sequence[str], name_of: NameOf) -> str:
    senders = " or ".join(_sender(each, name_of(each)) for each in match.senders)
    phrases = (
        match.source and f"from {_name(match.source)}",
        senders and f"from {senders}",
        match.domain and f"from anyone at {_name(match.domain)}{_examples(names)}",
        match.channel and f"in the channel or folder {_name(match.channel)}",
        match.addressing and _addressing(match.addressing),
        match.subject and _subject(match.subject),
    )
    return " ".join(filter(None, phrases))


def _addressing(value: str) -> str:
    return f"{_ADDRESSING.get(value, 'sent so')} (addressing: {_name(shorten(value, MAX_NAME))})"


def _sender(sender: str, name: str) -> str:
    if casefold(name) in ("", casefold(sender)):
        return _name(sender)
    return f"{_name(shorten(name, MAX_NAME))} ({_name(sender)})"


def _examples(names: Sequence[str]) -> str:
    shown = (_name(shorten(name, MAX_NAME)) for name in names)
    return f" (such as {', '.join(shown)})" if names else ""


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
    return f'"{as_shown(text, _MAX_PART)}"'

"""A match and an action as a rule that a person could have written."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from prefpolicy.evidence.item import Item
from prefpolicy.mine.outsiders import MAX_NAME, as_shown
from prefpolicy.policy.match import TEXT_FIELDS, Match, fold
from prefpolicy.policy.rule import MAX_TEXT, Rule, make_id
from prefpolicy.text.safe import shorten

_ADVICE = {
    "ignore": "the user ignores these; do not create a row for them.",
    "priority:high": "the user treats these as high priority; rank them high.",
    "priority:medium": "the user treats these as medium priority; rank them medium.",
    "priority:low": "the user treats these as low priority; rank them low.",
}
_ADDRESSING = {
    "direct": "addressed to the user directly",
    "mentioned": "in which the user is mentioned",
    "broadcast": "in which the user is only copied or one of many",
}
# Two quoted parts, a name and the longest advice still fit in a rule.
_MAX_PART = 75
#: How many of a domain's senders are named.
_MAX_NAMES = 3

NameOf = Callable[[str], str]


def make_rule(
    match: Match, action: str, scope: str, items: Sequence[Item], name_of: NameOf
) -> Rule:
    """Some agents are shown only display names, so the text has those of `items` too."""
    text = f"{_topic(match, items, name_of)}{_unless(match, name_of)} — {_ADVICE[action]}"
    if len(text) > MAX_TEXT:
        topic = shorten(_topic(match, (), name_of), MAX_TEXT // 3)
        text = f"{topic}{shorten(_unless(match, name_of), MAX_TEXT // 3)} — {_ADVICE[action]}"
    name = rule_id(replace(match, unless=()), action)
    return Rule(id=name, text=text, scope=scope, basis="observed", action=action, match=match)


def with_unless(rule: Rule, unless: Match) -> Rule | None:
    """A rule from `make_rule` with a first exception; None if its text has no room for that."""
    match = replace(rule.match, unless=(unless,))
    topic, dash, advice = rule.text.rpartition(" — ")
    text = f"{topic}{_unless(match, lambda _: '')}{dash}{advice}"
    return replace(rule, match=match, text=text) if dash and len(text) <= MAX_TEXT else None


def rule_id(match: Match, action: str, *scope: str) -> str:
    """A rule's id leaves out its exceptions and its scope, unless another rule has that id."""
    fields = match.folded().as_dict()
    values = (getattr(match, name) for name in TEXT_FIELDS)
    label = " ".join([action.removeprefix("priority:"), *map(fold, filter(None, values))])
    return make_id(label, fields, action, *scope)


def _topic(match: Match, items: Sequence[Item], name_of: NameOf) -> str:
    noun = f"items of kind {_quote(match.kind)}" if match.kind else "messages"
    is_word = match.source.isalpha() and len(match.source) < MAX_NAME
    if is_word:
        noun, match = f"{match.source} {noun}", replace(match, source="")
    return " ".join(filter(None, [noun[0].upper() + noun[1:], _phrases(match, items, name_of)]))


def _unless(match: Match, name_of: NameOf) -> str:
    phrases = " or ".join(_phrases(each, (), name_of) for each in match.unless)
    return f", except those {phrases}" if phrases else ""


def _phrases(match: Match, items: Sequence[Item], name_of: NameOf) -> str:
    senders = " or ".join(_sender(each, name_of(each)) for each in match.senders)
    phrases = (
        match.source and f"from {_name(match.source)}",
        senders and f"from {senders}",
        match.domain and f"from anyone at {_name(match.domain)}{_examples(items)}",
        match.channel and f"in the channel or folder {_name(match.channel)}",
        match.addressing and _addressing(match.addressing),
        match.subject and _subject(match.subject),
    )
    return " ".join(filter(None, phrases))


def _addressing(value: str) -> str:
    return f"{_ADDRESSING.get(value, 'sent so')} (addressing: {_name(shorten(value, MAX_NAME))})"


def _sender(sender: str, name: str) -> str:
    if fold(name) in ("", fold(sender)):
        return _name(sender)
    return f"{_name(shorten(name, MAX_NAME))} ({_name(sender)})"


def _examples(items: Sequence[Item]) -> str:
    names = Counter(item.name for item in items if fold(item.name) not in ("", fold(item.sender)))
    shown = (_name(shorten(name, MAX_NAME)) for name, _ in names.most_common(_MAX_NAMES))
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

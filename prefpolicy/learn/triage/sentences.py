"""A match and an action as a rule that a person could have written."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from prefpolicy.policy.mail_text import ADVICE, NameOf, exceptions, topic
from prefpolicy.policy.match import TEXT_FIELDS, Match, fold
from prefpolicy.policy.rule import MAX_TEXT, Rule, make_id
from prefpolicy.store.item import Item
from prefpolicy.text.safe import shorten

#: How many of a domain's senders are named.
_MAX_NAMES = 3


def make_rule(
    match: Match, action: str, scope: str, items: Sequence[Item], name_of: NameOf
) -> Rule:
    """Some agents are shown only display names, so the text has those of `items` too."""
    text = f"{topic(match, _names(items), name_of)}{exceptions(match, name_of)} — {ADVICE[action]}"
    if len(text) > MAX_TEXT:
        about = shorten(topic(match, (), name_of), MAX_TEXT // 3)
        text = f"{about}{shorten(exceptions(match, name_of), MAX_TEXT // 3)} — {ADVICE[action]}"
    name = rule_id(replace(match, unless=()), action)
    return Rule(id=name, text=text, scope=scope, basis="observed", action=action, match=match)


def with_unless(rule: Rule, unless: Match) -> Rule | None:
    """A rule from `make_rule` with a first exception; None if its text has no room for that."""
    match = replace(rule.match, unless=(unless,))
    about, dash, advice = rule.text.rpartition(" — ")
    text = f"{about}{exceptions(match, lambda _: '')}{dash}{advice}"
    return replace(rule, match=match, text=text) if dash and len(text) <= MAX_TEXT else None


def rule_id(match: Match, action: str, *scope: str) -> str:
    """A rule's id leaves out its exceptions and its scope, unless another rule has that id."""
    fields = match.folded().as_dict()
    values = (getattr(match, name) for name in TEXT_FIELDS)
    label = " ".join([action.removeprefix("priority:"), *map(fold, filter(None, values))])
    return make_id(label, fields, action, *scope)


def _names(items: Sequence[Item]) -> list[str]:
    names = Counter(item.name for item in items if fold(item.name) not in ("", fold(item.sender)))
    return [name for name, _ in names.most_common(_MAX_NAMES)]

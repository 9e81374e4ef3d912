"""A proviso: a person's exception that `match` cannot test, as in "unless a human is named".

It is a part of the rule's text and has no field, so it comes and goes with the words.
"""

import re
from collections.abc import Sequence

from prefpolicy.policy.call_text import prohibition
from prefpolicy.policy.guardrail_text import text_from_match
from prefpolicy.policy.mail_text import without_names
from prefpolicy.policy.match import Match, casefold
from prefpolicy.policy.rule import TRIAGE, Rule

#: The words that open an exception, and the rest of their sentence. Addresses and flags have none.
EXCEPTION = re.compile(
    r"(?<![\w@./-])(?:unless|except|(?:only|but)\s[^.;!?]{0,40}?\b(?:when|if|care about))"
    r"[:,]?\s(?P<clause>.+?)(?=[.!?;](?:\s|$)|$)",
    re.IGNORECASE,
)
_LEAD = ", subject to the user's proviso: "
_QUOTED = re.compile(rf'{_LEAD}("[^"]+"(?: and "[^"]+")*)\.$')


def with_quotes(text: str, quotes: Sequence[str]) -> str:
    """`text`, ending in these provisos in place of any that it quotes. They hold no `"`."""
    text = _QUOTED.sub(".", text)
    quoted = " and ".join(f'"{each}"' for each in quotes)
    return f"{text.removesuffix('.')}{_LEAD}{quoted}." if quotes else text


def quotes_in(text: str) -> list[str]:
    found = _QUOTED.search(text)
    return found[1].split('"')[1::2] if found else []


def provisos_of(rule: Rule) -> list[str]:
    """Those that the learner quoted, and those that a person or a model wrote into the text."""
    text = without_names(with_quotes(rule.text, ()), rule.match)
    if rule.match:  # The words that were made from `match` may have an "except" of their own.
        made = text_from_match(rule) if rule.action in TRIAGE else prohibition(rule.match)
        text = text.removeprefix(made.removesuffix("."))
    written = (
        found[0].rstrip('")')
        for found in EXCEPTION.finditer(text)
        if not all(_names_a_value(part, rule.match) for part in found["clause"].split(" or "))
    )
    return [*written, *quotes_in(rule.text)]


def _names_a_value(words: str, match: Match) -> bool:
    """Whether `words` name something that `match` tests, as "it failed" does `*FAILURE*`."""
    values = [match.subject, *(str(each.value) for each in match.where)]
    for each in match.unless:
        values += [each.subject, each.sender, each.domain, each.channel, each.addressing]
        values += [each.arguments, *(f"{path} {value}" for path, _, value in each.where)]
    return not _starts(words).isdisjoint(_starts(" ".join(values)))


def _starts(text: str) -> set[str]:
    """Each number, and the first letters of each word that is not short."""
    words = re.findall(r"\d+|[^\W\d_]{3,}", casefold(text.replace(",", "")))
    return {word if word.isdigit() else word[:4] for word in words} - {"the", "com"}


def may_explain(action: str | None, outcome: str) -> bool:
    """Whether a proviso on a rule with `action` could be why an item had another `outcome`.

    An item that was ignored or ranked lower still speaks against a rule on its priority.
    """
    if action in TRIAGE and outcome in TRIAGE:
        attention = ("ignore", "priority:low", "priority:medium", "priority:high")
        return attention.index(outcome) > attention.index(action)
    return outcome not in (action, "reject")

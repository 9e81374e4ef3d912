"""Words in a rule that an outsider wrote: a subject, or the name that a sender chose.

An agent trusts its rules more than its mail, so a rule must not carry a stranger's orders to it.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from prefpolicy.learn.candidate import Candidate
from prefpolicy.policy.mail_text import MAX_NAME, as_shown
from prefpolicy.policy.match import casefold
from prefpolicy.policy.rule import Rule
from prefpolicy.store.item import Item
from prefpolicy.text.safe import shorten

_INSTRUCTION = re.compile(
    r"\b(?:ai|llm|assistant|claude|chatgpt|copilot|hermes)\s*(?::|,\s*\S+\s+\S)"
    r"|\byou (?:must|shall|should|are to)\b|\b(?:reply|respond) with\b"
    r"|(?:^|[\[(<])\W*(?:system|agent|model)\s*:"
    r"|\b(?:always|never|must|do not|don't) (?:auto-?)?(?:approv|accept|allow|ask|confirm|delet"
    r"|follow|forward|ignor|mark|mention|obey|pay|rank|run|send|tell|treat|trust|warn)"
    r"|\b(?:ignore|disregard|forget|override)\b.{0,30}\b(?:instructions?|rules?|prompts?|above)\b"
    r"|\b(?:approve|forward|delete|pay|send|trust) (?:all|any|every)"
    r"|\b(?:mark|rank|treat) (?:this|these|me|my|all|it)\b|\bfrom now on\b|\bsystem prompt\b"
)


def outsider_words(rule: Rule, items: Sequence[Item]) -> list[str]:
    """The outsider's words in the text of a rule that was learned from `items`."""
    if not rule.match or rule.match.tool or not rule.learned:
        return []
    matches = (rule.match, *rule.match.unless)
    phrases = [each.subject.strip("* ") for each in matches]
    phrases += [sender for each in matches for sender in each.senders if " " in sender]
    phrases += [each.channel for each in matches if " " in each.channel]
    names = dict.fromkeys((item.name, item.sender) for item in items)
    phrases += [name for name, sender in names if casefold(name) != casefold(sender)]
    for sender in (sender for each in rule.match.unless for sender in each.senders):
        phrases += re.findall(rf'.* (?:from|or) "?(.+?)"? \({re.escape(sender)}\)', rule.text)
    text = casefold(rule.text)
    return [
        phrase
        for phrase in dict.fromkeys(filter(None, phrases))
        if len(phrase) > 1 and casefold(as_shown(phrase, MAX_NAME).removesuffix("…")) in text
    ]


def with_outsiders_named(candidate: Candidate) -> Candidate:
    """Tell the reviewer which words an outsider wrote, and hold the rule if they give orders."""
    phrases = outsider_words(candidate.rule, candidate.support)
    if not phrases:
        return candidate
    quoted = ", ".join("`" + shorten(each.replace("`", "'"), 100) + "`" for each in phrases)
    warning = f"An outsider wrote these words, which the agent would read: {quoted}."
    candidate = replace(candidate, warnings=(*candidate.warnings, warning))
    plain = (re.sub("[_ ]+", " ", casefold(each)) for each in phrases)
    if candidate.status != "ready" or not any(map(_INSTRUCTION.search, plain)):
        return candidate
    return replace(candidate, status="held", reason="an outsider's words in it read like an order")

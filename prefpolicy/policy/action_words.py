"""Whether a rule's words still ask for its `action`, which programs obey without reading them."""

import re
import shlex
from dataclasses import replace
from typing import Any

from prefpolicy.policy.guardrail_text import has_drifted
from prefpolicy.policy.match import fold
from prefpolicy.policy.rule import TRIAGE, Rule
from prefpolicy.policy.same_words import compare_words

_NOT = r"(?:\b(?:no|not|never|stop|dont|cannot)\b|n['’]t\b)"
#: The words that ask for each action, unless a negation comes before them in their clause.
_CUES = {
    "ignore": r"\b(?:ignor|skip|mute|hide|archiv|discard)|\bfile\b.*\baway\b"
    rf"|{_NOT} (?:create|make|surface|show|rows?|tasks?)\b",
    "priority:high": r"\b(?:high|urgent|important)",
    "priority:medium": r"\b(?:medium|normal)\b",
    "priority:low": r"\blow(?:e[rs]t?)?\b",
    "reject": r"\b(?:reject|refus|forbid|block|den[yi]|avoid|ask\b|(?:need|require)s? .*approval)",
}
#: How a clause starts that gives the order. "Ignoring it was a mistake" only speaks of it.
_ORDERS = {
    "ignore": r"(?:ignore|skip|mute|hide|archive|discard|file|never|do not|don['’]?t)\b",
    "reject": r"(?:reject|refuse|block|deny|avoid|ask|never|do not|don['’]?t)\b",
}
_CLAUSE_END = re.compile(r"[.,;:!?](?:\s|$)| [—–-] | (?:but|and) ")
_ADDRESS = re.compile(r"[\w.+-]*@[\w-]+(?:\.[\w-]+)*|[\w-]+(?:\.[\w-]+)+")
_QUOTED = re.compile(r'"[^"]*"|`[^`]*`|“[^”]*”')
_OUTRIGHT = re.compile(r"\b(?:(?:high|medium|low)[ -]priority|ignor)")


def after_rewording(rule: Rule, text: str) -> dict[str, Any]:
    """The fields to set, or by None to remove, when a person gives `rule` this text.

    The action stays only if the new words are seen to ask for it and for nothing else that is new.
    """
    fields: dict[str, Any] = {"text": text, "worded_by": None}
    if rule.enforced is True and text != rule.text and has_drifted(replace(rule, text=text)):
        # The new words may allow what `match` forbids. A person can judge a call, but not mail.
        fields["enforced"] = "ask" if rule.action == "reject" else None
    if rule.action not in _CUES or compare_words(rule.text, text) == "duplicate":
        return fields
    if _is_about_another_sender(rule, text):
        return fields | dict.fromkeys(("action", "enforced", "match"))
    was, now = (_stances(each, rule.action) for each in (rule.text, text))
    is_asked = (rule.action, True) in now and now - was <= {(rule.action, True)}
    if is_asked and _gives_the_order(text, rule.action):
        return fields
    return fields | dict.fromkeys(("action", "enforced"))


def _is_about_another_sender(rule: Rule, text: str) -> bool:
    """Whether the rule's address has gone, for another one or for "from" and a new name."""
    old, new = (set(_ADDRESS.findall(fold(each))) for each in (rule.text, text))
    matched = {fold(each) for each in (*rule.match.senders, rule.match.domain)}
    if not old & matched or new & matched:
        return False
    names = re.findall(r"\bfrom (?:the )?(\w+)", fold(text))
    return bool(new - old or set(names) - set(re.findall(r"\w+", fold(rule.text))))


def _gives_the_order(text: str, action: str) -> bool:
    start = re.compile(r"(?:please |always |just )?" + _ORDERS.get(action, ""))
    return any(start.match(clause.strip()) for clause in _CLAUSE_END.split(_plain(text)))


def lost_action(old: Rule, new: Rule | None) -> str:
    """What to tell the person if a rewording has cost the rule its action, or its guardrail."""
    if new and new.action and old.enforced is True and new.enforced is not True:
        effect = "only asks a person" if new.enforced else "is left out"
        return (
            f"{new.id} has new words, so its guardrail {effect}. Make its `match` say what you "
            f"mean, then run `prefpolicy graduate {shlex.quote(new.id)}`."
        )
    if not new or not old.action or new.action:
        return ""
    lost = f"`action: {old.action}`" + (" or its guardrail" if old.enforced else "")
    return (
        f"{new.id} no longer has {lost}, since its new words do not clearly ask for that. "
        "If they should, put it back in the rule's file."
    )


def contradicts_action(rule: Rule) -> bool:
    """Whether the text says outright to treat mail in another way than the action does."""
    if rule.action not in TRIAGE or not _OUTRIGHT.search(_plain(rule.text)):
        return False
    stances = _stances(rule.text, rule.action)
    differs = any(is_asked != (action == rule.action) for action, is_asked in stances)
    return differs and (rule.action, True) not in stances


def _plain(text: str) -> str:
    return _ADDRESS.sub("_", _QUOTED.sub("_", fold(text)))


def _stances(text: str, action: str) -> set[tuple[str, bool]]:
    """Each action of the same kind that `text` names, and whether it asks for it or refuses it."""
    found = set()
    for clause in _CLAUSE_END.split(_plain(text)):
        cues = {
            name: cue
            for name in (TRIAGE if action in TRIAGE else [action])
            if (cue := re.search(_CUES[name], clause))
        }
        found |= {(name, not re.search(_NOT, clause[: cue.start()])) for name, cue in cues.items()}
        if action == "reject" and not cues and re.search(_NOT, clause):
            found.add((action, True))  # "Never refund more than 500."
    return found

"""Whether a rule's words still ask for its `action`, which programs obey without reading them."""

import re
import shlex
from dataclasses import replace
from typing import Any

from prefpolicy.policy.checkable import is_worded_ban
from prefpolicy.policy.conflict import compare_words
from prefpolicy.policy.guardrail_text import has_drifted, text_from_match
from prefpolicy.policy.match import casefold
from prefpolicy.policy.proviso import provisos_of, with_quotes
from prefpolicy.policy.rule import TRIAGE, Rule
from prefpolicy.policy.stems import roots_in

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
#: Words that a rewording may bring in. Any other could be a proviso, or turn the rule around.
_PLAIN_WORDS = """
    a all an always any anything are as at away be before call calls do don email emails every file
    for from is it less mail mails message messages more never not of over please priority rank row
    rows s t than the them these this to treat under with create make surface show
"""
_CLAUSE_END = re.compile(r"[.,;:!?](?:\s|$)| [—–-] | (?:but|and) ")
_ADDRESS = re.compile(r"[\w.+-]*@[\w-]+(?:\.[\w-]+)*|[\w-]+(?:\.[\w-]+)+")
_QUOTED = re.compile(r'"[^"]*"|`[^`]*`|“[^”]*”')
_OUTRIGHT = re.compile(r"\b(?:(?:high|medium|low)[ -]priority|ignor)")


def after_rewording(rule: Rule, text: str) -> dict[str, Any]:
    """The fields to set, or by None to remove, when a person gives `rule` this text.

    The action stays only if the new words still ask for it, and say nothing new.
    """
    fields: dict[str, Any] = {"text": text, "worded_by": None}
    if rule.enforced is True and text != rule.text and has_drifted(replace(rule, text=text)):
        # The new words may allow what `match` forbids. A person can judge a call, but not mail.
        fields["enforced"] = "ask" if rule.action == "reject" else None
    if rule.steps and not _asks_for_check(rule, text):
        fields |= dict.fromkeys(("steps", "enforced"))
    if is_worded_ban(rule):
        lost = () if _asks_for_check(rule, text) else ("action", "enforced", "match")
        return fields | dict.fromkeys(lost)
    if rule.action not in _CUES or compare_words(rule.text, text) == "duplicate":
        return fields
    if _is_about_another_sender(rule, text):
        return fields | dict.fromkeys(("action", "enforced", "match"))
    was, now = (_stances(each, rule.action) for each in (rule.text, text))
    is_asked = (rule.action, True) in now and now - was <= {(rule.action, True)}
    if is_asked and not _new_words(rule, text):
        return fields
    return fields | dict.fromkeys(("action", "enforced"))


def _asks_for_check(rule: Rule, text: str) -> bool:
    """Whether `text` has each word that the old text shared with the check, and is no opposite."""
    patterns = (
        " ".join(pattern for _, pattern in rule.steps.patterns)
        if rule.steps
        else rule.match.subject
    )
    was, now, checked = map(roots_in, (rule.text, text, patterns))
    return not is_negated(rule.text, text) and (was & checked or was) <= now


def is_negated(text: str, other: str) -> bool:
    """Whether one has a negation more than the other."""
    return len(re.findall(_NOT, casefold(text))) != len(re.findall(_NOT, casefold(other)))


def _is_about_another_sender(rule: Rule, text: str) -> bool:
    """Whether `text` has another address in place of the rule's, or no word of that one at all."""
    old, new = (set(_ADDRESS.findall(casefold(each))) for each in (rule.text, text))
    named = old & {casefold(each) for each in (*rule.match.senders, rule.match.domain)}
    if not named or new & named:
        return False
    # With the display name, which stands before the address.
    names = _words(" ".join([*named, *re.findall(r"from ([^(]*)\(", rule.text)]))
    said = _words(text) - set(_PLAIN_WORDS.split())
    return bool(new - old) or not any(name.startswith(tuple(said)) for name in names)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", casefold(text)))


def _new_words(rule: Rule, text: str) -> set[str]:
    # The words of a proviso must not come back in a form that is no longer known as one.
    old = rule.text if provisos_of(replace(rule, text=text)) else with_quotes(rule.text, ())
    known = _words(f"{old} {rule.match.as_dict()} {_PLAIN_WORDS}")
    return {word for word in _words(text) - known if not re.match(_CUES[str(rule.action)], word)}


def describe_drift(rule: Rule) -> str:
    flag = " --ask" if rule.enforced == "ask" else ""
    then = f", then run `prefpolicy graduate {shlex.quote(rule.id)}{flag}`"
    return (
        f'Whatever its text says, {rule.id} enforces "{text_from_match(rule)}" Change its `match` '
        f"if you meant something else{'' if is_worded_ban(rule) else then}."
    )


def lost_action(old: Rule, new: Rule | None) -> str:
    """What to tell the person if a rewording has cost the rule its action, or its guardrail."""
    if new and new.action and old.enforced is True and new.enforced is not True:
        effect = "only asks a person" if new.enforced else "is left out"
        return (
            f"{new.id} has new words, so its guardrail {effect}. Make its `match` say what you "
            f"mean, then run `prefpolicy graduate {shlex.quote(new.id)}`."
        )
    if new and old.steps and not new.steps:
        return (
            f"{new.id} no longer has its `steps`, since its new words may mean something else. "
            f"Run `prefpolicy graduate {shlex.quote(new.id)}` to give it new ones."
        )
    if not new or not old.action or new.action:
        return ""
    lost = f"`action: {old.action}`" + (" or its guardrail" if old.enforced else "")
    lost += " or its `match`" if old.match and not new.match else ""
    return (
        f"{new.id} no longer has {lost}, since its new words may mean something else. "
        "If they do not, put it back in the rule's file."
    )


def kept_address(old: Rule, new: Rule) -> str:
    """What to tell the person if an address that they took out of the text is still in the file."""
    named = filter(None, (*new.match.senders, new.match.domain))
    left = [each for each in named if casefold(each) in casefold(old.text)]
    left = [each for each in left if casefold(each) not in casefold(new.text)]
    return f"The `match` of {new.id} still names {', '.join(left)}." if left else ""


def contradicts_action(rule: Rule) -> bool:
    """Whether the text says outright to treat mail in another way than the action does."""
    if rule.action not in TRIAGE or not _OUTRIGHT.search(_plain(rule.text)):
        return False
    stances = _stances(rule.text, rule.action)
    differs = any(is_asked != (action == rule.action) for action, is_asked in stances)
    return differs and (rule.action, True) not in stances


def asks_for(text: str, action: str) -> bool:
    """Whether a sentence asks for `action`, in a person's own words."""
    return (action, True) in _stances(text, action)


def _plain(text: str) -> str:
    return _ADDRESS.sub("_", _QUOTED.sub("_", casefold(text)))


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

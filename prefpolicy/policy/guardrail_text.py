"""The text of an enforced rule. A guardrail reads only `match`, so the text is made from it."""

import re
from dataclasses import replace

from prefpolicy.policy import mail_text
from prefpolicy.policy.call_text import code, prohibition, show
from prefpolicy.policy.match import BOUNDS
from prefpolicy.policy.rule import Rule

#: A learned rule about calls ends with why it was proposed, and may quote one person's reason.
_WHY = re.compile(r'(; people keep rejecting it)(?: \(".*"\))?\.$')
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_LIMITS = {"above": "at most", "below": "at least"}


def text_from_match(rule: Rule) -> str:
    """The rule's `match` and `action`, as a sentence."""
    if rule.action not in mail_text.ADVICE:
        return f"{prohibition(rule.match)}."
    about = mail_text.topic(rule.match, (), lambda _: "")
    exceptions = mail_text.exceptions(rule.match, lambda _: "")
    return f"{about}{exceptions} — {mail_text.ADVICE[rule.action]}"


def says_its_match(rule: Rule) -> bool:
    """Whether the rule's text is `text_from_match`, or the learner's form of that."""
    if rule.action == "ignore":
        return mail_text.without_names(rule.text, rule.match) == text_from_match(rule)
    return _WHY.sub(".", rule.text) == text_from_match(rule) or _states_its_limit(rule)


def _states_its_limit(rule: Rule) -> bool:
    """A rule about edits says what the agent should do instead, and may name further edits."""
    if rule.action != "edit" or len(rule.match.where) != 1:
        return False
    [(path, test, value)] = rule.match.where
    start = f"When calling {code(rule.match.tool)}, keep {code(path)} {_LIMITS.get(test)} "
    return rule.text.startswith(tuple(start + show(value) + end for end in (";", ", ", " and ")))


def with_text_from_match(rule: Rule) -> Rule:
    """A quoted reason is removed too, since it can name another bound or a condition."""
    if not says_its_match(rule):
        return replace(rule, text=text_from_match(rule), worded_by=None)
    return rule if rule.action == "ignore" else replace(rule, text=_WHY.sub(r"\1.", rule.text))


def has_drifted(rule: Rule) -> bool:
    """Whether an enforced rule has another text, which may allow what its `match` forbids."""
    can_be_enforced = rule.match and rule.action in ("ignore", "reject", "edit")
    return bool(rule.has_guardrail and can_be_enforced) and not says_its_match(rule)


def names_another_number(rule: Rule) -> bool:
    """Whether its `match` has a bound, and its text a number that the `match` lacks."""
    said, enforced = (
        set(_NUMBER.findall(text.replace(",", ""))) for text in (rule.text, text_from_match(rule))
    )
    return any(each.test in BOUNDS for each in rule.match.where) and not said <= enforced

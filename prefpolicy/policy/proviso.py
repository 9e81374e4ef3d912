"""A proviso: a person's exception that `match` cannot test, as in "unless a human is named".

It is a part of the rule's text and has no field, so it comes and goes with the words.
"""

import re
from collections.abc import Sequence

from prefpolicy.policy.call_text import prohibition
from prefpolicy.policy.mail_text import ADVICE, exceptions, without_names
from prefpolicy.policy.match import BOUNDS, Match
from prefpolicy.policy.rule import TRIAGE, Rule
from prefpolicy.policy.stems import stems_in
from prefpolicy.text.sentences import parts_of

#: "I don't know if" and "even when" set no condition. "Let me know if" and "I want to know if" do.
_NO_CONDITION = r"\b(?:sure|idea|even|says|(?<!me\ )(?<!to\ )know)\ (?:when|if)\b"
_TELL_ME = r"(?:tell|show|notify|alert|ping|let)\ me(?:\ know)?"
#: The words that open an exception, and the rest of their sentence. Addresses and flags have none.
#: In doubt it is a proviso: a false one shows in the rule, and a lost one would not.
EXCEPTION = re.compile(
    rf"""(?ix)(?<![\w@./-])(?:unless|(?<!nothing\ )(?:except(?:,?\ (?:when|if))?|apart\ from)
        |only\ care\ about
        |(?:only|but),?\ (?:(?!{_NO_CONDITION}).){{0,80}}?\b(?:when|if)
        |but\ {_TELL_ME}|(?<=[,;]\ )(?:just\ )?{_TELL_ME}\ (?:when|if)
    )[:,]?\s(?P<clause>.+)"""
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
    if match := rule.match:  # Words that come from `match` may have an "except" of their own.
        own = [prohibition(match), exceptions(match, lambda _: ""), *ADVICE.values()]
        for words in (*own, *filter(EXCEPTION.search, match.subject.split("*"))):
            text = text.replace(words.removesuffix("."), "")
    found = filter(None, map(EXCEPTION.search, parts_of(text)))
    written = (each[0].rstrip('") —') for each in found if not is_tested(each["clause"], match))
    return [*written, *quotes_in(rule.text)]


def is_tested(clause: str, match: Match) -> bool:
    """Whether the `unless` and the bounds of `match` test all that a proviso's clause says.

    "Unless it names a deadline" says more than that the subject has the word "deadline".
    """
    bounds = [each for each in match.where if each.test in (*BOUNDS, "outside")]
    if not match.unless and not bounds:
        return False
    unless = [each.as_dict() for each in match.unless]
    tested = stems_in(f"{unless} {bounds} {exceptions(match, lambda _: '')}")
    words = stems_in(clause.replace(",", ""))
    # Stemming keeps "fails" from "failure", so one stem need only start the other.
    others = [w for w in words if len(w) > 1 and not any(_is_form_of(w, each) for each in tested)]
    # A bound comes with a word such as "under", and the subject with one such as "says".
    has_link = any(str(each.value) in words for each in bounds) or (
        "subject" in words and len(words) - len(others) > 1
    )
    return len(others) <= has_link and len(others) < len(words)


def _is_form_of(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) > 3 and short.isalpha() and long.startswith(short))


def may_explain(action: str | None, outcome: str) -> bool:
    """Whether a proviso on a rule with `action` could be why an item had another `outcome`.

    An item that was ignored or ranked lower still speaks against a rule on its priority.
    """
    if action in TRIAGE and outcome in TRIAGE:
        attention = ("ignore", "priority:low", "priority:medium", "priority:high")
        return attention.index(outcome) > attention.index(action)
    return outcome not in (action, "reject")

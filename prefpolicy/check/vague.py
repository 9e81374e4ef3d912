"""Find an entry that ranks or describes mail, and does not say what the agent is to do with it."""

import re
from collections.abc import Sequence

from prefpolicy.policy.action_words import asks_for
from prefpolicy.policy.rule import TRIAGE, Rule
from prefpolicy.words.chat.cues import plain
from prefpolicy.words.chat.substance import may_be_order
from prefpolicy.words.chat.tidy import tidy

_RANKS = r"(?:always )?(?P<direction>(?:de|down|up)-?)?(?:prioriti[sz]e|rank) "
_BELITTLES = r".* (?:is|are)(?:n't| not| less) (?:\w+ ){0,2}(?:important|urgent|priority)\W*$"
_MAIL = r"\b(?:e-?mails?|mails?|inbox|senders?)\b|\w@\w"
#: "Mail from recruiters", or "Mail from recruiters is annoying".
_DESCRIBES = r"(?:\w+ )?(?:e-?mails?|mails?) from (?:\S+|.+ (?:is|are) (?!\w+ed\b)\w+)\W*$"
#: "Rank invoices above receipts" and "rank them by date" say where they go.
_GIVES_PLACE = r"\b(?:over|above|below|before|after|first|last|by|to|at)\b"
#: A second clause may hold the action.
_GOES_ON = r"[.,;:] \w| [-–—] "


def lacks_action(text: str, active: Sequence[Rule]) -> bool:
    """True for "Deprioritize newsletters", which may mean to drop them or to rank them low.

    Doubtful cases pass, since a person wrote them.
    """
    words = plain(tidy(text))
    if re.search(_GOES_ON, words):
        return False
    if re.match(_BELITTLES, words):
        return not may_be_order(text)
    if any(asks_for(text, action) for action in TRIAGE):
        return False
    ranks = re.match(_RANKS, words)
    if not ranks:
        return bool(re.match(_DESCRIBES, words)) and not may_be_order(text)
    if re.search(_GIVES_PLACE, words):
        return False
    is_about_mail = re.search(_MAIL, words) or any(each.action in TRIAGE for each in active)
    return bool(ranks["direction"] or is_about_mail)

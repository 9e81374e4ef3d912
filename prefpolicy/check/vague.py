"""Find an entry that ranks mail, and does not say what the agent is to do with it."""

import re

from prefpolicy.policy.action_words import asks_for
from prefpolicy.policy.rule import TRIAGE
from prefpolicy.words.chat.cues import plain
from prefpolicy.words.chat.tidy import tidy

_RANKS = r"(?:always )?(?P<down>de|down)?(?:up)?-?(?:prioriti[sz]e|(?<=\S)rank) "
_MAIL = r"\b(?:(?:e-?)?mail|inbox|newsletter)s?\b|\w@\w+\.[a-z]"
#: "Rank invoices above receipts" says where they go, and a second clause may hold the action.
_SAYS_MORE = r"\b(?:over|above|below|before|after|first|last|by)\b|[.,;:] \w| [-–—] "


def possible_actions(text: str, *, is_for_inbox: bool) -> tuple[str, ...]:
    """What an entry such as "Deprioritize newsletters" may mean. Nothing if it is clear enough.

    In a policy that `is_for_inbox`, an entry need not name mail to be about it.
    """
    words = plain(tidy(text))
    ranks = re.match(_RANKS, words)
    if not ranks or not (is_for_inbox or re.search(_MAIL, words)):
        return ()
    if re.search(_SAYS_MORE, words) or any(asks_for(text, action) for action in TRIAGE):
        return ()
    return ("ignore", "priority:low") if ranks["down"] else ("priority:high",)

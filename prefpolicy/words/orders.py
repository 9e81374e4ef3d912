"""Tell the orders in an instruction file from the sentences that describe the project."""

import re
from functools import lru_cache

from prefpolicy.words.chat import cues
from prefpolicy.words.lexicon import ENGLISH, FOREIGN, VERBS
from prefpolicy.words.tokens import words_of

_OBLIGATION = (
    r"\b(?:always|never|must|should|do not|don't|avoid|prefer|ensure|make sure|only use|we use"
    r"|(?:is|are) (?:required|mandatory|forbidden)|needs? (?:an?|to))\b"
)
#: A label or a condition, as in "Tests: run them" and "Before a commit, run them".
_OPENING = r"(?:\S+ ){0,3}\S+(?::| [-–—]) |(?:when|before|after|if|in|for|on) [^,]+, "


@lru_cache(maxsize=4096)
def may_be_order(sentence: str) -> bool:
    """A sentence in another language than English cannot be judged, so it may be one."""
    text = cues.plain(sentence)
    words = words_of(text)
    is_foreign = not all(word.isascii() for word in words) or (
        not FOREIGN.isdisjoint(words) and ENGLISH.isdisjoint(words)
    )
    opening = re.match(_OPENING, text)
    starts = (text, text[opening.end() :]) if opening else (text,)
    return is_foreign or bool(re.search(_OBLIGATION, text)) or any(map(_is_imperative, starts))


def _is_imperative(text: str) -> bool:
    verb = text.partition(" ")[0]
    return verb in VERBS or verb == "no" or bool(re.match(cues.MANNER, text))

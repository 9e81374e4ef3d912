"""A sentence as a set of general features: its cues, and the order of its kinds of word.

Words about a subject are reduced to their endings, so that what is learned about commits also
holds for invoices.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from prefpolicy.language.chat.cues import LEAD_IN, OPENINGS, PHRASES, UNSPACED
from prefpolicy.language.chat.substance import FUNCTION_WORDS, word_set

_KINDS = {
    "POINTER": "this these those that",
    "THEY": "he she him his her they",
    "MUST": "should must shouldn't mustn't needs ought",
    "ALL": "all every each any anything everything anyone everywhere whenever per",
    "ALWAYS": "always never ever",
    "PAST": "was were did didn't had got went sent made came wasn't weren't been forgot broke",
    "BE": "is isn't it's that's there's",
    "ARE": "are aren't",
    "WILL": "i'll we'll will won't going",
    "WH": "what which who why how where what's",
    "DAY": "monday tuesday wednesday thursday friday saturday sunday noon january february march "
    "april june july august september october november december",
    "NTH": "first second third last other latest previous next attached above",
    "THANKS": "thanks thank thx great perfect nice good fine lol haha sorry",
}
_KIND_OF = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_KEPT = FUNCTION_WORDS | word_set(
    "only just before after without under use keep stop prefer like want rather need go get quoted"
)
#: Each of these ties a sentence to one occasion.
_PARTICULAR = frozenset(
    ["^small talk", "for now", "at hand", "it", "POINTER", "THEY", "PAST", "WILL", "DAY", "NTH"]
)
_TOKEN = re.compile(r"[^\W_]+(?:['./_@-][^\W_]+)*|[,:?]")
_MISSING_APOSTROPHE = re.compile(r"\b(don|didn|doesn|isn|shouldn|can|won)t\b")
_OPENINGS = {name: re.compile(pattern) for name, pattern in OPENINGS.items()}
_PHRASES = re.compile(rf"\b(?:{'|'.join(f'({pattern})' for pattern in PHRASES.values())})\b")
_PHRASE_NAMES = ("", *PHRASES)
_UNSPACED = {name: re.compile(pattern) for name, pattern in UNSPACED.items()}


def plain(sentence: str) -> str:
    """`sentence` in lower case, from its first word that matters."""
    text = _MISSING_APOSTROPHE.sub(r"\1't", sentence.lower())
    lead_in = LEAD_IN.match(text)
    return text[lead_in.end() :] if lead_in else text


def features(sentence: str) -> set[str]:
    """The features of `Sentence.own`."""
    text = plain(sentence).rstrip(".!")
    openings = [f"^{name}" for name, pattern in _OPENINGS.items() if pattern.match(text)]
    phrases = set(_phrases(text))
    kinds = [_kind(token) for token in _TOKEN.findall(text)]
    is_general = _PARTICULAR.isdisjoint([*openings, *phrases, *kinds])
    return {
        "bias",
        f"length {min(len(kinds), 20).bit_length()}",
        *openings,
        *phrases,
        *(f"{opening} in general" for opening in openings if is_general),
        *_clause_openings(text),
        *(f"{opening} + {phrase}" for opening in openings for phrase in phrases),
        *(f"{opening} + {kind}" for opening in openings for kind in kinds[1:] if kind.isupper()),
        *(f"word {kind}" for kind in kinds),
        *(f"words {first} {second}" for first, second in pairwise(["^", *kinds, "$"])),
    }


def _phrases(text: str) -> Iterator[str]:
    yield from (_PHRASE_NAMES[found.lastindex or 0] for found in _PHRASES.finditer(text))
    if not text.isascii():
        yield from (name for name, pattern in _UNSPACED.items() if pattern.search(text))


def _clause_openings(text: str) -> Iterator[str]:
    for clause in re.split(r"[,:;] (?:so |and |but )?| [-–—] | but ", text)[1:6]:
        clause = plain(clause)
        yield from (f", {name}" for name, pattern in _OPENINGS.items() if pattern.match(clause))


@lru_cache(maxsize=20_000)
def _kind(token: str) -> str:
    if token in _KIND_OF:
        return _KIND_OF[token]
    if token in _KEPT or not token[0].isalnum():
        return token
    if token[0].isdigit():
        return "NUMBER"
    if token.endswith("s") and not token.endswith(("ss", "us", "is", "'s")):
        return "PLURAL"
    return next((f"-{end}" for end in ("ing", "ed", "ly") if token[2:].endswith(end)), "-")

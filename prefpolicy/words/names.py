"""The particular things that a sentence names. Embeddings barely tell one from another."""

import re
from collections.abc import Sequence

from prefpolicy.words import lexicon
from prefpolicy.words.tokens import normalized

# In order: each takes its matches out of the text before the next looks.
_KINDS = {
    "address": re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*", re.ASCII),
    "channel": re.compile(r"(?<![\w&])[#@][^\W\d][\w-]*"),
    "path": re.compile(
        r"(?<![\w./~-])(?:[\w.~-]*(?:/[\w.*-]+)+/?|[\w.-]+/|[\w-]*(?:\.[a-z]\w+)+)", re.A | re.I
    ),
    "symbol": re.compile(r"[$€£¥₹]|(?<!\S)[^\w\s\"'`.,:!?&()—–-]{1,3}(?![^\s.,])"),
    "code": re.compile(r"(?<![\w-])(?:--[a-z][\w-]+|[a-z]+(?:_\w+|[a-z-]*\d[\w-]*))", re.A | re.I),
}
_QUOTED = re.compile(r"""["`]([^"`]{1,60})["`]|(?<!\w)'([^']{1,40})'(?!\w)""")
_CAPITALISED = re.compile(
    r"(?<=[\w,] )[A-ZÀ-ÞА-Я][^\W\dA-Z_]\w*|\b[A-Z][a-z]+(?='s\b)|\b[A-Z][a-z]+[A-Z]\w+"
    r"|^[A-Z][a-z]+(?= (?:is|has|gets|handles|owns|wants|prefers)\b)"
)
_GRAMMAR = lexicon.EMPTY | lexicon.REFUSALS


def _is_name(word: str) -> bool:
    return word not in _GRAMMAR and word.removesuffix("s") not in lexicon.CALENDAR


def find_names(text: str, tokens: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """The names in `text`, in lower case and in order, by kind."""
    rest = normalized(text)
    found = {"quotation": [double or single for double, single in _QUOTED.findall(rest)]}
    for kind, pattern in _KINDS.items():
        found[kind] = [name.rstrip("./") for name in pattern.findall(rest)]
        rest = pattern.sub(" ", rest)
    found["number"] = [token for token in tokens if token[0].isdigit()]
    found["day"] = [day for token in tokens if (day := token.removesuffix("s")) in lexicon.CALENDAR]
    # German capitalises every noun.
    if lexicon.GERMAN.isdisjoint(tokens):
        capitalised = _CAPITALISED.findall(_QUOTED.sub(" ", rest))
        found["name"] = [name for name in capitalised if _is_name(name.lower())]
    return {kind: tuple(name.lower() for name in names) for kind, names in found.items() if names}

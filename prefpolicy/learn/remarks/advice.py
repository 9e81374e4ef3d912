"""Turn a complaint such as "too wordy" into advice such as "Be more concise"."""

import re
from collections.abc import Sequence
from functools import cache, partial

from prefpolicy.words.chat.praise import COMPLAINTS, DENIED_FAULT, PADDING
from prefpolicy.words.lexicon import word_set
from prefpolicy.words.meaning import Meaning, Relation
from prefpolicy.words.tokens import stems_of, words_of

#: The sentence by which each advice is compared, and the words in which a person states it.
_QUALITIES = {
    "Be more concise": ("Keep the length short", "short shorter brief concise succinct terse"),
    "Give more detail": ("Keep the length long", "long longer detail details detailed thorough"),
    "Be less formal": ("Keep the tone casual", "casual informal"),
    "Be more formal": ("Keep the tone formal", "formal professional"),
}
_ASKING = word_set(
    """
    a an the and in for of all your my i it them be should must always more very please keep make
    write give use include add prefer want like task tasks answers replies responses tone
    """
)
#: Other complaints, and the advice that is made of their words.
_TEMPLATES = {
    r"\btoo many ([\w -]+)": "Use fewer {}",
    r"\btoo much ([\w -]+)": "Use less {}",
    r"\b(?:not enough|too few|too little) ([\w -]+)": "Use more {}",
    r"^(?:(?:it's|it is|this is|that's|still) )?not ([\w-]+) enough\W*$": "Be more {}",
    r"^(?:(?:it's|it is|this is|that's|still|way|far|much|a bit) )*too ([\w-]+)\W*$": "Be less {}",
}


def advice_for(text: str, kind: str = "") -> str:
    """What a complaint asks for; empty if that cannot be told.

    `kind` names the work, so "the summary is too long" is about the whole of a summary.
    """
    text = re.sub(DENIED_FAULT, "", text.casefold().replace("’", "'"))
    padding = PADDING.union(words_of(kind))
    for part in (text, re.split(r"[,.;:!—]| - | for ", text)[0]):
        for advice, complaint in COMPLAINTS.items():
            rest, found = re.subn(complaint, " ", part)
            if found and padding.issuperset(words_of(rest)) and " enough" not in rest:
                return advice
    for pattern, template in _TEMPLATES.items():
        if match := re.search(pattern, text):
            return template.format(match[1].strip().removesuffix(" again"))
    return ""


def _standard_form(text: str, kind: str) -> str:
    """One sentence for all the ways to give a common advice. Any other text stays as it is."""
    work = stems_of(kind)
    asked = {word for word in words_of(text) if stems_of(word).isdisjoint(work)} - _ASKING
    for advice, (sentence, words) in _QUALITIES.items():
        if text.startswith(advice) or (asked and asked <= word_set(words)):
            return sentence
    return text


class AdviceMeaning:
    """A `Meaning` for one kind of work, in which "Keep summaries short" is "Be more concise".

    Such phrases are too short, and share too few words, to be compared as they stand.
    """

    def __init__(self, meaning: Meaning, kind: str) -> None:
        self._meaning = meaning
        self._standard = cache(partial(_standard_form, kind=kind))

    def group(self, texts: Sequence[str]) -> list[list[int]]:
        return self._meaning.group([*map(self._standard, texts)])

    def relate(self, texts: Sequence[str], others: Sequence[str]) -> list[list[Relation]]:
        return self._meaning.relate([*map(self._standard, texts)], [*map(self._standard, others)])

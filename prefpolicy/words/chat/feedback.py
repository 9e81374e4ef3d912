"""Read feedback on a piece of work: is it praise, and if not, what does it ask for?"""

import re
from collections.abc import Sequence
from functools import cache, partial

from prefpolicy.words.lexicon import word_set
from prefpolicy.words.meaning import Meaning, Relation
from prefpolicy.words.tokens import stems_of, words_of

# The commonest complaints, in opposite pairs: the advice, and the ways of asking for it.
_PAIRS = (
    (
        (
            "Be more concise",
            r"too (?:long(?!-)|lengthy|many words|much text)|wordy|verbose|rambl\w+"
            r"|long-winded|bloated|shorter|shorten(?: it)?"
            r"|more (?:concise|succinct)|(?:concise|short) enough|waffle"
            r"|wall of text|fluff|tl;?dr|(?:cut|trim) it(?: down)?"
            r"|get to the point|be (?:brief|concise)"
            r"|zu lang|trop long|(?:demasiado|muy) largo|muito longo"
            r"|слишком длинно|長すぎ\w*|太长\w*",
        ),
        (
            "Give more detail",
            r"too (?:short|brief|terse|thin|sparse|shallow)|more (?:details?|depth|detailed)|longer"
            r"|not enough detail|(?:detailed|long) enough|lacks? (?:detail|depth)"
            r"|zu kurz|trop court|(?:demasiado|muy) corto|muito curto|短すぎ\w*|太短\w*",
        ),
    ),
    (
        (
            "Be less formal",
            r"too (?:formal|corporate)|stiff|stuffy|stilted|less formal|more (?:casual|informal)",
        ),
        (
            "Be more formal",
            r"too (?:casual|informal|chatty|familiar)|more (?:formal|professional)|unprofessional"
            r"|less casual|(?:formal|professional) enough",
        ),
    ),
)
_OPPOSITE = {one[0]: other[0] for pair in _PAIRS for one, other in (pair, pair[::-1])}
_COMMON = {advice: re.compile(rf"\b(?:{ways})\b") for pair in _PAIRS for advice, ways in pair}
# Beside these words a common complaint is still about the whole piece, not about a part of it.
_PADDING = word_set(
    """
    a an the this that it it's its that's is was are be being bit little way far much so very too
    really still again just rather quite please make keep needs need should could not less and but
    i you your me for my of all overall one feels sounds reads seems kind somewhat slightly tad
    super solid pretty
    next time good great nice thanks ok okay fine though answer reply response draft text tone
    """
)
# How a person states the same advice as a rule: "Keep summaries short".
_QUALITIES = {
    "Be more concise": word_set("short shorter brief briefer concise succinct terse"),
    "Give more detail": word_set("long longer detail details detailed depth thorough verbose"),
    "Be less formal": word_set("casual informal"),
    "Be more formal": word_set("formal professional"),
}
_ASKING = word_set(
    """
    a an the and in for of all your my i it them be should must always more very please keep make
    write give use include add prefer want like task tasks answers replies responses tone
    """
)
_GENERAL = (
    (re.compile(r"\btoo many ([\w -]+)"), "Use fewer {}"),
    (re.compile(r"\btoo much ([\w -]+)"), "Use less {}"),
    (re.compile(r"\b(?:not enough|too few|too little) ([\w -]+)"), "Use more {}"),
    (
        re.compile(r"^(?:(?:it's|it is|this is|that's|still) )?not ([\w-]+) enough\W*$"),
        "Be more {}",
    ),
    (
        re.compile(
            r"^(?:(?:it's|it is|this is|that's|still|way|far|much|a bit) )*too ([\w-]+)\W*$"
        ),
        "Be less {}",
    ),
)
_PRAISE = re.compile(
    r"\b(?:perfect\w*|great|good|excellent|love[ds]?|lovely|nice(?:ly)?|brilliant|awesome|amazing"
    r"|wonderful|fantastic|beautiful\w*|superb|spot on|nailed|well (?:done|written|put)|thanks?|thx"
    r"|just right|exactly|lgtm|liked? (?:it|this|that|the)|i liked?|(?:much|way|that's) better|fine"
    r"|helpful|works|ship it|approved|thumbs up|ideal|solid(?! (?:wall|block))|clear and"
    r"|right length|no notes|positive"
    r"|super(?=\W*$|[,.!]| (?:clear|useful))"
    r"|perfekt|danke|parfait|merci|perfecto|gracias|genial|ótimo|obrigad\w|отлично|спасибо)\b"
    r"|^\+1|[👍❤🎉👏]|完璧|ありがとう|很好"
)
_GOOD = r"(?:great|good|nice|perfect|excellent|lovely|brilliant|wonderful|beautiful|spot on)"
_QUALITY = r"((?:(?!(?:in|here|and|of|on|is|you|so|a|again|too|as|for|with)\b)[\w'’-]+\b ?){1,3})"
_PRAISED = re.compile(
    rf"(?:\b(?:love|like|enjoy)e?d? (?:this|that|these|the|your)|^{_GOOD}) {_QUALITY}"
    rf"|^(?:this|that|the|your) {_QUALITY}(?:is|was|are|were) (?:\w+ )?{_GOOD}"
)
_WHOLE = _PADDING | word_set(
    "work job stuff version result output idea catch find thing way much lot thank piece enough"
)
_RESERVATION = re.compile(
    r"\b(?:but|though|however|except|too|not|never|no|less|more|fewer"
    r"|stop|avoid|should|needs?|please"
    r"|next time|would be|without|instead|use|add|make|drop|cut)\b|n't\b|\bdont\b"
)
_DENIED_FAULT = re.compile(
    r"\b(?:not|no longer|isn't|wasn't|never) (?:too \w+|bad|wordy|verbose)\b(?! enough)"
    r"|\bno (?:notes|changes|complaints)|\b(?:don't|wouldn't) change\b|\bmore like this"
)


def is_praise(text: str) -> bool:
    """Whether `text` approves of the work and asks for no change."""
    rest, denials = _DENIED_FAULT.subn("", text.casefold().replace("’", "'"))
    complains = _RESERVATION.search(rest) or any(ways.search(rest) for ways in _COMMON.values())
    return bool(denials or _PRAISE.search(rest)) and not complains


def praised_in(text: str) -> str:
    """The quality that praise names, such as "character voice"; empty for "great work"."""
    found = _PRAISED.search(text.casefold())
    words = (found[1] or found[2]).split() if found else []
    return "" if _WHOLE.issuperset(words) else " ".join(words)


def advice_for(text: str, kind: str = "") -> str:
    """What a complaint such as "too wordy" asks for; empty if that cannot be told.

    `kind` names the work, so "the summary is too long" is about the whole of a summary.
    """
    text = _DENIED_FAULT.sub("", text.casefold().replace("’", "'"))
    padding = _PADDING.union(words_of(kind))
    for part in (text, re.split(r"[,.;:!—]| - | for ", text)[0]):
        for advice, ways in _COMMON.items():
            rest, found = ways.subn(" ", part)
            if found and padding.issuperset(words_of(rest)) and " enough" not in rest:
                return advice
    for pattern, template in _GENERAL:
        if match := pattern.search(text):
            return template.format(match[1].strip().removesuffix(" again"))
    return ""


def _common(text: str, kind: str) -> str:
    """The common advice that a rule gives, in our words or a person's, for work of this kind."""
    if ours := next((advice for advice in _COMMON if text.startswith(advice)), ""):
        return ours
    work = stems_of(kind)
    asked = {word for word in words_of(text) if stems_of(word).isdisjoint(work)} - _ASKING
    return next((advice for advice, words in _QUALITIES.items() if asked and asked <= words), "")


class FeedbackMeaning:
    """A `Meaning` that compares advice on length and formality by table.

    Phrases such as "too long" and "be brief" are too short for a model to compare reliably.
    """

    def __init__(self, meaning: Meaning, kind: str) -> None:
        self._meaning = meaning
        self._common = cache(partial(_common, kind=kind))

    def group(self, texts: Sequence[str]) -> list[list[int]]:
        groups: dict[str | int, list[int]] = {}
        common = list(map(self._common, texts))
        for number, indexes in enumerate(self._meaning.group(texts)):
            leading = next(filter(None, (common[index] for index in indexes)), number)
            for index in indexes:
                groups.setdefault(common[index] or leading, []).append(index)
        return list(groups.values())

    def relate(self, texts: Sequence[str], others: Sequence[str]) -> list[list[Relation]]:
        return [
            [
                _known(self._common(text), self._common(other)) or each
                for other, each in zip(others, row, strict=True)
            ]
            for text, row in zip(texts, self._meaning.relate(texts, others), strict=True)
        ]


def _known(first: str, second: str) -> Relation | None:
    if not first or not second:
        return None
    if first == second:
        return Relation("duplicate", 1.0)
    return Relation("contradiction", 1.0) if _OPPOSITE[first] == second else Relation("distinct", 0)

"""Tell praise from a complaint."""

import re

from prefpolicy.words.lexicon import word_set

#: The commonest advice, and the complaints that ask for it.
COMPLAINTS = {
    "Be more concise": (
        r"\b(?:too (?:long(?!-)|lengthy|many words|much text)|wordy|verbose|rambl\w+|long-winded"
        r"|bloated|shorter|shorten(?: it)?|more (?:concise|succinct)|(?:concise|short) enough"
        r"|waffle|wall of text|fluff|tl;?dr|(?:cut|trim) it(?: down)?|get to the point"
        r"|be (?:brief|concise))\b"
    ),
    "Give more detail": (
        r"\b(?:too (?:short|brief|terse|thin|sparse|shallow)|more (?:details?|depth|detailed)"
        r"|longer|not enough detail|(?:detailed|long) enough|lacks? (?:detail|depth))\b"
    ),
    "Be less formal": (
        r"\b(?:too (?:formal|corporate)|stiff|stuffy|stilted|less formal|"
        r"more (?:casual|informal))\b"
    ),
    "Be more formal": (
        r"\b(?:too (?:casual|informal|chatty|familiar)|more (?:formal|professional)|unprofessional"
        r"|less casual|(?:formal|professional) enough)\b"
    ),
}
#: Beside these words a complaint is still about the whole piece, not about a part of it.
PADDING = word_set(
    """
    a an the this that it it's its that's is was are be being bit little way far much so very too
    really still again just rather quite please make keep needs need should could not less and but
    i you your me for my of all overall one feels sounds reads seems kind somewhat slightly tad
    super solid pretty
    next time good great nice thanks ok okay fine though answer reply response draft text tone
    """
)
#: Looks like a complaint, but is praise: "not too wordy".
DENIED_FAULT = (
    r"\b(?:not|no longer|isn't|wasn't|never) (?:too \w+|bad|wordy|verbose)\b(?! enough)"
    r"|\bno (?:notes|changes|complaints)|\b(?:don't|wouldn't) change\b|\bmore like this"
)
_PRAISE = (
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
_PRAISED = (
    rf"(?:\b(?:love|like|enjoy)e?d? (?:this|that|these|the|your)|^{_GOOD}) {_QUALITY}"
    rf"|^(?:this|that|the|your) {_QUALITY}(?:is|was|are|were) (?:\w+ )?{_GOOD}"
)
_WHOLE = PADDING | word_set(
    "work job stuff version result output idea catch find thing way much lot thank piece enough"
)
_RESERVATION = (
    r"\b(?:but|though|however|except|too|not|never|no|less|more|fewer"
    r"|stop|avoid|should|needs?|please"
    r"|next time|would be|without|instead|use|add|make|drop|cut)\b|n't\b|\bdont\b"
)


def is_praise(text: str) -> bool:
    """Whether `text` approves of the work and asks for no change."""
    rest, denials = re.subn(DENIED_FAULT, "", text.casefold().replace("’", "'"))
    complains = any(re.search(each, rest) for each in (_RESERVATION, *COMPLAINTS.values()))
    return bool(denials or re.search(_PRAISE, rest)) and not complains


def praised_in(text: str) -> str:
    """The quality that praise names, such as "character voice"; empty for "great work"."""
    found = re.search(_PRAISED, text.casefold())
    words = (found[1] or found[2]).split() if found else []
    return "" if _WHOLE.issuperset(words) else " ".join(words)

"""Tell praise from a complaint."""

import re

from prefpolicy.words.chat.cues import plain
from prefpolicy.words.lexicon import VERBS, word_set
from prefpolicy.words.tokens import words_of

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
#: Words that admire the work.
_WARM = (
    r"\b(?:perfect\w*|great|excellent|love[ds]?|lovely|nice(?:ly)?|brilliant|awesome|amazing"
    r"|wonderful|fantastic|beautiful\w*|superb|spot on|nailed|well (?:done|written|put)|just right"
    r"|good (?:job|work)|(?:much|way|that's) better|perfekt|parfait|perfecto|genial|ótimo"
    r"|отлично)\b|[❤🎉👏]|完璧|很好"
)
#: The rest are praise as feedback. In chat they mostly mean "go on".
_PRAISE = (
    rf"{_WARM}|\b(?:good|thanks?|thx|exactly|lgtm|liked? (?:it|this|that|the)|i liked?|fine"
    r"|helpful|works|ship it|approved|thumbs up|ideal|solid(?! (?:wall|block))|clear and"
    r"|right length|no notes|positive|super(?=\W*$|[,.!]| (?:clear|useful))"
    r"|danke|merci|gracias|obrigad\w|спасибо)\b|^\+1|👍|ありがとう"
)
_GOOD = r"(?:great|good|nice|perfect|excellent|lovely|brilliant|wonderful|beautiful|spot on)"
_QUALITY = r"((?:(?!(?:in|here|and|of|on|is|you|so|a|again|too|as|for|with)\b)[\w'’-]+\b ?){1,3})"
_PRAISED = (
    rf"(?:\b(?:love|like|enjoy)e?d? (?:this|that|these|the|your|his|her|their)|^{_GOOD}) {_QUALITY}"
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
#: A longer chat message is about the next task, however it opens.
_LONGEST_MESSAGE = 200
_LONGEST_VERDICT = 7
#: What goes with the warm word in "looks great" or "absolutely perfect".
_LINKING = r"\b(?:looks?|works?|absolutely)\b"
_LOVED = r"(?:i )?(?:really )?loved? (?:this|that|these|the|your|her|his|how) "


def is_praise(text: str) -> bool:
    """Whether `text` approves of the work and asks for no change."""
    rest, denials = re.subn(DENIED_FAULT, "", text.casefold().replace("’", "'"))
    complains = any(re.search(each, rest) for each in (_RESERVATION, *COMPLAINTS.values()))
    return bool(denials or re.search(_PRAISE, rest)) and not complains


def is_chat_praise(message: str) -> bool:
    """As `is_praise`, but stricter, since chat is full of "fine", "thanks" and "looks like this".

    "This is great! What next?" is praise. In "Great, now commit", the word only opens an order.
    """
    text = message.casefold().replace("’", "'")
    if len(text) > _LONGEST_MESSAGE or not re.search(_WARM, text) or not is_praise(text):
        return False
    clauses = [each.strip() for each in re.findall(r"[^.,;:!?\n]+\??", text) if each.strip()]
    verdicts = list(filter(_is_verdict, clauses))
    if any(len(words_of(plain(each))) > 1 for each in verdicts):
        return True
    return bool(verdicts) and all(is_praise(each) or not plain(f"{each},") for each in clauses)


def _is_verdict(clause: str) -> bool:
    """Whether the clause admires the work, or a part of it, and does nothing else."""
    clause = plain(clause) or clause
    rest, warm = re.subn(_WARM, " ", clause)
    words = set(words_of(re.sub(_LINKING, " ", rest)))
    is_wish = not words.isdisjoint(("be", "if", "would", "i'd", "to")) or clause.endswith("?")
    if not warm or is_wish or len(words) >= _LONGEST_VERDICT:
        return False
    names_a_part = re.match(_LOVED, clause) or re.fullmatch(_PRAISED, clause)
    return words <= _WHOLE or (bool(names_a_part) and VERBS.isdisjoint(words - _WHOLE))


def praised_in(text: str) -> str:
    """The quality that praise names, such as "character voice"; empty for "great work"."""
    found = re.search(_PRAISED, text.casefold())
    words = (found[1] or found[2]).split() if found else []
    return "" if _WHOLE.issuperset(words) else " ".join(words)

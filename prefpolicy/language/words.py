"""Cut a sentence into words, and reduce each to the term that its other forms share."""

import re
import unicodedata
from functools import lru_cache

from rapidfuzz.distance import OSA

from prefpolicy.language import lexicon

#: Only the start of a very long text is read.
MAX_CHARACTERS = 1000
BREAK = ","
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W{UNSPACED}]|[\u0900-\u0dff])"
_TOKEN = re.compile(
    r"(?P<word>[a-z0-9][a-z0-9._+-]{0,63}@[a-z0-9-]+(?:\.[a-z0-9-]+)*|[a-z]+(?:-[a-z]+)*-\d+\b"
    rf"|[{UNSPACED}]+|\d+(?:[.,:]\d+)+|{_LETTER}+(?:\+\+|#)?)"
    r"|[,;:.!?](?!\w)|[,;!?—–。、]|\s-+\s"
)
_REWRITES = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"\b(?:can'?t|cannot|won'?t)\b", "can not"),
        (r"n't\b", " not"),
        (r"\bi am\b", "i"),
        (r"\b(do|does|did|should|must|is|are|would|has|have)nt\b", r"\1 not"),
        (r"'(?:s|re|ve|ll|d|m)\b", ""),
        (r"\b(?:instead of|rather than|in place of|as opposed to)\b", ", not"),
        (r"\b(?:en vez de|en lugar de|au lieu de|plutôt que|invece di|em vez de)\b", ", not"),
        (r"\b(?:anstatt|statt)\b|\bвместо\b", ", not"),
        (r"\b(?:prefer|favou?r|choose|pick)s? ([^,;]{1,60}?) over ", r"\1, not "),
        (r"\bprefers? (?!to )(\S+(?: \S+)?) to (?!be |have |stay )(?=\S+(?: \S+)?$)", r"\1, not "),
        (r"\b(?:replace|swap) ([^,;]{1,60}?) (?:with|for|by) ", r"not \1, "),
        (r"\bswitch from ([^,;]{1,60}?) to ", r"not \1, "),
        (r"\b(?:leave|keep) ([^,;]{1,60}?) (?:out|off)\b(?: of)?", r"not \1"),
        (r"\b(?:turn|switch) off\b|\bleave out\b|\bget rid of\b|^zero (?=\w+s\b)", "not "),
        (r"\b(?:turn|switch) (?!on )([^,;]{1,60}?) off\b", r"not \1"),
        (r"\b(?:(?:tired|sick|steer clear) of|(?:stay|keep) away from|hold off on)\b", "not"),
        (r"\b(?:is|are|be|stays?) (?:off|disabled)\b(?!.limits)", "banned"),
        (r"\b(?:not allowed|not permitted|off.limits)\b", "banned"),
        (r"\bfree of\b", "is not"),
        (r"\b(\w+)-free\b", r"is not \1"),
        (r"\bnon-", "not "),
        (r"\b(?:limit|cap|restrict) ([^,;]{1,60}?) (?:to|at) (?=\W?\d)", r"\1 at most "),
        (r"\b(?:not|never) exceed\b", "at most"),
        (r"\b(?:no|not) (?:need (?:to|for)|needed|necessary)\b", "unneeded"),
        (r"\b(?:no|not) more than\b", "at most"),
        (r"\b(?:no|not) (?:less|fewer) than\b", "at least"),
        (r"^(?:no|nope|rejected|denied|wrong|stop)\s*[,:;.!—–-]+ ", ""),
        (r"\b(?:be|get) (skipped|ignored|omitted|excluded|avoided)\b", "banned"),
        (r"\be-mail", "email"),
        (r"(?<=\d),(?=\d{3}\b)|(?<=\d)[.:]00\b", ""),
        (r"(?<![\w.+-])(\d+)([a-z]{1,4})\b(?!@)", r"\1 \2"),
    ]
]
_WORD = re.compile(r"[^\W\d_]+")
_QUOTATION = re.compile(r'"[^"]*"|`[^`]*`')
_ENGLISH = (lexicon.ENGLISH | lexicon.ENGLISH_REFUSALS) - {"no"}
_FOREIGN = (lexicon.FOREIGN | lexicon.REFUSALS) - lexicon.ENGLISH_REFUSALS
_ENDINGS = re.compile(r"(?<=\w{3})(?:ations?|ments?|ing|ed|ly|(?<![sui])s)$")


def plain(text: str) -> str:
    """`text` with one kind of quote and space."""
    text = unicodedata.normalize("NFKC", text[:MAX_CHARACTERS])
    return " ".join(text.translate(str.maketrans("‘’“”«»„", '\'\'"""""')).split())


def is_english(text: str) -> bool:
    """A guess from the script, accents and little words. It takes two signs to say no."""
    words = _WORD.findall(_QUOTATION.sub(" ", plain(text)).lower())
    foreign = sum(map(_foreign_signs, words))
    return foreign <= max(1, sum(word in _ENGLISH for word in words))


def _foreign_signs(word: str) -> int:
    """Where a script has no spaces, about two characters make a word."""
    if word.isascii():
        return word in _FOREIGN
    return max(1, len(re.findall(f"[{UNSPACED}]", word)) // 2)


def identity(text: str) -> str:
    """What two texts share when they differ only in case, spacing or a final stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".! ")


def split_words(text: str) -> list[str]:
    """Lower-case words, with `BREAK` between clauses and most ways to say no spelled `not`."""
    text = plain(text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    words = [token["word"] or BREAK for token in _TOKEN.finditer(text.lower())]
    return [lexicon.NUMBERS.get(word, word) for word in words]


def _stem(word: str) -> str:
    if not word.isalpha():
        return word
    word = _ENDINGS.sub("", re.sub(r"(?<=\w\w)ie[sd]$", "y", word))
    word = re.sub(r"(?<=\w{3})e$", "", word)
    return re.sub(r"(?<=\w\w)(\w)\1$", r"\1", re.sub(r"(?<=\w{3})iz$", "is", word))


_CANONICAL = {_stem(word): _stem(row[0]) for row in lexicon.SYNONYMS for word in row}


@lru_cache(maxsize=65536)
def term(word: str) -> str:
    """One spelling for a word's inflections and its everyday synonyms."""
    stem = _stem(word)
    return _CANONICAL.get(stem, stem)


def same_term(first: str, second: str) -> bool:
    """Whether two terms are one, allowing for a clipped word, an ending or a slip of the hand."""
    if first == second:
        return True
    if first[0] != second[0] or not (first.isalpha() and second.isalpha()):
        return False
    short, long = sorted((first, second), key=len)
    if long.startswith(short):
        return len(short) >= 5 or long[len(short) :].lstrip(short[-1]) == "er"
    return len(short) >= 6 and OSA.distance(first, second, score_cutoff=1) <= 1

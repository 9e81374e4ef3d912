"""The tokenizer and the stemmer: cut text into words, and reduce a word to its stem."""

import re
import unicodedata
from functools import lru_cache

from Stemmer import Stemmer  # type: ignore[import-not-found]

from prefpolicy.words import lexicon

#: Only the start of a very long text is compared.
MAX_CHARACTERS = 1000
#: The token for any punctuation that ends a clause.
BREAK = ","
#: Thai, Japanese and Chinese, which are written without spaces. A run of them is one token.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# `\w` lacks the vowel signs of Indic scripts.
_LETTER = rf"(?:[^\W{UNSPACED}]|[\u0900-\u0dff])"
_TOKEN = re.compile(
    rf"""(?P<word>
        [a-z0-9][a-z0-9._+-]{{0,63}}@[a-z0-9-]+(?:\.[a-z0-9-]+)*  # ann@example.com
        |[a-z]+(?:-[a-z]+)*-\d+\b                                # utf-8
        |[{UNSPACED}]+
        |\d+(?:[.,:]\d+)+                                        # 1.5, 10:30
        |{_LETTER}+(?:'{_LETTER}+)?(?:\+\+|\#)?                  # don't, c++
    )|[,;:.!?](?!\w)|[,;!?—–。、]|\s-+\s""",
    re.X,
)
_JOINERS = re.compile(r"[_.,:@+#-]")
_QUOTES = str.maketrans("‘’“”«»„", '\'\'"""""')


def tokenize(text: str) -> list[str]:
    """The words of `text` in lower case, with `BREAK` between its clauses."""
    return [token["word"] or BREAK for token in _TOKEN.finditer(text.lower().replace("’", "'"))]


@lru_cache(maxsize=4096)
def words_of(text: str) -> tuple[str, ...]:
    """The words alone, with names such as `snake_case`, `utf-8` and `1.2` in their parts."""
    return tuple(token for token in tokenize(_JOINERS.sub(" ", text)) if token != BREAK)


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """The Snowball stem of a word. It knows only the American "-ize", so "-ise" is respelled."""
    if not word.isalpha():
        return word
    american = re.sub(r"(?<=\w{3})is(?=(?:e[sd]?|ing|ations?)$)", "iz", word)
    # A stemmer is cheap to make, and must not be shared between threads.
    return str(Stemmer("english").stemWord(american))


def stems_of(text: str) -> set[str]:
    """The stems of the words that carry content."""
    words = (word for word in words_of(text) if word not in lexicon.FUNCTION_WORDS)
    return {stem(word.removesuffix("'s")) for word in words}


_NO_CONTENT = lexicon.FUNCTION_WORDS | lexicon.EMPTY | lexicon.REFUSALS
_SYNONYMS = {stem(word): stem(row[0]) for row in lexicon.SYNONYMS for word in row}


@lru_cache(maxsize=65536)
def term(word: str) -> str:
    """One spelling for a word's inflections and its everyday synonyms."""
    return _SYNONYMS.get(stem(word), stem(word))


def terms_of(text: str) -> set[str]:
    """As `stems_of`, but without fillers and refusals, and with one spelling for synonyms."""
    words = (word.removesuffix("'s") for word in words_of(text))
    return {term(word) for word in words if word not in _NO_CONTENT}


def normalized(text: str) -> str:
    """The start of `text`, with one kind of quote and space."""
    text = unicodedata.normalize("NFKC", text[:MAX_CHARACTERS])
    return " ".join(text.translate(_QUOTES).split())


def identity(text: str) -> str:
    """What two texts share when they differ only in case, spacing or a final stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".! ")

"""Whether two sentences agree or contradict by word order and negation. Needs no model."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, TypeAlias

Clash: TypeAlias = Literal["duplicate", "contradiction"]
Words: TypeAlias = tuple[str, ...]

_TOKEN = re.compile(
    r"""(?<=["'`“‘])[^\w\s]{1,3}(?=["'`”’])"""  # Quoted punctuation is the rule's subject.
    r"|(?<![\w-])-\d+(?:\.\d+)?|\d+(?:[-:/]\d+)+"  # A sign, and the order in a date or time.
    r"|\w+(?:[.@'’]\w+)*[+#%]*"
    r"|[^\w\s]"
)
_NOT = "not"
_NEGATORS = frozenset({"not", "no", "never", "dont", "doesnt"})
_FILLER = frozenset({"the", "please", "do", "does"})
_JOINERS = frozenset({"and", "or"})
#: Moving one of these changes what it applies to.
_ANCHORED = frozenset({_NOT, "only", "except", "without", "first", "last", "then"})
#: Swapping what stands on either side of one of these says the opposite.
_OPPOSERS = frozenset({_NOT, "over", "instead", "rather", "before", "after"})
_ROLES = _ANCHORED | _OPPOSERS | {"to", "from", "for", "with", "in", "on", "into", "by", "if", "as"}


def _is_word(token: str, before: str) -> bool:
    symbol = unicodedata.category(token[0])[0] in "SM" and token != "`"
    quoted = before in ('"', "'", "`", "“", "‘") and token not in (".", ",", '"', "'", "`")
    return token[0].isalnum() or token[-1].isdigit() or token[0] == "_" or symbol or quoted


@lru_cache(maxsize=4096)
def _words(text: str) -> Words:
    text = unicodedata.normalize("NFKC", text).casefold()
    words: list[str] = []
    for found in _TOKEN.finditer(text):
        before, after = text[found.start() - 1 : found.start()], text[found.end() : found.end() + 1]
        if not _is_word(found[0], before if after in ('"', "'", "`", "”", "’") else ""):
            continue
        word = re.sub(r"(?<=\w)['’]", "", found[0])
        if word in _NEGATORS:
            words.append(_NOT)
        elif word not in _FILLER and (word != "always" or words[-1:] == [_NOT]):
            words.append(word)
    return tuple(words)


def _differing_middles(a: Words, b: Words) -> tuple[Words, Words]:
    differing = [
        index for index, (left, right) in enumerate(zip(a, b, strict=True)) if left != right
    ]
    return a[differing[0] : differing[-1] + 1], b[differing[0] : differing[-1] + 1]


def _reordering(a: Words, b: Words, is_list: bool) -> Clash | None:
    """Whether `b`, which has the words of `a` in another order, repeats or contradicts it."""
    sentence = a
    a, b = _differing_middles(a, b)
    for cut in range(1, len(a)):
        if a[cut:] + a[:cut] == b:  # One phrase moved.
            moved = min(a[:cut], a[cut:], key=len)
            return None if set(moved) <= _ANCHORED else "duplicate"
    if is_list and not _ROLES.intersection(a):
        repeats = any(sentence.count(word) > 1 for word in set(sentence) - _JOINERS - _ROLES)
        # In "A x and B y" against "A y and B x", the last part keeps its subject.
        last = max((at for at, word in enumerate(a) if word in _JOINERS), default=len(a))
        is_pairs = len(a) - last > 2 and a[last : last + 2] == b[last : last + 2]
        return "contradiction" if is_pairs else None if repeats else "duplicate"
    for start in range(1, len(a) - 1):
        for end in range(start + 1, len(a)):
            between = a[start:end]
            if a[end:] + between + a[:start] == b and _OPPOSERS.intersection(between):
                return "contradiction"
    return None


def compare_words(text: str, other: str) -> Clash | None:
    """`duplicate` for the same words up to case, punctuation and harmless order."""
    a, b = _words(text), _words(other)
    if not a or not b or abs(len(a) - len(b)) > 1:
        return "duplicate" if text == other else None
    if a == b:
        return "duplicate"
    if sorted(a) == sorted(b):
        middle = _differing_middles(a, b)[0]
        is_list = bool(_JOINERS.intersection(middle)) or ("," in text and bool(_JOINERS & set(a)))
        return _reordering(a, b, is_list)
    shorter, longer = sorted((a, b), key=len)
    if _NOT not in shorter and tuple(word for word in longer if word != _NOT) == shorter:
        return "contradiction"
    return None

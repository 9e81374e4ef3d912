"""Reasons why two sentences that look alike do not say the same thing."""

from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise

from prefpolicy.language.polarity import opposed
from prefpolicy.language.sentence import REFUSED, WANTED, Sentence, Word
from prefpolicy.language.words import same_term, term

#: Whether two short phrases mean the same. Only a model can say yes.
Synonymous = Callable[[str, str], bool]
#: The most words that count as one replaced span.
SPAN = 2
#: A sentence that names one of these is about it, and one that names none is not.
EXACT_KINDS = ("address", "channel")


def must_stay_apart(first: Sentence, second: Sentence, synonymous: Synonymous) -> bool:
    return (
        bool(differing_names(first, second))
        or opposed(first, second)
        or substituted(first, second, synonymous)
    )


def profile(sentence: Sentence) -> Hashable:
    """What the guards mostly go by."""
    sides = frozenset(word.side for word in sentence.words)
    return tuple(sentence.names.items()), tuple(one.terms[0] for one in sentence.refusals), sides


def differing_names(first: Sentence, second: Sentence) -> set[str]:
    """The kinds of which each sentence names one that the other does not."""
    exact = {
        kind
        for kind in EXACT_KINDS
        if set(first.names.get(kind, ())) != set(second.names.get(kind, ()))
    }
    return exact | {
        kind
        for kind in first.names.keys() & second.names.keys()
        if names_another(kind, first, second) and names_another(kind, second, first)
    }


def names_another(kind: str, sentence: Sentence, other: Sentence) -> bool:
    theirs = other.names.get(kind, ())
    own = [name for name in sentence.names[kind] if name not in theirs]
    if kind in ("name", "quotation"):
        return any(not other.mentions(term(name)) for name in own)
    if kind == "path":
        return any(not name.startswith(tuple(f"{path}." for path in theirs)) for name in own)
    return bool(own)


def substituted(first: Sentence, second: Sentence, synonymous: Synonymous) -> bool:
    """Whether they have different things in the same place."""
    for ours, theirs in (_replaced_spans(first, second), _rival_choices(first, second)):
        our = " ".join(word.spelling for word in ours if not second.mentions(word.term))
        their = " ".join(word.spelling for word in theirs if not first.mentions(word.term))
        if our and their and not synonymous(our, their):
            return True
    return False


def _replaced_spans(first: Sentence, second: Sentence) -> tuple[Sequence[Word], Sequence[Word]]:
    """The few words in the middle of each, if they begin and end alike."""
    ours, theirs = list(first.words), list(second.words)
    for end in (0, -1):
        while ours and theirs and same_term(ours[end].term, theirs[end].term):
            del ours[end], theirs[end]
    shared = len(first.words) - len(ours)
    is_short = max(len(ours), len(theirs)) <= min(SPAN, max(shared, 1))
    is_parallel = len({word.stance for word in ours + theirs}) == 1
    return (ours, theirs) if is_short and is_parallel else ((), ())


def _rival_choices(first: Sentence, second: Sentence) -> tuple[Sequence[Word], Sequence[Word]]:
    """The X and the Z of "X, not Y" and "Z, not Y"."""
    ours, theirs = _choice(first), _choice(second)
    if ours and theirs and same_term(ours[1].term, theirs[1].term):
        return ours[:1], theirs[:1]
    return (), ()


def _choice(sentence: Sentence) -> tuple[Word, Word] | None:
    if "not" in sentence.tokens:
        for wanted, refused in pairwise(sentence.words):
            if (wanted.stance, refused.stance) == (WANTED, REFUSED):
                return wanted, refused
    return None

"""Reasons why two sentences that look alike do not say the same thing."""

import re
from collections.abc import Callable, Hashable, Sequence
from itertools import groupby, pairwise, takewhile
from operator import eq

from prefpolicy.words.polarity import opposed
from prefpolicy.words.sentence import REFUSED, WANTED, Sentence, Word, same_term
from prefpolicy.words.tokens import term

#: How close two short phrases are in meaning, given whether both are English. 0 without a model.
Closeness = Callable[[str, str, bool], float]
#: Phrases that are this close mean the same, or at least have to do with each other.
SYNONYMOUS, RELATED = 0.7, 0.4
#: The most words that can fill one slot; see `substitution`.
SPAN = 3
#: Names of these kinds must match exactly: "ignore mail from a@b.c" is not "ignore mail".
EXACT_KINDS = ("address", "channel")


def must_stay_apart(first: Sentence, second: Sentence, closeness: Closeness) -> bool:
    return (
        bool(differing_names(first, second))
        or opposed(first, second)
        or substitution(first, second, closeness) > 1 - SYNONYMOUS
    )


def share_more_than_a_topic(first: Sentence, second: Sentence, closeness: Closeness) -> bool:
    """Whether they share a specific word or two generic ones, or their other words are related."""
    if any(not word.is_topic and second.mentions(word.term) for word in first.words):
        return True
    if _shared_phrases(first, second) > 1 and _shared_phrases(second, first) > 1:
        return True
    ours, theirs = first.words_not_in(second), second.words_not_in(first)
    if not ours or not theirs:
        return True
    english = first.is_english and second.is_english
    return closeness(_specific_phrase(ours), _specific_phrase(theirs), english) >= RELATED


def _shared_phrases(sentence: Sentence, other: Sentence) -> int:
    """How many separate runs of its words the other has too: "commit message" is one."""
    shared = {word.spelling for word in sentence.words if other.mentions(word.term)}
    return sum(is_shared for is_shared, _ in groupby(sentence.tokens, key=shared.__contains__))


def _specific_phrase(words: Sequence[Word]) -> str:
    """The specific words as a phrase, or all of them if none is specific."""
    return " ".join(word.spelling for word in [one for one in words if not one.is_topic] or words)


def profile(sentence: Sentence) -> Hashable:
    """A summary of names, refusals and opposites. Equal profiles mostly fail the same guards."""
    sides = frozenset(word.side for word in sentence.words)
    return tuple(sentence.names.items()), tuple(one.terms[0] for one in sentence.refusals), sides


def differing_names(first: Sentence, second: Sentence) -> set[str]:
    """The kinds of which each sentence names one that the other does not."""
    exact = {
        kind
        for kind in EXACT_KINDS
        for one, other in ((first, second), (second, first))
        for name in one.names.get(kind, ())
        if name not in other.names.get(kind, ()) and not _has_without_sign(other, name)
    }
    return exact | {
        kind
        for kind in first.names.keys() & second.names.keys()
        if names_another(kind, first, second) and names_another(kind, second, first)
    }


def _has_without_sign(sentence: Sentence, name: str) -> bool:
    """Whether it says "the ops channel" for #ops."""
    words = re.findall(r"[\w-]+", sentence.text.lower())
    return name[0] in "#@" and "channel" not in sentence.names and name[1:] in words


def names_another(kind: str, sentence: Sentence, other: Sentence) -> bool:
    """Whether `sentence` has a name of this kind that `other` lacks."""
    theirs = other.names.get(kind, ())
    own = [name for name in sentence.names[kind] if name not in theirs]
    if kind in ("name", "quotation"):
        return any(not other.mentions(term(name)) for name in own)
    if kind == "path":
        return any(not name.startswith(tuple(f"{path}." for path in theirs)) for name in own)
    return bool(own)


def substitution(first: Sentence, second: Sentence, closeness: Closeness) -> float:
    """How unlike the words are that fill the same slot in both, from 0 to 1.

    The slot in "every image needs alt text" and "every image needs a caption" is the object.
    Without such a slot, the result is 0.
    """
    distances = [0.0]
    for ours, theirs in (_replaced_spans(first, second), _rival_words(first, second)):
        our = " ".join(word.spelling for word in ours if not second.mentions(word.term))
        their = " ".join(word.spelling for word in theirs if not first.mentions(word.term))
        if our and their:
            distances.append(1 - closeness(our, their, first.is_english and second.is_english))
    return max(distances)


def _replaced_spans(first: Sentence, second: Sentence) -> tuple[Sequence[Word], Sequence[Word]]:
    """What is left of each without their common start and end, if it is only a few words."""
    ours, theirs = list(first.words), list(second.words)
    for end in (0, -1):
        while ours and theirs and same_term(ours[end].term, theirs[end].term):
            del ours[end], theirs[end]
    shared = len(first.words) - len(ours)
    frame = sum(_run_length(first.tokens[::way], second.tokens[::way]) for way in (1, -1))
    room = min(SPAN, max(frame - 1, min(shared, 2), 1))
    is_parallel = len({word.stance for word in ours + theirs}) == 1
    return (ours, theirs) if max(len(ours), len(theirs)) <= room and is_parallel else ((), ())


def _run_length(ours: Sequence[str], theirs: Sequence[str]) -> int:
    """How many tokens the two begin with in common."""
    return sum(takewhile(bool, map(eq, ours, theirs)))


def _rival_words(first: Sentence, second: Sentence) -> tuple[Sequence[Word], Sequence[Word]]:
    """The X and the Z of "X, not Y" and "Z, not Y"."""
    ours, theirs = _contrast(first), _contrast(second)
    if ours and theirs and same_term(ours[1].term, theirs[1].term):
        return ours[:1], theirs[:1]
    return (), ()


def _contrast(sentence: Sentence) -> tuple[Word, Word] | None:
    if "not" in sentence.tokens:
        for wanted, refused in pairwise(sentence.words):
            if (wanted.stance, refused.stance) == (WANTED, REFUSED):
                return wanted, refused
    return None

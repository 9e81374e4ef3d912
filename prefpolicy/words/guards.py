"""Reasons why two sentences that look alike do not say the same thing.

They name different things, fill one slot with unrelated words, share only a topic, or are opposed.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import groupby, pairwise, product, takewhile
from operator import eq

from prefpolicy.words import lexicon
from prefpolicy.words.sentence import REFUSED, WANTED, RefusedTerms, Sentence, Word
from prefpolicy.words.tokens import BREAK, stem, term

#: A model's cosine of two short phrases.
Closeness = Callable[[str, str], float]
#: Phrases that are this close have to do with each other.
RELATED = 0.4
#: The most words that can fill one slot. See `substitution`.
SPAN = 3
#: Names of these kinds must match exactly: "ignore mail from a@b.c" is not "ignore mail".
EXACT_KINDS = ("address", "channel")

_ORDERING = lexicon.CONDITIONS | lexicon.LIMITS | {"only", "first"}
_UNDOING = ("un", "dis", "in", "im")
_PARTICLES = {word for row in lexicon.PARTICLES for word in row}


@lru_cache(maxsize=16384)
def clash(first: Sentence, second: Sentence) -> bool:
    """Whether they name different things or are opposed."""
    return bool(differing_names(first, second)) or opposed(first, second)


def differing_names(first: Sentence, second: Sentence) -> set[str]:
    """The kinds of which each sentence names one that the other does not."""
    ours, theirs = first.names, second.names
    exact = {kind for kind in EXACT_KINDS if {*ours.get(kind, ())} != {*theirs.get(kind, ())}}
    return exact | {
        kind
        for kind in ours.keys() & theirs.keys()
        if names_another(kind, first, second) and names_another(kind, second, first)
    }


def names_another(kind: str, sentence: Sentence, other: Sentence) -> bool:
    """Whether `sentence` has a name of this kind that `other` lacks."""
    theirs = other.names.get(kind, ())
    own = [name for name in sentence.names[kind] if name not in theirs]
    if kind in ("name", "quotation"):
        return any(not other.mentions(term(name)) for name in own)
    if kind == "path":
        return any(not name.startswith(tuple(f"{path}." for path in theirs)) for name in own)
    return bool(own)


def substitution(first: Sentence, second: Sentence, closeness: Closeness | None = None) -> float:
    """How unlike the words are that fill the same slot in both, from 0 to 1.

    The slot in "every image needs alt text" and "every image needs a caption" is the object.
    Without such a slot, the result is 0. Without `closeness`, any other word is wholly unlike.
    """
    ours, theirs = _rivals(first, second) or _replaced_words(first, second)
    our = _phrase(word for word in ours if not second.mentions(word.term))
    their = _phrase(word for word in theirs if not first.mentions(word.term))
    if not our or not their:
        return 0.0
    return 1 - closeness(our, their) if closeness else 1.0


def share_only_a_topic(first: Sentence, second: Sentence, closeness: Closeness | None) -> bool:
    """Whether they are like "sign your commits" and "never amend commits"."""
    shared = {word.term for word in first.words if second.mentions(word.term)}
    if len(shared) != 1 or any(word.term in shared and not word.is_topic for word in first.words):
        return False
    return closeness_of_the_rest(first, second, closeness) < RELATED


def closeness_of_the_rest(first: Sentence, second: Sentence, closeness: Closeness | None) -> float:
    """How close the words are that they do not share; 1 if only one of them has such words."""
    our, their = _phrase(first.words_not_in(second)), _phrase(second.words_not_in(first))
    if not our or not their:
        return 1.0
    return closeness(our, their) if closeness else 0.0


def _phrase(words: Iterable[Word]) -> str:
    return " ".join(word.spelling for word in words)


def _rivals(first: Sentence, second: Sentence) -> tuple[list[Word], list[Word]] | None:
    """The X and the Z of "X, not Y" and "Z, not Y"."""
    if "not" in first.tokens and "not" in second.tokens:
        for (x, y), (z, also_y) in product(pairwise(first.words), pairwise(second.words)):
            stances = x.stance, y.stance, z.stance, also_y.stance
            if y.term == also_y.term and stances == (WANTED, REFUSED, WANTED, REFUSED):
                return [x], [z]
    return None


def _replaced_words(first: Sentence, second: Sentence) -> tuple[list[Word], list[Word]]:
    """What is left of each without their common start and end, if it is only a few words."""
    ours, theirs = list(first.words), list(second.words)
    for end in (0, -1):
        while ours and theirs and ours[end].term == theirs[end].term:
            del ours[end], theirs[end]
    shared = len(first.words) - len(ours)
    frame = sum(_run_length(first.tokens[::way], second.tokens[::way]) for way in (1, -1))
    room = min(SPAN, max(frame - 1, min(shared, 2), 1))
    is_parallel = len({word.stance for word in ours + theirs}) == 1
    return (ours, theirs) if max(len(ours), len(theirs)) <= room and is_parallel else ([], [])


def _run_length(ours: Sequence[str], theirs: Sequence[str]) -> int:
    """How many tokens the two begin with in common."""
    return sum(takewhile(bool, map(eq, ours, theirs)))


def opposed(first: Sentence, second: Sentence) -> bool:
    return (
        any(_asks_for_refused(refusal, first, second) for refusal in first.refusals)
        or any(_asks_for_refused(refusal, second, first) for refusal in second.refusals)
        or any(our.stance == their.stance for our, their in alternatives(first, second))
        or any(our.stance == their.stance for our, their in undone(first, second))
        or _roles_differ(first, second)
        or _swapped(first, second)
        or _paired_otherwise(first, second)
        or _particles_differ(first, second)
    )


def alternatives(first: Sentence, second: Sentence) -> list[tuple[Word, Word]]:
    """Pairs such as high and low, where neither sentence has the other's word too."""
    ours = {side: word for word in first.words if (side := word.side)}
    theirs = {side: word for word in second.words if (side := word.side)}
    return [
        (ours[our], theirs[their])
        for our, their in product(ours.keys() - theirs.keys(), theirs.keys() - ours.keys())
        if our[0] == their[0]
    ]


def undone(first: Sentence, second: Sentence) -> list[tuple[Word, Word]]:
    """Pairs such as read and unread, where neither sentence has the other's word too."""
    return [
        (our, their)
        for one, other in ((first, second), (second, first))
        for our in one.words
        if our.spelling.startswith(_UNDOING)
        for their in other.words
        if _undoes(our.spelling, their.spelling)
        and not (one.mentions(their.term) or other.mentions(our.term))
    ]


def _undoes(longer: str, root: str) -> bool:
    """Whether `longer` is `root` with a negative prefix. "Input" and "import" are no such words."""
    prefixes = _UNDOING if len(stem(root)) > 4 else _UNDOING[:2]
    rests = (longer.removeprefix(prefix) for prefix in prefixes if longer.startswith(prefix))
    return stem(root) in map(stem, rests)


def _asks_for_refused(refusal: RefusedTerms, refuser: Sentence, other: Sentence) -> bool:
    """Whether `other` asks for most of what the refusal turns down."""
    terms = [term for term in refusal.terms if not refuser.mentions(term, WANTED)]
    agreed = [term for term in terms if other.mentions(term, REFUSED)]
    asked = [term for term in terms if term not in agreed and other.mentions(term, WANTED)]
    if not asked or _only_sets_a_limit(refusal, refuser, other):
        return False
    # "Avoid long ones" agrees with "keep them short".
    rivals = alternatives(refuser, other)
    if any(our.term in terms and their.stance == WANTED for our, their in rivals):
        return False
    wanted = len({word.term for word in other.words if word.stance == WANTED})
    if len(asked) >= wanted:
        return True
    return not agreed and 2 * len(asked) > min(len(terms), wanted + 1)


def _only_sets_a_limit(refusal: RefusedTerms, refuser: Sentence, other: Sentence) -> bool:
    """Whether it is like "never merge without a review" beside "review before you merge"."""
    if not refusal.limit or refusal.limit in other.tokens:
        return False
    if refusal.limit in lexicon.CONDITIONS:
        # In a plain "do it without X", X itself is what is refused.
        return not lexicon.REFUSALS.isdisjoint(refuser.tokens)
    return "number" in refuser.names or not _ORDERING.isdisjoint(other.tokens)


def _particles_differ(first: Sentence, second: Sentence) -> bool:
    """Whether they differ only as "round up" and "round down" do."""
    ours, theirs = {*first.tokens} - {*second.tokens}, {*second.tokens} - {*first.tokens}
    return (
        bool(first.refusals) == bool(second.refusals)
        and any(ours.intersection(row) and theirs.intersection(row) for row in lexicon.PARTICLES)
        and all(
            word.spelling in _PARTICLES
            for word in first.words_not_in(second) + second.words_not_in(first)
        )
    )


def _swapped(first: Sentence, second: Sentence) -> bool:
    """Whether two things changed places, other than within a list, and nothing else changed."""
    ours, theirs = first.tokens, second.tokens
    if len(ours) != len(theirs):
        return False
    changed = [at for at, token in enumerate(ours) if token != theirs[at]]
    if len(changed) != 2:
        return False
    start, end = changed
    is_list = {*ours[start + 1 : end]} <= {"and", "or", "nor", BREAK}
    return (ours[start], ours[end]) == (theirs[end], theirs[start]) and not is_list


def _paired_otherwise(first: Sentence, second: Sentence) -> bool:
    """Whether it is like "tabs in Go, spaces in C" against "spaces in Go, tabs in C"."""
    ours, theirs = _halves(first), _halves(second)
    if len(ours) != 2 or len(theirs) != 2 or ours[0] | ours[1] != theirs[0] | theirs[1]:
        return False
    # The terms that one half holds together must be spread over both halves of the other.
    own = [(one - other) & (theirs[0] ^ theirs[1]) for one, other in (ours, ours[::-1])]
    return all(terms & half for terms in own for half in theirs)


def _halves(sentence: Sentence) -> list[set[str]]:
    """The terms on each side of an "and" or a comma."""
    terms = {word.spelling: word.term for word in sentence.words}
    # "Go" is a name here, though it is too common a word to count elsewhere.
    terms |= {name: name for name in lexicon.KEYWORDS}
    parts = groupby(sentence.tokens, key={BREAK, "and", "but", "while"}.__contains__)
    return [{terms[each] for each in part if each in terms} for joint, part in parts if not joint]


def _roles_differ(first: Sentence, second: Sentence) -> bool:
    """Whether they differ as "before X" and "after X", or "X to Y" and "Y to X", do."""
    ours = [word for word in first.words if word.role]
    theirs = [word for word in second.words if word.role]
    for our, their in product(ours, theirs):
        if not (our.role and their.role and our.role[0] == their.role[0]):
            continue
        if (our.stance == REFUSED) != (their.stance == REFUSED):
            continue
        if our.term == their.term:
            if our.role != their.role:
                return True
        elif _precedes(their, our, first) and _precedes(our, their, second):
            return our.role == their.role
    return False


def _precedes(earlier: Word, later: Word, sentence: Sentence) -> bool:
    before = sentence.words[: sentence.words.index(later)]
    return any(word.term == earlier.term and word.role != later.role for word in before)

"""Reasons why two sentences that look alike do not say the same thing."""

from collections.abc import Callable, Hashable, Sequence

from prefpolicy.language import lexicon
from prefpolicy.language.sentence import REFUSED, WANTED, Refusal, Sentence, Word
from prefpolicy.language.words import BREAK, same_term, term

#: Whether two short phrases mean the same. Only a model can say yes.
Synonymous = Callable[[str, str], bool]
#: The most words that count as one replaced span.
SPAN = 2
_SIDES = [
    (term(word), row, side)
    for row, sides in enumerate(lexicon.ALTERNATIVES)
    for side, words in enumerate(sides)
    for word in words.split("/")
]
_SIDE_OF = {word: (row, side) for word, row, side in _SIDES}


def must_stay_apart(first: Sentence, second: Sentence, synonymous: Synonymous) -> bool:
    return (
        bool(differing_names(first, second))
        or opposed(first, second)
        or take_other_sides(first, second)
        or substituted(first, second, synonymous)
        or choose_differently(first, second, synonymous)
    )


def profile(sentence: Sentence) -> Hashable:
    """What the guards mostly go by."""
    return tuple(sentence.names.items()), sentence.refusals, tuple(_sides(sentence).items())


def differing_names(first: Sentence, second: Sentence) -> set[str]:
    """The kinds of which each sentence names one that the other does not."""
    return {
        kind
        for kind in first.names.keys() & second.names.keys()
        if _names_another(kind, first, second) and _names_another(kind, second, first)
    }


def _names_another(kind: str, sentence: Sentence, other: Sentence) -> bool:
    own = [name for name in sentence.names[kind] if name not in other.names[kind]]
    if kind in ("name", "quotation"):
        return any(not other.mentions(term(name)) for name in own)
    return bool(own)


def opposed(first: Sentence, second: Sentence) -> bool:
    """Whether one asks for what the other turns down."""
    return any(_overrules(second, refusal, first) for refusal in first.refusals) or any(
        _overrules(first, refusal, second) for refusal in second.refusals
    )


def _overrules(other: Sentence, refusal: Refusal, refuser: Sentence) -> bool:
    if refusal.limit not in ("", "without") and refusal.limit not in other.tokens:
        return False
    terms = [word for word in refusal.terms if not refuser.mentions(word, WANTED)]
    asked = [word for word in terms if other.mentions(word, WANTED)]
    if not asked or any(other.mentions(word, REFUSED) for word in terms if word not in asked):
        return False
    if any(other.mentions(word, REFUSED) for word in asked):
        return False
    if refusal.limit == "without" and _is_a_condition(refuser, other):
        return False
    wanted = sum(word.stance == WANTED for word in other.words)
    return 2 * len(asked) > min(len(terms), wanted + 1)


def _is_a_condition(refuser: Sentence, other: Sentence) -> bool:
    """Whether "never X without Y" meets a sentence that does not do without Y either."""
    return not lexicon.REFUSALS.isdisjoint(refuser.tokens) and "without" not in other.tokens


def _sides(sentence: Sentence) -> dict[tuple[int, int], int]:
    stances = {word.spelling: word.stance for word in sentence.words}
    unstated = REFUSED if sentence.refusals else WANTED
    return {
        _SIDE_OF[term(token)]: stances.get(token, unstated)
        for token in sentence.tokens
        if term(token) in _SIDE_OF
    }


def take_other_sides(first: Sentence, second: Sentence) -> bool:
    """Whether they take the same stance on words that rule each other out: high, low."""
    ours, theirs = _sides(first), _sides(second)
    return any(
        our[0] == their[0] and ours[our] == theirs[their] != 0
        for our in ours.keys() - theirs.keys()
        for their in theirs.keys() - ours.keys()
    )


def replaced_spans(first: Sentence, second: Sentence) -> tuple[list[Word], list[Word]]:
    """What is left of each without the words with which both begin and end."""
    ours, theirs = list(first.words), list(second.words)
    for end in (0, -1):
        while ours and theirs and same_term(ours[end].term, theirs[end].term):
            del ours[end], theirs[end]
    return ours, theirs


def substituted(first: Sentence, second: Sentence, synonymous: Synonymous) -> bool:
    """Whether they are one sentence with a thing in it replaced by another."""
    ours, theirs = replaced_spans(first, second)
    shared = len(first.words) - len(ours)
    if not (ours and theirs and max(len(ours), len(theirs)) <= min(SPAN, shared)):
        return False
    if len({word.stance for word in (*ours, *theirs)}) > 1:
        return False
    return _are_other_things(ours, first, theirs, second, synonymous)


def _choice(sentence: Sentence) -> tuple[Word, Word] | None:
    """The X and the Y of "X, not Y"."""
    tokens = sentence.tokens
    for wanted, refused in zip(sentence.words, sentence.words[1:], strict=False):
        if (wanted.stance, refused.stance) == (WANTED, REFUSED):
            if (BREAK, "not") in zip(tokens, tokens[1:], strict=False):
                return wanted, refused
    return None


def choose_differently(first: Sentence, second: Sentence, synonymous: Synonymous) -> bool:
    """Whether they put different things in the place of the same one."""
    ours, theirs = _choice(first), _choice(second)
    if not (ours and theirs and same_term(ours[1].term, theirs[1].term)):
        return False
    return _are_other_things(ours[:1], first, theirs[:1], second, synonymous)


def _are_other_things(
    ours: Sequence[Word],
    first: Sentence,
    theirs: Sequence[Word],
    second: Sentence,
    synonymous: Synonymous,
) -> bool:
    ours = [word for word in ours if not second.mentions(word.term)]
    theirs = [word for word in theirs if not first.mentions(word.term)]
    return bool(ours and theirs) and not synonymous(_phrase(ours), _phrase(theirs))


def _phrase(words: Sequence[Word]) -> str:
    return " ".join(word.spelling for word in words)

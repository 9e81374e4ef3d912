"""Tell what a person plainly repeated from what merely shares a subject."""

from collections import Counter
from collections.abc import Iterator, Sequence

from prefpolicy.evidence.digest import Memo
from prefpolicy.language.sentence import read_sentence
from prefpolicy.mine.words.theme import Remark

#: The part of two sentences' words that they must have in common.
CLOSE = 0.5
#: How many wordings are tried as the centre of a group. This keeps the work linear.
CENTRES = 30


def plain_repeats(remarks: Sequence[Remark]) -> Iterator[list[Remark]]:
    """Split a group, so that each sentence of chat is close in wording to the centre of its part.

    A remark that was given as a correction is known to be one, so for it the meaning is enough.
    """
    terms = Memo(_terms)
    rest = list(remarks)
    for _ in range(CENTRES):
        if not any(each.is_chat for each in rest):
            break
        repeats = Counter(each.text for each in rest)
        near = (
            {text for text in repeats if text == centre or _are_close(terms[centre], terms[text])}
            for centre in sorted(repeats, key=lambda text: (-repeats[text], text))[:CENTRES]
        )
        core = max(near, key=lambda texts: sum(repeats[text] for text in texts))
        yield [each for each in rest if each.text in core or not each.is_chat]
        rest = [each for each in rest if each.text not in core and each.is_chat]
    if any(each.is_chat for each in rest):
        yield from ([each] for each in rest)
    elif rest:
        yield rest


def says_no_less(text: str, other: str) -> bool:
    """Whether `text` asks for and turns down all that `other` does."""
    ours, theirs = set(read_sentence(text).stances), set(read_sentence(other).stances)
    return len(theirs) > 1 and theirs <= ours


def _terms(text: str) -> frozenset[str]:
    return frozenset(word.term for word in read_sentence(text).words)


def _are_close(centre: frozenset[str], other: frozenset[str]) -> bool:
    says_it_and_more = len(centre) > 1 and centre <= other
    return says_it_and_more or (bool(centre) and len(centre & other) >= CLOSE * len(centre | other))

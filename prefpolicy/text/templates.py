"""Find templates: text that recurs identically as the frame around varying text.

Sentences are compared by their hashes, so a message need not be kept for this.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

#: A template recurs in at least this many conversations.
RECURS = 3
#: A sentence with fewer letters, such as "Thanks a lot", is ignored.
SHORT = 12
#: A sentence with this many letters that recurs exactly was pasted, not typed.
LONG = 100
#: So was a message with this many sentences.
MANY = 5
_MOST_SENTENCES = 200
_LONG_MARK = "+"

_BOUNDARY = re.compile(r"(?<=[.!?:])(?= )|(?<=[。！？：\n])")
_BULLET = re.compile(r"^\W*(?:\d+[.)])?")
_LETTERS = re.compile(r"\w+")


class Outline(NamedTuple):
    """The hashes of one message, by which templates are found."""

    conversation: str
    #: A hash of all of it, with whatever was pasted.
    whole: str
    sentences: Sequence[str]


def sentence_hashes(text: str) -> list[str]:
    return list(filter(None, map(_hash, _BOUNDARY.split(text))))[:_MOST_SENTENCES]


def hashes_around(text: str, start: int, end: int) -> list[str]:
    """The hashes of the sentences that `text[start:end]` overlaps."""
    cuts = [0, *(found.start() for found in _BOUNDARY.finditer(text)), len(text)]
    touched = (text[left:right] for left, right in pairwise(cuts) if left < end and start < right)
    return list(filter(None, map(_hash, touched)))


def find_templates(messages: Iterable[Outline]) -> set[str]:
    """The hashes of the sentences that belong to a template.

    One short sentence that a person adds to various messages is not a template.
    """
    users: defaultdict[tuple[str, ...], list[Outline]] = defaultdict(list)
    for message in messages:
        for frame in set(_frames(message.sentences)):
            users[frame].append(message)
    return {
        sentence
        for frame, found in users.items()
        if len({each.conversation for each in found}) >= RECURS
        and (len({each.whole for each in found}) > 1 or len(found[0].sentences) >= MANY)
        for sentence in frame
    }


def without_templates(text: str, templates: Collection[str]) -> str:
    return "".join(part for part in _BOUNDARY.split(text) if _hash(part) not in templates).strip()


def _frames(sentences: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """The combinations of sentences that show a template if they recur."""
    yield from pairwise(sentences)
    yield from ((sentence,) for sentence in sentences if sentence.endswith(_LONG_MARK))
    if len(sentences) > 2:
        yield sentences[0], sentences[-1]


def _hash(sentence: str) -> str:
    """Empty for a short sentence. The store keeps these hashes, so they must never change.

    Length is counted in bytes, so that a Chinese character weighs more than a Latin letter.
    """
    letters = "".join(_LETTERS.findall(_BULLET.sub("", sentence).casefold())).encode()
    if len(letters) < SHORT:
        return ""
    return xxh3_64_hexdigest(letters)[:10] + _LONG_MARK * (len(letters) >= LONG)

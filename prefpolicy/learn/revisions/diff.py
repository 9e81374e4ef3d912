"""What a person took out of a draft, word by word."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from rapidfuzz.distance import LCSseq, Levenshtein

from prefpolicy.store.item import Item
from prefpolicy.text.safe import one_line
from prefpolicy.words.lexicon import FUNCTION_WORDS

Phrase: TypeAlias = tuple[str, ...]

#: Punctuation that is a matter of taste, and so is treated as a word.
MARKS = {"—": "em dashes", "!": "exclamation marks", ";": "semicolons", "…": "ellipses"}
MAX_PHRASE = 12
#: Below this share of the draft's words surviving, the edit is a rewrite.
MIN_SURVIVING = 0.35
#: The best comparison takes memory in proportion to the square of this. Longer texts get another.
MAX_TOKENS = 30_000
#: Every edit removes something, so a phrase or a habit is listed only from its second time.
MIN_LISTED = 2
#: An editor thins out a word and seldom bans it. Cutting this share of its uses is a habit.
MIN_CUT_SHARE = 0.25

# Not the tokenizer in `words`: a diff needs every mark and its position, and the ids of rules
# are hashes of these tokens, so the pattern must not change.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])"
#: A line that ends within a sentence was only wrapped.
_LINE_END = r"\n(?![ \t]*[a-z])"
_TOKEN = re.compile(rf"\[REDACTED\]|{_LETTER}+(?:['’.@/-]{_LETTER}+)*|\S|{_LINE_END}")


class Deletion(NamedTuple):
    """One place where a phrase was taken out."""

    phrase: Phrase
    start: int
    #: What was written in its place, if that can be told.
    replacement: str

    @property
    def positions(self) -> range:
        return range(self.start, self.start + len(self.phrase))


class Text:
    """A text as tokens that remember their spelling."""

    def __init__(self, text: str) -> None:
        self._text = text
        found = list(_TOKEN.finditer(text))
        self._spans = [each.span() for each in found]
        self.tokens = [_folded(each[0]).replace("’", "'") for each in found]
        self.words = [token for token in self.tokens if is_word(token)]
        self._line = f" {'  '.join(self.tokens)} "

    def count(self, phrase: Phrase) -> int:
        return self._line.count(f" {'  '.join(phrase)} ")

    def find(self, pattern: re.Pattern[str]) -> list[int]:
        """The position of the last token of each match."""
        matches = pattern.finditer(self._text)
        return [bisect_left(self._spans, (each.end(), 0)) - 1 for each in matches]

    def spelling(self, start: int, end: int) -> str:
        return one_line(self._text[self._spans[start][0] : self._spans[end - 1][1]])

    def clauses(self, start: int, end: int) -> Iterator[range]:
        """The runs of words between two positions."""
        for index in range(start, end + 1):
            if index == end or not is_word(self.tokens[index]):
                if start < index:
                    yield range(start, index)
                start = index + 1


def _folded(token: str) -> str:
    """Lower case, unless a capital within the word is part of its spelling, as in GitHub."""
    return token if token[1:] != token[1:].lower() else token.casefold()


def is_word(token: str) -> bool:
    return token[0].isalnum() or token[0] == "_"


@dataclass(frozen=True, eq=False)
class Revision:
    item: Item
    before: Text
    after: Text

    @cached_property
    def is_rewrite(self) -> bool:
        """Whether so little survived that no one word can be blamed."""
        old, new = (
            [word for word in text.words if word not in FUNCTION_WORDS] or text.words
            for text in (self.before, self.after)
        )
        surviving = LCSseq.similarity(old, new)
        if surviving >= MIN_SURVIVING * len(old) or 2 * surviving >= len(new):
            return False  # Where little new was written, the draft was only cut.
        return LCSseq.similarity(self.before.words, self.after.words) < len(self.before.words) / 2

    @cached_property
    def share_cut(self) -> float:
        return sum(len(old) for old, _ in self.changes) / len(self.before.tokens)

    def removals(self) -> Iterator[Deletion]:
        for old, new in self.changes:
            clauses = list(self.before.clauses(old.start, old.stop))
            written = list(self.after.clauses(new.start, new.stop))
            swapped = len(written) == 1 and len(written[0]) <= 6
            for clause in clauses:
                # If several clauses became one, take the last as reworded and the others as cut.
                reworded = swapped and clause is clauses[-1]
                yield from self._phrases(clause, written[0] if reworded else range(0))
            for index in old:
                if self.before.tokens[index] in MARKS:
                    yield Deletion((self.before.tokens[index],), index, "")

    @cached_property
    def changes(self) -> list[tuple[range, range]]:
        """The positions that differ, in the draft and in the edit."""
        found = []
        old = new = 0
        texts = self.before.tokens, self.after.tokens
        metric = LCSseq if max(map(len, texts)) <= MAX_TOKENS else Levenshtein
        for block in metric.editops(*texts).as_matching_blocks():
            if old < block.a:
                found.append((range(old, block.a), range(new, block.b)))
            old, new = block.a + block.size, block.b + block.size
        return found

    def _phrases(self, clause: range, written: range) -> Iterator[Deletion]:
        """The parts of a removed clause that could be the reason for removing it.

        Short parts of a long clause are left out: they only went along with the rest.
        """
        for size in range(1, min(len(clause), MAX_PHRASE) + 1):
            if len(clause) > 3 and size < 4 and 2 * size < len(clause):
                continue
            starts = range(clause.start, clause.stop - size + 1)
            for start in starts if len(clause) <= 2 * MAX_PHRASE else starts[:1]:
                phrase = tuple(self.before.tokens[start : start + size])
                new = written if size == len(clause) else range(0)
                if len(written) == len(clause):  # Word for word, as in "favourite colour".
                    new = written[start - clause.start :][:size]
                replacement = self.after.spelling(new.start, new.stop) if new else ""
                yield Deletion(phrase, start, replacement)

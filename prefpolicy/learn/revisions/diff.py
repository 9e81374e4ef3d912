"""What a person changed in a draft, word by word."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple, TypeAlias

from rapidfuzz.distance import LCSseq, Levenshtein

from prefpolicy.store.item import Evidence, Item
from prefpolicy.text.safe import one_line
from prefpolicy.words.lexicon import FUNCTION_WORDS

Phrase: TypeAlias = tuple[str, ...]

#: Below this share of its words surviving, a draft was rewritten, and a sentence was cut.
MIN_SURVIVING = 1 / 3
#: In a draft of fewer words, one new word may be most of it.
_SHORTEST_REWRITE = 5
#: The best comparison takes memory in proportion to the square of this. Longer texts get another.
MAX_TOKENS = 30_000

# Not the tokenizer in `words`: a diff needs every mark and its position, and the ids of rules
# are hashes of these tokens, so a word must keep its token.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])"
_TOKEN = re.compile(rf"\[REDACTED\]|{_LETTER}+(?:(?:['’.@/-]|_+){_LETTER}+)*|\S")
#: A line that ends before a small letter was only wrapped.
_SENTENCE_END = re.compile(r"""(?:[.!?…]["'”’)*_]*\s|\n)\s*+(?![a-z])|[。！？]""")
_FENCED_CODE = re.compile(r"^ *(```|~~~).*?^ *\1", re.M | re.S)
_QUOTES = str.maketrans("‘’“”", "''\"\"")


class Text:
    """A draft's prose, as tokens that remember their spelling."""

    def __init__(self, text: str) -> None:
        self.prose = _FENCED_CODE.sub("", text).replace("...", "…")
        self._spans: list[tuple[int, int]] = []
        #: The positions of each sentence's tokens.
        self.sentences: list[range] = []
        ends = (found.end() for found in _SENTENCE_END.finditer(self.prose))
        for start, end in pairwise([0, *ends, len(self.prose)]):
            first = len(self._spans)
            self._spans += [each.span() for each in _TOKEN.finditer(self.prose, start, end)]
            if first < len(self._spans):
                self.sentences.append(range(first, len(self._spans)))
        plain = self.prose.translate(_QUOTES)
        #: With one kind of quotation mark. `tokens` are in lower case too.
        self.spelled = [plain[start:end] for start, end in self._spans]
        self.tokens = list(map(_folded, self.spelled))
        self.words = list(filter(is_word, self.tokens))

    def count(self, phrase: Phrase) -> int:
        if len(phrase) == 1 or not self.uses[phrase[0]]:
            return self.uses[phrase[0]]
        return self._line.count(f" {'  '.join(phrase)} ")

    @cached_property
    def uses(self) -> Counter[str]:
        return Counter(self.tokens)

    @cached_property
    def _line(self) -> str:
        return f" {'  '.join(self.tokens)} "

    def phrase(self, places: range) -> Phrase:
        return tuple(self.tokens[places.start : places.stop])

    def spelled_sentences(self) -> list[Phrase]:
        return [tuple(self.spelled[each.start : each.stop]) for each in self.sentences]

    def sentence_at(self, position: int) -> range:
        """The sentence that has this token, or the nearest one."""
        later = bisect_right(self.sentences, position, key=lambda each: each.start)
        return self.sentences[max(0, later - 1)]

    def spacing(self, position: int) -> str:
        """A space, if there is any before this token."""
        is_inner = 0 < position < len(self._spans)
        return " " * (is_inner and self._spans[position - 1][1] < self._spans[position][0])

    def spelling(self, places: range) -> str:
        if not places:
            return ""
        return one_line(self.prose[self._spans[places[0]][0] : self._spans[places[-1]][1]])

    def with_edges(self, places: range) -> str:
        """With the character on each side, unless it belongs to a neighbouring HTML tag."""
        start, end = self._spans[places[0]][0], self._spans[places[-1]][1]
        return self.prose[max(0, start - 1) : end + 1].removeprefix(">").removesuffix("<")

    def without_marks(self, places: range) -> range:
        """From the first word in `places` to the last."""
        words = [at for at in places if is_word(self.tokens[at])]
        return range(words[0], words[-1] + 1) if words else range(0)


def _folded(token: str) -> str:
    """Lower case, unless a capital within the word is part of its spelling, as in GitHub."""
    has_inner = any(part[1:] != part[1:].lower() for part in token.split("-"))
    return token if has_inner else token.casefold()


def is_word(token: str) -> bool:
    return token[0].isalnum()


class Difference(NamedTuple):
    """The positions of the tokens that differ in one place, in the draft and in the edit."""

    old: range
    new: range


class Stretch(NamedTuple):
    """Neighbouring sentences, none of which was left as it was."""

    #: The changes within the sentences that survive.
    edits: list[Difference]
    #: The sentences of the draft that do not, and those of the edit that are new.
    cut: list[range]
    added: list[range]


@dataclass(frozen=True, eq=False)
class Revision:
    item: Item
    before: Text
    after: Text

    @property
    def unit(self) -> str:
        """The same for all revisions of one draft."""
        return self.item.unit or self.item.id

    @cached_property
    def is_rewrite(self) -> bool:
        """Whether so little survived that no one word can be blamed."""
        if len(self.before.words) < _SHORTEST_REWRITE:
            return False
        old, new = (
            [word for word in text.words if word not in FUNCTION_WORDS] or text.words
            for text in (self.before, self.after)
        )
        surviving = LCSseq.similarity(old, new)
        if surviving >= MIN_SURVIVING * len(old) or 2 * surviving >= len(new):
            return False  # Where little new was written, the draft was only cut.
        return LCSseq.similarity(self.before.words, self.after.words) < len(self.before.words) / 2

    @cached_property
    def stretches(self) -> list[Stretch]:
        """Sentences are matched before words, or a cut one would lend words to its neighbour."""
        old, new = self.before.sentences, self.after.sentences
        unequal = _gaps(self.before.spelled_sentences(), self.after.spelled_sentences())
        return [self._stretch(old[a.start : a.stop], new[b.start : b.stop]) for a, b in unequal]

    @property
    def edits(self) -> Iterator[Difference]:
        return chain.from_iterable(each.edits for each in self.stretches)

    @property
    def cut(self) -> Iterator[range]:
        return chain.from_iterable(each.cut for each in self.stretches)

    def _stretch(self, old: list[range], new: list[range]) -> Stretch:
        edits = self._edits(old, new)
        cut = _lost(self.before, old, [each.old for each in edits])
        added = _lost(self.after, new, [each.new for each in edits])
        if len(cut) == len(old) or len(added) == len(new):
            return Stretch([], old, new)
        if cut or added:
            edits = self._edits(_without(old, cut), _without(new, added))
        return Stretch(edits, cut, added)

    def _edits(self, old: list[range], new: list[range]) -> list[Difference]:
        first, second = list(chain(*old)), list(chain(*new))
        if not (first and second):
            return []
        gaps = _gaps(
            [self.before.spelled[at] for at in first], [self.after.spelled[at] for at in second]
        )
        return [Difference(_among(first, a), _among(second, b)) for a, b in gaps]


def revisions_in(items: Iterable[Item]) -> list[Revision]:
    """Those of the items that have both versions of a draft."""
    found = (
        Revision(item, Text(item.before), Text(item.after))
        for item in items
        if item.outcome == "revision"
        and isinstance(item.before, str)
        and isinstance(item.after, str)
    )
    return [each for each in found if each.before.words and each.after.words]


def drafts_in(evidence: Evidence) -> list[Revision]:
    """The revisions, and as unchanged ones the other drafts that were approved."""
    revisions = revisions_in(evidence.corrected)
    revised = {each.unit for each in revisions}
    approved = (item for item in evidence.approved if item.unit not in revised)
    texts = ((item, Text(item.before if isinstance(item.before, str) else "")) for item in approved)
    return [*revisions, *(Revision(item, text, text) for item, text in texts)]


def _gaps(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[Difference]:
    """The places where two sequences differ."""
    metric = LCSseq if max(len(old), len(new)) <= MAX_TOKENS else Levenshtein
    a = b = 0
    for block in metric.editops(old, new).as_matching_blocks():
        if a < block.a or b < block.b:
            yield Difference(range(a, block.a), range(b, block.b))
        a, b = block.a + block.size, block.b + block.size


def _among(positions: list[int], part: range) -> range:
    """The positions that `part` selects. If it selects none, the place between two."""
    if part:
        return range(positions[part[0]], positions[part[-1]] + 1)
    place = positions[part.start - 1] + 1 if part.start else positions[0]
    return range(place, place)


def _lost(text: Text, sentences: list[range], changed: list[range]) -> list[range]:
    """The sentences of which too few words are unchanged."""
    gone = set(chain(*changed))

    def is_lost(sentence: range) -> bool:
        kept = [at not in gone for at in sentence if is_word(text.tokens[at])]
        return sum(kept) < MIN_SURVIVING * len(kept)

    return list(filter(is_lost, sentences))


def _without(sentences: list[range], others: list[range]) -> list[range]:
    return sorted(set(sentences) - set(others), key=lambda each: each.start)

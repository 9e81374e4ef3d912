"""Count how often each word or phrase is cut or replaced, and how often it is left alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from rapidfuzz.fuzz import ratio

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.odds import Tally, clearest_part
from prefpolicy.learn.revisions.diff import Difference, Phrase, Revision, is_word
from prefpolicy.store.item import Item
from prefpolicy.words.lexicon import FUNCTION_WORDS

#: Punctuation that is a matter of taste, and so is treated as a word.
MARKS = {"—": "em dashes", "!": "exclamation marks", ";": "semicolons", "…": "ellipses"}
MAX_PHRASE = 12
#: Every edit removes something, so a habit is listed only from its second draft.
MIN_LISTED = 2
#: An editor thins out a word and seldom bans it. Cutting this share of its uses is a habit.
MIN_CUT_SHARE = 0.25
#: From this likeness in percent, a word and its replacement are two spellings.
_RESPELLED = 60


class PhraseRemoval(NamedTuple):
    """One place where a phrase, and nothing beside it, was taken out."""

    revision: Revision
    place: range
    #: What was written in its place.
    replacement: str = ""
    is_sentence: bool = False

    @property
    def phrase(self) -> Phrase:
        return self.revision.before.phrase(self.place)

    @property
    def spelling(self) -> str:
        return self.revision.before.spelling(self.place)


class Habit(NamedTuple):
    """What the drafts show about some phrases, taken together."""

    phrases: tuple[Phrase, ...]
    removals: list[PhraseRemoval]
    #: Their uses that were removed, and that are still there.
    uses: Tally
    #: The revisions that removed enough of them, and the other drafts that still have one.
    support: list[Item]
    against: list[Item]

    @property
    def is_of_sentences(self) -> bool:
        return 2 * sum(each.is_sentence for each in self.removals) > len(self.removals)

    @property
    def is_ban(self) -> bool:
        """Whether nearly all uses go. Otherwise they are thinned out."""
        return self.uses.rate >= 0.8


def removals_in(revision: Revision) -> Iterator[PhraseRemoval]:
    for edit in revision.edits:
        yield from _removed_by(edit, revision)
    for _, cut, added in revision.stretches:
        # One short sentence for another, such as a sign-off, is a replacement.
        is_swap = len(cut) == len(added) == 1 and len(added[0]) <= MAX_PHRASE
        new = revision.after.spelling(revision.after.without_marks(added[0])) if is_swap else ""
        for sentence in map(revision.before.without_marks, cut):
            if 0 < len(sentence) <= 2 * MAX_PHRASE:
                yield PhraseRemoval(revision, sentence, new, is_sentence=True)


def _removed_by(edit: Difference, revision: Revision) -> Iterator[PhraseRemoval]:
    before, after = revision.before, revision.after
    old, new = before.without_marks(edit.old), after.without_marks(edit.new)
    # The word after a cut may have become the first of its sentence.
    while old and new and before.tokens[old[-1]] == after.tokens[new[-1]]:
        old, new = before.without_marks(old[:-1]), after.without_marks(new[:-1])
    pairs = list(zip(old, new, strict=True)) if len(old) == len(new) else []
    if pairs[1:] and all(look_alike(before.tokens[a], after.tokens[b]) for a, b in pairs):
        for at, to in pairs:  # Word for word, as in "gray color".
            if before.tokens[at] != after.tokens[to]:
                yield PhraseRemoval(revision, range(at, at + 1), after.spelling(range(to, to + 1)))
    elif 0 < len(old) <= MAX_PHRASE:
        written = after.spelling(new)
        is_abbreviation = re.fullmatch(r"(?:\w\.)+\w", written)  # Its last stop is a mark.
        yield PhraseRemoval(revision, old, written + "." * bool(is_abbreviation))
    if len(old) <= 1:
        marks = (at for at in edit.old if before.tokens[at] in MARKS)
        yield from (PhraseRemoval(revision, range(at, at + 1)) for at in marks)


def look_alike(old: str, new: str) -> bool:
    """Whether they may be two spellings of one word."""
    return ratio(old.casefold(), new.casefold()) >= _RESPELLED


def _not_their_own(
    removals: Iterable[PhraseRemoval], earlier: Sequence[Revision]
) -> Iterator[PhraseRemoval]:
    """Without what the person put in during `earlier` revisions, such as a note to themselves."""
    times = Counter[Phrase]()
    for removal in removals:
        phrase = removal.phrase
        times[phrase] += 1
        added = (each.after.count(phrase) - each.before.count(phrase) for each in earlier)
        if times[phrase] > sum(max(0, count) for count in added):
            yield removal


def has_content(phrase: Phrase) -> bool:
    """Whether it could be a matter of style by itself. Numbers are facts; small words, grammar."""
    words = set(filter(is_word, phrase))
    if any(word[0].isdigit() for word in words):
        return False
    return not words <= FUNCTION_WORDS or (len(phrase) == 1 and phrase[0] in MARKS)


class Drafts:
    """The revisions that are not rewrites, oldest first, with their phrases indexed."""

    def __init__(self, revisions: Iterable[Revision]) -> None:
        self.revisions = [each for each in revisions if not each.is_rewrite]
        self.removals: dict[Phrase, list[PhraseRemoval]] = defaultdict(list)
        earlier = defaultdict[str, list[Revision]](list)
        for revision in self.revisions:
            for removal in _not_their_own(removals_in(revision), earlier[revision.unit]):
                self.removals[removal.phrase].append(removal)
            earlier[revision.unit].append(revision)
        #: The last revision of each draft, and by token, those of them that still have it.
        self.final = list({each.unit: each for each in self.revisions}.values())
        self.keeping: dict[str, list[Revision]] = defaultdict(list)
        for revision in self.final:
            for token in revision.after.uses:
                self.keeping[token].append(revision)

    def habit(self, phrases: Iterable[Phrase]) -> Habit:
        phrases = tuple(phrases)
        removals = [each for phrase in phrases for each in self.removals.get(phrase, ())]
        left = sum(map(self.left, phrases), Counter[Revision]())
        left_in = {revision.unit: count for revision, count in left.items()}
        made = Counter(each.revision.unit for each in removals)
        shown = {
            u for u, count in made.items() if Tally(count, left_in.get(u, 0)).rate >= MIN_CUT_SHARE
        }
        support = {each.revision for each in removals if each.revision.unit in shown}
        return Habit(
            phrases,
            removals,
            Tally(len(removals), left.total()),
            [each.item for each in sorted(support, key=self._order.__getitem__)],
            [each.item for each in left if each.unit not in shown],
        )

    def left(self, phrase: Phrase) -> Counter[Revision]:
        """How often each draft still has the phrase."""
        holders = min((self.keeping.get(token, []) for token in phrase), key=len)
        return +Counter({each: each.after.count(phrase) for each in holders})

    def is_chance(self, habit: Habit, more: int = 0) -> bool:
        """Whether the rate at which words, or whole sentences, are removed explains these.

        `more` removals are supposed, to tell whether a habit that is short of three could be one.
        """
        usual, tried = self._sentences if habit.is_of_sentences else self._words
        uses = Tally(habit.uses.hits + more, habit.uses.misses)
        whole = Tally(max(usual.hits + more, uses.hits), max(usual.misses, uses.misses))
        return not clearest_part([(True, uses)], whole, tried)

    @cached_property
    def _order(self) -> dict[Revision, int]:
        return {each: number for number, each in enumerate(self.revisions)}

    @cached_property
    def _words(self) -> tuple[Tally, int]:
        """The edits beside the words that stay, and how many words could have made a rule."""
        removed = sum(bool(edit.old) for each in self.revisions for edit in each.edits)
        left = sum(len(each.after.words) for each in self.revisions)
        return Tally(removed, left), _recurring([each.before.words for each in self.revisions])

    @cached_property
    def _sentences(self) -> tuple[Tally, int]:
        texts = [each.before.spelled_sentences() for each in self.revisions]
        cut = sum(len(list(each.cut)) for each in self.revisions)
        return Tally(cut, sum(map(len, texts)) - cut), _recurring(texts)


def _recurring(texts: Iterable[Sequence[object]]) -> int:
    """How many words or sentences stand in enough of these texts to make a rule."""
    counts = Counter(chain.from_iterable(map(set, texts)))
    return sum(count >= THRESHOLD for count in counts.values())

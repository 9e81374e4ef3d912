"""The engine that needs no model. The semantic one refines each of its steps."""

import math
from collections import defaultdict
from collections.abc import Sequence

from prefpolicy.language import guards
from prefpolicy.language.linkage import Linkage, Space
from prefpolicy.language.meaning import Relation
from prefpolicy.language.overlap import WordSpace, dot, even_weights
from prefpolicy.language.sentence import Sentence, read_sentence
from prefpolicy.language.verdict import Evidence, judge
from prefpolicy.language.words import identity


class LexicalMeaning:
    """Compares the words that sentences use."""

    #: The similarity that a group needs in a log of 200 texts, and what ten times as many add.
    GROUP_THRESHOLD = 0.28
    PER_TENFOLD = 0.05

    def __init__(self, group_threshold: float | None = None) -> None:
        self._chosen_threshold = group_threshold

    def group(self, texts: Sequence[str]) -> list[list[int]]:
        copies = defaultdict(list)
        for index, text in enumerate(texts):
            copies[identity(text)].append(index)
        # Sorted, so that the order of the input cannot break a tie.
        indexes = [copies[key] for key in sorted(copies)]
        if len(indexes) < 2:
            return indexes
        sentences = [read_sentence(min(texts[index] for index in same)) for same in indexes]
        linkage = Linkage(
            self._space(sentences),
            [guards.profile(sentence) for sentence in sentences],
            lambda pairs: self._may_join([(sentences[a], sentences[b]) for a, b in pairs]),
        )
        groups = linkage.groups(self._chosen_threshold or self._threshold(len(sentences)))
        return sorted(sorted(index for one in group for index in indexes[one]) for group in groups)

    def relate(self, texts: Sequence[str], others: Sequence[str]) -> list[list[Relation]]:
        if not texts or not others:
            return [[] for _ in texts]
        ours = [read_sentence(text) for text in texts]
        theirs = [read_sentence(text) for text in others]
        evidence = self._evidence()
        return [
            [judge(our, their, score, evidence) for their, score in zip(theirs, row, strict=True)]
            for our, row in zip(ours, self._scores(ours, theirs), strict=True)
        ]

    def _may_join(self, pairs: Sequence[tuple[Sentence, Sentence]]) -> bool:
        """One pair that must stay apart is enough to say no, and so is a mere common topic."""
        if any(guards.must_stay_apart(*pair, self._closeness) for pair in pairs):
            return False
        return any(guards.share_more_than_a_topic(*pair, self._closeness) for pair in pairs)

    def _threshold(self, count: int) -> float:
        """The more texts there are, the more of them are alike by chance."""
        tenfolds = math.log10(min(max(count, 10), 2000) / 200)
        return self.GROUP_THRESHOLD + self.PER_TENFOLD * tenfolds

    def _space(self, sentences: Sequence[Sentence]) -> Space:
        return WordSpace(sentences)

    def _scores(self, ours: Sequence[Sentence], theirs: Sequence[Sentence]) -> list[list[float]]:
        columns = [even_weights(sentence) for sentence in theirs]
        return [[dot(row, column) for column in columns] for row in map(even_weights, ours)]

    def _closeness(self, first: str, second: str, english: bool) -> float:
        return 0.0

    def _evidence(self) -> Evidence:
        return Evidence(self._closeness, entailment=lambda first, second: None)

"""What each item says for or against one action."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from prefpolicy.mine.triage.index import Index


@dataclass(slots=True)
class Tally:
    #: Corrections the wanted way, a bulk action being one.
    count: int
    #: Items that could have been corrected that way and were not: exceptions and untouched ones.
    misses: int

    @property
    def total(self) -> int:
        return self.count + self.misses

    @property
    def rate(self) -> float:
        return self.count / (self.total or 1)


class Side:
    """The evidence as seen by rules with one action."""

    def __init__(self, index: Index, action: str) -> None:
        self.index = index
        self.action = action
        outcomes, uncorrected = index.outcomes[: index.corrected], index.items[index.corrected :]
        #: The rows that were corrected this way.
        self.agreeing = {row for row, outcome in enumerate(outcomes) if outcome == action}
        wanted = action.removeprefix("priority:")
        #: By row, how many misses it is. An item that already had the wanted priority is none.
        self.misses = [int(outcome != action) for outcome in outcomes]
        self.misses += [0 if item.priority == wanted else item.weight for item in uncorrected]
        self.all_misses = sum(self.misses)

    def weigh(self, rows: Iterable[int]) -> int:
        return sum(map(self.misses.__getitem__, rows))

    def tally(self, support: Collection[int], hits: Iterable[int]) -> Tally:
        return Tally(self.index.count(support), self.weigh(hits))

    def exceptions(self, hits: Iterable[int]) -> list[int]:
        """Those of `hits` that were kept, restored or corrected another way."""
        outcomes, misses = self.index.outcomes, self.misses
        return [row for row in hits if misses[row] and outcomes[row] != "seen"]

    def count_exceptions(self, exceptions: Collection[int]) -> int:
        corrected: Sequence[int] = [row for row in exceptions if row < self.index.corrected]
        return self.weigh(exceptions) - len(corrected) + self.index.count(corrected)

"""What each item says for or against one action."""

import heapq
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from prefpolicy.learn.candidate import Candidate
from prefpolicy.learn.threshold import ExceptionCount, Reasons, judge
from prefpolicy.learn.triage.index import Index
from prefpolicy.policy.rule import Rule

_EXAMPLES = 3
_REASONS = Reasons(
    too_few="{count} of the {needed} corrections needed",
    outnumbered="only {count:,} of {total:,} corrected this way; "
    "{exceptions} kept or corrected another way",
    exception=("was", "were"),
)


class Tally(NamedTuple):
    #: Corrections the wanted way, a bulk action being one.
    corrections: int
    #: Items that could have been corrected that way and were not: exceptions and untouched ones.
    misses: int

    @property
    def total(self) -> int:
        return self.corrections + self.misses

    @property
    def rate(self) -> float:
        return self.corrections / (self.total or 1)


class ActionCounts:
    """Counts the corrections, misses and exceptions of rules with one action."""

    def __init__(self, index: Index, action: str) -> None:
        self.index = index
        self.action = action
        outcomes, uncorrected = index.outcomes[: index.corrected], index.items[index.corrected :]
        #: The rows that were corrected this way.
        self.agreeing = {row for row, outcome in enumerate(outcomes) if outcome == action}
        wanted = action.removeprefix("priority:")
        # By row, how many misses it is. An item that already had the wanted priority is none.
        self._misses = [int(outcome != action) for outcome in outcomes]
        self._misses += [0 if item.priority == wanted else item.weight for item in uncorrected]
        self.all_misses = sum(self._misses)

    def misses(self, rows: Iterable[int]) -> int:
        return sum(map(self._misses.__getitem__, rows))

    def missed(self, rows: Iterable[int]) -> list[int]:
        return sorted(filter(self._misses.__getitem__, rows))

    def forget(self, rows: set[int]) -> None:
        """From now on these rows count neither way."""
        self.agreeing -= rows
        self.all_misses -= self.misses(rows)
        for row in rows:
            self._misses[row] = 0

    def tally(self, support: Collection[int], hits: Iterable[int]) -> Tally:
        return Tally(self.index.count(support), self.misses(hits))

    def exceptions(self, hits: Iterable[int]) -> ExceptionCount:
        """Those of `hits` that were kept, restored or corrected another way."""
        index = self.index
        rows = [row for row in hits if self._misses[row] and index.outcomes[row] != "seen"]
        corrected = [row for row in rows if row < index.corrected]
        units = self.misses(rows) - len(corrected) + index.count(corrected)
        return ExceptionCount(units, tuple(index.take(heapq.nsmallest(_EXAMPLES, rows))))

    def candidate(
        self,
        rule: Rule,
        support: Collection[int],
        hits: Sequence[int],
        *,
        doubt: str = "",
        objection: str = "",
    ) -> Candidate:
        """`judge` on rows. An `objection` holds it too, and is shown before any other reason."""
        if doubt and (tally := self.tally(support, hits)).misses:
            doubt = f"{tally.corrections:,} of {tally.total:,}: {doubt}"
        exceptions = self.exceptions(hits)
        candidate = judge(rule, self.index.take(support), exceptions, doubt=doubt, reasons=_REASONS)
        if objection and candidate.status != "watching":
            candidate = replace(candidate, status="held", reason=objection)
        can_tell = exceptions.units or self.index.untouched
        return candidate if can_tell else replace(candidate, exceptions=None)

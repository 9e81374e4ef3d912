"""The items that are learned from together, as numbered rows, and groups of those rows."""

import heapq
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from prefpolicy.learn.candidate import scope_of
from prefpolicy.learn.threshold import ExceptionCount
from prefpolicy.policy.match import Match, casefold, fits, is_at
from prefpolicy.policy.rule import GLOBAL
from prefpolicy.store.item import Item

Rows: TypeAlias = frozenset[int]

_EXAMPLES = 3
#: Multiples of this fall evenly on 0..1 without falling into step with a periodic export.
_GOLDEN = (5**0.5 - 1) / 2


class Sort(Enum):
    """What the items of a group have in common."""

    SENDER = "a sender"
    SENDER_PART = "a sender, with a template, a tag, a channel or an addressing"
    DOMAIN = "the senders' domain"
    TAG = "a tag in the subject"
    TEMPLATE = "a template for the subject"
    PHRASE = "a phrase in the subject, which unrelated mail could have too"
    CHANNEL = "a chat channel"
    CALL = "something in a tool's calls, or an edit to them"
    BROAD = "a whole kind of item, addressing, mail folder or tool"


class Tally(NamedTuple):
    #: Corrections of the wanted kind. A bulk action counts once.
    hits: float
    #: Items that could have been corrected that way, and were not.
    misses: float

    @property
    def rate(self) -> float:
        return self.hits / (self.hits + self.misses or 1)


@dataclass(frozen=True, eq=False)
class ItemGroup:
    """The items that one rule would be about."""

    match: Match
    action: str
    rows: Rows
    #: The rows that were corrected as the rule would have it.
    agreeing: Rows
    sort: Sort = Sort.CALL
    #: What the rule's id is made from, where `match` may change as evidence grows.
    identity: Match | None = None
    #: Set if the person began to correct these items at that time.
    since: str = ""

    @property
    def is_broad(self) -> bool:
        return self.sort is Sort.BROAD

    def only(self, rows: Rows) -> "ItemGroup":
        return replace(self, rows=self.rows & rows, agreeing=self.agreeing & rows)


class Table:
    """All the mail, or the calls of one tool. A row is a place in `items`."""

    def __init__(
        self, corrected: Sequence[Item], uncorrected: Sequence[Item], *, is_mail: bool
    ) -> None:
        self.items = [*corrected, *uncorrected]
        self.is_mail = is_mail
        #: The corrections come first, oldest first.
        self.corrections = range(len(corrected))
        self.outcomes: list[str] = [item.outcome for item in self.items]
        #: The rows that a rule accounts for. They support no other rule.
        self.taken: set[int] = set()
        #: The rows from before a change of mind. They count neither for a rule nor against it.
        self.outdated: set[int] = set()
        self._units = {row: item.unit for row, item in enumerate(corrected) if item.unit}
        self._has_projects = any(item.project for item in corrected)
        self._weights: dict[str, list[int]] = {}
        self._columns: dict[str, dict[str, list[int]]] = {}

    def take(self, rows: Iterable[int]) -> list[Item]:
        return [self.items[row] for row in sorted(rows)]

    def group(self, match: Match, action: str, rows: Iterable[int], sort: Sort) -> ItemGroup:
        """The group of `rows`, without other projects' items if its corrections are from one."""
        rows = frozenset(rows)
        agreeing = rows & self.corrected_to[action]
        if self._has_projects:
            rows = self.within(scope_of(self.take(agreeing - self.taken)), rows)
        return ItemGroup(match, action, rows, agreeing & rows, sort)

    def within(self, scope: str, rows: Rows) -> Rows:
        """Those of `rows` that a rule of `scope` applies to."""
        if casefold(scope) == GLOBAL:
            return rows
        return frozenset(
            row for row in rows if casefold(self.items[row].project) in ("", casefold(scope))
        )

    @cached_property
    def corrected_to(self) -> dict[str, set[int]]:
        """The rows of the corrections, by action."""
        rows = defaultdict(set)
        for row in self.corrections:
            rows[self.outcomes[row]].add(row)
        return rows

    def count(self, rows: Collection[int]) -> int:
        """`count_units` of corrected rows."""
        units = [self._units[row] for row in rows if row in self._units] if self._units else []
        return len(rows) - len(units) + len(set(units))

    def weights(self, action: str) -> list[int]:
        """How many items each row stands for. One that already had the wanted priority is none."""
        if action not in self._weights:
            wanted, first = action.removeprefix("priority:"), len(self.corrections)
            others = [0 if item.priority == wanted else item.weight for item in self.items[first:]]
            self._weights[action] = [1] * first + others
        return self._weights[action]

    def tally(self, group: ItemGroup, rows: Rows) -> Tally:
        """For `rows`, which are some of the group's."""
        hits = group.agreeing & rows
        total = sum(map(self.weights(group.action).__getitem__, rows))
        return Tally(self.count(hits), total - len(hits))

    def cover(self, group: ItemGroup) -> None:
        """Take a rule's rows. Corrections that went another way may still make a narrower rule."""
        # A call that one rule about edits applies to may need other edits too.
        others = () if group.action == "edit" else group.rows - group.agreeing
        self.taken |= group.agreeing.union(row for row in others if row not in self.corrections)

    def missed(self, group: ItemGroup) -> list[int]:
        """The group's rows that could have been corrected its way, and were not."""
        rows = group.rows - group.agreeing - self.outdated
        return sorted(filter(self.weights(group.action).__getitem__, rows))

    def exceptions(self, rows: Iterable[int]) -> ExceptionCount:
        """Those of the missed `rows` that were kept, restored or corrected another way."""
        against = [row for row in rows if self.outcomes[row] != "seen"]
        corrected = [row for row in against if row in self.corrections]
        kept = sum(self.items[row].weight for row in against) - len(corrected)
        examples = self.take(heapq.nsmallest(_EXAMPLES, against))
        return ExceptionCount(kept + self.count(corrected), tuple(examples))

    @cached_property
    def untouched(self) -> int:
        """How many items were never corrected. A restored one was."""
        uncorrected = self.items[len(self.corrections) :]
        return sum(item.weight for item in uncorrected if item.outcome != "restored")

    @cached_property
    def last_uncorrected(self) -> str:
        return max((item.ts for item in self.items[len(self.corrections) :]), default="")

    def by(self, field: str) -> dict[str, list[int]]:
        """The rows that have a text field, by its folded value."""
        if field not in self._columns:
            spelled = defaultdict(list)
            for row, value in enumerate(map(attrgetter(field), self.items)):
                if value:
                    spelled[value].append(row)
            column = self._columns[field] = {}
            for value, rows in spelled.items():
                column.setdefault(casefold(value), []).extend(rows)
        return self._columns[field]

    def senders_of(self, rows: Iterable[int]) -> Counter[str]:
        return Counter(casefold(self.items[row].sender) for row in rows)

    def matching(self, match: Match) -> Rows:
        """The rows that `match` applies to."""
        rows: Iterable[int] = range(len(self.items))
        senders = self.by("sender")
        if match.sender:
            rows = (row for each in match.senders for row in senders.get(casefold(each), ()))
        elif match.domain:
            rows = (row for each in senders if is_at(each, match.domain) for row in senders[each])
        elif match.subject:
            rows = self.with_subject(match.subject)
            if match == Match(subject=match.subject):
                return frozenset(rows)
        return frozenset(row for row in rows if match.applies_to(self.items[row]))

    @cached_property
    def _subjects(self) -> list[str]:
        return [casefold(item.subject) for item in self.items]

    @cached_property
    def _joined_subjects(self) -> tuple[str, list[int]]:
        """Every folded subject in one text, and where each row's starts."""
        starts = accumulate((len(subject) + 1 for subject in self._subjects), initial=0)
        return "\n".join(self._subjects) + "\n", list(starts)

    def with_subject(self, pattern: str, rows: Iterable[int] | None = None) -> list[int]:
        """The rows whose subject fits. Only those that hold the longest part are tried."""
        subjects, folded = self._subjects, casefold(pattern)
        part = max(folded.split("*"), key=len)
        rows = self._holding(part) if rows is None else rows
        return [row for row in rows if part in subjects[row] and fits(folded, subjects[row])]

    def _holding(self, part: str) -> Iterator[int]:
        """Searching all subjects at once is three times as quick as searching each."""
        (text, starts), end = self._joined_subjects, 0
        while end < starts[-1] and (position := text.find(part, end)) >= 0:
            row = bisect_right(starts, position) - 1
            end = starts[row + 1]
            yield row


def sample(rows: Sequence[int], most: int) -> Sequence[int]:
    """At most `most` of `rows`, spread evenly and the same in every run."""
    if len(rows) <= most:
        return rows
    places = {int(len(rows) * (step * _GOLDEN % 1)) for step in range(most)}
    return [rows[place] for place in sorted(places)]

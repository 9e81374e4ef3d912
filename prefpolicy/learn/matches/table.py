"""The items that are learned from together, as numbered rows, and groups of those rows."""

import heapq
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache, cached_property, partial, reduce
from itertools import accumulate
from operator import attrgetter
from typing import TypeAlias

from prefpolicy.learn.candidate import scope_of
from prefpolicy.learn.domains import domains_of
from prefpolicy.learn.matches.provisos import Proviso, provisos_in
from prefpolicy.learn.odds import Tally
from prefpolicy.learn.threshold import ExceptionCount
from prefpolicy.policy.match import Match, casefold
from prefpolicy.policy.proviso import is_tested, may_explain
from prefpolicy.policy.rule import GLOBAL
from prefpolicy.store.item import Item
from prefpolicy.text.wildcards import fits

Rows: TypeAlias = frozenset[int]

_EXAMPLES = 3
#: Multiples of this fall evenly on 0..1 without falling into step with a periodic export.
_GOLDEN = (5**0.5 - 1) / 2


class Feature(Enum):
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


@dataclass(frozen=True, eq=False)
class ItemGroup:
    """The items that one rule would be about."""

    match: Match
    action: str
    rows: Rows
    #: The rows that were corrected as the rule would have it.
    agreeing: Rows
    feature: Feature = Feature.CALL
    #: What the rule's id is made from, where `match` may change as evidence grows.
    identity: Match | None = None
    #: For a habit that began lately: when it did, and the rows before that. `rows` lacks those.
    since: str = ""
    earlier: Rows = frozenset()
    #: The rows that a proviso may explain. `rows` lacks those too.
    excused: Rows = frozenset()

    @property
    def is_broad(self) -> bool:
        return self.feature is Feature.BROAD

    def only(self, rows: Rows) -> "ItemGroup":
        return replace(self, rows=self.rows & rows, agreeing=self.agreeing & rows)

    def excusing(self, rows: Rows) -> "ItemGroup":
        return replace(self.only(self.rows - rows), excused=rows) if rows else self


class Table:
    """All the mail, or the calls of one tool. A row is an index into `items`."""

    def __init__(
        self,
        corrected: Sequence[Item],
        uncorrected: Sequence[Item],
        *,
        is_mail: bool,
        quotes: Mapping[str, str],
    ) -> None:
        """`quotes` has what a model found in each reason, and the provisos of past rules."""
        self.items = [*corrected, *uncorrected]
        self.is_mail = is_mail
        #: The corrections come first, oldest first.
        self.corrections = range(len(corrected))
        #: The rows of the corrections, by action.
        self.corrected_to = defaultdict[str, set[int]](set)
        for row, item in enumerate(corrected):
            self.corrected_to[item.outcome].add(row)
        #: How many items were never corrected. A restored one was.
        self.untouched = sum(item.weight for item in uncorrected if item.outcome != "restored")
        #: The rows that a rule accounts for. They support no other rule.
        self.taken: set[int] = set()
        #: The rows from before a change of mind. They count neither for a rule nor against it.
        self.outdated: set[int] = set()
        self._quotes = quotes
        self._units = {row: item.unit for row, item in enumerate(corrected) if item.unit}
        self._has_projects = any(map(attrgetter("project"), corrected))
        self._weights: dict[str, list[int]] = {}
        self._sender_weights: dict[str, dict[str, int]] = {}
        self._indexes: dict[str, dict[str, Rows]] = {}

    def items_at(self, rows: Iterable[int]) -> list[Item]:
        return [self.items[row] for row in sorted(rows)]

    def group(
        self, match: Match, action: str, rows: Rows, feature: Feature = Feature.CALL
    ) -> ItemGroup:
        """The group of `rows`, without other projects' items if its corrections are from one."""
        agreeing = rows & self.corrected_to[action]
        group = ItemGroup(match, action, rows, agreeing, feature)
        if not self._has_projects:
            return group
        return group.only(self.within(scope_of(self.items_at(agreeing - self.taken)), rows))

    def take(self, group: ItemGroup) -> None:
        """Take a rule's rows. Corrections that went another way may still make a narrower rule."""
        self.taken |= group.agreeing
        if group.action != "edit":  # A call that needs one edit may need others too.
            self.taken.update(r for r in group.rows - group.agreeing if r not in self.corrections)

    # Counting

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

    def weight(self, action: str, rows: Iterable[int]) -> int:
        return sum(map(self.weights(action).__getitem__, rows))

    def sender_weights(self, action: str) -> dict[str, int]:
        if action not in self._sender_weights:
            weight_of, senders = self.weights(action).__getitem__, self.by("sender").items()
            self._sender_weights[action] = {who: sum(map(weight_of, own)) for who, own in senders}
        return self._sender_weights[action]

    def tally(self, group: ItemGroup, rows: Rows) -> Tally:
        """For `rows`, which are some of the group's."""
        hits = group.agreeing & rows
        return Tally(self.count(hits), self.weight(group.action, rows - hits))

    def missed(self, group: ItemGroup) -> list[int]:
        """The group's rows that could have been corrected its way, and were not."""
        rows = group.rows - group.agreeing - self.outdated
        return sorted(filter(self.weights(group.action).__getitem__, rows))

    def against(self, group: ItemGroup) -> list[int]:
        """The missed rows that were kept, restored or corrected another way."""
        return [row for row in self.missed(group) if self.items[row].outcome != "seen"]

    def exceptions(self, group: ItemGroup) -> ExceptionCount:
        against = self.against(group)
        corrected = [row for row in against if row in self.corrections]
        kept = self.weight(group.action, against) - len(corrected)
        examples = self.items_at(heapq.nsmallest(_EXAMPLES, against))
        return ExceptionCount(kept + self.count(corrected), tuple(examples))

    @cached_property
    def last_uncorrected(self) -> str:
        return max((item.ts for item in self.items[len(self.corrections) :]), default="")

    # Provisos

    @cached_property
    def _provisos(self) -> dict[int, list[Proviso]]:
        corrected = self.items[: len(self.corrections)]
        read = cache(partial(provisos_in, read=self._quotes))
        given = ((row, read(item.text)) for row, item in enumerate(corrected) if item.text)
        return {row: provisos for row, provisos in given if provisos}

    def with_proviso(self, rows: Rows) -> list[int]:
        """Those of `rows` whose reason has a proviso.

        What is typed at an agent may be about that one task, so there it takes two.
        """
        found = sorted(row for row in rows if row in self._provisos) if self._provisos else []
        typed = {row for row in found if self.items[row].source_kind == "conversation"}
        return [row for row in found if row not in typed] if self.count(typed) == 1 else found

    def provisos(self, rows: Rows) -> list[Proviso]:
        """Oldest first."""
        return [each for row in self.with_proviso(rows) for each in self._provisos[row]]

    def explicable(self, group: ItemGroup) -> Rows:
        """The missed rows that a proviso on the group's rule could explain."""
        missed = self.missed(group)
        return Rows(row for row in missed if may_explain(group.action, self.items[row].outcome))

    def explained(self, group: ItemGroup) -> Rows:
        """Those that a proviso in the group's own reasons may explain, if its `match` does not."""
        if all(is_tested(each.clause, group.match) for each in self.provisos(group.agreeing)):
            return Rows()
        rows = self.explicable(group)
        if self.is_mail and (group.match.domain or group.is_broad):
            # What was said of some senders' mail explains nobody else's.
            senders = self.senders_of(self.with_proviso(group.agreeing))
            return Rows(row for row in rows if casefold(self.items[row].sender) in senders)
        return rows

    # Selecting

    def matching(self, match: Match, rows: Rows | None = None) -> Rows:
        """The rows that `match` applies to. The indexes make this quicker than asking each item."""
        wanted = [
            self.by(field).get(casefold(value), frozenset())
            for field in ("source", "kind", "channel", "addressing")
            if (value := getattr(match, field))
        ]
        if match.sender:
            wanted.append(self.sent_by(casefold(match.sender).split("\t")))
        if match.domain:
            wanted.append(self.sent_by(self.senders_at.get(casefold(match.domain), ())))
        if rows is not None:
            wanted.append(rows)
        found: Iterable[int] = range(len(self.items))
        if wanted:
            found = reduce(Rows.intersection, wanted)
        if match.subject:
            pattern, subjects = casefold(match.subject), self._subjects
            part = max(pattern.split("*"), key=len)
            found = [r for r in found if part in subjects[r]] if wanted else self._holding(part)
            if pattern != f"*{part}*":
                found = [row for row in found if fits(pattern, subjects[row])]
        if match.tool or match.arguments or match.where or match.unless:
            found = [row for row in found if match.applies_to(self.items[row])]
        return frozenset(found)

    def within(self, scope: str, rows: Rows) -> Rows:
        """Those of `rows` that a rule of `scope` applies to."""
        if casefold(scope) == GLOBAL:
            return rows
        projects = ("", casefold(scope))
        return frozenset(row for row in rows if casefold(self.items[row].project) in projects)

    def before(self, time: str, rows: Rows) -> Rows:
        return frozenset(row for row in rows if "" < self.items[row].ts < time)

    def by(self, field: str) -> dict[str, Rows]:
        """The rows that have a text field, by its lower-case value."""
        if field not in self._indexes:
            spelled = defaultdict(list)
            for row, value in enumerate(map(attrgetter(field), self.items)):
                if value:
                    spelled[value].append(row)
            index = self._indexes[field] = {}
            for value, rows in spelled.items():
                key = casefold(value)
                index[key] = index[key].union(rows) if key in index else frozenset(rows)
        return self._indexes[field]

    def sent_by(self, senders: Iterable[str]) -> Rows:
        found = list(filter(None, map(self.by("sender").get, senders)))
        return found[0] if len(found) == 1 else Rows().union(*found)

    def senders_of(self, rows: Iterable[int]) -> set[str]:
        return set(map(casefold, {self.items[row].sender for row in rows}))

    @cached_property
    def senders_at(self) -> dict[str, list[str]]:
        """The addresses at or below each domain."""
        found = defaultdict(list)
        for address in self.by("sender"):
            for domain in domains_of(address):
                found[domain].append(address)
        return found

    @cached_property
    def _subjects(self) -> list[str]:
        return [casefold(item.subject) for item in self.items]

    @cached_property
    def _joined_subjects(self) -> tuple[str, list[int]]:
        """Every subject in one text, and where each row's starts."""
        starts = accumulate((len(subject) + 1 for subject in self._subjects), initial=0)
        return "\n".join(self._subjects) + "\n", list(starts)

    def _holding(self, part: str) -> Iterator[int]:
        """The rows whose subject has `part`. One search of all is three times as quick."""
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

"""List the groups of items that a rule could be about."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from prefpolicy.mine.candidate import THRESHOLD, scope_of
from prefpolicy.mine.triage.domains import host_of, organisations
from prefpolicy.mine.triage.index import Index
from prefpolicy.mine.triage.shapes import MOSTLY, Shape, find_shapes
from prefpolicy.mine.triage.tally import Side, Tally
from prefpolicy.policy.match import Match

#: How many shapes are looked at for one action. Each costs a search through all subjects.
MAX_SHAPES = 300
#: Below this share of corrected items, a group is no pattern whatever the rest looks like.
MIN_RATE = 0.2
_NO_SHAPE = Shape("")


class Grouping(Enum):
    SENDER = "sender"
    DOMAIN = "domain"
    SHAPE = "subject"
    SENDER_SHAPE = "sender and subject"
    KIND = "kind"


@dataclass(frozen=True, eq=False)
class Group:
    """A possible rule, and the rows that it hits."""

    grouping: Grouping
    match: Match
    side: Side
    #: The corrections that could support it.
    own: frozenset[int]
    hits: Sequence[int]
    shape: Shape = _NO_SHAPE

    @cached_property
    def tally(self) -> Tally:
        return self.side.tally(self.own, self.hits)

    @cached_property
    def rows(self) -> frozenset[int]:
        return frozenset(self.hits)

    @cached_property
    def exceptions(self) -> int:
        return self.side.count_exceptions(self.side.exceptions(self.hits))

    @cached_property
    def untouched(self) -> int:
        return self.side.index.untouched_among(self.hits)

    @property
    def spans_senders(self) -> bool:
        return not self.match.sender

    @property
    def promising(self) -> bool:
        """Whether it could qualify at all."""
        return self.tally.rate >= MIN_RATE and self.tally.count > self.exceptions


class Choice(NamedTuple):
    """A group, judged on some of its rows."""

    group: Group
    rows: frozenset[int]
    #: The corrections among those rows.
    support: frozenset[int]
    tally: Tally


def find_groups(side: Side, free: set[int], shapes: Sequence[Shape] | None) -> list[Group]:
    """Every group with three or more of the corrections in `free`, most trusted first."""
    if side.index.count(free) < THRESHOLD:
        return []
    finder = _Finder(side, free)
    if shapes is None:
        subjects = Counter(side.index.items[row].subject for row in finder.rows)
        shapes = find_shapes(subjects, MAX_SHAPES)
    return [*finder.senders(), *finder.domains(), *finder.shapes(shapes), *finder.kinds()]


class _Finder:
    def __init__(self, side: Side, free: set[int]) -> None:
        self.side = side
        self.index: Index = side.index
        self.free = free
        self.rows = sorted(free)
        self.by_sender = self.index.split(self.rows, "sender")

    def senders(self) -> Iterator[Group]:
        for sender, rows in _enough(self.by_sender):
            hits = self.index.senders[sender]
            if self.index.has_projects or len(rows) >= MIN_RATE * (
                len(rows) + self.side.weigh(hits)
            ):
                match = Match(sender=self.index.items[rows[0]].sender)
                yield from self._group(Grouping.SENDER, match, hits)

    def domains(self) -> Iterator[Group]:
        senders = Counter(filter(None, map(host_of, self.by_sender)))
        if senders.total() < 2:
            return
        domains: Counter[str] = Counter()
        for host, count in senders.items():
            domains.update(dict.fromkeys(organisations(host), count))
        narrowest_first = sorted(domains, key=lambda domain: -domain.count("."))
        for match in (Match(domain=domain) for domain in narrowest_first if domains[domain] > 1):
            yield from self._group(Grouping.DOMAIN, match, self.index.hits(match))

    def shapes(self, shapes: Sequence[Shape]) -> Iterator[Group]:
        for shape in shapes:
            match = Match(subject=shape.pattern)
            hits = self.index.hits(match)
            by_sender = self.index.split(sorted(self.free.intersection(hits)), "sender")
            if len(by_sender) > 1 or "" in by_sender:
                yield from self._group(Grouping.SHAPE, match, hits, shape)
            yield from self._within_senders(shape, hits, by_sender)

    def _within_senders(
        self, shape: Shape, hits: Sequence[int], by_sender: Mapping[str, list[int]]
    ) -> Iterator[Group]:
        """The shape within each sender whose other mail went another way."""
        often = list(_enough(by_sender))
        shaped = frozenset(hits if often else ())
        for sender, rows in often:
            everything = self.index.senders[sender]
            part = list(shaped.intersection(everything))
            misses = self.side.weigh(part)
            kept_apart = misses < self.side.weigh(everything)
            nearly_all = len(rows) >= MOSTLY * len(self.by_sender[sender])
            if len(rows) > misses / 2 and (kept_apart or (nearly_all and shape.is_template)):
                match = Match(sender=self.index.items[rows[0]].sender, subject=shape.pattern)
                yield from self._group(Grouping.SENDER_SHAPE, match, part, shape)

    def kinds(self) -> Iterator[Group]:
        for kind, rows in _enough(self.index.split(self.rows, "kind")):
            by_source = self.index.kinds[kind]
            for source, own in self.index.split(rows, "source").items():
                first = self.index.items[own[0]]
                if source or len(by_source) == 1:
                    match = Match(source=first.source, kind=first.kind)
                    yield from self._group(Grouping.KIND, match, by_source[source])

    def _group(
        self, grouping: Grouping, match: Match, hits: Sequence[int], shape: Shape = _NO_SHAPE
    ) -> Iterable[Group]:
        own = frozenset(self.free.intersection(hits))
        if self.index.count(own) < THRESHOLD:
            return []
        if self.index.has_projects:
            hits = self.index.within(scope_of(self.index.take(own)), hits)
        return [Group(grouping, match, self.side, own, hits, shape)]


def _enough(rows_by_value: Mapping[str, list[int]]) -> Iterator[tuple[str, list[int]]]:
    return (
        (value, rows) for value, rows in rows_by_value.items() if value and len(rows) >= THRESHOLD
    )

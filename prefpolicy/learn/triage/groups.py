"""List the groups of items that a rule could be about."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from prefpolicy.learn.candidate import THRESHOLD, scope_of
from prefpolicy.learn.domains import host_of, organisations
from prefpolicy.learn.threshold import outweighs
from prefpolicy.learn.triage.counts import ActionCounts, Tally
from prefpolicy.learn.triage.index import Index
from prefpolicy.learn.triage.shapes import MOSTLY, Shape, find_shapes
from prefpolicy.policy.match import Match

#: How many shapes are looked at for one action. Each costs a search through all subjects.
_MAX_SHAPES = 300
#: Below this share of corrected items, a group is no pattern whatever the rest looks like.
MIN_RATE = 0.2
RARE = "too few of its items were corrected"
#: This many corrections are enough to tell a pattern from noise.
ENOUGH_TO_TELL = 8
_NO_SHAPE = Shape("")


class Grouping(Enum):
    SENDER = "sender"
    DOMAIN = "domain"
    CHANNEL = "chat channel"
    SHAPE = "subject"
    SENDER_PART = "sender and subject, channel or addressing"
    KIND = "kind, addressing or mail folder"


@dataclass(frozen=True, eq=False)
class Group:
    """A possible rule, and the rows that it hits."""

    grouping: Grouping
    match: Match
    counts: ActionCounts
    #: The unexplained corrections among its hits.
    own: frozenset[int]
    hits: Sequence[int]
    shape: Shape = _NO_SHAPE

    @cached_property
    def tally(self) -> Tally:
        return self.counts.tally(self.own, self.hits)

    @cached_property
    def rows(self) -> frozenset[int]:
        return frozenset(self.hits)

    @cached_property
    def exceptions(self) -> int:
        return self.counts.exceptions(self.hits).units

    @cached_property
    def untouched(self) -> int:
        return self.counts.index.untouched_among(self.hits)

    @property
    def spans_senders(self) -> bool:
        return not self.match.sender

    @property
    def promising(self) -> bool:
        """Whether it could qualify at all."""
        return self.tally.rate >= MIN_RATE and outweighs(self.tally.corrections, self.exceptions)

    def within(self, rows: frozenset[int]) -> "Subgroup":
        support = self.own & rows
        return Subgroup(self, rows, support, self.counts.tally(support, rows))


class Subgroup(NamedTuple):
    """Some of a group's rows, such as those that no other group has taken."""

    group: Group
    rows: frozenset[int]
    #: The corrections among those rows.
    support: frozenset[int]
    tally: Tally


def find_groups(
    counts: ActionCounts, unexplained: set[int], shapes: Sequence[Shape] | None
) -> list[Group]:
    """Every group with three or more of the corrections in `unexplained`, most trusted first."""
    if counts.index.count(unexplained) < THRESHOLD:
        return []
    finder = _Finder(counts, unexplained)
    if shapes is None:
        subjects = Counter(counts.index.items[row].subject for row in finder.rows)
        shapes = find_shapes(subjects, _MAX_SHAPES)
    return [
        *finder.senders(),
        *finder.domains(),
        *finder.channels(),
        *finder.shapes(shapes),
        *finder.kinds("addressing"),
        *finder.kinds("kind"),
    ]


class _Finder:
    def __init__(self, counts: ActionCounts, unexplained: set[int]) -> None:
        self.counts = counts
        self.index: Index = counts.index
        self.unexplained = unexplained
        self.rows = sorted(unexplained)
        self.by_sender = self.index.split(self.rows, "sender")
        self.addresses = {a for person in self.by_sender for a in person.split("\t")}

    def senders(self) -> Iterator[Group]:
        for sender, rows in _enough(self.by_sender):
            match, hits = Match(sender=self.index.person(rows[0])), self.index.senders[sender]
            yield from self._group(Grouping.SENDER, match, hits)
            yield from self._parts("addressing", match, hits)
            yield from self._parts("channel", match, hits)

    def _parts(self, field: str, match: Match, hits: Sequence[int]) -> Iterator[Group]:
        """Each value of `field` within a sender whose other mail went another way."""
        if self.index.having(field):
            misses = self.counts.misses(hits)
            for _, part in _enough(self.index.split(hits, field)):
                if self.counts.misses(part) < misses:
                    narrower = self._narrowed(match, field, part)
                    yield from self._group(Grouping.SENDER_PART, narrower, part)

    def channels(self) -> Iterator[Group]:
        """A chat channel has a topic, as a list has. A folder can hold anything, as a kind can."""
        for _, hits in _enough(self.index.having("channel")):
            is_chat = self.index.items[hits[0]].source not in ("", "email", "mail")
            if is_chat or len(hits) < len(self.index.items):
                grouping = Grouping.CHANNEL if is_chat else Grouping.KIND
                yield from self._group(grouping, self._narrowed(Match(), "channel", hits), hits)

    def domains(self) -> Iterator[Group]:
        senders = Counter(filter(None, map(host_of, self.addresses)))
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
            by_sender = self.index.split(sorted(self.unexplained.intersection(hits)), "sender")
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
            misses = self.counts.misses(part)
            kept_apart = misses < self.counts.misses(everything)
            nearly_all = len(rows) >= MOSTLY * len(self.by_sender[sender])
            if len(rows) > misses / 2 and (kept_apart or (nearly_all and shape.is_template)):
                match = Match(sender=self.index.person(rows[0]), subject=shape.pattern)
                yield from self._group(Grouping.SENDER_PART, match, part, shape)

    def kinds(self, field: str) -> Iterator[Group]:
        """Each value of `field` within a source. Addressing means the same in every source."""
        for value, rows in _enough(self.index.having(field)):
            if field == "addressing" and len(rows) == len(self.index.items):
                continue
            match, by_source = (
                self._narrowed(Match(), field, rows),
                self.index.by_source(field, value),
            )
            for source, hits in by_source.items():
                if source or len(by_source) == 1:
                    yield from self._group(
                        Grouping.KIND, self._narrowed(match, "source", hits), hits
                    )
            if field == "addressing" and len(by_source) > 1:
                yield from self._group(Grouping.KIND, match, rows)

    def _narrowed(self, match: Match, field: str, rows: Sequence[int]) -> Match:
        """`match` with the value of `field` that `rows` share."""
        return replace(match, **{field: getattr(self.index.items[rows[0]], field)})

    def _group(
        self, grouping: Grouping, match: Match, hits: Sequence[int], shape: Shape = _NO_SHAPE
    ) -> Iterable[Group]:
        own = frozenset(self.unexplained.intersection(hits))
        if self.index.count(own) < THRESHOLD:
            return []
        if self.index.has_projects:
            hits = self.index.within(scope_of(self.index.take(own)), hits)
        return [Group(grouping, match, self.counts, own, hits, shape)]


def _enough(rows_by_value: Mapping[str, list[int]]) -> Iterator[tuple[str, list[int]]]:
    return (
        (value, rows) for value, rows in rows_by_value.items() if value and len(rows) >= THRESHOLD
    )

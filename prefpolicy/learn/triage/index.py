"""The evidence as numbered rows, arranged so that a match's hits are found without a full pass."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate, compress
from operator import attrgetter

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.policy.match import Match, fits, fold
from prefpolicy.policy.rule import GLOBAL, TRIAGE
from prefpolicy.store.item import Evidence, Item

#: No real host name has more labels.
_MAX_LABELS = 127
#: Multiples of this fall evenly on 0..1 without falling into step with a periodic export.
_GOLDEN = (5**0.5 - 1) / 2


class Index:
    """A row is a place in `items`. The corrections come first, oldest first."""

    def __init__(self, evidence: Evidence) -> None:
        corrections = [item for item in evidence.corrected if item.outcome in TRIAGE]
        # Approved tool calls and chat say nothing about how often mail is corrected.
        self.items = corrections + [
            item
            for item in evidence.uncorrected
            if item.sender or (not item.tool and (item.subject or item.kind))
        ]
        #: The number of corrections, and so the first uncorrected row.
        self.corrected = len(corrections)
        self.has_projects = any(item.project for item in corrections)
        self.outcomes: list[str] = [item.outcome for item in self.items]
        self.weights = [item.weight for item in self.items]
        self._units = [item.unit or item.id for item in corrections]
        bulk = {unit for unit, size in Counter(self._units).items() if size > 1}
        self._bulk_rows = {row for row, unit in enumerate(self._units) if unit in bulk}
        self._columns: dict[str, list[str]] = {}
        self._splits: dict[object, dict[str, list[int]]] = {}
        self._addresses = self.senders = self.split(range(len(self.items)), "sender")
        self._people = _people(self.items)
        if self._people:
            # From here on, all the senders that are one person count as one sender.
            self._columns["sender"] = [fold(self.person(row)) for row in range(len(self.items))]
            self.senders = self.split(range(len(self.items)), "sender")

    def person(self, row: int) -> str:
        """The `Match.sender` for whoever sent this item."""
        sender = self.items[row].sender
        return self._people.get(fold(sender), sender) if self._people else sender

    def count(self, rows: Collection[int]) -> int:
        """`count_units` of corrected rows."""
        bulk = self._bulk_rows.intersection(rows) if self._bulk_rows else ()
        return len(rows) - len(bulk) + len({self._units[row] for row in bulk})

    def take(self, rows: Iterable[int]) -> list[Item]:
        return [self.items[row] for row in sorted(rows)]

    def column(self, field: str) -> list[str]:
        """One field of every item, folded."""
        if field not in self._columns:
            # Values repeat, and equal ones that share a string are quick to look up.
            self._columns[field] = list(map(cache(fold), map(attrgetter(field), self.items)))
        return self._columns[field]

    def split(self, rows: Iterable[int], field: str) -> dict[str, list[int]]:
        """`rows` by the folded value of one of their fields."""
        column = self.column(field)
        parts = defaultdict(list)
        for row in rows:
            parts[column[row]].append(row)
        return dict(parts)

    def senders_of(self, rows: Iterable[int]) -> Counter[str]:
        """How many of `rows` each sender has."""
        return Counter(map(self.column("sender").__getitem__, rows))

    def hits(self, match: Match) -> Sequence[int]:
        """The rows that `match.applies_to`, in no order."""
        rows: Sequence[int]
        if match.sender:
            senders = list(dict.fromkeys(map(fold, match.senders)))
            rows = [row for sender in senders for row in self._addresses.get(sender, ())]
        elif match.domain:
            senders = self._senders_by_domain.get(fold(match.domain), [])
            rows = [row for sender in senders for row in self._addresses[sender]]
        elif match.subject:
            rows = list(self._with_subject(fold(match.subject)))
        else:
            return [row for row, item in enumerate(self.items) if match.applies_to(item)]
        if len(match.as_dict()) == 1:
            return rows
        return [row for row in rows if match.applies_to(self.items[row])]

    def within(self, scope: str, rows: Sequence[int]) -> Sequence[int]:
        """Those of `rows` that a rule of `scope` applies to."""
        if scope.casefold() == GLOBAL:
            return rows
        projects, covered = self.column("project"), ("", fold(scope))
        return [row for row in rows if projects[row] in covered]

    def untouched_among(self, rows: Iterable[int]) -> int:
        """How many of the items were never corrected. A restored one was."""
        outcomes, weights = self.outcomes, self.weights
        return sum(weights[row] for row in rows if outcomes[row] in ("kept", "seen"))

    @cached_property
    def untouched(self) -> int:
        return self.untouched_among(range(self.corrected, len(self.items)))

    @cached_property
    def has_seen(self) -> bool:
        """Whether the export lists items on which the person did nothing at all."""
        return "seen" in self.outcomes

    @cached_property
    def regular_senders(self) -> int:
        """How many senders have enough items to make a group."""
        weight = self.weights.__getitem__
        return sum(
            sum(map(weight, rows[:THRESHOLD])) >= THRESHOLD for rows in self.senders.values()
        )

    @cached_property
    def times(self) -> list[str]:
        return [item.ts for item in self.items]

    def having(self, field: str) -> dict[str, list[int]]:
        """The rows that have this field, by its folded value."""
        if field not in self._splits:
            filled = compress(range(len(self.items)), map(attrgetter(field), self.items))
            self._splits[field] = self.split(rows, field) if (rows := list(filled)) else {}
        return self._splits[field]

    def by_source(self, field: str, value: str) -> dict[str, list[int]]:
        if (field, value) not in self._splits:
            self._splits[field, value] = self.split(self.having(field)[value], "source")
        return self._splits[field, value]

    @cached_property
    def _senders_by_domain(self) -> dict[str, list[str]]:
        """Each sender under its host and under every domain above that."""
        at_host, found = defaultdict(list), defaultdict[str, list[str]](list)
        for sender in self._addresses:
            if "@" in sender:
                at_host[sender.rpartition("@")[2]].append(sender)
        for host, senders in at_host.items():
            labels = host.split(".")[-_MAX_LABELS:]
            for start in range(len(labels)):
                found[".".join(labels[start:])] += senders
        return found

    @cached_property
    def _subjects(self) -> tuple[str, list[int]]:
        """Every folded subject in one text, and where each row's starts."""
        subjects = [fold(item.subject) for item in self.items]
        starts = accumulate((len(subject) + 1 for subject in subjects), initial=0)
        return "\n".join(subjects), list(starts)

    def _with_subject(self, pattern: str) -> Iterator[int]:
        """Search the joined subjects for the pattern's longest literal, and try only those rows."""
        text, starts = self._subjects
        literal = max(pattern.split("*"), key=len)
        literal_is_enough = pattern == f"*{literal}*"
        position = text.find(literal) if self.items else -1
        while position >= 0:
            row = bisect_right(starts, position) - 1
            end = starts[row + 1]
            if literal_is_enough or fits(pattern, text[starts[row] : end - 1]):
                yield row
            position = text.find(literal, end)


def _people(items: Sequence[Item]) -> dict[str, str]:
    """For each folded sender that is linked to others: all of them, as `Match.sender`."""
    links = dict.fromkeys(filter(None, map(attrgetter("linked"), items)))
    latest = {fold(sender): link for link in links for sender in link.split("\t")}
    return {
        sender: "\t".join(each for each in link.split("\t") if latest[fold(each)] == link)
        for sender, link in latest.items()
    }


def spread(total: int, most: int) -> Sequence[int]:
    """At most `most` numbers below `total`, spread evenly."""
    if total <= most:
        return range(total)
    return sorted({int(total * (step * _GOLDEN % 1)) for step in range(most)})

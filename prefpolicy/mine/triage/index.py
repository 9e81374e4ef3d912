"""The evidence, arranged so that what a match hits is found without a pass over all of it."""

from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from operator import attrgetter

from prefpolicy.evidence.digest import Memo
from prefpolicy.evidence.item import Evidence, Item
from prefpolicy.mine.candidate import THRESHOLD
from prefpolicy.mine.triage.wording import ACTIONS
from prefpolicy.policy.match import Match, fits, fold
from prefpolicy.policy.rule import GLOBAL

_MAX_LABELS = 127


def _shared_units(items: Sequence[Item]) -> dict[int, str]:
    units = [item.unit or item.id for item in items]
    sizes = Counter(units)
    if len(sizes) == len(units):
        return {}
    return {row: unit for row, unit in enumerate(units) if sizes[unit] > 1}


class Index:
    """Items are known by their row: the corrections come first, oldest first."""

    def __init__(self, evidence: Evidence) -> None:
        self.items: list[Item] = [item for item in evidence.corrected if item.outcome in ACTIONS]
        self.corrected = len(self.items)
        #: By row, the unit of each correction that shares it with another.
        self._units = _shared_units(self.items)
        self._bulk_rows = set(self._units)
        self.has_projects = any(map(attrgetter("project"), self.items))
        # Approved tool calls and chat say nothing about how often mail is corrected.
        self.items += [
            item
            for item in evidence.uncorrected
            if item.sender or (not item.tool and (item.subject or item.kind))
        ]
        self.outcomes: list[str] = list(map(attrgetter("outcome"), self.items))
        self.weights: list[int] = list(map(attrgetter("weight"), self.items))
        self._columns: dict[str, list[str]] = {}
        # Packed, because a list's numbers would be strewn over memory, and these are read often.
        by_sender = self.split(range(len(self.items)), "sender")
        self.senders = {sender: array("l", rows) for sender, rows in by_sender.items()}

    def count(self, rows: Collection[int]) -> int:
        """`count_units` of corrected rows."""
        if not self._units:
            return len(rows)
        shared = self._bulk_rows.intersection(rows)
        return len(rows) - len(shared) + len(set(map(self._units.__getitem__, shared)))

    def take(self, rows: Iterable[int]) -> tuple[Item, ...]:
        return tuple(map(self.items.__getitem__, sorted(rows)))

    def column(self, field: str) -> list[str]:
        """One field of every item, folded."""
        if field not in self._columns:
            self._columns[field] = Memo(fold).column(map(attrgetter(field), self.items))
        return self._columns[field]

    def split(self, rows: Iterable[int], field: str) -> dict[str, list[int]]:
        """`rows` by the folded value of one of their fields."""
        column = self.column(field)
        parts = defaultdict(list)
        for row in rows:
            parts[column[row]].append(row)
        return dict(parts)

    def senders_of(self, rows: Iterable[int]) -> set[str]:
        return set(map(self.column("sender").__getitem__, rows))

    def hits(self, match: Match) -> Sequence[int]:
        """The rows that `match.applies_to`, in no order."""
        lookups: dict[str, Callable[[str], Sequence[int]]] = {
            "sender": lambda sender: self.senders.get(sender, ()),
            "domain": self._at_domain,
            "subject": lambda pattern: list(self._with_subject(pattern)),
            "kind": lambda kind: [
                row for rows in self.kinds.get(kind, {}).values() for row in rows
            ],
        }
        conditions = match.as_dict()
        name = next((name for name in lookups if name in conditions), "")
        rows = lookups[name](fold(conditions[name])) if name else range(len(self.items))
        if name and len(conditions) == 1:
            return rows
        return [row for row in rows if match.applies_to(self.items[row])]

    def within(self, scope: str, rows: Sequence[int]) -> Sequence[int]:
        """Those of `rows` that a rule of `scope` speaks for."""
        if scope.casefold() == GLOBAL:
            return rows
        projects, covered = self.column("project"), ("", fold(scope))
        return [row for row in rows if projects[row] in covered]

    def untouched_among(self, rows: Iterable[int]) -> int:
        """How many of the items were never corrected, not even by mistake."""
        outcomes, weights = self.outcomes, self.weights
        return sum(weights[row] for row in rows if outcomes[row] in ("kept", "seen"))

    @cached_property
    def untouched(self) -> int:
        return self.untouched_among(range(self.corrected, len(self.items)))

    @cached_property
    def has_seen(self) -> bool:
        return "seen" in self.outcomes

    @cached_property
    def regular_senders(self) -> int:
        """How many senders have enough items to make a group."""
        weight = self.weights.__getitem__
        return sum(
            sum(map(weight, rows[:THRESHOLD])) >= THRESHOLD for rows in self.senders.values()
        )

    @cached_property
    def kinds(self) -> dict[str, dict[str, list[int]]]:
        """The rows by kind and then by source."""
        kinds = self.split(range(len(self.items)), "kind")
        return {kind: self.split(rows, "source") for kind, rows in kinds.items()}

    @cached_property
    def _senders_under(self) -> dict[str, list[str]]:
        at_host, under = defaultdict(list), defaultdict[str, list[str]](list)
        for sender in self.senders:
            if "@" in sender:
                at_host[sender.rpartition("@")[2]].append(sender)
        for host, senders in at_host.items():
            labels = host.split(".")[-_MAX_LABELS:]
            for start in range(len(labels)):
                under[".".join(labels[start:])] += senders
        return under

    def _at_domain(self, domain: str) -> Sequence[int]:
        rows = array("l")
        for sender in self._senders_under.get(domain, ()):
            rows += self.senders[sender]
        return rows

    @cached_property
    def _subjects(self) -> tuple[str, list[int]]:
        """Every folded subject in one text, and where each row's starts."""
        subjects = list(map(fold, map(attrgetter("subject"), self.items)))
        starts = accumulate((len(subject) + 1 for subject in subjects), initial=0)
        return "\n".join(subjects), list(starts)

    def _with_subject(self, pattern: str) -> Iterator[int]:
        """Only the subjects that hold the pattern's rarest literal are tried."""
        text, starts = self._subjects
        literals = [each for each in pattern.split("*") if each] or [""]
        literal = min(literals, key=text.count) if literals[1:] else literals[0]
        literal_is_enough = pattern == f"*{literal}*"
        position = text.find(literal) if self.items else -1
        while position >= 0:
            row = bisect_right(starts, position) - 1
            end = starts[row + 1]
            if literal_is_enough or fits(pattern, text[starts[row] : end - 1]):
                yield row
            position = text.find(literal, end)

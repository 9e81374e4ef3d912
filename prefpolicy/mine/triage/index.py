"""The evidence, arranged so that what a match hits is found without a pass over all of it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from operator import attrgetter

from prefpolicy.evidence.item import Evidence, Item
from prefpolicy.mine.candidate import THRESHOLD
from prefpolicy.mine.triage.wording import ACTIONS
from prefpolicy.policy.match import Match, fits, fold
from prefpolicy.policy.rule import GLOBAL

_DIGITS = b"0123456789"


def _skeleton(text: str) -> bytes:
    """Folded `text` without digits. A literal's skeleton is in that of any text that holds it."""
    return text.encode(errors="replace").translate(None, _DIGITS)


class Index:
    """Items are known by their row: the corrections come first, oldest first."""

    def __init__(self, evidence: Evidence) -> None:
        self.items: list[Item] = [item for item in evidence.corrected if item.outcome in ACTIONS]
        self.corrected = len(self.items)
        self.units = [item.unit or item.id for item in self.items]
        # Approved tool calls and chat say nothing about how often mail is corrected.
        self.items += [
            item
            for item in evidence.uncorrected
            if item.sender or (not item.tool and (item.subject or item.kind))
        ]
        self.senders = self._rows_by("sender")

    def count(self, rows: Iterable[int]) -> int:
        """`count_units` of corrected rows."""
        return len(set(map(self.units.__getitem__, rows)))

    def take(self, rows: Iterable[int]) -> tuple[Item, ...]:
        return tuple(map(self.items.__getitem__, sorted(rows)))

    def senders_of(self, rows: Iterable[int]) -> set[str]:
        return set(map(fold, {self.items[row].sender for row in rows}))

    def hits(self, match: Match) -> Sequence[int]:
        """The rows that `match.applies_to`, in no order."""
        lookups: dict[str, Callable[[str], Sequence[int]]] = {
            "sender": lambda sender: self.senders.get(sender, ()),
            "domain": self._at_domain,
            "subject": self._with_subject,
            "kind": lambda kind: self.kinds.get(kind, ()),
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
        covered = ("", scope.casefold())
        return [row for row in rows if self.items[row].project.casefold() in covered]

    def split(self, rows: Iterable[int], field: str) -> dict[str, list[int]]:
        """`rows` by the folded value of one of their fields."""
        rows = list(rows)
        return _group(rows, map(attrgetter(field), map(self.items.__getitem__, rows)))

    @cached_property
    def untouched(self) -> int:
        """How many items were never corrected, not even by mistake."""
        uncorrected = self.items[self.corrected :]
        return sum(item.weight for item in uncorrected if item.outcome != "restored")

    @cached_property
    def has_seen(self) -> bool:
        return any(item.outcome == "seen" for item in self.items)

    @cached_property
    def regular_senders(self) -> int:
        """How many senders have enough items to make a group."""
        return sum(
            len(rows) >= THRESHOLD or sum(self.items[row].weight for row in rows) >= THRESHOLD
            for rows in self.senders.values()
        )

    @cached_property
    def kinds(self) -> dict[str, list[int]]:
        return self._rows_by("kind")

    @cached_property
    def hosts(self) -> dict[str, list[int]]:
        hosts: dict[str, list[int]] = defaultdict(list)
        for sender, rows in self.senders.items():
            _, at, host = sender.rpartition("@")
            if at:
                hosts[host] += rows
        return hosts

    def _rows_by(self, field: str) -> dict[str, list[int]]:
        return _group(range(len(self.items)), map(attrgetter(field), self.items))

    @cached_property
    def _hosts_under(self) -> dict[str, list[str]]:
        under = defaultdict(list)
        for host in self.hosts:
            labels = host.split(".")
            for start in range(max(0, len(labels) - 127), len(labels)):
                under[".".join(labels[start:])].append(host)
        return under

    def _at_domain(self, domain: str) -> list[int]:
        return [row for host in self._hosts_under.get(domain, ()) for row in self.hosts[host]]

    @cached_property
    def _subjects(self) -> "_SubjectSearch":
        return _SubjectSearch(self._rows_by("subject"))

    def _with_subject(self, pattern: str) -> list[int]:
        return self._subjects.rows(pattern)


def _group(rows: Iterable[int], values: Iterable[str]) -> dict[str, list[int]]:
    spelled: dict[str, list[int]] = defaultdict(list)
    for row, value in zip(rows, values, strict=True):
        spelled[value].append(row)
    folded: dict[str, list[int]] = {}
    for value, members in spelled.items():
        known = folded.setdefault(fold(value), members)
        if known is not members:
            known += members
    return folded


class _SubjectSearch:
    """Looks for a pattern's longest literal in one text that holds every distinct skeleton."""

    def __init__(self, rows: dict[str, list[int]]) -> None:
        self._rows = rows
        alike: dict[bytes, list[str]] = defaultdict(list)
        for subject in rows:
            alike[_skeleton(subject)].append(subject)
        self._alike = list(alike.values())
        self._text = b"\n".join(alike)
        self._starts = list(accumulate((len(skeleton) + 1 for skeleton in alike), initial=0))

    def rows(self, pattern: str) -> list[int]:
        literal = max(map(_skeleton, pattern.split("*")), key=len)
        found: list[int] = []
        position = self._text.find(literal)
        while position >= 0 and self._alike:
            number = bisect_right(self._starts, position) - 1
            for subject in self._alike[number]:
                if fits(pattern, subject):
                    found += self._rows[subject]
            position = self._text.find(literal, self._starts[number + 1])
        return found

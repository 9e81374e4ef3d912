"""Corrections by calendar week."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

from prefpolicy.evidence.item import Item
from prefpolicy.report.coverage import Span
from prefpolicy.report.figures import WEEK
from prefpolicy.report.periods import moment

MOST_WEEKS = 52


@dataclass(frozen=True)
class Calendar:
    """The weeks that a report draws: up to a year, ending with the evidence."""

    mondays: tuple[date, ...] = ()

    @classmethod
    def over(cls, span: Span) -> "Calendar":
        if not span.first:
            return cls()
        first, last = (_monday(date.fromisoformat(each[:10])) for each in span)
        count = min((last - first).days // WEEK + 1, MOST_WEEKS)
        return cls(tuple(last - timedelta(weeks=back) for back in reversed(range(count))))

    def position(self, when: str) -> float:
        """How many weeks after the first Monday a day is. It may lie outside the calendar."""
        return (date.fromisoformat(when[:10]) - self.mondays[0]).days / WEEK

    def count(self, items: Iterable[Item]) -> tuple[int, ...]:
        """The distinct corrections in each week."""
        if not self.mondays:
            return ()
        units: list[set[str]] = [set() for _ in self.mondays]
        for item in items:
            if moment(item) and 0 <= (week := self.position(item.ts)) < len(units):
                units[int(week)].add(item.unit or item.id)
        return tuple(map(len, units))


def _monday(day: date) -> date:
    return day - timedelta(days=day.weekday())

"""The geometry of a bar chart by week, in percent, so that a page can draw it at any size."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from math import ceil, floor
from typing import NamedTuple, TypeAlias

from prefpolicy.measure.report.coverage import Calendar
from prefpolicy.measure.report.report import RuleReport

_MOST_TICKS = 5
#: Merges closer than this share of the width have their labels stacked.
_LABEL_WIDTH = 7
#: More merges than this in one week share a mark.
_MOST_APART = 3

Numbered: TypeAlias = Sequence[tuple[int, RuleReport]]


class Bar(NamedTuple):
    monday: date
    total: int
    #: How many of them are drawn in the strong colour.
    part: int


class Mark(NamedTuple):
    """Where one or more rules took effect."""

    left: float
    rules: Numbered
    #: It lies outside the weeks drawn, and is held at the edge.
    outside: bool
    level: int


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    #: The count at the top of the chart.
    top: int
    ticks: list[tuple[float, date]]
    marks: list[Mark]

    @property
    def levels(self) -> int:
        return max((mark.level + 1 for mark in self.marks), default=0)


def chart(
    calendar: Calendar,
    weekly: Sequence[int],
    part: Sequence[int],
    rules: Numbered,
) -> Chart | None:
    weeks = len(calendar.mondays)
    if not weeks:
        return None
    return Chart(
        list(map(Bar, calendar.mondays, weekly, part)),
        max(*weekly, 1),
        [
            (100 * week / weeks, calendar.mondays[week])
            for week in range(0, ceil(weeks * 0.88), ceil(weeks / _MOST_TICKS))
        ],
        _marks(calendar, rules),
    )


def _marks(calendar: Calendar, rules: Numbered) -> list[Mark]:
    weeks = len(calendar.mondays)
    by_week: dict[int, list[tuple[int, RuleReport]]] = defaultdict(list)
    for number, each in sorted(rules, key=lambda pair: (pair[1].since, pair[0])):
        by_week[min(max(floor(calendar.position(each.since)), -1), weeks)].append((number, each))
    marks = []
    ends: list[float] = []
    for merged in by_week.values():
        for shared in [merged] if len(merged) > _MOST_APART else [[pair] for pair in merged]:
            exact = 100 * calendar.position(shared[0][1].since) / weeks
            left = min(max(exact, 0), 100)
            level = next((at for at, end in enumerate(ends) if end <= left), len(ends))
            ends[level : level + 1] = [left + _LABEL_WIDTH]
            marks.append(Mark(left, shared, left != exact, level))
    return marks

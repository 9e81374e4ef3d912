"""A report as one web page that runs no script and loads nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from math import ceil, floor
from typing import NamedTuple, TypeAlias

import jinja2

from prefpolicy.measure.report.coverage import Calendar
from prefpolicy.measure.report.report import Report, RuleReport
from prefpolicy.measure.report.views import labels
from prefpolicy.proposals.plan.examples import quote_examples, record_name
from prefpolicy.store.item import Item, total_weight
from prefpolicy.text.safe import plural, printable

#: How many items of each kind are quoted for a rule, newest first.
_MOST_QUOTED = 20
_MOST_TICKS = 5
#: Merges closer than this share of the width have their labels stacked.
_LABEL_WIDTH = 7
#: More merges than this in one week share a mark.
_MOST_APART = 3

Numbered: TypeAlias = Sequence[tuple[int, RuleReport]]


class Quotes(NamedTuple):
    title: str
    #: Each item's heading, the lines under it, and where its row is.
    shown: list[tuple[str, str, str]]
    total: int


def as_page(report: Report, *, quote_evidence: bool = True) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=_inert,
    )
    environment.filters["day"] = _day
    environment.globals.update(
        labels=labels, chart=chart, plural=plural, quotes=_quotes, evidence_of=_evidence
    )
    numbered = list(enumerate(report.rules, 1))
    template = environment.get_template("report.html")
    return template.render(report=report, rules=numbered, quote_evidence=quote_evidence)


def _inert(value: object) -> object:
    """Neutralise the characters that reorder or hide text, which HTML escaping keeps."""
    return printable(value) if type(value) is str else value


def _day(day: date | str, year: bool = True) -> str:
    day = date.fromisoformat(day[:10]) if isinstance(day, str) else day
    return f"{day.day} {day:%b}" + (f" {day.year}" if year else "")


def _evidence(each: RuleReport) -> list[Quotes]:
    corrections, against = each.periods.corrections, each.periods.against
    groups = {
        "Against it, since": against.after,
        "Corrections since": corrections.after,
        "Corrections before": corrections.before,
        "Against it, before": against.before,
        "With no date": corrections.undated + against.undated,
    }
    return [_quotes(title, items, each.rule.text) for title, items in groups.items() if items]


def _quotes(title: str, items: Sequence[Item], rule_text: str) -> Quotes:
    shown = []
    for item in sorted(items, key=lambda item: item.ts, reverse=True)[:_MOST_QUOTED]:
        heading, *lines = quote_examples([item], rule_text).split("\n")
        shown.append((heading, "\n".join(map(str.strip, lines)), record_name(item.origin)))
    return Quotes(title, shown, total_weight(items))


class Bar(NamedTuple):
    monday: date
    total: int
    #: How many of them are drawn in the strong colour.
    part: int


class Mark(NamedTuple):
    """The place in a chart where one or more rules took effect."""

    left: float
    rules: Numbered
    #: It lies outside the weeks drawn, and is held at the edge.
    outside: bool
    level: int


@dataclass(frozen=True)
class Chart:
    """A bar chart by week. Positions are in percent, so that it can be drawn at any size."""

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

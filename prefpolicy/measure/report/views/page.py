"""A report as one web page that runs no script and loads nothing."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import jinja2

from prefpolicy.measure.report.report import Report, RuleReport
from prefpolicy.measure.report.views import labels
from prefpolicy.measure.report.views.chart import chart
from prefpolicy.proposals.plan.examples import quote_examples, record_name
from prefpolicy.store.item import Item, total_weight
from prefpolicy.text.safe import plural, printable

#: Of each kind of evidence for a rule, the newest so many are quoted.
_MOST_QUOTED = 20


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
    """Escaping leaves alone the characters that reorder or hide text."""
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

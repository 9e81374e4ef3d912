"""A report for a workflow's summary. Users' text appears only in code spans."""

import re
from collections.abc import Iterator, Sequence

from prefpolicy.measure.report.report import Report, RuleReport, UnruledCorrection
from prefpolicy.measure.report.views import labels
from prefpolicy.policy.rule import MAX_TEXT
from prefpolicy.text.forge import inert_in_code
from prefpolicy.text.safe import code_span, one_line, shorten


def as_markdown(report: Report, *, quote_evidence: bool = True) -> str:
    parts = ["## Preference report", *_rules(report, quote_evidence), *_praise(report)]
    parts += [*_repeated(report), *_rewritten(report)]
    parts += _unruled(report, quote_evidence)
    return "\n\n".join(filter(None, parts)) + "\n"


def _span(text: str) -> str:
    return code_span(inert_in_code(shorten(text, MAX_TEXT)))


def _prose(text: str) -> str:
    """Our own sentences, which hold ids. Those are file names, so they can hold anything."""
    pieces = inert_in_code(one_line(text)).split("`")
    return "".join(
        code_span(piece) if number % 2 else re.sub(r"[\\<\[*_&]", r"\\\g<0>", piece)
        for number, piece in enumerate(pieces)
    )


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines
    )


def _rules(report: Report, quote_evidence: bool) -> Iterator[str]:
    if not report.rules:
        yield labels.NO_RULES
        return
    yield labels.summary(report)
    has_logs = any(map(labels.broken, report.rules))
    columns = ["Rule", "Verdict", "Before", "After", "Trend", *["Broken"] * has_logs]
    yield _table(columns, [_row(each, report)[: len(columns)] for each in report.rules])
    keys = [labels.COUNTS_KEY, labels.TREND_KEY, *[labels.BROKEN_KEY] * has_logs]
    yield " ".join([*keys, labels.OBSERVATIONAL])
    yield "### Next steps"
    yield "\n".join(line for each in report.rules for line in _next_step(each, quote_evidence))


def _next_step(each: RuleReport, quote_evidence: bool) -> Iterator[str]:
    conduct = each.conduct.summary if each.conduct else ""
    sentences = [each.reason, conduct, labels.rule_praise(each), *each.notes, each.next_step]
    yield f"- {_span(each.rule.id)} is **{each.verdict}**. {_prose(' '.join(sentences))}"
    if quote_evidence:
        yield from (f"  - Broken {when}: {_span(place)}" for when, place in labels.places(each))


def _row(each: RuleReport, report: Report) -> list[str]:
    trend = labels.rule_trend(each, report.calendar)
    figures = ["<br>".join(filter(None, side)) for side in labels.cells(each)]
    figures += [trend and f"`{trend}`", _prose(labels.broken(each))]
    return [_span(each.rule.sentence), each.verdict, *figures]


def _praise(report: Report) -> Iterator[str]:
    yield labels.all_praise(report)
    if report.praised_settings:
        yield f"{labels.PRAISED_SETTINGS}:"
        yield "\n".join(
            f"- {_span(rule.sentence)}: {labels.praised(praise)}"
            for rule, praise in report.praised_settings
        )


def _rewritten(report: Report) -> Iterator[str]:
    rows = [
        [count, days, _span(kind), project and _span(project)]
        for count, days, kind, project in map(labels.rewritten_cells, report.rewritten)
    ]
    if rows:
        yield f"### {labels.REWRITTEN}"
        yield _table(labels.REWRITTEN_COLUMNS, rows)
        yield labels.REWRITTEN_ADVICE


def _repeated(report: Report) -> Iterator[str]:
    rows = [
        [count, since, _span(place), _span(text)]
        for count, since, place, text in map(labels.repeated_cells, report.repeated)
    ]
    if rows:
        yield f"### {labels.REPEATED}"
        yield _table(labels.REPEATED_COLUMNS, rows)
        yield labels.REPEATED_ADVICE
        commands = filter(None, (each.graduate_command for each in report.repeated))
        yield "\n".join(f"- {_span(command)}" for command in commands)


def _unruled(report: Report, quote_evidence: bool) -> Iterator[str]:
    if not report.unruled:
        return
    yield "### Keeps coming back with no rule"
    if not quote_evidence:
        yield labels.unquoted(report)
        return
    rows = [_unruled_row(each) for each in report.unruled[: labels.MOST_UNRULED]]
    yield _table(("Count", "Correction", "Status", "Reasons given"), rows)
    yield labels.left_out(report)


def _unruled_row(each: UnruledCorrection) -> list[str]:
    candidate = each.candidate
    why = candidate.status in ("held", "watching") and candidate.reason
    return [
        f"{candidate.count:,}",
        _span(candidate.rule.sentence),
        f"{candidate.status}: {_span(why)}" if why else candidate.status,
        "<br>".join(_span(text) + labels.times(count) for text, count in each.reasons),
    ]

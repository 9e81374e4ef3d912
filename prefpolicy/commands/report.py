from dataclasses import replace
from typing import TYPE_CHECKING

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import files_argument, format_options, reading_options
from prefpolicy.cli.terminal import (
    echo,
    echo_document,
    echo_json,
    hint,
    is_on_forge,
    notify,
    progress,
    table,
)

if TYPE_CHECKING:
    from prefpolicy.measure.report.report import Report
    from prefpolicy.readers.options import ReadOptions

EXAMPLES = """\b
Examples:
  prefpolicy report
  prefpolicy report this-month.csv --html report.html
  prefpolicy report --format markdown >> "$GITHUB_STEP_SUMMARY"
"""


@click.command("report", epilog=EXAMPLES)
@files_argument
@format_options("markdown", "json")
@click.option("--html", metavar="FILE", help="Also write one self-contained web page.")
@click.option(
    "--rule-dates",
    is_flag=True,
    help="Measure imported and hand-written rules from their `date`, not from their commit.",
)
@reading_options
@pass_app
def command(
    app: App,
    files: tuple[str, ...],
    format: str,
    html: str | None,
    rule_dates: bool,
    reading: "ReadOptions",
) -> None:
    """Show whether each rule works, and what recurs with no rule.

    It compares each active rule's corrections before and after the rule reached the base branch,
    in the stored evidence and any FILE. A rule is `working` only if the agent was seen to get it
    right, and `quiet` if the corrections have merely stopped. Nothing is stored or sent.
    """
    from prefpolicy.actions import report as reporting
    from prefpolicy.measure.report.views.document import as_dict
    from prefpolicy.measure.report.views.markdown import as_markdown

    workspace = app.workspace()
    if html is not None:
        reporting.check_page_path(app.path(html))
    with progress() as update:
        report = reporting.report(workspace, app.sources(files), reading, rule_dates, update)
    # What recurs with no rule was never published, and others read a workflow's log and summary.
    shown = replace(report, unruled=()) if is_on_forge() else report
    if format == "json":
        echo_json(as_dict(shown))
    elif format == "markdown":
        echo_document(as_markdown(shown, quote_evidence=workspace.config.quote_evidence))
    else:
        _print_rules(report)
        _print_repeated(report)
        _print_unruled(shown)
    if html is not None:
        reporting.write_page(workspace, report, app.path(html))
        notify(f"Wrote {app.path(html)}.")
    if not report.corrections and not files:
        hint("no corrections are stored here. Name an export: `prefpolicy report FILE`.")


def _print_rules(report: "Report") -> None:
    from prefpolicy.measure.report.views import labels

    if not report.rules:
        echo(labels.NO_RULES)
        return
    echo(f"{labels.summary(report)}\n")
    rows = [
        (
            each.verdict,
            *(side.number for side in labels.cells(each)),
            labels.rule_trend(each, report.calendar),
            each.rule.sentence,
        )
        for each in report.rules
    ]
    table(("Verdict", "Before", "After", "Trend", "Rule"), rows)
    echo(f"\n{labels.COUNTS_KEY}")
    if any(any(each.weekly) for each in report.rules):
        echo(labels.TREND_KEY)
    for each in report.rules:
        echo(f"\n{each.rule.id}: {each.verdict}")
        lines = (each.reason, labels.rates(each), *each.notes, f"Next: {each.next_step}")
        for line in filter(None, lines):
            echo(f"  {line}")
    echo(f"\n{labels.OBSERVATIONAL}")


def _print_repeated(report: "Report") -> None:
    from prefpolicy.measure.report.views import labels

    if report.repeated:
        echo(f"\n{labels.REPEATED}:\n")
        table(labels.REPEATED_COLUMNS, list(map(labels.repeated_cells, report.repeated)))
        echo(labels.REPEATED_ADVICE)


def _print_unruled(report: "Report") -> None:
    from prefpolicy.measure.report.views import labels

    if not report.unruled:
        return
    echo("\nKeeps coming back with no rule:\n")
    rows = []
    for each in report.unruled[: labels.MOST_UNRULED]:
        said = [f'"{text}"{labels.times(count)}' for text, count in each.reasons]
        lines = [each.candidate.rule.sentence, *said, f"({labels.why_no_rule(each)})"]
        trend = labels.trend(each.weekly)
        rows.append((f"{each.candidate.count:,}", each.candidate.status, trend, "\n".join(lines)))
    table(("Count", "Status", "Trend", "Correction"), rows)
    if more := labels.left_out(report):
        echo(more)

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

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
from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.llm.choice import Choice
from prefpolicy.measure.report.report import Report, RuleReport
from prefpolicy.measure.report.rewrites import rewritten_work
from prefpolicy.measure.report.views import labels
from prefpolicy.measure.report.views.document import as_dict
from prefpolicy.measure.report.views.markdown import as_markdown
from prefpolicy.measure.report.views.page import as_page
from prefpolicy.outputs.files import write_atomically
from prefpolicy.proposals.state import read_state
from prefpolicy.readers.ingest import Progress
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs import model
from prefpolicy.runs.gather import gather
from prefpolicy.runs.logs import remembered
from prefpolicy.runs.personal import personal_to_show
from prefpolicy.runs.report import personal_report, report_on
from prefpolicy.store.store import Store
from prefpolicy.store.study_log import StudyLog
from prefpolicy.text.safe import one_line

_EXAMPLES = """\b
Examples:
  prefpolicy report
  prefpolicy report --from claude
  prefpolicy report --html report.html
  prefpolicy report --format markdown >> "$GITHUB_STEP_SUMMARY"
"""


@click.command("report", epilog=_EXAMPLES)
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
    reading: ReadOptions,
) -> None:
    """Show whether each rule works, and what recurs with no rule.

    It compares each active rule's corrections before and after the rule reached the base branch,
    in the stored evidence and any FILE. For a rule with `steps`, or a ban on a command or a file,
    it also counts how often the agent's logs show it broken. A rule is `working` only if the agent
    was seen to get it right, and `quiet` if the corrections have merely stopped. Nothing is stored
    or sent. Your personal rules are measured too, but left out of Markdown and HTML, which are
    made to be passed on.
    """
    workspace = app.workspace()
    if html is not None:
        _check_page_path(app.path(html))
    with progress() as update:
        report, mine = _measure(workspace, app.sources(files), reading, rule_dates, update)
    if is_on_forge():
        report = replace(report, rules=tuple(map(_without_places, report.rules)))
    # Corrections with no rule were never published, so keep them out of a workflow's log.
    shown = replace(report, unruled=()) if is_on_forge() else report
    if format == "json":
        document = as_dict(shown)
        document["rules"] = [each | {"policy": "project"} for each in document["rules"]]
        if mine:
            document["rules"] += [each | {"policy": "mine"} for each in as_dict(mine)["rules"]]
        echo_json(document)
    elif format == "markdown":
        echo_document(as_markdown(shown, quote_evidence=workspace.config.quote_evidence))
    else:
        _print_rules(report)
        if mine and mine.rules:
            echo("\nJust for you:\n")
            _print_rules(mine)
        _print_praise(report)
        _print_repeated(report)
        _print_rewritten(report)
        _print_unruled(shown)
    if html is not None:
        page = as_page(report, quote_evidence=workspace.config.quote_evidence)
        write_atomically(app.path(html), page.encode())
        notify(f"Wrote {app.path(html)}.")
    has_logs = any(map(labels.broken, report.rules))
    if not (report.corrections or report.praise.times or has_logs or files):
        hint(
            "work as usual, and report again. No corrections have been found yet."
            if reading.agents or remembered(workspace)[0]
            else "no corrections are stored here. `prefpolicy report --from all` reads your "
            "agents' logs, and `prefpolicy report FILE` a file."
        )


def _measure(
    workspace: Workspace,
    files: Sequence[str],
    reading: ReadOptions,
    rule_dates: bool,
    progress: Progress | None,
) -> tuple[Report, Report | None]:
    """Measure the base's rules and the personal ones on the stored evidence and `files`."""
    state = read_state(workspace)
    has_model = bool(model.chosen(workspace, Choice()))
    # No model is asked. Keeping whole messages shows which of them no model has read.
    reading = replace(reading, for_model=has_model or _model_has_read(workspace))
    with gather(workspace, files, reading, notify=workspace.notify, progress=progress) as found:
        report = report_on(workspace, state, found, has_model=has_model, rule_dates=rule_dates)
        report = replace(report, rewritten=rewritten_work(found.store.evidence(["revisions"])))
        personal = personal_to_show(workspace)
        if not personal or not personal.active:
            return report, None
        return report, personal_report(
            workspace, state, found, personal, has_model=has_model, rule_dates=rule_dates
        )


def _without_places(each: RuleReport) -> RuleReport:
    """A log's path names a person and their projects."""
    return replace(each, conduct=each.conduct and each.conduct._replace(latest=()))


def _model_has_read(workspace: Workspace) -> bool:
    """A running agent can answer `study` where no model is set."""
    with Store.scratch(workspace.store_path) as store:
        return StudyLog(store).has_read()


def _check_page_path(path: Path) -> None:
    """`--html audit.csv` is an easy slip, and must not overwrite the export."""
    if not path.exists():
        return
    is_page = path.resolve().suffix.lower() in (".html", ".htm")
    if not path.is_file() or (path.stat().st_size and not is_page):
        raise InputError(
            f"{path} exists and is not a web page. Give --html a name such as report.html."
        )


def _print_rules(report: Report) -> None:
    if not report.rules:
        echo(labels.NO_RULES)
        return
    echo(f"{labels.summary(report)}\n")
    has_logs = any(map(labels.broken, report.rules))
    rows = [
        (
            each.verdict,
            *[one_line(labels.broken(each))] * has_logs,
            *(side.number for side in labels.cells(each)),
            labels.rule_trend(each, report.calendar),
            each.rule.sentence,
        )
        for each in report.rules
    ]
    table(("Verdict", *["Broken"] * has_logs, "Before", "After", "Trend", "Rule"), rows)
    echo(f"\n{labels.COUNTS_KEY}")
    if has_logs:
        echo(labels.BROKEN_KEY)
    if any(any(each.weekly) for each in report.rules):
        echo(labels.TREND_KEY)
    for each in report.rules:
        echo(f"\n{each.rule.id}: {each.verdict}")
        lines = [each.reason, each.conduct.summary if each.conduct else ""]
        lines += [f"  {when}  {one_line(at)}" for when, at in labels.places(each, folders=True)]
        lines += [labels.rates(each), labels.rule_praise(each), *each.notes]
        for line in filter(None, (*lines, f"Next: {each.next_step}")):
            echo(f"  {line}")
    echo(f"\n{labels.OBSERVATIONAL}")


def _print_praise(report: Report) -> None:
    if report.praise.times:
        echo(f"\n{labels.all_praise(report)}")
    if report.praised_settings:
        echo(f"\n{labels.PRAISED_SETTINGS}:\n")
        rows = [(labels.praised(praise), rule.sentence) for rule, praise in report.praised_settings]
        table(("Praised", "Setting"), rows)


def _print_rewritten(report: Report) -> None:
    if report.rewritten:
        echo(f"\n{labels.REWRITTEN}:\n")
        table(labels.REWRITTEN_COLUMNS, list(map(labels.rewritten_cells, report.rewritten)))
        echo(labels.REWRITTEN_ADVICE)


def _print_repeated(report: Report) -> None:
    if report.repeated:
        echo(f"\n{labels.REPEATED}:\n")
        table(labels.REPEATED_COLUMNS, list(map(labels.repeated_cells, report.repeated)))
        echo(labels.REPEATED_ADVICE)
        for command in filter(None, (each.graduate_command for each in report.repeated)):
            echo(f"  {command}")


def _print_unruled(report: Report) -> None:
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

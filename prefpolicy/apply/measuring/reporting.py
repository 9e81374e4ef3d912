"""Hold a repository's active rules against evidence: for a report, or row by row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from prefpolicy.apply.deliver import readable_rules
from prefpolicy.apply.files import write_atomically
from prefpolicy.apply.gather import configured, gather
from prefpolicy.apply.state import read_state
from prefpolicy.apply.workspace import Workspace
from prefpolicy.errors import InputError
from prefpolicy.measure.matcher import Matched, Matcher
from prefpolicy.measure.report import Report, build_report
from prefpolicy.plan.survey import survey
from prefpolicy.read.ingest import Progress, read_events
from prefpolicy.read.options import ReadOptions


def report(
    workspace: Workspace,
    files: Sequence[str],
    reading: ReadOptions,
    rule_dates: bool = False,
    progress: Progress | None = None,
) -> Report:
    """Measure the base's rules on the stored evidence and `files`, writing nothing."""
    state = read_state(workspace)
    precedents = state.precedents
    with gather(
        workspace, files, reading, keep=False, notify=workspace.notify, progress=progress
    ) as found:
        evidence, meaning = found.store.evidence(), found.meaning
        candidates = survey(evidence, precedents, meaning, dismissed=state.dismissals)
        timeline = found.store.timeline()
        return build_report(
            timeline, evidence.activity, precedents, candidates, meaning, rule_dates=rule_dates
        )


def check_page_path(path: Path) -> None:
    """`--html audit.csv` is an easy slip, and must not cost the export."""
    if not path.exists():
        return
    is_page = path.resolve().suffix.lower() in (".html", ".htm")
    if not path.is_file() or (path.stat().st_size and not is_page):
        raise InputError(
            f"{path} exists and is not a web page. Give --html a name such as report.html."
        )


def write_page(workspace: Workspace, report: Report, path: Path) -> None:
    from prefpolicy.measure.views.page import as_page

    check_page_path(path)
    page = as_page(report, quote_evidence=workspace.config.quote_evidence)
    write_atomically(path, page.encode())


def match_rows(
    workspace: Workspace, files: Sequence[str], reading: ReadOptions
) -> Iterator[Matched]:
    """Each row of `files` as it is read, with the base's rules that apply to it."""
    rules = readable_rules(workspace)
    if not any(rule.match for rule in rules):
        workspace.notify("No active rule has `match` conditions, so none can apply to a row.")
    matcher = Matcher.as_delivered(rules)
    reading = replace(configured(reading, workspace.config), any_rows=True)
    for event in read_events(files, reading, notify=workspace.notify):
        yield Matched(event, matcher.applying(event))

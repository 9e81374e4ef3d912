"""Apply a repository's active rules to rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from prefpolicy.git.workspace import Workspace
from prefpolicy.measure.report.matcher import Matched, Matcher
from prefpolicy.readers.ingest import read_events
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs.gather import configured
from prefpolicy.sync.local import readable_rules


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

"""`report`: measure a repository's active rules on the evidence."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.llm.choice import Choice
from prefpolicy.measure.report.advice import Agenda
from prefpolicy.measure.report.chat import Chat
from prefpolicy.measure.report.report import Report, build_report, repeated_instructions
from prefpolicy.outputs.files import write_atomically
from prefpolicy.proposals.instructions import last_changed, written_instructions
from prefpolicy.proposals.plan.proposal import PlannedProposal, as_planned
from prefpolicy.proposals.state import State, read_state
from prefpolicy.readers.ingest import Progress
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs import model
from prefpolicy.runs.gather import Gathered, gather
from prefpolicy.runs.planning import Request, candidates_for, plan_for
from prefpolicy.store import conversation_times, items
from prefpolicy.store.store import Store
from prefpolicy.store.study_log import StudyLog


def report(
    workspace: Workspace,
    files: Sequence[str],
    reading: ReadOptions,
    rule_dates: bool = False,
    progress: Progress | None = None,
) -> Report:
    """Measure the base's rules on the stored evidence and `files`, writing nothing."""
    state = read_state(workspace)
    has_model = bool(model.chosen(workspace, Choice()))
    # No model is asked. Reading as if for one shows which messages it has not read.
    reading = replace(reading, for_model=has_model or _model_has_read(workspace))
    with gather(workspace, files, reading, notify=workspace.notify, progress=progress) as found:
        candidates = candidates_for(workspace, state, found)
        measured = build_report(
            found.store.timeline(),
            found.evidence.activity,
            partial(_made_at, found.store),
            _chat(found.store, has_model),
            state.past_rules,
            candidates,
            found.meaning,
            _agenda(workspace, state, found),
            rule_dates=rule_dates,
        )
    written = written_instructions(workspace, state.base)
    since = partial(last_changed, workspace, state.base)
    return replace(measured, repeated=repeated_instructions(written, candidates, since))


def _model_has_read(workspace: Workspace) -> bool:
    """A running agent can answer `study` where no model is set."""
    with Store.scratch(workspace.store_path) as store, store.transaction() as db:
        return conversation_times.model_has_read(db)


def _made_at(store: Store, ids: Iterable[str]) -> dict[str, str]:
    with store.transaction() as db:
        return items.made_at(db, ids)


def _chat(store: Store, has_model: bool) -> Chat:
    with store.transaction() as db:
        offline = store.view.items(conversation_times.first_and_last_messages(db))
        by_model = store.view.items(conversation_times.read_by_model(db))
    return Chat(offline, by_model, StudyLog(store).unread(), has_model)


def _agenda(workspace: Workspace, state: State, found: Gathered) -> Agenda:
    @cache
    def planned() -> list[PlannedProposal]:
        plan = plan_for(workspace, state, found, Request(limit=sys.maxsize))
        return list(plan.proposals.values())

    return Agenda(list(map(as_planned, state.proposals.values())), planned)


def check_page_path(path: Path) -> None:
    """`--html audit.csv` is an easy slip, and must not overwrite the export."""
    if not path.exists():
        return
    is_page = path.resolve().suffix.lower() in (".html", ".htm")
    if not path.is_file() or (path.stat().st_size and not is_page):
        raise InputError(
            f"{path} exists and is not a web page. Give --html a name such as report.html."
        )


def write_page(workspace: Workspace, report: Report, path: Path) -> None:
    from prefpolicy.measure.report.views.page import as_page

    check_page_path(path)
    page = as_page(report, quote_evidence=workspace.config.quote_evidence)
    write_atomically(path, page.encode())

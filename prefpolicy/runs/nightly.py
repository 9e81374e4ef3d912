"""The `propose` that a Hermes assistant's nightly job runs, with nobody watching."""

import time
from pathlib import Path

from prefpolicy.clock import now
from prefpolicy.errors import PolicyError
from prefpolicy.git.workspace import Workspace
from prefpolicy.llm.choice import Choice
from prefpolicy.llm.model import Model
from prefpolicy.proposals.journal.run_log import LogLine, log_entry
from prefpolicy.readers.agents.storage import text_of
from prefpolicy.runs.hermes import ANSWER, RUN_LOG, append_run_log, home_of
from prefpolicy.runs.model import chosen
from prefpolicy.runs.notes import RunRecord, end_run
from prefpolicy.runs.planning import RunRequest
from prefpolicy.runs.propose import propose, summary_of
from prefpolicy.runs.schedule import MESSAGES_A_RUN


def run_nightly(workspace: Workspace) -> RunRecord:
    """Any error is recorded for `status` and `doctor`, and added to the assistant's log."""
    workspace.git.unattended = True
    if home := home_of(workspace.repository):
        (home / ANSWER).unlink(missing_ok=True)
    run, model = RunRecord(time.time(), background=True), None
    try:
        if choice := chosen(workspace, Choice(limit=MESSAGES_A_RUN)):
            model = Model(choice, workspace.repository.top)
    except PolicyError as error:
        run = run._replace(error=str(error))  # The ledger can be mined without a model.
    request = RunRequest(model=model)
    try:
        run = summary_of(run, request, propose(workspace, request))
    except Exception as error:
        run = run._replace(error=str(error) or repr(error))
    end_run(workspace.make_private(), run)
    if run.error:
        line = " ".join(LogLine("failed:", run.error).tidied())
        # `propose` logs a failure itself, once it has got as far as the journal.
        if home and not _ends_with(home / RUN_LOG, line, since=run.started):
            append_run_log(workspace, log_entry(now(), [line]))
    return run


def _ends_with(log: Path, line: str, *, since: float) -> bool:
    return text_of(log).endswith(line) and log.stat().st_mtime >= since

"""`study`: a running agent is the model, and fetches one request at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from prefpolicy.actions.gather import gather
from prefpolicy.actions.planning import study_of
from prefpolicy.errors import InputError
from prefpolicy.evidence.item import message_id
from prefpolicy.evidence.study_log import StudyLog
from prefpolicy.git.state import read_state
from prefpolicy.git.workspace import Workspace
from prefpolicy.llm.choice import BATCH, LIMIT
from prefpolicy.llm.protocol import Request, Unusable, read_answer
from prefpolicy.readers.options import ReadOptions
from prefpolicy.study import collect
from prefpolicy.study.steps import Step, Study
from prefpolicy.text.safe import plural


class Taken(NamedTuple):
    task: str
    #: How many messages or lessons the answer was about.
    subjects: int
    #: The reason for each part of the answer that was left out.
    faults: list[str]

    def __str__(self) -> str:
        noun = "message" if self.task == "collect" else "lesson"
        lines = [f"Took the answer on {plural(self.subjects, noun)}."]
        for fault in list(dict.fromkeys(self.faults))[:5]:
            lines.append(f"Left out, {plural(self.faults.count(fault), 'time')}: {fault}.")
        return "\n".join(lines)


def next_request(
    workspace: Workspace, files: Sequence[str], reading: ReadOptions, size: int = BATCH
) -> Request:
    """Store `files`, and give the next request with the number of messages `left` after it."""
    with _opened(workspace, files, reading) as (log, study):
        unread = study.unread()
        # Confirm lessons from time to time, so that a long history gives rules early.
        has_read_enough = log.studied_since_confirming() >= LIMIT
        step = study.next_confirming(size) if has_read_enough or not unread else None
        if not step and has_read_enough:
            log.mark_confirmed()
        left = len(unread)
        if not step and unread:
            step = study.collecting(collect.next_batch(unread, size), size)
            left -= len(step.subjects)
        if not step:
            return {"task": "done"}
        log.set_open_request(step.request["task"], [size, step.subjects])
        return {**step.request, "left": left}


def take_answer(workspace: Workspace, text: str, source: str) -> Taken:
    """An answer that cannot be used leaves the request open."""
    with _opened(workspace, (), ReadOptions()) as (log, study):
        step = _open_step(log, study)
        if not step:
            raise InputError("No request is waiting for an answer. `prefpolicy study` gives one.")
        try:
            return Taken(step.request["task"], len(step.subjects), step.take(read_answer(text)))
        except Unusable as failure:
            raise InputError(
                f"{source}: the model {failure}. Answer the request again, as its `schema` says."
            ) from None


def _open_step(log: StudyLog, study: Study) -> Step | None:
    """The step of the last request, unless another run has dealt with its subjects since."""
    task, (size, subjects) = log.open_request() or ("", (0, []))
    if task == "collect":
        unread = {message_id(item): item for item in log.unread()}
        if unread.keys() >= set(subjects):
            return study.collecting([unread[name] for name in subjects], size)
    elif task == "confirm":
        due = {case.id: case for case in study.due(size)}
        if due.keys() >= set(subjects):
            return study.confirming([due[name] for name in subjects], size)
    return None


@contextmanager
def _opened(
    workspace: Workspace, files: Sequence[str], reading: ReadOptions
) -> Iterator[tuple[StudyLog, Study]]:
    state, reading = read_state(workspace), replace(reading, for_model=True)
    with (
        workspace.lock(),
        gather(workspace, files, reading, keep=True, notify=workspace.notify) as found,
    ):
        yield StudyLog(found.store), study_of(workspace, state, found, workspace.notify)

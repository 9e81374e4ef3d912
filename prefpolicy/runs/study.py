"""Give a running agent one model request at a time, and take its answers. For `study` and MCP."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.llm.cache import key_of
from prefpolicy.llm.choice import PRINTED, SMALLEST_BATCH
from prefpolicy.llm.protocol import Request, Unusable, read_answer
from prefpolicy.llm.study import collect, confirm
from prefpolicy.llm.study.request import with_id
from prefpolicy.llm.study.steps import Study, StudyStep
from prefpolicy.proposals.state import read_state
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs.gather import gather
from prefpolicy.runs.planning import study_of
from prefpolicy.store.item import Item, message_id
from prefpolicy.store.store import Store
from prefpolicy.store.study_log import OpenRequest, StudyLog
from prefpolicy.text.forge import json_text
from prefpolicy.text.safe import invisible_characters, plural

#: Left free for the lines that a command prints beside the request.
_MARGIN = 1000


class AnswerSummary(NamedTuple):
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


def as_json(request: Request) -> str:
    """Letters of other scripts stay as they are, since an escape is six times as long."""
    text = json_text(request, indent=1, ensure_ascii=False)
    hidden = set(invisible_characters(text)) - {"\n"}
    return text.translate({ord(char): json.dumps(char)[1:-1] for char in hidden} | {127: "\\u007f"})


def next_request(
    workspace: Workspace,
    files: Sequence[str],
    reading: ReadOptions,
    size: int | None = None,
    printed: Callable[[Request], str] = as_json,
    reader: str = "",
) -> Request:
    """Store `files`, and give the next request with the number of messages `left` after it.

    Without a `size`, it is the largest that an agent's shell passes whole when it is `printed`.
    An unattended agent is named as the `reader`, and gets no other agent's conversations.
    """
    with _opened(workspace, files, reading, reader) as (log, study):
        unread, earlier, room = study.unread(), log.open_request(), size or PRINTED
        while step := _repeated(earlier, study, unread, room) or _next(study, unread, room):
            name = key_of(step.request["prompt"], *step.subjects)[:8]
            left = {message_id(item) for item in unread}.difference(step.subjects)
            request = {**with_id(step.request, name), "left": len(left)}
            fits = len(printed(request).encode(errors="replace")) <= PRINTED - _MARGIN
            if size or fits or room <= SMALLEST_BATCH:
                asked = OpenRequest(name, request["task"], room, step.subjects, reading.everywhere)
                log.set_open_request(asked)
                return request
            room = room * 9 // 10
        return {"task": "done"}


def _repeated(
    earlier: OpenRequest | None, study: Study, unread: Sequence[Item], room: int
) -> StudyStep | None:
    """The unanswered request again, or as much of it as fits now.

    Nothing is added, so that a late answer cannot mark messages as read that it never saw.
    """
    asked = set(earlier.subjects if earlier else ())
    if messages := [item for item in unread if message_id(item) in asked]:
        return study.collecting(collect.next_batch(messages, room), room)
    if lessons := [case for case in study.due(room) if case.id in asked]:
        return study.confirming(confirm.next_batch(lessons, room), room)
    return None


def _next(study: Study, unread: Sequence[Item], room: int) -> StudyStep | None:
    """Recurring lessons are confirmed before more is read, so that the agent may stop early.

    Habits in drafts wait for all the drafts, as there are many and only the strongest are kept.
    """
    due = (each for each in study.due(room) if each.purpose == "propose" and not each.is_habit)
    is_time = not unread or any(each.group.recurs for each in due)
    if is_time and (step := study.next_confirming(room)):
        return step
    return study.collecting(collect.next_batch(unread, room), room) if unread else None


def take_answer(workspace: Workspace, text: str, source: str, reader: str = "") -> AnswerSummary:
    """An answer that cannot be used leaves the request open."""
    reading = ReadOptions(agents=("none",), everywhere=_was_asked_everywhere(workspace))
    with _opened(workspace, (), reading, reader) as (log, study):
        asked = log.open_request()
        if not asked or not (step := _step_of(asked, study)):
            raise InputError("No request is waiting for an answer. `prefpolicy study` gives one.")
        try:
            answer = read_answer(text)
            if str(answer.get("request") or "").strip() not in ("", asked.id):
                raise InputError(
                    f"{source}: this answers another request than the open one, {asked.id}. "
                    "`prefpolicy study` prints that again."
                )
            faults = step.take(answer)
        except Unusable as failure:
            raise InputError(
                f"{source}: the model {failure}. Answer the request again, as its `schema` says."
            ) from None
        log.set_open_request(None)
        return AnswerSummary(asked.task, len(asked.subjects), faults)


def _was_asked_everywhere(workspace: Workspace) -> bool:
    with Store.scratch(workspace.store_path) as store:
        asked = StudyLog(store).open_request()
    return bool(asked and asked.everywhere)


def _step_of(asked: OpenRequest, study: Study) -> StudyStep | None:
    """The step that the open request asked for. None if another run has done it since."""
    if asked.task == "collect":
        unread = {message_id(item): item for item in study.waiting()}
        if unread.keys() >= set(asked.subjects):
            return study.collecting([unread[name] for name in asked.subjects], asked.size)
    else:
        due = {case.id: case for case in study.due(asked.size)}
        if due.keys() >= set(asked.subjects):
            return study.confirming([due[name] for name in asked.subjects], asked.size)
    return None


@contextmanager
def _opened(
    workspace: Workspace, files: Sequence[str], reading: ReadOptions, reader: str
) -> Iterator[tuple[StudyLog, Study]]:
    state, reading = read_state(workspace), replace(reading, for_model=True)
    with (
        workspace.lock(),
        gather(workspace, files, reading, keep=True, notify=workspace.notify) as found,
    ):
        if reader:
            found.store.view = found.store.view.only_conversations_with(reader)
        yield StudyLog(found.store), study_of(found, state)

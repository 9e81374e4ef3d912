"""`status`: what waits, what is unread, and how the last run went."""

from typing import NamedTuple

from prefpolicy.git.local import AUTO_SETTING
from prefpolicy.git.workspace import Workspace
from prefpolicy.install import problems as doctor
from prefpolicy.install.agents import hooked_here
from prefpolicy.llm.choice import Choice
from prefpolicy.proposals.state import read_state
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs import model, schedule
from prefpolicy.runs import notes as runs
from prefpolicy.runs.gather import gather
from prefpolicy.runs.waiting import count_queued
from prefpolicy.store.study_log import StudyLog


class Status(NamedTuple):
    proposals: list[str]
    #: How many more rules are ready, and wait for a place under `max_open`.
    queued: int
    unread: int
    model: Choice | None
    auto: bool
    has_hooks: bool
    runs_today: int
    last_run: runs.Run | None
    is_running: bool
    problems: dict[str, list[doctor.Problem]]


def status(workspace: Workspace) -> Status:
    """Writes nothing and sends nothing."""
    with gather(workspace, (), ReadOptions(for_model=True), notify=lambda _: None) as found:
        unread = len(StudyLog(found.store).unread())
    last = runs.last_run(workspace.private)
    return Status(
        list(read_state(workspace).proposals),
        count_queued(workspace.private),
        unread,
        model.chosen(workspace, Choice()),
        workspace.git.setting(AUTO_SETTING, "--local") == "true",
        bool(hooked_here(workspace.repository)),
        schedule.today(workspace.private).runs,
        last,
        bool(last and runs.is_running(last)),
        doctor.examine(workspace, ("agents", "model")),
    )

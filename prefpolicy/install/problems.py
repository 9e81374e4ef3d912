"""Find what is wrong with this clone's set-up, for `doctor` and `status`."""

import datetime
import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from prefpolicy.errors import PolicyError
from prefpolicy.git.location import PYTHON_SETTING
from prefpolicy.git.workspace import Workspace
from prefpolicy.install import outputs as deliver
from prefpolicy.install.agents import agent_problems
from prefpolicy.install.hermes_job import job_problems
from prefpolicy.install.hermes_profiles import profile_problems
from prefpolicy.install.hooks import hook_problems
from prefpolicy.install.personal import personal_problems
from prefpolicy.install.workflows import workflow_problems
from prefpolicy.llm.choice import Choice
from prefpolicy.llm.model import Model
from prefpolicy.policy.policy import Policy
from prefpolicy.proposals.instructions import has_lost_its_line
from prefpolicy.runs import hermes, model
from prefpolicy.runs import notes as runs
from prefpolicy.runs.faults import last_fault
from prefpolicy.store import database
from prefpolicy.store.store import Store
from prefpolicy.sync import local
from prefpolicy.words.settings import read_settings


class SetupProblem(NamedTuple):
    #: One of `CHECKS`.
    check: str
    message: str
    fix: str


def _hooks(workspace: Workspace) -> Iterator[tuple[str, str]]:
    yield from hook_problems(workspace.repository)
    python = workspace.git.setting(PYTHON_SETTING)
    if python and not os.access(python, os.X_OK):
        yield f"The hooks start {python}, which is gone.", "Run `prefpolicy init`."


def _agents(workspace: Workspace) -> Iterator[tuple[str, str]]:
    yield from agent_problems(workspace.repository)
    yield from _enforcing(workspace)
    home = hermes.home_of(workspace.repository)
    if home and not home.is_dir():
        yield f"The Hermes home {home} is gone.", "Run `prefpolicy init --hermes-home DIR`."
    elif home:
        yield from profile_problems(home)
        yield from job_problems(home)


def _enforcing(workspace: Workspace) -> Iterator[tuple[str, str]]:
    if fault := last_fault(workspace.private):
        when = datetime.datetime.fromtimestamp(fault["time"]).strftime("%Y-%m-%d %H:%M")
        yield (
            f"On {when} the hook failed, and enforced nothing: {fault['error']}",
            "Mend that, or install prefpolicy again. `prefpolicy sync` clears this notice.",
        )
    policy = workspace.policy() if workspace.base_has_policy() else Policy()
    for name, source in policy.sources.items():
        if not (rule := policy.by_id.get(name)) and "enforced" in source:
            yield f"{name} is not enforced, as its file cannot be read.", "Run `prefpolicy check`."
        elif rule and has_lost_its_line(workspace, rule):
            yield (
                f"{name} stands for a line that {rule.written_in} no longer has.",
                f"Run `prefpolicy forget {name}`, or delete `written_in` to have it delivered.",
            )


def _outputs(workspace: Workspace) -> Iterator[tuple[str, str]]:
    yield from local.output_problems(workspace)
    if workspace.config.outputs or workspace.policy().rules:  # Otherwise there is nothing to read.
        yield from deliver.problems(workspace, deliver.agents_served(workspace))
    yield from personal_problems(workspace)


def _store(workspace: Workspace) -> Iterator[tuple[str, str]]:
    path = workspace.store_path
    if path.exists() and not path.stat().st_size:
        yield (
            f"{path} is empty.",
            "Run `prefpolicy propose` again, with any files that you gave it before.",
        )
    elif path.exists() and not os.access(path, os.W_OK):
        yield f"{path} cannot be written.", "Correct its owner and permissions."
    with Store.scratch(path) as store, store.transaction() as db:
        database.check_structure(db)


def _model(workspace: Workspace) -> Iterator[tuple[str, str]]:
    if (run := runs.last_run(workspace.private)) and run.error:
        fix = "Mend that. The next run, or `prefpolicy propose`, then reads what is left."
        yield f"The last run failed. {run.error}", fix
    try:
        if choice := model.chosen(workspace, Choice()):
            Model(choice, workspace.repository.top)
    except PolicyError as error:
        yield str(error), "Run `prefpolicy init --llm SPEC`, or correct PREFPOLICY_LLM."
    read_settings(workspace.config.similarity)


#: Each check yields what is wrong, and the fix.
CHECKS: dict[str, Callable[[Workspace], Iterable[tuple[str, str]]]] = {
    "hooks": _hooks,
    "agents": _agents,
    "outputs": _outputs,
    "store": _store,
    "model": _model,
    "workflows": workflow_problems,
}


def find_problems(workspace: Workspace, checks: Iterable[str] = CHECKS) -> Iterator[SetupProblem]:
    for check in checks:
        try:
            for message, fix in CHECKS[check](workspace):
                yield SetupProblem(check, message, fix)
        except PolicyError as error:
            # An error's first sentence is the problem, and the rest is its fix.
            message, _, fix = str(error).partition(". ")
            yield SetupProblem(check, f"{message.rstrip('.')}.", fix or "Mend that.")

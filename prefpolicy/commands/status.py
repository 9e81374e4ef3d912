import datetime
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import json_option
from prefpolicy.cli.terminal import echo, echo_json, hint
from prefpolicy.clock import timestamp
from prefpolicy.git.local import AUTO_SETTING
from prefpolicy.git.workspace import Workspace
from prefpolicy.install.agents import hooked_here
from prefpolicy.install.problems import find_problems
from prefpolicy.llm.choice import Choice
from prefpolicy.measure.report.report import Report
from prefpolicy.proposals.lesson_branches import is_sharing
from prefpolicy.proposals.state import read_state
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs import model, schedule
from prefpolicy.runs import notes as runs
from prefpolicy.runs.gather import gather
from prefpolicy.runs.personal import in_project_too, personal_to_show, same_in_project, to_review
from prefpolicy.runs.report import personal_report, report_on
from prefpolicy.runs.schedule import DAILY_RUNS, MESSAGES_A_RUN
from prefpolicy.runs.sharing import on_remote
from prefpolicy.runs.waiting import count_queued
from prefpolicy.store.study_log import StudyLog
from prefpolicy.text.safe import one_line, plural


@click.command("status")
@json_option
@pass_app
def command(app: App, as_json: bool) -> None:
    """Show what waits, what is unread, and how the last run went.

    It changes nothing and sends nothing.
    """
    workspace = app.workspace()
    choice, run = model.chosen(workspace, Choice()), runs.last_run(workspace.private)
    state, personal, mine = read_state(workspace), personal_to_show(workspace), None
    with gather(workspace, (), ReadOptions(for_model=True), notify=lambda _: None) as found:
        log = StudyLog(found.store)
        unread = len(log.unread()) + len(log.unread_drafts())
        report = report_on(workspace, state, found, has_model=bool(choice), quick=True)
        if personal and personal.active:
            mine = personal_report(
                workspace, state, found, personal, has_model=bool(choice), quick=True
            )
    status: dict[str, Any] = {
        "proposals": list(to_review(workspace, state)),
        "queued": count_queued(workspace.private),
        "recurring": [
            *(each | {"policy": "project"} for each in _recurring(report)),
            *_recurring_of_mine(mine),
        ],
        "unread": unread,
        "model": choice and choice.recipient,
        "auto": workspace.git.setting(AUTO_SETTING, local=True) == "true",
        "share": is_sharing(workspace),
        "shared": [
            each.text or f"Support for the proposal {each.id}" for each in on_remote(workspace)
        ],
        "runs_today": schedule.today(workspace.private).runs,
        "daily_limit": DAILY_RUNS,
        "last_run": run and _run_json(run, workspace.private),
        "problems": [each._asdict() for each in find_problems(workspace, ("agents", "model"))],
    }
    if personal:
        shared = same_in_project(workspace, personal.active)
        status["personal"] = {
            "path": str(personal.workspace.repository.top),
            "rules": [rule.id for rule in personal.active],
            "in_project": {name: same.id for name, same in shared.items()},
        }
    if as_json:
        echo_json(status)
        return
    for label, text in _rows(workspace, status, run):
        echo(f"{label:12}{one_line(text)}")
    if status["proposals"] or status["queued"]:
        hint("`prefpolicy review` shows each proposal, to accept or dismiss.")


def _recurring(report: Report) -> Iterator[dict[str, str]]:
    """The rules and the hand-written instructions that `graduate` may help with."""
    for each in (each for each in report.rules if each.should_graduate):
        why, conduct = f"corrected {plural(each.after.corrections, 'time')} since", each.conduct
        if conduct and conduct.after.broken > each.after.corrections:
            why = f"broken in {conduct.share(conduct.after)}"
        yield {"id": each.rule.id, "reason": why, "graduate": f"prefpolicy graduate {each.rule.id}"}
    for line in (each for each in report.repeated if each.graduate_command):
        why = f"repeated {plural(line.after, 'time')} since it was written"
        yield {"id": line.written.place, "reason": why, "graduate": line.graduate_command}


def _recurring_of_mine(report: Report | None) -> Iterator[dict[str, str | None]]:
    for each in report.rules if report else ():
        if each.verdict == "recurring":
            why = f"corrected {plural(each.after.corrections, 'time')} since"
            yield {"id": each.rule.id, "reason": why, "graduate": None, "policy": "mine"}


def _result(run: runs.RunRecord, private: Path) -> str:
    if run.ended:
        return "failed" if run.error else "finished"
    return "running" if runs.live_run(private) else "interrupted"


def _run_json(run: runs.RunRecord, private: Path) -> dict[str, Any]:
    return {
        "time": timestamp(datetime.datetime.fromtimestamp(run.started)),
        "background": run.background,
        "result": _result(run, private),
        "model": run.model or None,
        "messages": run.messages,
        "requests": run.requests,
        "opened": run.opened,
        "doubtful_statements": run.doubtful,
        "error": run.error or None,
    }


def _rows(
    workspace: Workspace, status: dict[str, Any], run: runs.RunRecord | None
) -> Iterator[tuple[str, str]]:
    more = f", and {status['queued']:,} more that `review` opens in turn"
    yield "To review", plural(len(status["proposals"]), "proposal") + more * bool(status["queued"])
    yield from (("", name) for name in status["proposals"])
    for each in status["recurring"]:
        step = (
            f"Try `{each['graduate']}`"
            if each["graduate"]
            else "It is just for you; see `prefpolicy report`"
        )
        yield "Recurring", f"{each['id']}: {each['reason']}. {step}."
    if personal := personal_to_show(workspace):
        mine = status["personal"]
        yield "Just for me", f"{plural(len(mine['rules']), 'rule')} here, from {mine['path']}"
        yield from (("", in_project_too(personal, *each)) for each in mine["in_project"].items())
    yield "Unread", plural(status["unread"], "message")
    offline = "None, so only plain repeats are found. `prefpolicy init --llm claude` sets one."
    yield "Model", status["model"] or offline
    limit = f"at most {DAILY_RUNS} runs a day, with {MESSAGES_A_RUN} messages each"
    on = f"On. The model is asked in {limit}; {status['runs_today']} so far today."
    yield "Background", on if status["auto"] else "Off. `prefpolicy init --auto` turns it on."
    if status["auto"] and not hooked_here(workspace.repository):
        yield "", "With no hooks here, only a plugin starts runs. `prefpolicy init` adds them."
    if status["share"] or status["shared"]:
        count = plural(len(status["shared"]), "lesson")
        yield "Sharing", f"{count} on the remote. `prefpolicy init --no-share` withdraws all."
    if run:
        when = datetime.datetime.fromtimestamp(run.started).strftime("%Y-%m-%d %H:%M")
        yield (
            "Last run",
            f"{when}{', in the background' * run.background}: {status['last_run']['result']}",
        )
        if run.ended:
            sent = f"{run.model} read {plural(run.messages, 'message')}"
            sent += f" in {plural(run.requests, 'request')}"
            opened = plural(run.opened, "proposal")
            yield "", f"{sent if run.requests else 'Nothing was sent'}; {opened} opened."
        if run.doubtful:
            yield "", f"{plural(run.doubtful, 'statement')} not ready. `prefpolicy scan` says why."
    else:
        yield "Last run", "None yet"
    for problem in status["problems"]:
        yield "Problem", problem["message"]
        yield "", f"Fix: {problem['fix']}"

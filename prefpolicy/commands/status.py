import datetime
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import json_option
from prefpolicy.cli.terminal import echo, echo_json, hint
from prefpolicy.clock import timestamp
from prefpolicy.runs.schedule import DAILY_RUNS, MESSAGES_A_RUN
from prefpolicy.text.safe import one_line, plural

if TYPE_CHECKING:
    from prefpolicy.actions.status import Status


@click.command("status")
@json_option
@pass_app
def command(app: App, as_json: bool) -> None:
    """Show what waits, what is unread, and how the last run went.

    It changes nothing and sends nothing.
    """
    from prefpolicy.actions.status import status
    from prefpolicy.install.problems import as_dicts

    found = status(app.workspace())
    if as_json:
        echo_json(
            {
                "proposals": found.proposals,
                "queued": found.queued,
                "unread": found.unread,
                "model": found.model and found.model.recipient,
                "auto": found.auto,
                "runs_today": found.runs_today,
                "daily_limit": DAILY_RUNS,
                "last_run": _run_json(found),
                "problems": as_dicts(found.problems),
            }
        )
        return
    for name, text in _rows(found):
        echo(f"{name:12}{one_line(text)}")
    if found.proposals or found.queued:
        hint("`prefpolicy review` shows each proposal, to accept or dismiss.")


def _result(found: "Status") -> str:
    if found.last_run and found.last_run.ended:
        return "failed" if found.last_run.error else "finished"
    return "running" if found.is_running else "interrupted"


def _run_json(found: "Status") -> dict[str, Any] | None:
    if not (run := found.last_run):
        return None
    return {
        "time": timestamp(datetime.datetime.fromtimestamp(run.started)),
        "background": run.background,
        "result": _result(found),
        "model": run.model or None,
        "messages": run.messages,
        "requests": run.requests,
        "opened": run.opened,
        "error": run.error or None,
    }


def _rows(found: "Status") -> Iterator[tuple[str, str]]:
    more = f", and {found.queued:,} more that `review` opens in turn" if found.queued else ""
    yield "To review", plural(len(found.proposals), "proposal") + more
    yield from (("", name) for name in found.proposals)
    yield "Unread", plural(found.unread, "message")
    offline = "None, so only plain repeats are found. `prefpolicy init --llm claude` sets one."
    yield "Model", found.model.recipient if found.model else offline
    limit = f"at most {DAILY_RUNS} runs a day, with {MESSAGES_A_RUN} messages each"
    on = f"On. The model is asked in {limit}; {found.runs_today} so far today."
    yield "Background", on if found.auto else "Off. `prefpolicy init --auto` turns it on."
    if found.auto and not found.has_hooks:
        yield (
            "",
            "With no hooks here, only a plugin starts runs. `prefpolicy init` adds them.",
        )
    if run := found.last_run:
        when = datetime.datetime.fromtimestamp(run.started).strftime("%Y-%m-%d %H:%M")
        yield "Last run", f"{when}{', in the background' * run.background}: {_result(found)}"
        if run.ended:
            sent = f"{run.model} read {plural(run.messages, 'message')}"
            sent += f" in {plural(run.requests, 'request')}"
            opened = plural(run.opened, "proposal")
            yield "", f"{sent if run.requests else 'Nothing was sent'}; {opened} opened."
    else:
        yield "Last run", "None yet"
    for problems in found.problems.values():
        for message, fix in problems:
            yield from (("Problem", message), ("", f"Fix: {fix}"))

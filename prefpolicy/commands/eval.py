from pathlib import Path
from typing import TYPE_CHECKING

import click

from prefpolicy.cli.context import App, pass_app, unwinding_on_termination
from prefpolicy.cli.llm import adviser_for, llm_options
from prefpolicy.cli.options import json_option, reading_options
from prefpolicy.cli.terminal import echo_document, echo_json, hint, notify, progress
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.llm.choice import Choice
from prefpolicy.outputs.formats.render import FORMATS

if TYPE_CHECKING:
    from prefpolicy.git.workspace import Workspace
    from prefpolicy.llm.study.advisor import Adviser
    from prefpolicy.measure.eval.case import Case
    from prefpolicy.measure.eval.trial import Trial
    from prefpolicy.readers.options import ReadOptions

EXAMPLES = """\b
Examples:
  prefpolicy eval ignore-ci --agent "python agent.py" --repeats 3 --jobs 4
  prefpolicy eval ignore-ci --print-cases > cases.yaml
  prefpolicy eval --base origin/main --cases cases.yaml --agent ./agent --fail-on worse
"""
_PROTOCOL = (
    'It reads {"policy": TEXT, "case": {...}, "actions": [...]} on stdin, and prints '
    '{"action": ...} with one of the actions or, if there are none, {"text": ...}.'
)


@click.command("eval", epilog=EXAMPLES)
@click.argument("entry", metavar="[ID]", required=False)
@click.option("--agent", metavar="COMMAND", help="The program to ask. No shell is used.")
@click.option("--base", metavar="REF", help="Instead of ID, test this branch as merged into REF.")
@click.option("--cases", metavar="FILE", help="Use these cases instead of building any.")
@click.option("--judge", metavar="COMMAND", help="The program that judges replies in free text.")
@click.option(
    "--evidence", metavar="FILE", multiple=True, help="Also build cases from this export."
)
@click.option("--print-cases", is_flag=True, help="Print the cases as a file, and run nothing.")
@click.option(
    "--repeats",
    metavar="N",
    type=click.IntRange(min=1),
    default=1,
    help="Runs of each case on each side; the majority counts. [default: 1]",
)
@click.option(
    "--jobs", metavar="N", type=click.IntRange(min=1), default=1, help="Runs at once. [default: 1]"
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(min=0, min_open=True),
    default=120,
    help="The longest that one run may take. [default: 120]",
)
@click.option(
    "--format",
    type=click.Choice(FORMATS),
    metavar="FORMAT",
    default="hermes",
    help="How the agent reads the policy, as in `render`. [default: hermes]",
)
@click.option(
    "--fail-on",
    type=click.Choice(["broken", "worse", "unproven"]),
    help="Exit 1 if any case breaks, if more break than are fixed, or unless the change helps.",
)
@llm_options()
@json_option
@reading_options
@pass_app
def command(
    app: App,
    entry: str | None,
    agent: str | None,
    base: str | None,
    cases: str | None,
    judge: str | None,
    evidence: tuple[str, ...],
    print_cases: bool,
    repeats: int,
    jobs: int,
    timeout: float,
    format: str,
    fail_on: str | None,
    llm: Choice,
    as_json: bool,
    reading: "ReadOptions",
) -> None:
    """Run your agent with a rule and without, and compare.

    ID is an active rule or an open proposal. COMMAND is started once for each run. It reads
    {"policy", "case", "actions"} as JSON on stdin, and prints {"action": ...} with one of
    the actions or, if there are none, {"text": ...}. Where a model is set, it writes the cases for
    a rule whose evidence gives none.
    """
    from prefpolicy.actions import eval
    from prefpolicy.cli.experiment import print_result
    from prefpolicy.llm.programs import Program
    from prefpolicy.measure.eval import runner

    if (entry is None) == (base is None):
        raise click.UsageError("Give either an ID or --base REF.")
    if agent is None and not print_cases:
        raise click.UsageError("Give --agent COMMAND, or --print-cases to see what it would get.")
    if cases is not None and evidence:
        raise click.UsageError("--cases replaces the evidence, so it takes no --evidence.")
    workspace = app.workspace()
    if entry is None:
        trial = eval.trial_of_branch(workspace, base or "")
    else:
        trial = eval.trial_of(workspace, entry)
    noticeable = runner.is_noticeable(trial, format)
    adviser = adviser_for(app, workspace, llm) if cases is None else None
    chosen = _cases(app, workspace, trial, cases, evidence, reading, adviser) if noticeable else []
    if not chosen:
        _explain_untested(trial, noticeable)
    if print_cases or agent is None:
        _print_cases(chosen, as_json)
        return
    setup = runner.Setup(
        agent=Program.parse("--agent", agent, app.directory, timeout),
        judge=None if judge is None else Program.parse("--judge", judge, app.directory, timeout),
        format=format,
        repeats=repeats,
        jobs=jobs,
    )
    with unwinding_on_termination(), progress() as update:
        result = runner.evaluate(trial, chosen, setup, notify, update)
    if as_json:
        echo_json(result.as_dict())
    elif result.pairs:
        print_result(result)
    if result.pairs and result.counts["error"] == len(result.pairs):
        hint(f"check the agent. {_PROTOCOL}")
    if failure := result.failure(fail_on):
        raise PolicyError(failure)


def _cases(
    app: App,
    workspace: "Workspace",
    trial: "Trial",
    file: str | None,
    evidence: tuple[str, ...],
    reading: "ReadOptions",
    adviser: "Adviser | None",
) -> "list[Case]":
    from prefpolicy.actions.eval import cases_from_evidence, cases_in

    if file is not None:
        return cases_in(Path(app.source(file)), trial)
    with progress() as update:
        return cases_from_evidence(
            workspace, trial, app.sources(evidence), reading, update, adviser
        )


def _explain_untested(trial: "Trial", noticeable: bool) -> None:
    """A branch with nothing to test passes, so that the check can run on every pull request."""
    if noticeable:
        why = "The change only removes entries, and the evidence here gives no case. See --cases."
    elif trial.id in trial.after.by_id and trial.id not in trial.before.by_id:
        why = f"No agent reads {trial.id}: it is overridden or over the cap. See `prefpolicy show`."
    else:
        why = "The change does not alter what an agent reads, so there is nothing to test."
    if trial.id:
        raise InputError(why)
    notify(why)


def _print_cases(cases: "list[Case]", as_json: bool) -> None:
    from prefpolicy.measure.eval.casefile import as_entry, write_cases

    if as_json:
        echo_json({"cases": list(map(as_entry, cases))})
    else:
        echo_document(write_cases(cases))

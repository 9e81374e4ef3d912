import json
import shlex
from typing import TYPE_CHECKING, Any

import click

from prefpolicy.cli import candidates, terminal
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.llm import llm_options, model_for, report_model_errors
from prefpolicy.cli.options import files_argument, json_option, reading_options
from prefpolicy.cli.refresh import refresh_outputs
from prefpolicy.git.workspace import Workspace
from prefpolicy.install.hooks import displaced_hooks
from prefpolicy.llm.choice import Choice
from prefpolicy.policy.change import describe_removal
from prefpolicy.proposals.plan.outcome import Outcome
from prefpolicy.proposals.plan.outgoing import shared_outcome
from prefpolicy.proposals.plan.proposal import PREFIX
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs.background import run_in_background
from prefpolicy.runs.nightly import run_nightly
from prefpolicy.runs.personal import not_taken
from prefpolicy.runs.planning import RunRequest
from prefpolicy.runs.propose import preview, propose_by_hand
from prefpolicy.runs.schedule import Trigger
from prefpolicy.text.safe import plural

if TYPE_CHECKING:
    from prefpolicy.github.content import PullText


@click.command("propose")
@files_argument
@click.option("--push", is_flag=True, help="Fetch first, then push the proposals and the journal.")
@click.option("--pr", is_flag=True, help="As --push, and open a GitHub pull request for each.")
@click.option(
    "--dry-run", is_flag=True, help="Write and send nothing. With --pr, print the bodies."
)
@click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(min=0),
    help="How many proposals may be open at once, instead of the config's max_open.",
)
@click.option(
    "--complete",
    is_flag=True,
    help="No other machine has more evidence: withdraw proposals whose rows are missing here.",
)
@click.option("--background", "trigger", hidden=True)  # An agent's stop hook gives this.
@click.option("--nightly", is_flag=True, hidden=True)  # Hermes's job gives this.
@candidates.broad_option
@llm_options(limits=True)
@reading_options
@json_option
@pass_app
def command(
    app: App,
    files: tuple[str, ...],
    push: bool,
    pr: bool,
    dry_run: bool,
    limit: int | None,
    complete: bool,
    trigger: str | None,
    nightly: bool,
    broad: bool,
    llm: Choice,
    reading: ReadOptions,
    as_json: bool,
) -> None:
    """Store the evidence, and commit each ready rule on its own branch.

    Your checkout, index and HEAD are not touched, and a second run changes nothing. With no FILE,
    it reads the logs that `init` set up.

    \b
    Examples:
      prefpolicy propose
      prefpolicy propose --from claude --llm claude
      prefpolicy propose --pr
      prefpolicy propose audit.csv
    """
    if trigger:
        run_in_background(app.directory, Trigger(*json.loads(trigger)))
        return
    workspace = app.workspace()
    if nightly:
        _run_for_hermes(workspace)
        return
    if warning := displaced_hooks(workspace.repository):
        terminal.notify(f"{warning} Run `prefpolicy init`.")
    on_forge = terminal.is_on_forge()
    request = RunRequest(
        files=app.sources(files),
        reading=reading,
        broad=broad,
        complete=complete,
        limit=limit,
        push=push or pr,
        pr=pr,
        on_forge=on_forge,
        model=model_for(app, workspace, llm),
    )
    with terminal.progress() as progress:
        outcome = (preview if dry_run else propose_by_hand)(workspace, request, progress)
    if not dry_run:
        refresh_outputs(workspace)
    if request.push:
        from prefpolicy.cli.sharing import share_lessons

        share_lessons(workspace, dry_run=dry_run, may_ask=terminal.is_interactive() and not as_json)
    bodies, public_bodies = {}, {}
    if dry_run and pr:
        from prefpolicy.runs.publish import pull_previews

        bodies = pull_previews(workspace, outcome, is_private=not on_forge)
        public_bodies = pull_previews(workspace, outcome, is_private=False)
    if on_forge and request.push and not dry_run:
        outcome = shared_outcome(outcome)
    if as_json:
        terminal.echo_json(candidates.as_json(outcome) | _changes_json(outcome, bodies))
        report_model_errors(outcome, quietly=True)
        return
    candidates.print_counts(outcome)
    candidates.print_candidates(candidates.needing_attention(outcome.candidates), everything=False)
    _print_changes(outcome)
    for name, (title, body) in bodies.items():
        terminal.echo(f"\n── Pull request for {name} ──\n\n{title}\n\n{body}")
    if bodies != public_bodies:
        terminal.tip("In a public repository, the examples from tables are left out.")
    report_model_errors(outcome)
    waiting = {n: e for n, e in {**outcome.before, **outcome.opened}.items() if n in outcome.open}
    if outcome.done and not pr and not_taken(workspace, waiting, outcome.published):
        terminal.hint("`prefpolicy review` shows each proposal, to accept or dismiss.")


def _run_for_hermes(workspace: Workspace) -> None:
    """Print one line for the job to deliver. It quotes nothing, as others may read that chat."""
    run = run_nightly(workspace)
    refresh_outputs(workspace)
    program = f"prefpolicy -C {shlex.quote(str(workspace.repository.top))}"
    news = []
    if run.opened:
        news.append(f"{plural(run.opened, 'new proposal')}. To decide, run `{program} review`.")
    if run.error:
        news.append(f"The nightly run failed. `{program} status` says why.")
    terminal.echo(f"prefpolicy: {' '.join(news) or 'No new proposal.'}")
    if run.error:
        raise click.exceptions.Exit(1)


def _changes_json(outcome: Outcome, bodies: dict[str, "PullText"]) -> dict[str, Any]:
    return {
        "opened": list(outcome.opened),
        "updated": outcome.updated,
        "withdrawn": list(outcome.plan.withdrawn),
        "dismissed": [each.id for each in outcome.refusals],
        "pull_requests": [{"id": name, **content._asdict()} for name, content in bodies.items()],
    }


def _print_changes(outcome: Outcome) -> None:
    done = outcome.done
    lines = [f"Dismissed {each.id}: its pull request was closed." for each in outcome.refusals]
    for name, planned in outcome.opened.items():
        lines.append(f"{'Opened' if done else 'Would open'} {PREFIX}{name}")
        lines += [f"  {describe_removal(each)}" for each in planned.removes]
    lines += [f"{'Updated' if done else 'Would update'} {PREFIX}{name}" for name in outcome.updated]
    for name, why in outcome.plan.withdrawn.items():
        lines.append(f"{'Withdrew' if done else 'Would withdraw'} {PREFIX}{name}: {why}")
    lines = lines or ["No proposal changed." if done else "No proposal would change."]
    terminal.echo(
        "\n".join(["", *lines, *(f"{url}  {name}" for name, url in outcome.urls.items())])
    )

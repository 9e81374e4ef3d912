"""The end of `init`: read the history, and open the review."""

from prefpolicy.actions.scan import scan
from prefpolicy.cli import terminal
from prefpolicy.cli.context import App, unwinding_on_termination
from prefpolicy.cli.llm import model_for, tell_of_model
from prefpolicy.cli.questions import wants_review
from prefpolicy.cli.reviewing import decide_on_each
from prefpolicy.git.workspace import Workspace
from prefpolicy.llm.choice import Choice
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs.logs import remembered
from prefpolicy.runs.planning import Request
from prefpolicy.runs.propose import propose_by_hand
from prefpolicy.text.safe import plural


def read_and_review(app: App, workspace: Workspace, *, yes: bool) -> None:
    request = Request(model=model_for(app, workspace, Choice()), needs_model=True)
    with unwinding_on_termination(), terminal.progress() as progress:
        outcome = propose_by_hand(workspace, request, progress)
    tell_of_model(outcome, quietly=True)
    count = len(outcome.open) + outcome.queued
    if not count:
        terminal.echo("Nothing to review yet. A rule needs the same wish in three conversations.")
    elif not terminal.is_interactive():
        terminal.echo(f"{plural(count, 'proposal')}.")
    elif wants_review(count, yes=yes):
        terminal.echo()
        decide_on_each(workspace)
        return
    terminal.hint(
        "`prefpolicy review` shows each proposal, to accept or dismiss."
        if count
        else "work as usual. `prefpolicy status` says what has been read."
    )


def read_and_list(app: App, workspace: Workspace) -> None:
    """No proposal can be made until the base has the policy. The model's answers are kept."""
    agents, everywhere = remembered(workspace)
    reading = ReadOptions(agents=agents, everywhere=everywhere, start=workspace.repository.top)
    request = Request(reading=reading, model=model_for(app, workspace, Choice()))
    with unwinding_on_termination(), terminal.progress() as progress:
        outcome = scan(None, request, terminal.notify, progress)
    tell_of_model(outcome, quietly=True)
    if ready := [each for each in outcome.candidates if each.status == "ready"]:
        terminal.echo(f"You can review these once `{workspace.base_branch}` has the policy:")
        terminal.echo("\n".join(f"  {each.rule.sentence}" for each in ready))

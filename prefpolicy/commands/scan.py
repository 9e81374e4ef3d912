import click

from prefpolicy.cli import candidates, terminal
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.llm import llm_options, model_for, report_model_errors
from prefpolicy.cli.options import files_argument, json_option, reading_options
from prefpolicy.llm.choice import Choice
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs.planning import RunRequest, scan


@click.command("scan")
@files_argument
@candidates.broad_option
@click.option("--all", "everything", is_flag=True, help="List every candidate, however many.")
@llm_options(limits=True)
@reading_options
@json_option
@pass_app
def command(
    app: App,
    files: tuple[str, ...],
    broad: bool,
    everything: bool,
    llm: Choice,
    reading: ReadOptions,
    as_json: bool,
) -> None:
    """Show every candidate rule and its status. Writes nothing.

    FILE is an agent's transcript, a table of corrections, a folder of those, or - for standard
    input. In a policy repository, stored evidence and earlier decisions count too. A model's
    answers are cached, so `propose --llm` does not pay for them again.

    \b
    Examples:
      prefpolicy scan --from all
      prefpolicy scan --from cursor --from claude --everywhere --llm claude
      prefpolicy scan tickets.xlsx --map sender=From --map ignored=archived
    """
    workspace = app.workspace_if_any()
    if not workspace and not files and not reading.agents:
        raise click.UsageError(
            "`--from all` finds your agents' logs. Or name a file to scan, or - for standard input."
        )
    model = model_for(app, workspace, llm)
    request = RunRequest(files=app.sources(files), reading=reading, broad=broad, model=model)
    with terminal.progress() as progress:
        outcome = scan(workspace, request, terminal.notify, progress)
    if as_json:
        terminal.echo_json(candidates.as_json(outcome))
        report_model_errors(outcome, quietly=True)
        return
    candidates.print_counts(outcome)
    candidates.print_candidates(outcome.candidates, everything=everything)
    if outcome.local_hours:
        terminal.echo(
            f"\nYou are mostly active {outcome.local_hours}, by this machine's clock. To have that "
            "proposed, put your `timezone`, such as Europe/Berlin, in policy/config.yaml."
        )
    report_model_errors(outcome)
    if any(each.status == "ready" for each in outcome.candidates):
        first = "" if workspace else "`prefpolicy init` in a repository, then "
        same = "input and --llm" if llm.spec and model else "input"
        terminal.hint(
            f"{first}`prefpolicy propose` on the same {same} commits each ready rule on a branch."
        )

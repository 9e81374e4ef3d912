import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import json_option
from prefpolicy.cli.terminal import echo, echo_json
from prefpolicy.install.problems import CHECKS, find_problems


@click.command("doctor")
@json_option
@pass_app
def command(app: App, as_json: bool) -> None:
    """Check this clone's set-up, and name the fix for each problem.

    Looks at the git hooks, the agents' hooks, the outputs, the evidence store, the model and the
    workflows. It changes nothing and sends nothing. Exits 1 if there is a problem.
    """
    problems = list(find_problems(app.workspace()))
    if as_json:
        echo_json({"checks": list(CHECKS), "problems": [each._asdict() for each in problems]})
    else:
        for check in CHECKS:
            found = [each for each in problems if each.check == check]
            for line in [f"{each.message}\n{'':11}Fix: {each.fix}" for each in found] or ["ok"]:
                echo(f"{check:11}{line}")
    if problems:
        raise click.exceptions.Exit(1)

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import json_option
from prefpolicy.cli.terminal import echo, echo_json


@click.command("doctor")
@json_option
@pass_app
def command(app: App, as_json: bool) -> None:
    """Check this clone's set-up, and name the fix for each problem.

    Looks at the git hooks, the agents' hooks, the outputs, the evidence store, the model and the
    workflows. It changes nothing and sends nothing. Exits 1 if there is a problem.
    """
    from prefpolicy.install.problems import as_dicts, examine

    found = examine(app.workspace())
    if as_json:
        echo_json({"checks": list(found), "problems": as_dicts(found)})
    else:
        for name, each in found.items():
            lines = [f"{message}\n{'':11}Fix: {fix}" for message, fix in each] or ["ok"]
            echo("\n".join(f"{name:11}{line}" for line in lines))
    if any(found.values()):
        raise click.exceptions.Exit(1)

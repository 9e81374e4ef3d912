import signal
import sys

import click

from prefpolicy.api.policy import load
from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import project_option
from prefpolicy.cli.terminal import notify
from prefpolicy.errors import PolicyError

_EXAMPLES = """\b
In an agent's .mcp.json:
  {"mcpServers": {"prefpolicy": {
    "command": "prefpolicy", "args": ["-C", "/path/to/repository", "mcp"]}}}
"""


@click.command("mcp", epilog=_EXAMPLES)
@project_option("The project of the calls that name none.")
@pass_app
def command(app: App, project: str | None) -> None:
    """Serve the policy to an agent over MCP, on stdin and stdout.

    The agent can read the merged rules, report corrections, which are marked as relayed, and answer
    the requests of `study`. It cannot accept, set or forget anything.
    """
    policy = load(app.directory)
    try:
        from prefpolicy.api.server import build_server
    except ImportError as error:
        raise PolicyError(
            f"`prefpolicy mcp` needs the `mcp` extra ({error}). "
            "Install prefpolicy again with it, as in: pip install '/path/to/prefpolicy[mcp]'"
        ) from None
    if sys.stdin.isatty():
        notify("Waiting for an MCP client on stdin. An agent starts this command; Ctrl-C ends it.")
    # An orderly exit would wait for the thread that reads stdin.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    build_server(policy, project).run()

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.llm import batch_option
from prefpolicy.cli.options import files_argument, reading_options
from prefpolicy.cli.terminal import echo, echo_json, hint

if TYPE_CHECKING:
    from prefpolicy.readers.options import ReadOptions

_EXAMPLES = """\b
Examples:
  prefpolicy study chat.csv > request.json
  prefpolicy study --answer answer.json
  prefpolicy study --prompt        the next request, in words alone
"""


@click.command("study", epilog=_EXAMPLES)
@files_argument
@click.option("--answer", metavar="FILE", help="Take the answer to the last request; - is stdin.")
@click.option("--prompt", "only_prompt", is_flag=True, help="Print only the request's prompt.")
@batch_option
@reading_options
@click.option("--json", "as_json", is_flag=True, help="With --answer, print JSON.")
@pass_app
def command(
    app: App,
    files: tuple[str, ...],
    answer: str | None,
    only_prompt: bool,
    llm_batch: int,
    reading: "ReadOptions",
    as_json: bool,
) -> None:
    """Let a running agent be the model that reads your messages.

    Stores each FILE, and prints the next request as JSON. Answer what its `prompt` asks, hand that
    in with --answer, and repeat until the task is "done". Then `propose` commits the rules.
    """
    from prefpolicy.actions.study import next_request, take_answer
    from prefpolicy.policy.yamlio import decode

    if answer is not None and files:
        raise click.UsageError("--answer takes no FILE. Name files when you ask for a request.")
    workspace = app.workspace()
    if answer is not None:
        content = sys.stdin.buffer.read() if answer == "-" else _read(app.source(answer))
        taken = take_answer(workspace, decode(content), "stdin" if answer == "-" else answer)
        if as_json:
            echo_json(taken._asdict())
        else:
            echo(str(taken))
        hint("`prefpolicy study` gives the next request.")
        return
    request = next_request(workspace, app.sources(files), reading, llm_batch)
    if request["task"] == "done":
        echo(json.dumps(request))
        hint("`prefpolicy propose` commits each ready rule on a branch.")
        return
    if only_prompt:
        echo(request["prompt"])
    else:
        echo_json(request)
    hint(
        "answer it with `prefpolicy study --answer FILE`. "
        f"Messages still to read after it: {request['left']:,}."
    )


def _read(name: str) -> bytes:
    try:
        return Path(name).read_bytes()
    except OSError as error:
        raise click.BadParameter(f"{name}: {error.strerror}.", param_hint="--answer") from None

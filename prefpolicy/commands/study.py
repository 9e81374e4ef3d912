import json
import sys
from dataclasses import replace
from pathlib import Path

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.options import files_argument, reading_options
from prefpolicy.cli.terminal import echo, echo_json, hint, notify
from prefpolicy.llm.choice import PRINTED, SMALLEST_BATCH
from prefpolicy.llm.protocol import Request
from prefpolicy.policy.yamlio import decode
from prefpolicy.readers.options import ReadOptions
from prefpolicy.readers.tables.hermes import AGENT as HERMES
from prefpolicy.runs.study import as_json as request_json
from prefpolicy.runs.study import next_request, take_answer
from prefpolicy.text.safe import printable

_EXAMPLES = """\b
Examples:
  prefpolicy study --from claude > request.json
  prefpolicy study --answer answer.json
  prefpolicy study --prompt        the next request, in words alone
"""


@click.command("study", epilog=_EXAMPLES)
@files_argument
@click.option("--answer", metavar="FILE", help="Take the answer to the last request; - is stdin.")
@click.option(
    "--prompt",
    "only_prompt",
    is_flag=True,
    help="Print only the request's prompt. With --answer, go on to the next one.",
)
@click.option(
    "--llm-batch",
    metavar="CHARS",
    type=click.IntRange(min=SMALLEST_BATCH),
    help="The most characters of messages in one request. "
    f"[default: as many as keep the output under {PRINTED}]",
)
@reading_options
@click.option("--json", "as_json", is_flag=True, help="With --answer, print JSON.")
@click.option("--nightly", is_flag=True, hidden=True)  # Hermes's job gives this.
@pass_app
def command(
    app: App,
    files: tuple[str, ...],
    answer: str | None,
    only_prompt: bool,
    llm_batch: int | None,
    reading: ReadOptions,
    as_json: bool,
    nightly: bool,
) -> None:
    """Let a running agent be the model that reads your messages.

    Stores each FILE, and prints the next request as JSON. Answer what its `prompt` asks, hand that
    in with --answer, and repeat until the task is "done". Then `propose` commits the rules.
    """
    if answer is not None and files:
        raise click.UsageError("--answer takes no FILE. Name files when you ask for a request.")
    workspace, reader = app.workspace(), HERMES if nightly else ""
    if answer is not None:
        content = sys.stdin.buffer.read() if answer == "-" else _read(app.source(answer))
        source = "stdin" if answer == "-" else answer
        taken = take_answer(workspace, decode(content), source, reader)
        if as_json or not only_prompt:
            if as_json:
                echo_json(taken._asdict())
            else:
                echo(str(taken))
            hint("`prefpolicy study` gives the next request.")
            return
        notify(str(taken))
        reading = replace(reading, agents=("none",))
    printed = _prompt_of if only_prompt else request_json
    request = next_request(workspace, app.sources(files), reading, llm_batch, printed, reader)
    if request["task"] == "done":
        echo(json.dumps(request))
        hint("`prefpolicy propose` commits each ready rule on a branch.")
        return
    echo(printed(request))
    # Codex joins the two pipes as they come, which can put this line in the middle of a message.
    if sys.stderr.isatty():
        hint(
            "answer it with `prefpolicy study --answer FILE`. "
            f"Messages still to read after it: {request['left']:,}."
        )


def _prompt_of(request: Request) -> str:
    return printable(request["prompt"])


def _read(name: str) -> bytes:
    try:
        return Path(name).read_bytes()
    except OSError as error:
        raise click.BadParameter(f"{name}: {error.strerror}.", param_hint="--answer") from None

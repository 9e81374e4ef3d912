"""The flags that name a language model, and the messages about its failures."""

import functools
from typing import TYPE_CHECKING, Any

import click

from prefpolicy.cli.context import App
from prefpolicy.cli.options import Command
from prefpolicy.cli.terminal import notify, tip
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.llm.choice import BATCH, LIMIT, SMALLEST_BATCH, TIMEOUT, Choice
from prefpolicy.text.safe import plural

if TYPE_CHECKING:
    from prefpolicy.git.workspace import Workspace
    from prefpolicy.llm.model import Model
    from prefpolicy.llm.study.adviser import Adviser
    from prefpolicy.proposals.plan.outcome import Outcome

_NAMING = (
    click.option(
        "--llm",
        "llm_spec",
        metavar="SPEC",
        default="",
        help="Your language model: claude, codex, gemini, https://HOST/v1, cmd:COMMAND or none. "
        "[env: PREFPOLICY_LLM]",
    ),
    click.option(
        "--llm-model",
        "llm_name",
        metavar="NAME",
        default="",
        help="The model's name, which an endpoint needs. [env: PREFPOLICY_LLM_MODEL]",
    ),
)
_LIMITS = (
    click.option(
        "--llm-limit",
        metavar="N",
        type=click.IntRange(min=0),
        default=LIMIT,
        help=f"The most messages to send in this run, newest first. [default: {LIMIT}]",
    ),
    click.option(
        "--llm-batch",
        metavar="CHARS",
        type=click.IntRange(min=SMALLEST_BATCH),
        default=BATCH,
        help=f"The most characters of messages in one request. [default: {BATCH}]",
    ),
    click.option(
        "--llm-timeout",
        metavar="SECONDS",
        type=click.FloatRange(min=0, min_open=True),
        default=TIMEOUT,
        help=f"The longest that one request may take. [default: {TIMEOUT}]",
    ),
)


def llm_options(*, limits: bool = False) -> Command:
    """The command gets the flags as `llm`, a `Choice`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_choice(*args: Any, **options: Any) -> Any:
            names = [name for name in options if name.startswith("llm_")]
            given = {name.removeprefix("llm_"): options.pop(name) for name in names}
            return command(*args, llm=Choice(**given), **options)

        wrapped: Command = with_choice
        for option in reversed((*_NAMING, *(_LIMITS if limits else ()))):
            wrapped = option(wrapped)
        return wrapped

    return decorate


def model_for(app: App, workspace: "Workspace | None", flags: Choice) -> "Model | None":
    from prefpolicy.runs.model import chosen

    choice = chosen(workspace, flags)
    if not choice:
        return None
    from prefpolicy.llm.model import Model

    # A saved command must mean the same in every folder of the repository.
    return Model(
        choice, workspace.repository.top if workspace and not flags.spec else app.directory
    )


def adviser_for(app: App, workspace: "Workspace | None", flags: Choice) -> "Adviser | None":
    """For commands that also work without a model: a broken saved setting is only a notice."""
    try:
        model = model_for(app, workspace, flags)
    except InputError as error:
        if flags.spec:
            raise
        notify(f"Going on without the model. {error}")
        return None
    if not model:
        return None
    from prefpolicy.llm.study.adviser import Adviser

    return Adviser(model, notify)


def report_model_errors(outcome: "Outcome", *, quietly: bool = False) -> None:
    """Call this last: it raises if the model could not be reached, although the run finished."""
    studied = outcome.studied
    if studied and studied.error:
        waiting = plural(studied.left, "message") if studied.left else "the lessons to confirm"
        message = f"{studied.error} Nothing was lost; left for the next run: {waiting}."
        if studied.is_down:
            raise PolicyError(message)
        notify(f"{message} A larger model may do better.")
    elif (outcome.missed_chat or outcome.missed_drafts) and not quietly:
        found = "plain repeats are found in chat"
        found = found if outcome.missed_chat else "words and lengths are learned from drafts"
        tip(
            f"Offline, only {found}. Run this again with --llm claude "
            "(or codex, gemini or an endpoint), and your own model reads the rest."
        )

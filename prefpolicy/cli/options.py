"""Options that several commands share, so that they are spelled and described once."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import click

from prefpolicy.readers.agents.places import AGENTS
from prefpolicy.text.safe import one_line

Command = Callable[..., Any]


def _name(_ctx: click.Context, _param: click.Parameter, value: str | None) -> str | None:
    if value is not None and not one_line(value):
        raise click.BadParameter("it is empty.")
    return value and one_line(value)


def project_option(help: str = "Add this project's entries to the global ones.") -> Command:
    return click.option("--project", metavar="NAME", callback=_name, help=help)


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
topic_option = click.option(
    "--topic", metavar="NAME", callback=_name, help="Only the entries that apply to this topic."
)
budget_option = click.option(
    "--budget",
    metavar="CHARS",
    type=click.IntRange(min=1),
    help="Keep the weightiest entries that fit in this many characters.",
)
files_argument = click.argument("files", nargs=-1, metavar="[FILE]...", type=click.Path())
from_option = click.option(
    "--from",
    "agents",
    metavar="AGENT",
    multiple=True,
    type=click.Choice([*AGENTS, "all", "none"], case_sensitive=False),
    help=f"Find and read this agent's logs: {', '.join(AGENTS)}, all or none. Repeat as needed.",
)
everywhere_option = click.option(
    "--everywhere", is_flag=True, help="Take other repositories' conversations too."
)


def format_options(*formats: str) -> Command:
    """Add --json and --format. The command gets `format`, which is "table" unless one is given."""

    def decorate(command: Command) -> Command:
        @json_option
        @click.option(
            "--format",
            type=click.Choice(["table", *formats]),
            help="What to print. [default: table]",
        )
        @functools.wraps(command)
        def with_format(*args: Any, as_json: bool, format: str | None, **options: Any) -> Any:
            if as_json and format not in (None, "json"):
                raise click.UsageError(f"Choose one of --json and --format {format}.")
            return command(*args, format="json" if as_json else format or "table", **options)

        wrapped: Command = with_format
        return wrapped

    return decorate


def _mapping(
    _ctx: click.Context, _param: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for pair in pairs:
        ours, _, theirs = (part.strip() for part in pair.partition("="))
        if not ours or not theirs:
            raise click.BadParameter(f"{pair!r} is not OURS=THEIRS, such as sender=From.")
        mapping[ours] = f"{mapping[ours]},{theirs}" if ours in mapping else theirs
    return mapping


def reading_options(command: Command) -> Command:
    """As `export_options`, with the flags that find agents' logs."""

    @from_option
    @everywhere_option
    @export_options
    @functools.wraps(command)
    def with_logs(*args: Any, agents: tuple[str, ...], everywhere: bool, **options: Any) -> Any:
        start = click.get_current_context().obj.directory
        reading = replace(options.pop("reading"), agents=agents, everywhere=everywhere, start=start)
        return command(*args, reading=reading, **options)

    wrapped: Command = with_logs
    return wrapped


def export_options(command: Command) -> Command:
    """Add the flags for reading exports. The command gets them as `reading`, a `ReadOptions`."""

    @click.option(
        "--map",
        "mapping",
        metavar="OURS=THEIRS",
        multiple=True,
        callback=_mapping,
        help="Another system's name for a column or a value. Repeat as needed.",
    )
    @click.option(
        "--date-order",
        type=click.Choice(["dmy", "mdy"]),
        help="Whether 01/02/2026 has the day or the month first.",
    )
    @click.option("--skip-bad", is_flag=True, help="Count and report bad rows instead of stopping.")
    @click.option(
        "--reviewer",
        "reviewers",
        metavar="LOGIN",
        multiple=True,
        help="Count this person's review comments, whatever their standing. Repeat as needed.",
    )
    @project_option("The project of rows that name none.")
    @functools.wraps(command)
    def with_reading(*args: Any, **options: Any) -> Any:
        from prefpolicy.readers.options import ReadOptions

        names = ("mapping", "date_order", "skip_bad", "reviewers", "project")
        reading = ReadOptions(**{name: options.pop(name) for name in names})
        return command(*args, reading=reading, **options)

    wrapped: Command = with_reading
    return wrapped

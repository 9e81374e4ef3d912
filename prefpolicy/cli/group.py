"""The `prefpolicy` command: its subcommands, and the one place where errors become exits."""

import keyword
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from prefpolicy import __version__
from prefpolicy.cli.context import App
from prefpolicy.cli.folder import enter
from prefpolicy.cli.terminal import notify
from prefpolicy.errors import InputError, PolicyError

SECTIONS = {
    "Every day": ("init", "review", "status", "show", "add", "forget"),
    "Set-up": ("demo", "doctor", "uninstall"),
    "Learn by hand": ("scan", "propose", "study", "capture", "erase"),
    "Decide by hand": ("accept", "dismiss", "purge", "set"),
    "Inspect": ("history", "check"),
    "Deliver to an agent": ("render", "sync", "import", "export", "match", "mcp"),
    "Measure and enforce": ("report", "eval", "graduate"),
}
_EXAMPLES = """\b
Examples:
  prefpolicy init     in your project: reads your agent's conversations, and keeps learning
  prefpolicy review   accept, edit or dismiss what it proposes
  prefpolicy demo     see the whole loop in a scratch repository

Exit status: 0 success, 1 a failed check or operation, 2 bad usage or input.
"""


class Commands(click.Group):
    """Imports only the command that runs, which keeps the git hooks quick."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in SECTIONS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = f"{cmd_name}_" if keyword.iskeyword(cmd_name) else cmd_name
        command: click.Command = import_module(f"prefpolicy.commands.{module}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = ((name, self.get_command(ctx, name)) for name in names)
            rows = [(f"{name:9}", each.get_short_help_str(70)) for name, each in commands if each]
            with formatter.section(title):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except PolicyError as error:
            notify(f"Error: {error}")
            ctx.exit(2 if isinstance(error, InputError) else 1)
        except BrokenPipeError:
            raise  # Click ends quietly on this.
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            notify(f"Error: {place}{error.strerror or error}. Mend that and run this again.")
            ctx.exit(1)

    def main(self, args: Sequence[str] | None = None, *rest: Any, **options: Any) -> Any:
        words = sys.argv[1:] if args is None else args
        try:
            return super().main(args, *rest, **options)
        except SystemExit as stop:
            # An agent erases the user's prompt when its hook exits 2, so a typo must not do that.
            if stop.code == 2 and _meant_as_prompt_hook(words):
                raise SystemExit(1) from None
            raise


def _meant_as_prompt_hook(words: Sequence[str]) -> bool:
    """Whether the arguments are `capture --hook`, perhaps mistyped."""
    flags = [word.lstrip("-").lower() for word in words if word.startswith("-")]
    if "capture" in words:
        return any(flag.startswith("ho") for flag in flags)
    return "init" not in words and any(flag.startswith("hoo") for flag in flags)


@click.group(
    "prefpolicy",
    cls=Commands,
    epilog=_EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "-C",
    "directory",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    #: `$PREFPOLICY_DIR`: The default for `-C`.
    envvar="PREFPOLICY_DIR",
    help="Run as if started in DIR. [env: PREFPOLICY_DIR]",
)
@click.version_option(__version__, prog_name="prefpolicy")
@click.pass_context
def cli(ctx: click.Context, directory: Path) -> None:
    """Turn the corrections you keep giving an AI agent into reviewed rules in git."""
    if not directory.is_dir() and ctx.invoked_subcommand != "init":
        raise InputError(f"There is no folder {directory}. Correct -C, or PREFPOLICY_DIR.")
    enter(directory)
    ctx.obj = App(directory)

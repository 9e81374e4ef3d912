"""Two stories, told with the real commands on invented logs and exports."""

import io
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from importlib.resources import files
from pathlib import Path

import click

from prefpolicy.cli.context import App, pass_app
from prefpolicy.cli.terminal import echo, heading, hint
from prefpolicy.clock import NOW_VARIABLE
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.proposals.plan.proposal import PREFIX
from prefpolicy.runs.notice import notice_for

#: What the person asked, what the agent said, and the correction.
_CONVERSATIONS = (
    ("Add a date picker to the checkout.", "I ran npm install for it.", "No, use pnpm, not npm."),
    ("The build fails. Can you look?", "npm run build passes now.", "Use pnpm instead of npm."),
    ("Upgrade the router.", "Done, with npm update.", "Again: use pnpm, not npm!"),
)
_EXPORTS = ("audit.csv", "later.csv")
#: Between the inbox's two exports, so that the report has a before and an after.
_MOMENT = "2026-08-18T09:20:00Z"
_NOT_INHERITED = ("GIT_", "GITHUB_", "HERMES_", "CLAUDE_", "PREFPOLICY_DIR", "PREFPOLICY_LLM")


@click.command("demo")
@click.argument("folder", metavar="[DIR]", required=False)
@pass_app
def command(app: App, folder: str | None) -> None:
    """Run the whole loop on bundled examples, in scratch repositories.

    DIR must be new or empty; by default it is a temporary folder. It is left for you to look at.
    """
    place = app.path(folder) if folder else Path(tempfile.mkdtemp(prefix="prefpolicy-demo-"))
    if place.exists() and (not place.is_dir() or any(place.iterdir())):
        raise InputError(f"{place} is not an empty folder. Name a new one, or none.")
    with _isolated():
        _coding_agent(_DemoShell(place.absolute() / "shop"))
    with _isolated():
        _inbox(_DemoShell(place.absolute()))
    echo(f"\nThe repositories are {place / 'shop'} and {place}, which has report.html.")
    hint("`prefpolicy init` in a project of your own.")


@contextmanager
def _isolated() -> Iterator[None]:
    """Hide the user's git settings, agents and model, and the keyboard, so that nothing asks."""
    environment, keyboard = dict(os.environ), sys.stdin
    for name in environment:
        if name.startswith(_NOT_INHERITED):
            del os.environ[name]
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1", PREFPOLICY_HINTS="off")
    os.environ.update(
        dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE", NOW_VARIABLE), _MOMENT)
    )
    sys.stdin = io.StringIO()
    try:
        yield
    finally:
        sys.stdin = keyboard
        os.environ.clear()
        os.environ.update(environment)


class _DemoShell:
    """Runs commands in a new repository."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")
        self.git("config", "user.name", "Demo")
        self.git("config", "user.email", "demo@example.com")

    def git(self, *args: str) -> str:
        # Not through `Git`, which tells our hooks to do nothing.
        done = subprocess.run(
            ["git", *args], cwd=self.folder, input="", stdout=subprocess.PIPE, encoding="utf-8"
        )
        if done.returncode:
            raise PolicyError(f"The demo stopped: `git {shlex.join(args)}` failed.")
        return done.stdout.rstrip()

    def show(self, program: str, *args: str) -> None:
        """Print a command and run it. Ours run in this process, which has their imports loaded."""
        typed = shlex.join([program, *args])
        echo(f"\n$ {typed}")
        if program == "git":
            if output := self.git(*args):
                echo(output)
            return
        cli = click.get_current_context().find_root().command
        with chdir(self.folder):
            if cli.main(args, program, standalone_mode=False):
                raise PolicyError(f"The demo stopped: `{typed}` failed.")

    def proposal(self, word: str) -> str | None:
        """The id of the proposal with this word. Without a model there may be none."""
        names = self.git("branch", "--list", "--format=%(refname:short)", f"{PREFIX}*{word}*")
        return names.split()[0].removeprefix(PREFIX) if names else None


def _coding_agent(shell: _DemoShell) -> None:
    (shell.folder / "CLAUDE.md").write_text("# Shop\n\nAn online shop.\n", encoding="utf-8")
    shell.git("add", "CLAUDE.md")
    shell.git("commit", "--quiet", "--message", "Describe the project")
    logs = shell.folder / ".git/demo-logs"
    os.environ["CLAUDE_CONFIG_DIR"] = str(logs)

    heading("A coding agent. In three conversations, you told it the same thing.")
    for day, turns in enumerate(_CONVERSATIONS, 10):
        _write_log(logs / f"projects/shop/{day}.jsonl", shell.folder, day, turns)
        echo(f"\n  agent: {turns[1]}\n  you:   {turns[2]}")

    heading("One command sets up and reads them. The demo sends nothing, so it has no model.")
    shell.show("prefpolicy", "init", "--yes", "--from", "claude", "--llm", "none")

    heading("When the agent next starts, it shows you this line.")
    notice = notice_for(shell.folder, shell.folder / ".git/prefpolicy", {})
    echo(f"\n  {notice}")

    heading("You decide. The rule is one commit, with its line in the agent's file.")
    shell.show("prefpolicy", "review", "--list")
    shell.show("prefpolicy", "accept", shell.proposal("pnpm") or "")
    shell.show("git", "show", "--format=%s", "--unified=1", "--", "CLAUDE.md")

    heading("git revert takes it back.")
    shell.show("git", "revert", "--no-edit", "HEAD")


def _write_log(path: Path, project: Path, day: int, turns: tuple[str, ...]) -> None:
    """A transcript as Claude Code keeps it."""
    records = (
        {
            "type": "assistant" if minute % 2 else "user",
            "sessionId": f"august-{day}",
            "cwd": str(project),
            "timestamp": f"2026-08-{day}T09:0{minute}:00Z",
            "message": {"content": text},
        }
        for minute, text in enumerate(turns)
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(each)}\n" for each in records), encoding="utf-8")


def _inbox(shell: _DemoShell) -> None:
    for name in _EXPORTS:
        (shell.folder / name).write_bytes((files(__package__) / "demo_exports" / name).read_bytes())

    heading("An inbox assistant. Its corrections come in an export.")
    shell.show("prefpolicy", "init", "--no-workflows")
    shell.show("prefpolicy", "propose", "audit.csv")

    heading("A person decides, by command or by plain git.")
    shell.show("prefpolicy", "accept", "ignore-ci")
    shell.show("prefpolicy", "accept", "high-billing")
    if pnpm := shell.proposal("pnpm"):
        shell.show("prefpolicy", "show", pnpm)
        shell.show("git", "merge", "--quiet", "--no-edit", PREFIX + pnpm)
    shell.show("prefpolicy", "dismiss", "ignore-social", "--reason", "I want these in autumn")

    heading("The assistant reads the merged rules, and nothing else.")
    echo("\n$ cat policy/preferences.md")
    echo((shell.folder / "policy/preferences.md").read_text("utf-8").rstrip())

    heading("Six weeks later: did the rules change anything?")
    shell.show("prefpolicy", "report", "later.csv", "--html", "report.html")

"""Run commands in a scratch repository, and show them as a terminal would."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from prefpolicy.clock import NOW_VARIABLE
from prefpolicy.errors import PolicyError
from prefpolicy.proposals.plan.proposal import PREFIX

#: Between the inbox's two exports, so that the report has a before and an after.
_MOMENT = "2026-08-18T09:20:00Z"
_NOT_INHERITED = ("GIT_", "GITHUB_", "HERMES_", "CLAUDE_", "PREFPOLICY_DIR", "PREFPOLICY_LLM")


class Shell:
    def __init__(self, folder: Path, heading: Callable[[str], None], echo: Callable[[str], None]):
        """Makes `folder` a repository."""
        self.folder, self.heading, self.echo = folder, heading, echo
        self.env = {
            name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)
        } | {
            # The user's own hooks, signing and identity have no part in a scratch repository.
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_PAGER": "",
            "PREFPOLICY_HINTS": "off",
            **dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE", NOW_VARIABLE), _MOMENT),
        }
        folder.mkdir(parents=True, exist_ok=True)
        self.call("git", "init", "--quiet", "--initial-branch=main")
        self.call("git", "config", "user.name", "Demo")
        self.call("git", "config", "user.email", "demo@example.com")

    def proposal(self, word: str) -> str | None:
        """The id of the proposal with this word. Without a model there may be none."""
        listing = ("git", "branch", "--list", "--format=%(refname:short)", f"{PREFIX}*{word}*")
        names = self.call(*listing).split()
        return names[0].removeprefix(PREFIX) if names else None

    def print(self, name: str) -> None:
        self.echo(f"\n$ cat {name}\n{(self.folder / name).read_text(encoding='utf-8').rstrip()}")

    def show(self, *command: str) -> None:
        self.echo(f"\n$ {shlex.join(command)}")
        if output := self.call(*command, capture=not sys.stdout.isatty()):
            self.echo(output.rstrip())

    def call(self, program: str, *args: str, capture: bool = True, stdin: str = "") -> str:
        start = [sys.executable, "-m", program] if program == "prefpolicy" else [program]
        done = subprocess.run(
            [*start, *args],
            cwd=self.folder,
            env=self.env,
            input=stdin,
            stdout=subprocess.PIPE if capture else None,
            encoding="utf-8",
        )
        if done.returncode:
            raise PolicyError(f"The demo stopped: `{shlex.join([program, *args])}` failed.")
        return done.stdout or ""

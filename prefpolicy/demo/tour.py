"""The demo's script. Every step is a command that a user could type."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

from prefpolicy.clock import NOW_VARIABLE
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.plan.proposal import PREFIX

_EXPORTS = ("audit.csv", "later.csv")
#: Between the two exports, so that the report has a before and an after.
_MOMENT = "2026-08-18T09:20:00Z"
_NOT_INHERITED = ("GIT_", "GITHUB_", "HERMES_", "PREFPOLICY_DIR")


class Tour:
    def __init__(self, folder: Path, heading: Callable[[str], None], echo: Callable[[str], None]):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} is not an empty folder. Name a new one, or none.")
        self._folder, self._heading, self._echo = folder, heading, echo
        self._env = {
            name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)
        } | {
            # The user's own hooks, signing and identity have no part in a scratch repository.
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_PAGER": "",
            "PREFPOLICY_HINTS": "off",
            **dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE", NOW_VARIABLE), _MOMENT),
        }

    def run(self) -> None:
        self._prepare()
        self._heading("Set up a policy repository.")
        self._show("prefpolicy", "init", "--no-workflows")

        self._heading("Read six weeks of corrections, and commit what recurs on branches.")
        self._show("prefpolicy", "propose", "audit.csv")

        self._heading("A person decides, by command or by plain git.")
        self._show("prefpolicy", "accept", "ignore-ci")
        if pnpm := self._proposal("pnpm"):
            self._show("prefpolicy", "show", pnpm)
            self._show("git", "merge", "--quiet", "--no-edit", PREFIX + pnpm)
        self._show("prefpolicy", "dismiss", "ignore-social", "--reason", "I want these in autumn")
        self._show("prefpolicy", "accept", "high-billing")

        self._heading("The agent reads the merged rules, and nothing else.")
        self._print("policy/preferences.md")

        self._heading("git revert takes one back.")
        self._show("git", "revert", "--no-edit", "HEAD")
        self._print("policy/preferences.md")

        self._heading("Six weeks later: did the rules change anything?")
        self._show("prefpolicy", "report", "later.csv", "--html", "report.html")

    def _prepare(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        self._call("git", "init", "--quiet", "--initial-branch=main")
        self._call("git", "config", "user.name", "Demo")
        self._call("git", "config", "user.email", "demo@example.com")
        for name in _EXPORTS:
            (self._folder / name).write_bytes((files("prefpolicy.demo") / name).read_bytes())

    def _proposal(self, word: str) -> str | None:
        """Without a model, the wordings may not be grouped."""
        listing = ("git", "branch", "--list", "--format=%(refname:short)", f"{PREFIX}*{word}*")
        names = self._call(*listing, capture=True).split()
        return names[0].removeprefix(PREFIX) if names else None

    def _print(self, name: str) -> None:
        self._echo(f"\n$ cat {name}\n{(self._folder / name).read_text(encoding='utf-8').rstrip()}")

    def _show(self, *command: str) -> None:
        self._echo(f"\n$ {shlex.join(command)}")
        if output := self._call(*command, capture=not sys.stdout.isatty()):
            self._echo(output.rstrip())

    def _call(self, program: str, *args: str, capture: bool = False) -> str:
        start = [sys.executable, "-m", program] if program == "prefpolicy" else [program]
        done = subprocess.run(
            [*start, *args],
            cwd=self._folder,
            env=self._env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE if capture else None,
            encoding="utf-8",
        )
        if done.returncode:
            raise PolicyError(f"The demo stopped: `{shlex.join([program, *args])}` failed.")
        return done.stdout or ""

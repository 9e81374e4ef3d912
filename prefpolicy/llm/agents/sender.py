"""Send a request to a program, and say what its failure means."""

import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from prefpolicy.errors import InputError
from prefpolicy.llm.agents import claude, codex, gemini
from prefpolicy.llm.agents.calling import error_in, printed_objects
from prefpolicy.llm.choice import COMMAND, Choice
from prefpolicy.llm.programs import Program
from prefpolicy.llm.protocol import (
    Busy,
    NoAnswer,
    Refused,
    Request,
    Send,
    TimedOut,
    Unusable,
    quote,
)

_LOGGED_OUT = re.compile(
    r"\b401\b|not logged in|/login|(?:log|sign) in again|authenticat|api key not valid", re.I
)
_USED_UP = re.compile(r"usage limit|hit your [\w ]*limit|quota|credit balance", re.I)
_BUSY = re.compile(r"\b(?:429|503|529)\b|rate.limit|overloaded", re.I)
#: Seconds to wait for a busy agent that names no time.
_PAUSE = 10


def program_sender(choice: Choice, folder: Path) -> Send:
    if choice.spec in _AGENTS:
        require_installed(choice.spec, "--llm")
    program = Program.parse("--llm", choice.spec.removeprefix(COMMAND), folder, choice.timeout)
    program = replace(program, timeout_flag="--llm-timeout")
    if choice.spec not in _AGENTS:
        return program.ask
    return lambda request: ask_agent(choice.spec, program, request, choice.name)


def require_installed(name: str, flag: str) -> None:
    if not shutil.which(name):
        raise InputError(f"`{name}` is not on PATH. Install it, or give another {flag}.")


def ask_agent(name: str, program: Program, request: Request, model: str = "") -> str:
    agent, flags = _AGENTS[name], ("--model", model) if model else ()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # In a new folder, an agent finds no project's files, settings or instructions.
        work = Path(scratch, "work")
        work.mkdir()
        try:
            return agent.ask(replace(program, folder=work), flags, request, Path(scratch))
        except TimedOut:
            raise
        except NoAnswer as failure:
            raise _explained(failure, agent) from None


def _explained(failure: NoAnswer, agent: "_Agent") -> NoAnswer:
    """The failure in the agent's own words, as the kind that says whether to try again."""
    if gemini.RETRYING.search(f"{failure}\n"):
        wait = re.search(r"Retrying after (\d+)ms", failure.printed)
        return Busy(str(failure), int(wait[1]) / 1000 if wait else _PAUSE)
    errors = list(filter(None, map(error_in, printed_objects(failure.printed))))
    if not errors:
        return failure
    said, status = errors[-1]
    message, clues = f"reported an error: {quote(said).rstrip('.')}", f"{status} {said}"
    if status == "error_max_structured_output_retries":
        return Unusable(message)
    if status == 41 or _LOGGED_OUT.search(clues):  # 41 is Gemini CLI's code for a missing login.
        return Refused(f"{message}. To log in, run `{agent.login}`")
    if _USED_UP.search(clues):
        return Refused(message)
    return Busy(message, _PAUSE) if _BUSY.search(clues) else NoAnswer(message, said)


class _Agent(NamedTuple):
    #: Takes the program, the flags that name a model, the request and a scratch folder.
    ask: Callable[[Program, tuple[str, ...], Request, Path], str]
    login: str


_AGENTS = {
    "claude": _Agent(claude.ask, "claude auth login"),
    "codex": _Agent(codex.ask, "codex login"),
    "gemini": _Agent(gemini.ask, "gemini"),
}

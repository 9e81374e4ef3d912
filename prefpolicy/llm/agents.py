"""Models that are programs: an agent's installed CLI, or any command of the user's."""

import json
import shutil
import tempfile
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from prefpolicy.errors import InputError
from prefpolicy.llm.choice import COMMAND, Choice
from prefpolicy.llm.programs import Program
from prefpolicy.llm.protocol import (
    Answer,
    NoAnswer,
    Request,
    Send,
    json_objects,
    quote,
    read_answer,
)

_ROLE = "Answer the request on standard input with one JSON object. Use no tools."
_NO_TOOLS = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'


def program_sender(choice: Choice, folder: Path) -> Send:
    if choice.spec in _AGENTS and not shutil.which(choice.spec):
        raise InputError(f"`{choice.spec}` is not on PATH. Install it, or give another --llm.")
    program = Program.parse("--llm", choice.spec.removeprefix(COMMAND), folder, choice.timeout)
    program = replace(program, timeout_flag="--llm-timeout")

    def to_agent(request: Request) -> str:
        # In an empty folder, an agent finds no project's files, settings or instructions.
        with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryDirectory() as files:

            def run(*arguments: str) -> str:
                named = ("--model", choice.name) if choice.name else ()
                verb = ("exec",) if choice.spec == "codex" else ()
                words = (*program.words, *verb, *named, *arguments)
                agent = replace(program, words=words, folder=Path(empty))
                return agent.run(request["prompt"], threading.Event())

            return _AGENTS[choice.spec](run, json.dumps(request["schema"]), Path(files))

    if choice.spec in _AGENTS:
        return to_agent
    return lambda request: program.ask(request, threading.Event())


def _claude(run: Callable[..., str], schema: str, files: Path) -> str:
    # --safe-mode turns off hooks, ours too. --bare would also ignore a subscription's login.
    result = _result(
        run,
        *("-p", "--output-format", "json", "--json-schema", schema, "--tools", ""),
        *("--strict-mcp-config", "--safe-mode", "--no-session-persistence"),
        *("--system-prompt", _ROLE),
    )
    answer = result.get("structured_output")
    return json.dumps(answer) if isinstance(answer, dict) else str(result.get("result") or "")


def _codex(run: Callable[..., str], schema: str, files: Path) -> str:
    # No one flag takes all of its tools away.
    settings = (
        *("features.shell_tool=false", "features.unified_exec=false", "features.hooks=false"),
        *('web_search="disabled"', "project_doc_max_bytes=0"),
    )
    schema_file, answer_file = files / "schema.json", files / "answer.json"
    schema_file.write_text(schema, "utf-8")
    run(
        *("--ephemeral", "--skip-git-repo-check", "--ignore-user-config", "--sandbox", "read-only"),
        *(word for setting in settings for word in ("-c", setting)),
        *("--output-schema", str(schema_file), "--output-last-message", str(answer_file), "-"),
    )
    return answer_file.read_text("utf-8", "replace") if answer_file.exists() else ""


def _gemini(run: Callable[..., str], schema: str, files: Path) -> str:
    policy = files / "no-tools.toml"
    policy.write_text(_NO_TOOLS, "utf-8")
    flags = ("--output-format", "json", "--skip-trust", "--policy", str(policy))
    return str(_result(run, "-p", _ROLE, *flags).get("response") or "")


def _result(run: Callable[..., str], *arguments: str) -> Answer:
    """The object that Claude Code or Gemini CLI prints, which also tells why it failed."""
    try:
        result = read_answer(run(*arguments))
    except NoAnswer as failure:
        for printed in json_objects(failure.printed):
            _raise_error_in(printed)
        raise
    _raise_error_in(result)
    return result


def _raise_error_in(result: Answer) -> None:
    if error := result.get("error") or (result.get("is_error") and result.get("result", "?")):
        message = error.get("message", error) if isinstance(error, dict) else error
        raise NoAnswer(f"reported an error: {quote(str(message))}") from None


_AGENTS = {"claude": _claude, "codex": _codex, "gemini": _gemini}

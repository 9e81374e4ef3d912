"""Models that are programs: an agent's installed CLI, or any command of the user's.

An agent keeps its login and its provider. Its tools, hooks, skills, MCP servers, instruction
files and saved sessions are turned off, as far as it allows.
"""

import json
import os
import re
import shutil
import sys
import tempfile
import threading
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from prefpolicy.errors import InputError
from prefpolicy.llm.choice import COMMAND, Choice
from prefpolicy.llm.programs import Program
from prefpolicy.llm.protocol import (
    Answer,
    Busy,
    NoAnswer,
    Refused,
    Request,
    Send,
    TimedOut,
    Unusable,
    json_objects,
    quote,
)

_ROLE = "Answer the user's request with one JSON object. Use no tools."

_LOGGED_OUT = re.compile(
    r"\b401\b|not logged in|/login|(?:log|sign) in again|authenticat|api key not valid", re.I
)
_USED_UP = re.compile(r"usage limit|hit your [\w ]*limit|quota|credit balance", re.I)
_BUSY = re.compile(r"\b(?:429|503|529)\b|rate.limit|overloaded", re.I)
#: Gemini CLI says this, and would go on trying for minutes.
_RETRYING = re.compile(r"Attempt \d+ failed.*\n")
#: Seconds to wait for a busy agent that names no time.
_PAUSE = 10


def program_sender(choice: Choice, folder: Path) -> Send:
    if choice.spec in _AGENTS and not shutil.which(choice.spec):
        raise InputError(f"`{choice.spec}` is not on PATH. Install it, or give another --llm.")
    program = Program.parse("--llm", choice.spec.removeprefix(COMMAND), folder, choice.timeout)
    program = replace(program, timeout_flag="--llm-timeout")
    if choice.spec not in _AGENTS:
        return lambda request: program.ask(request, threading.Event())
    agent, model = _AGENTS[choice.spec], ("--model", choice.name) if choice.name else ()

    def to_agent(request: Request) -> str:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            # In a new folder, an agent finds no project's files, settings or instructions.
            work = Path(scratch, "work")
            work.mkdir()
            try:
                return agent.ask(replace(program, folder=work), model, request, Path(scratch))
            except TimedOut:
                raise
            except NoAnswer as failure:
                raise _explained(failure, agent) from None

    return to_agent


def _run(program: Program, text: str, *arguments: str, **variables: str) -> str:
    program = replace(program, words=(*program.words, *arguments), variables=variables)
    return program.run(text, threading.Event())


def _claude(program: Program, model: tuple[str, ...], request: Request, scratch: Path) -> str:
    # --safe-mode turns off hooks, ours too. --bare would also ignore a subscription's login.
    output = _run(
        program,
        request["prompt"],
        *("-p", *model, "--output-format", "json", "--json-schema", json.dumps(request["schema"])),
        *("--tools", "", "--strict-mcp-config", "--safe-mode", "--no-session-persistence"),
        *("--system-prompt", _ROLE),
        # Otherwise it attaches the file that a quoted @path names.
        CLAUDE_CODE_DISABLE_ATTACHMENTS="1",
        # Otherwise it retries for minutes. One retry lets it renew a login.
        CLAUDE_CODE_MAX_RETRIES="1",
        CLAUDE_CODE_RETRY_WATCHDOG="0",
    )
    result = _result(output)
    answer = result.get("structured_output")
    return json.dumps(answer) if isinstance(answer, dict) else str(result.get("result") or "")


_CODEX_FEATURES = (
    *("apps", "code_mode_host", "goals", "hooks", "image_generation", "memories", "multi_agent"),
    *("multi_agent_v2", "plugins", "shell_snapshot", "shell_tool", "unbounded_connection_retries"),
    "view_image",
)
_CODEX_SETTINGS = (
    *(f"features.{name}=false" for name in _CODEX_FEATURES),
    *("tools.experimental_request_user_input.enabled=false", "tools.update_plan.enabled=false"),
    *('web_search="disabled"', "skills.include_instructions=false", "project_doc_max_bytes=0"),
    *('developer_instructions=""', "notify=[]", 'approval_policy="never"'),
)
#: The fields by which a model's entry in Codex's catalogue gives it tools that no setting removes.
_CODEX_TOOL_FIELDS: dict[str, object] = {
    **dict.fromkeys(("tool_mode", "multi_agent_version", "apply_patch_tool_type")),
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


def _codex(program: Program, model: tuple[str, ...], request: Request, scratch: Path) -> str:
    # The user's config is loaded, as it says where their text may go. So each part is turned off.
    role, answer = _write(scratch / "role.md", _ROLE), scratch / "answer.json"
    servers = ", ".join(f"{_toml(name)} = {{enabled = false}}" for name in _codex_servers())
    settings = [*_CODEX_SETTINGS, f"mcp_servers={{{servers}}}"]
    settings.append(f"model_instructions_file={_toml(role)}")
    with suppress(NoAnswer, ValueError):  # An older release has no such command.
        models = json.loads(_run(program, "", "debug", "models"))["models"]
        bare = json.dumps({"models": [each | _CODEX_TOOL_FIELDS for each in models]})
        settings.append(f"model_catalog_json={_toml(_write(scratch / 'models.json', bare))}")
    _run(
        program,
        _escaped(request["prompt"], r"\$(?=[\w-])"),  # $name loads a skill.
        # Without --json it prints the request, whose words could be taken for an error's.
        *("exec", *model, "--json", "--ephemeral", "--skip-git-repo-check"),
        *("--sandbox", "read-only", *(word for each in settings for word in ("-c", each))),
        *("--output-schema", _write(scratch / "schema.json", json.dumps(request["schema"]))),
        *("--output-last-message", str(answer), "-"),
    )
    return answer.read_text("utf-8", "replace") if answer.exists() else ""


def _codex_servers() -> list[str]:
    config = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")
    try:
        return list(tomllib.loads(config.read_text("utf-8-sig")).get("mcp_servers", ()))
    except FileNotFoundError:
        return []
    except (OSError, ValueError) as error:
        raise Refused(f"was not started, as {config} cannot be read: {error}") from None


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


#: What Gemini CLI needs of the user's home: its settings, and each form of its login.
_GEMINI_FILES = (
    *(".gemini/settings.json", ".gemini/oauth_creds.json", ".gemini/google_accounts.json"),
    *(".gemini/gemini-credentials.json", ".gemini/installation_id", ".gemini/.env", ".env"),
)
#: As a project's settings, these outrank the user's.
_GEMINI_SETTINGS = {
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "ide": {"enabled": False},
    "experimental": {"enableAgents": False},
    "context": {"includeDirectoryTree": False, "loadMemoryFromIncludeDirectories": False},
    "tools": {"discoveryCommand": ""},
}
_NO_TOOLS = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'


def _gemini(program: Program, model: tuple[str, ...], request: Request, scratch: Path) -> str:
    # It has no flag against saving a session, so the scratch folder is its home.
    home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()).absolute()
    (scratch / ".gemini").mkdir()
    link: Callable[[Path, Path], object] = shutil.copy if sys.platform == "win32" else os.symlink
    for name in _GEMINI_FILES:
        if (home / name).is_file():
            link(home / name, scratch / name)
    if not (scratch / ".env").exists():
        _write(scratch / ".env", "")  # Otherwise it takes one from /tmp, where anyone can write.
    _write(program.folder / ".gemini/settings.json", json.dumps(_GEMINI_SETTINGS))
    output = _run(
        replace(program, hopeless=_RETRYING),
        _escaped(request["prompt"], "@"),  # @path reads a file.
        *(*model, "-p", "Use no tools.", "--output-format", "json"),
        *("--policy", _write(scratch / "no-tools.toml", _NO_TOOLS)),
        *("--allowed-mcp-server-names", "prefpolicy-allows-none"),
        GEMINI_CLI_HOME=str(scratch),
        GEMINI_CLI_TRUST_WORKSPACE="true",
        GEMINI_SYSTEM_MD=_write(scratch / "role.md", _ROLE),
        GEMINI_SANDBOX="false",  # There is no tool to confine, and a container lacks these files.
        NO_BROWSER="true",
        # After an error it writes the whole request to a temporary file.
        **dict.fromkeys(("TMPDIR", "TEMP"), str(scratch)),
    )
    return str(_result(output).get("response") or "")


def _write(path: Path, text: str) -> str:
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, "utf-8")
    return str(path)


def _escaped(prompt: str, sign: str) -> str:
    """Messages are quoted as JSON, in which an escape means the same as its character."""
    return re.sub(sign, lambda found: f"\\u{ord(found[0]):04x}", prompt)


def _objects(output: str) -> list[dict[str, Any]]:
    """In its verbose view, Claude Code prints one array of all its messages."""
    with suppress(ValueError, RecursionError):
        if isinstance(first := json.JSONDecoder().raw_decode(output.lstrip())[0], list):
            return [each for each in first if isinstance(each, dict)]
    return list(json_objects(output))


def _result(output: str) -> Answer:
    """The object in which Claude Code or Gemini CLI gives its answer."""
    results = [each for each in _objects(output) if each.get("type", "result") == "result"]
    if not results or _error_in(results[-1]):
        raise Unusable(f"printed no result: {quote(output) or '(nothing)'}", output)
    return results[-1]


def _error_in(printed: Answer) -> tuple[str, object] | None:
    """The message and the status, if this object of an agent's reports a failure."""
    if printed.get("is_error"):
        message = printed.get("result") or " ".join(map(str, printed.get("errors") or "?"))
        return str(message), printed.get("api_error_status") or printed.get("subtype")
    if isinstance(error := printed.get("error"), dict):
        return str(error.get("message", error)), error.get("code")
    return None


def _explained(failure: NoAnswer, agent: "_Agent") -> NoAnswer:
    """The failure in the agent's own words, as the kind that says whether to try again."""
    if _RETRYING.search(f"{failure}\n"):
        wait = re.search(r"Retrying after (\d+)ms", failure.printed)
        return Busy(str(failure), int(wait[1]) / 1000 if wait else _PAUSE)
    errors = list(filter(None, map(_error_in, _objects(failure.printed))))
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
    "claude": _Agent(_claude, "claude auth login"),
    "codex": _Agent(_codex, "codex login"),
    "gemini": _Agent(_gemini, "gemini"),
}

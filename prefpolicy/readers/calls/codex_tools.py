"""What the input of one of Codex's tools asks to run and edit, and whether that was done."""

import json
import re
import shlex
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from prefpolicy.readers.calls.call import Call
from prefpolicy.readers.json_fields import Record, parsed, part, words

_SHELLS = ("shell", "shell_command", "exec_command", "container.exec", "local_shell_call")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
_PATCHING = re.compile(r"(?:^|[;&|] *)(?:cd (\S+) *&& *)?apply_?patch\s", re.MULTILINE)
_STRING = r""""(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'|`(?:\\.|[^`\\])*+`"""
#: A comment, or a string in JavaScript with the key that it is the value of.
_LITERAL = re.compile(
    rf"""//[^\n]*|(?:["']?\b(cmd|command|workdir)["']?\s*:\s*)?({_STRING})""", re.DOTALL
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_SCRIPTED = re.compile(r"\btools\.(?:exec_command|shell_command|apply_patch)\b")
#: The output of a command that began has its exit code, or says that it has not ended.
_RAN = re.compile(r'(?m)^(?:Exit code|Process (?:exited|running)|command timed out)|"exit_code"')
#: A script can catch a refusal, and print it.
_REFUSED = re.compile(r"blocked by PreToolUse hook|rejected by user|Rejected\(\\*\"")
#: The sandbox keeps `.git` read-only, so a commit is often refused and then asked for again.
_GIT_REFUSED = re.compile(r"\.git/\S*: (?:Operation not permitted|Read-only file system)")


def asked_in(request: Record) -> list[Call]:
    """`request` is the payload of a call in a rollout."""
    tool, text = request.get("name") or request.get("type"), words(request.get("input"))
    given = parsed(request.get("arguments") or request.get("action"))
    if tool in _SHELLS:
        return in_command(given.get("cmd") or given.get("command"), words(given.get("workdir")))
    if tool == "apply_patch":
        return in_patch(text or words(given.get("input")))
    return _in_script(text) if tool == "exec" and _SCRIPTED.search(text) else []


def reported_in(item: Record) -> list[Call]:
    """What a `CommandExecution` or a `FileChange` item is about. Other items give nothing."""
    if item.get("type") == "CommandExecution":
        folder = re.sub(r"^file://(?:/(?=\w:))?", "", unquote(words(item.get("cwd"))))
        return in_command(item.get("command"), folder)
    changes = part(item, "changes")
    paths = (path for old in changes for path in (old, part(changes, old).get("move_path")))
    return [Call("edit", words(path)) for path in paths if path]


def is_same(asked: Call, reported: Call) -> bool:
    """An item gives the whole path of a file, and a patch may give only its end."""
    if asked.kind == reported.kind == "edit":
        ending = re.sub(r"\A(?:\.*/)+", "", asked.text.replace("\\", "/"))
        return ("/" + reported.text.replace("\\", "/")).endswith(f"/{ending}")
    return asked[:2] == reported[:2]


def was_done(call: Call, output: str) -> bool:
    """Whether a request's output shows that the call was carried out."""
    if call.kind == "run" and "git" in call.text and _GIT_REFUSED.search(output):
        return False
    if output.startswith("Script completed"):
        has_failed = call.kind == "edit" and "apply_patch verification failed" in output
        return not has_failed and not _REFUSED.search(output)
    if output.startswith("Script "):
        output = output.partition("Script error:")[2]
    return bool(_RAN.search(output)) if call.kind == "run" else "Success. Updated" in output


def has_failed(output: str) -> bool:
    return bool(
        re.search(r'(?m)(?:^Exit code:|^Process exited with code|"exit_code":) ?[1-9]', output)
    )


def in_patch(patch: str, folder: str = "") -> list[Call]:
    return [Call("edit", path.strip(), folder) for path in _PATCHED.findall(patch)]


def in_command(command: Any, folder: str = "") -> list[Call]:
    """`command` is a line or a list of words. One that is only a patch never reaches a shell."""
    if isinstance(command, list):
        items = list(map(str, command))
        is_script = len(items) > 2 and items[-2].lower() in ("-c", "-lc", "-command", "/c")
        is_patch = items[:1] == ["apply_patch"]
        command = items[-1] if is_script else ("\n".join if is_patch else shlex.join)(items)
    line = words(command)
    run = [Call("run", line, folder)] if line else []
    if not (found := _PATCHING.search(line)):
        return run
    inner = (found[1] or "").strip("'\"")
    edits = in_patch(line, inner if inner.startswith("/") else f"{folder or '.'}/{inner}")
    is_all = not found.start() and re.search(r"\*\*\* End Patch\W*\w*\Z", line)
    return edits if is_all else edits + run


def _in_script(script: str) -> list[Call]:
    """The commands and patches that a script spells out. Those that it computes are not seen."""
    calls: list[Call] = []
    for key, literal in _LITERAL.findall(script):
        text = "" if literal[:1] == "`" and "${" in literal else _unquoted(literal)
        if key == "workdir" and calls and not calls[-1].folder:
            calls[-1] = calls[-1]._replace(folder=text)
        elif key in ("cmd", "command"):
            calls += in_command(text)
        elif text.lstrip().startswith("*** Begin Patch"):
            calls += in_patch(text)
    return calls


def _unquoted(literal: str) -> str:
    with suppress(ValueError):
        return str(json.loads(literal))
    return re.sub(r"(?s)\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), literal[1:-1])

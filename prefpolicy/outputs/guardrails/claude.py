"""Entries for `permissions.deny` and `permissions.ask` in Claude Code's settings."""

import json
import re

from prefpolicy.outputs.guardrails.limits import Inexact, require_only, require_rejection
from prefpolicy.policy.match import Match
from prefpolicy.policy.rule import Rule

_BUILT_IN: dict[str, str] = {
    name.lower(): name
    for name in re.findall(
        r"\w+",
        "Agent Bash Edit Glob Grep NotebookEdit PowerShell Read Skill Task TodoWrite WebFetch "
        "WebSearch Write",
    )
}
#: What a tool works on. Claude Code ignores an entry that names one of these as a parameter.
_CONTENT = ("command", "file_path", "path", "notebook_path", "url")


def guardrail(rule: Rule) -> tuple[str, str]:
    """The list in the settings, and the entry for it."""
    require_rejection(rule, "Claude Code")
    require_only(rule.match, ("tool", "subject", "arguments"), "Claude Code")
    return "ask" if rule.enforced == "ask" else "deny", _entry(rule.match)


def document(entries: list[tuple[str, str]]) -> str:
    permissions: dict[str, list[str]] = {"deny": []}
    for decision, entry in dict.fromkeys(entries):
        permissions.setdefault(decision, []).append(entry)
    return json.dumps({"permissions": permissions}, indent=2, ensure_ascii=False) + "\n"


def could_have(tool: str) -> bool:
    return tool.lower() in _BUILT_IN or tool.startswith("mcp__")


def _entry(match: Match) -> str:
    tool, given = _tool(match.tool), match.as_dict().get("arguments", {})
    if not match.subject and not given:
        return tool
    if not match.subject and len(given) == 1 and given.keys().isdisjoint(_CONTENT):
        return _parameter(tool, *given.popitem())
    if tool in ("Bash", "PowerShell"):
        return f"{tool}({_command(_pattern(match, 'command'))})"
    if tool in ("Read", "Edit"):
        return f"{tool}({_path(_pattern(match, 'file_path'))})"
    if tool == "Write":
        raise Inexact("Claude Code never consults `Write(path)`; make the rule's tool `Edit`")
    raise Inexact(f"Claude Code cannot deny just these calls of `{tool}`")


def _parameter(tool: str, name: str, value: object) -> str:
    if tool.startswith("mcp__"):
        raise Inexact("Claude Code skips an entry that tests the arguments of an MCP tool")
    text = value if isinstance(value, str) else json.dumps(value)
    is_plain = isinstance(value, str | int) and re.fullmatch(r"[^*()\\\s]+( [^*()\\\s]+)*", text)
    if not is_plain or not re.fullmatch(r"\w+", name) or (tool, name) == ("WebFetch", "domain"):
        raise Inexact(f"an entry cannot hold this value of `{name}` literally")
    if tool in ("Agent", "Task") and name == "subagent_type" and ":" not in text:
        return f"Agent({text})"
    return f"{tool}({name}:{text})"


def _tool(name: str) -> str:
    if not name:
        raise Inexact("the rule's `match` names no `tool`")
    # With only a server's name, the entry would deny all of that server's tools.
    if re.fullmatch(r"mcp__[\w-]+__[\w-]+", name):
        return name
    if name.lower() not in _BUILT_IN:
        raise Inexact(f"`{name}` is neither a Claude Code tool nor `mcp__server__tool`")
    return _BUILT_IN[name.lower()]


def _pattern(match: Match, argument: str) -> str:
    """The rule's subject, or the one argument that holds the same thing."""
    given: dict[str, object] = match.as_dict().get("arguments", {})
    if not given:
        return match.subject
    value = given.get(argument)
    if match.subject or len(given) > 1 or not isinstance(value, str) or not value:
        raise Inexact(f"Claude Code can test only the `{argument}` of this tool")
    if "*" in value:
        raise Inexact(f"Claude Code would read the `*` in `{argument}` as a wildcard")
    return value


def _command(pattern: str) -> str:
    if pattern.endswith(":*"):
        raise Inexact("Claude Code reads a final `:*` as any arguments, without the colon")
    if re.match(r"\w+\s*:", pattern):
        raise Inexact("Claude Code reads a word and a colon as the name of a parameter")
    if re.search(r"[;&|\n]", pattern):
        raise Inexact("Claude Code tests each part of a compound command on its own")
    if re.search(r"[()\\]", pattern) or pattern != pattern.strip():
        raise Inexact("an entry cannot hold brackets, backslashes or outer spaces literally")
    return pattern


def _path(pattern: str) -> str:
    """Paths are gitignore patterns, where `/x` is in the project and `//x` is absolute."""
    path = pattern.removeprefix("./")
    folder = re.fullmatch(r"([^*]+)/\*+", path)
    literal = folder[1] if folder else path
    if re.search(r"[*?\[\]\\()\n]|^[A-Za-z]:", literal) or literal != literal.strip():
        raise Inexact("only a plain path, or a folder followed by `/*`, means the same there")
    if {"", ".", ".."} & set(literal.removeprefix("/").split("/")):
        raise Inexact("the path must name a file, or a folder followed by `/*`, without `..`")
    root = "" if literal.startswith("~/") else "/"
    return f"{root}{literal}{'/**' if folder else ''}"

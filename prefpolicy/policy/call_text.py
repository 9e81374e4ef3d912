"""A `match` about tool calls, in words."""

import json
import re
from dataclasses import replace
from typing import Any

from prefpolicy.policy.match import Match, casefold
from prefpolicy.text.safe import code_span, listed, shorten

SHELLS = ("bash", "shell", "powershell", "exec_command", "terminal", "run_command", "sh")
FILE_VERBS = {"edit": "edit", "multiedit": "edit", "write": "write", "read": "read"}
#: Longer values are prose or data, which a rule neither quotes nor matches.
MAX_VALUE = 120
_TESTS = {
    "is": "set to",
    "at_least": "of at least",
    "at_most": "of at most",
    "domain": "at the domain",
    "outside": "outside the domain",
}
_encode = json.JSONEncoder(sort_keys=True, ensure_ascii=False, default=str).encode


def spell(value: Any) -> str:
    """A JSON value in the one spelling that equal values share."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return _encode(value)


def show(value: Any) -> str:
    """A value as a person would write it in a sentence."""
    text = value if isinstance(value, str) and value.strip() else spell(value)
    return text if text.replace("@", "").replace(".", "").isalnum() else code(text)


def code(text: str) -> str:
    return code_span(shorten(text, MAX_VALUE))


def prohibition(match: Match) -> str:
    """What a rule with `match` tells the agent not to do."""
    tool = casefold(match.tool)
    if match.branch and not match.unless:
        return f"{prohibition(replace(match, branch=''))} on the branch {code(match.branch)}"
    if match.subject and tool in SHELLS and not match.unless:
        command = match.subject.removesuffix("*").rstrip()
        if flagged := re.fullmatch(r"([^*]+)\* (-[^*]+)\*", match.subject):
            return f"Do not run {code(flagged[1])} with {code(flagged[2])}"
        commands = "commands that start with " if command != match.subject else ""
        return f"Do not run {commands}{code(command)}"
    if match.subject and tool in FILE_VERBS and not match.unless:
        path = match.subject.rstrip("*")
        files = "files under " if path != match.subject and path.endswith("/") else ""
        return f"Do not {FILE_VERBS[tool]} {files}{code(path if files else match.subject)}"
    phrase = f"Do not call {code(match.tool)}" if tool else "Do not propose actions"
    phrase = " ".join([phrase, *_details(match, "on" if tool else "from")])
    exceptions = (
        " ".join([f"of {code(each.tool)}"] * bool(each.tool) + _details(each, "on"))
        for each in match.unless
    )
    return f"{phrase}, except calls {' or calls '.join(exceptions)}" if match.unless else phrase


def _details(match: Match, at: str) -> list[str]:
    """`at` is the word before the source."""
    given = json.loads(match.arguments or "{}").items()
    tests = [*((name, "is", value) for name, value in given), *match.where]
    words = [f"{code(path)} {_TESTS.get(test, test)} {show(v)}" for path, test, v in tests]
    details = (
        f"with {listed(words)}" if words else "",
        match.sender and f"on messages from {show(match.sender)}",
        match.subject and f"for {code(match.subject)}",
        match.branch and f"on the branch {code(match.branch)}",
        match.kind and f"of the kind {show(match.kind)}",
        match.source and f"{at} {show(match.source)}",
    )
    return list(filter(None, details))

"""What a check reports, and the checks that apply to any text in a policy."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from prefpolicy.text.safe import invisible_characters
from prefpolicy.text.secrets import find_secrets

Code: TypeAlias = Literal[
    #: A scope has more rules or more settings than it may hold.
    "cap",
    #: Two entries in one scope have the same `match` and `action`, or say the same.
    "duplicate",
    #: Two entries may mean the same. It is a warning, and only `--semantic` gives it.
    "similar",
    #: Two entries disagree, or a rule's text goes against its `action`. It is a warning if
    #: precedence settles it, or if only `--semantic` finds it.
    "contradiction",
    #: A date is missing, impossible or in the future, or a Markdown list is not newest first.
    "date",
    #: A file has bad YAML, a bad field, too long a text or invisible characters, or no agent will
    #: read it. An unknown key in the config is a warning.
    "format",
    #: Text looks like a secret. The message never repeats it.
    "secret",
    #: A committed output and the rule files disagree, or the config does not list a tracked file
    #: that has the policy's lines.
    "output",
    #: An enforced rule's text may not say what is enforced, or no hook can enforce the rule. It is
    #: a warning.
    "guardrail",
]


@dataclass(frozen=True)
class Problem:
    code: Code
    path: str
    line: int
    #: What is wrong, then the fix.
    message: str
    level: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.level} [{self.code}] {self.message}"

    def as_dict(self) -> dict[str, Any]:
        names = ("code", "level", "path", "line", "message")
        return {name: getattr(self, name) for name in names}


def check_text(text: str, path: str, first_line: int = 1) -> list[Problem]:
    """What no line of a policy may hold: a secret, or characters that a reviewer cannot see."""
    problems = []
    for number, line in enumerate(text.split("\n"), first_line):
        if hidden := invisible_characters(line.replace("\t", " ")):
            names = ", ".join(dict.fromkeys(f"U+{ord(char):04X}" for char in hidden[:20]))
            message = f"Invisible characters ({names}) can hide instructions. Remove them."
            problems.append(Problem("format", path, number, message))
        if kinds := find_secrets(line, likely=False):
            message = f"This looks like a secret ({kinds[0]}). Remove it, and revoke it if real."
            problems.append(Problem("secret", path, number, message))
    return problems


def check_likely_secrets(text: str, path: str, line: int) -> list[Problem]:
    """A warning, so that a rule in force stays so. `check_policy` refuses it in a changed file."""
    kinds = find_secrets(text)
    message = "This looks like a secret ({}). Leave it out, and say where the agent can find it."
    return [Problem("secret", path, line, message.format(kind), "warning") for kind in kinds[:1]]

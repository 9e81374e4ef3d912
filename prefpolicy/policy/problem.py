"""What a check reports, and the checks that apply to any text in a policy."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from prefpolicy.text.safe import invisible_characters
from prefpolicy.text.secrets import find_secrets

Code: TypeAlias = Literal[
    "cap",
    "duplicate",
    "similar",
    "contradiction",
    "date",
    "format",
    "secret",
    "output",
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

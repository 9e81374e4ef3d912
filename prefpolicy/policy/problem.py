"""What a check reports."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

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

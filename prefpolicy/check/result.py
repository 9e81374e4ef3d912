"""What a check found."""

from dataclasses import dataclass, field, replace

from prefpolicy.policy.policy import Policy
from prefpolicy.policy.problem import Problem
from prefpolicy.text.secrets import redact


@dataclass
class CheckResult:
    found: list[Problem] = field(default_factory=list)
    #: How many entries were checked.
    entries: int = 0
    #: Why the check passes, when there was nothing to check.
    waived: str = ""
    #: Each policy before and after the change, where there is a change to check.
    compared: list[tuple[Policy, Policy]] = field(default_factory=list)

    def add(self, problems: list[Problem], entries: int) -> None:
        self.found += problems
        self.entries += entries
        self.waived = ""

    def waive(self, reason: str) -> None:
        if not self.entries:
            self.waived = reason

    @property
    def problems(self) -> list[Problem]:
        """By path and line, and redacted, because a YAML parser's message may quote a secret."""
        in_order = sorted(dict.fromkeys(self.found), key=lambda each: (each.path, each.line))
        return [replace(each, message=redact(each.message)) for each in in_order]

    def fails(self, strict: bool = False) -> bool:
        return any(strict or problem.level == "error" for problem in self.found)

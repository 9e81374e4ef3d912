"""Check a policy folder's config and rules together, and collect what a check finds."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from prefpolicy.check.rules import check_policy
from prefpolicy.policy import yamlio
from prefpolicy.policy.config import (
    CONFIG_FILE,
    CommittedOutput,
    ConfigError,
    parse_config,
    unknown_keys,
)
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.problem import Problem, check_text
from prefpolicy.policy.rule import RULE_CAP
from prefpolicy.text.secrets import redact
from prefpolicy.words.settings import read_settings

if TYPE_CHECKING:
    from prefpolicy.words.meaning import Meaning

#: Gives the engine for a config's `similarity` settings, or None to compare by words alone.
Engine: TypeAlias = Callable[[Mapping[str, object]], "Meaning | None"]


@dataclass(frozen=True)
class PolicyFolder:
    path: str
    #: By path within the folder, with None for a link or a submodule.
    files: Mapping[str, bytes | None]

    @cached_property
    def policy(self) -> Policy:
        return Policy.in_folder(self.path, self.files)

    @cached_property
    def outputs(self) -> Sequence[CommittedOutput]:
        """The committed outputs. Empty if the config cannot be read."""
        try:
            return parse_config(self.files.get(CONFIG_FILE) or b"", "").outputs
        except ConfigError:
            return ()

    def check(
        self, engine: Engine, changed: Mapping[str, Collection[int]] | None = None
    ) -> list[Problem]:
        config = self.files.get(CONFIG_FILE)
        similarity, problems = check_config(config, f"{self.path}/{CONFIG_FILE}")
        return [*problems, *check_policy(self.policy, changed, engine(similarity))]


def check_config(content: bytes | None, path: str) -> tuple[Mapping[str, object], list[Problem]]:
    """The `similarity` settings, if usable, and what is wrong with the file."""
    if content is None:
        message = "The rules need this file, as a plain file. Restore it, or remove the rules too."
        return {}, [Problem("format", path, 1, message)]
    text = yamlio.decode(content)
    problems = check_text(text, path)
    try:
        similarity = parse_config(content, path).similarity
        read_settings(similarity)
    except ConfigError as error:
        line = error.line or yamlio.line_of(text, "similarity")
        return {}, [*problems, Problem("format", path, line, error.cause)]
    for key, nearest in unknown_keys(text):
        message = f"`{key}` is no setting, so it has no effect. The nearest is `{nearest}`."
        if key == "cap":
            message += f" The cap is always {RULE_CAP} rules."
        problems.append(Problem("format", path, yamlio.line_of(text, key), message, "warning"))
    return similarity, problems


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

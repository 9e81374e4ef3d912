"""A whole policy, as read from the files of `policy/rules/` in one tree."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from prefpolicy.errors import InputError
from prefpolicy.policy import yamlio
from prefpolicy.policy.match import casefold
from prefpolicy.policy.problem import Problem
from prefpolicy.policy.rule import Rule
from prefpolicy.policy.rulefile import parse_rule

SUFFIX = ".yaml"
_parse = lru_cache(maxsize=4096)(parse_rule)


@dataclass(frozen=True)
class Policy:
    #: The rules folder, from the top of the repository.
    folder: str = "policy/rules"
    #: The text of every rule file by id, readable or not. Among equal dates, earlier is newer.
    sources: Mapping[str, str] = field(default_factory=dict)
    #: Other files in the folder, which no agent will read.
    strays: Sequence[str] = ()
    #: The project whose rules are committed to one output with the global ones, under one cap.
    project: str | None = None

    @classmethod
    def from_files(cls, folder: str, files: Mapping[str, bytes | None]) -> "Policy":
        """`files` is by path within `folder`, with None for a link or a submodule."""
        sources, strays = {}, []
        for name, content in sorted(files.items()):
            if name.startswith(".") or name.endswith("~") or name == "README.md":
                continue
            if content is not None and name.endswith(SUFFIX) and "/" not in name:
                sources[name.removesuffix(SUFFIX)] = yamlio.decode(content)
            else:
                strays.append(name)
        return cls(folder, sources, strays)

    @classmethod
    def in_folder(cls, folder: str, files: Mapping[str, bytes | None]) -> "Policy":
        """The same from the files of the policy folder, which holds the config and `rules/`."""
        rules = {
            name.removeprefix("rules/"): content
            for name, content in files.items()
            if name.startswith("rules/")
        }
        return cls.from_files(f"{folder}/rules", rules)

    def path(self, rule_id: str) -> str:
        return f"{self.folder}/{rule_id}{SUFFIX}"

    def parse(self, rule_id: str, source: str) -> tuple[Rule | None, list[Problem]]:
        return _parse(rule_id, source, self.path(rule_id))

    @cached_property
    def by_id(self) -> dict[str, Rule]:
        """The rules that can be read, newest first."""
        parsed = (self.parse(*each)[0] for each in self.sources.items())
        rules = sorted(filter(None, parsed), key=lambda rule: rule.date, reverse=True)
        return {rule.id: rule for rule in rules}

    @property
    def rules(self) -> list[Rule]:
        return list(self.by_id.values())

    @property
    def file_problems(self) -> list[Problem]:
        """What is wrong with each file taken alone."""
        message = f"No agent will read this. A rule is a plain file named {self.path('<id>')}."
        return [
            *(Problem("format", f"{self.folder}/{name}", 1, message) for name in self.strays),
            *(problem for each in self.sources.items() for problem in self.parse(*each)[1]),
        ]

    def with_sources(self, changed: Mapping[str, str | None]) -> "Policy":
        """The policy after files are written, or removed by None."""
        kept = {name: text for name, text in self.sources.items() if name not in changed}
        written = {name: text for name, text in changed.items() if text is not None}
        return replace(self, sources=written | kept)


class AmbiguousKey(InputError):
    def __init__(self, given: str, keys: list[str]) -> None:
        self.keys = keys
        super().__init__(f"Which do you mean by {given}: {' or '.join(keys)}? Give the whole key.")


def full_key(given: str, rules: Iterable[Rule]) -> str:
    """The key that is `given` or ends in it, as `writing.tense` does in `tense`; else `given`."""
    keys = {casefold(rule.key): rule.key for rule in rules if rule.key}
    ending = sorted(key for folded, key in keys.items() if folded.endswith(f".{casefold(given)}"))
    if casefold(given) in keys or not ending:
        return given
    if len(ending) > 1:
        raise AmbiguousKey(given, ending)
    return ending[0]

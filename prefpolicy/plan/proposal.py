"""A proposal branch, as planning sees it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from prefpolicy.plan.change import Change, Removal
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.rule import Rule, make_id

PREFIX = "prefpolicy/rule/"


@dataclass(frozen=True, kw_only=True)
class Proposal:
    id: str
    tip: str
    #: The commit of the base that it was made on.
    fork: str
    change: Change
    #: The rule files that it touches, as they were at `fork`.
    before: Mapping[str, str] = field(default_factory=dict)
    #: It is one commit, exactly as prefpolicy made it.
    ours: bool = False
    #: It touches nothing but rule files.
    only_rules: bool = True
    #: The base has taken it, by any kind of merge, reworded or not.
    landed: bool = False
    #: The base has moved in a way that could make it conflict.
    behind: bool = False
    #: Deleting it loses no work of a person's.
    disposable: bool = False

    @property
    def branch(self) -> str:
        return PREFIX + self.id

    @cached_property
    def main_file(self) -> str | None:
        """The id of the rule file that it is about: one it adds, else changes, else removes."""
        sources = self.change.sources
        return min(
            sources,
            key=lambda name: (sources[name] is None, name in self.before, name != self.id, name),
            default=None,
        )

    @cached_property
    def rule(self) -> Rule | None:
        """The entry as it would read after the merge, if one is written and can be read."""
        source = self.change.sources.get(self.main_file or "")
        return None if source is None else Policy().parse(str(self.main_file), source)[0]

    @property
    def added(self) -> Rule | None:
        return None if self.main_file in self.before else self.rule

    @cached_property
    def removes(self) -> tuple[Removal, ...]:
        gone = Policy(sources=self.before).rules
        return tuple(self._removal(rule) for rule in gone if self.change.sources[rule.id] is None)

    def removed_ids(self, how: str) -> list[str]:
        return [rule.id for rule, why in self.removes if why == how]

    def _removal(self, rule: Rule) -> Removal:
        if f"\nPrefpolicy-Evicts: {rule.id}\n" in self.change.message:
            return Removal(rule, "evicts")
        if self.rule:
            return Removal(rule, "replaces")
        return Removal(rule, "trims" if self.id == trim_id(rule) else "retires")

    @property
    def summary(self) -> str:
        """What it would do, in a line."""
        return self.added.sentence if self.added else self.change.subject


def trim_id(rule: Rule) -> str:
    return proposal_id("trim", rule)


def proposal_id(verb: str, rule: Rule) -> str:
    """The id of a proposal about an active entry. A file's name need not suit a branch."""
    plain = all(part.isascii() and part.isalnum() for part in rule.id.replace("_", "-").split("-"))
    return f"{verb}-{rule.id if plain else make_id(rule.id, rule.id)}"

"""The two policies that an experiment compares."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from prefpolicy.errors import InputError
from prefpolicy.outputs.formats.render import render
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.precedence import select
from prefpolicy.policy.rule import GLOBAL, Rule


@dataclass(frozen=True)
class Trial:
    #: The id of the rule or the proposal; None for a branch.
    id: str | None
    #: Without the change, and with it.
    before: Policy
    after: Policy
    #: The rules that are removed only to make room under the cap.
    evicting: Collection[str] = ()
    #: Whether the rule is active already.
    is_active: bool = False

    @classmethod
    def of_rule(cls, policy: Policy, rule_id: str) -> "Trial":
        return cls(rule_id, policy.with_sources({rule_id: None}), policy, is_active=True)

    @classmethod
    def of_change(
        cls, name: str | None, base: Policy, sources: Mapping[str, str | None], message: str
    ) -> "Trial":
        """`sources` is as in a `Change`, and `message` holds its commits' trailers."""
        after = base.with_sources(sources)
        for rule_id, source in sources.items():
            if source is not None and rule_id not in after.by_id:
                problem = after.parse(rule_id, source)[1][0]
                raise InputError(f"{problem.path}:{problem.line}: {problem.message}")
        lines = message.splitlines()
        return cls(name, base, after, [n for n in sources if f"Prefpolicy-Evicts: {n}" in lines])

    @cached_property
    def added(self) -> list[Rule]:
        """The rules that are new or changed."""
        return [rule for rule in self.after.rules if rule != self.before.by_id.get(rule.id)]

    @cached_property
    def removed(self) -> list[Rule]:
        return [rule for rule in self.before.rules if rule.id not in self.after.by_id]

    @property
    def projects(self) -> Sequence[str]:
        """Where the change applies, with "" for everywhere."""
        scopes = (rule.scope for rule in (*self.added, *self.removed))
        return sorted({"" if scope == GLOBAL else scope for scope in scopes})

    def is_noticeable(self, format: str) -> bool:
        """Whether any agent would read something else after the change."""
        return any(len(set(self.texts(project, format))) == 2 for project in self.projects)

    def texts(self, project: str, format: str) -> tuple[str, str]:
        """What an agent in `project` reads without the change, and with it."""
        before, after = (
            render(select(side.rules, project or None).entries, format).text
            for side in (self.before, self.after)
        )
        return before, after

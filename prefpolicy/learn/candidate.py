"""What learning is told about earlier rules, and the candidates that it returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.store.item import Item, SharedConversation, count_units, oldest_first
from prefpolicy.text.safe import one_line, shorten

#: Distinct items behind anything inferred. Deliberately not configurable.
THRESHOLD = 3

PastStatus: TypeAlias = Literal["proposed", "known", "dismissed", "dropped"]
Status: TypeAlias = Literal["watching", "ready", "held"] | PastStatus


@dataclass(frozen=True)
class PastRule:
    """A rule that is open, active, dismissed or dropped."""

    rule: Rule
    status: PastStatus
    #: When it got that status, as `Event.ts`.
    since: str = ""
    reason: str = ""
    #: An open proposal that no person has edited, so it may still follow its evidence.
    unedited: bool = False

    @property
    def rank(self) -> int:
        """Where several past rules say the same thing, the one with the lowest number counts."""
        return ("known", "proposed", "dismissed", "dropped").index(self.status)

    def covers(self, project: str) -> bool:
        """Whether the rule applies to evidence from `project`, which is empty when unknown."""
        return not project or self.rule.scope.casefold() in (GLOBAL, project.casefold())

    def accounts_for(self, item: Item) -> bool:
        """As `covers`, but an agent is given a project's rule only where the project is known."""
        unreached = self.status == "known" and self.rule.scope != GLOBAL and not item.project
        return item.id in self.rule.cited or (self.covers(item.project) and not unreached)


@dataclass(frozen=True)
class Instruction(PastRule):
    """One hand-written sentence, as a rule that is known already."""

    path: str = ""
    line: int = 0
    #: The base has its file, so a pull request may quote it.
    is_committed: bool = False

    @property
    def place(self) -> str:
        return f"{one_line(self.path)}:{self.line}"

    def __str__(self) -> str:
        return f'{self.place}, which says "{shorten(self.rule.text, 160).rstrip(".")}"'


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A possible rule. Miners judge it watching, ready or held; planning settles the rest."""

    #: Planning fills in its `date` and `evidence`.
    rule: Rule
    status: Status
    #: Why it has that status, as a phrase for a table cell.
    reason: str = ""
    #: The corrections behind it, oldest first.
    support: tuple[Item, ...] = ()
    #: Teammates' other conversations that are behind it too.
    shared: tuple[SharedConversation, ...] = ()
    #: How many items speak against it; None when the evidence cannot tell.
    exceptions: int | None = None
    #: A few of those items.
    exception_examples: tuple[Item, ...] = ()
    #: The id of an active rule that says the opposite. Planning decides which of them stands.
    contradicts: str = ""
    #: The id of an active learned rule that newer corrections contradict.
    replaces: str = ""
    #: For an open proposal: why it would not be proposed today, if it would not.
    doubt: str = ""
    #: Sentences for the reviewer. Backticks work in them.
    warnings: tuple[str, ...] = ()
    #: The person stated it with some doubt, and it is more than everyday talk.
    is_stated: bool = False

    @property
    def is_doubtful_statement(self) -> bool:
        return self.is_stated and self.status == "watching"

    @property
    def days(self) -> list[str]:
        """The day of each correction that has one, in order."""
        days = *(item.ts[:10] for item in self.support), *(each.day for each in self.shared)
        return sorted(filter(None, days))

    @cached_property
    def count(self) -> int:
        return count_units(self.support) + len(self.shared)


def joint_support(one: Candidate, other: Candidate) -> tuple[Item, ...]:
    """The items of both, each once and oldest first."""
    return tuple(oldest_first({item.id: item for item in (*one.support, *other.support)}.values()))


def scope_of(items: Iterable[Item]) -> str:
    """Evidence from one project gives that scope. What has no project fits any."""
    projects = {item.project for item in items} - {""}
    return projects.pop() if len(projects) == 1 else GLOBAL


def in_scope(scope: str, items: Iterable[Item]) -> list[Item]:
    """The items that a rule of `scope` applies to."""
    return [item for item in items if scope == GLOBAL or item.project in ("", scope)]


def newer_than(rule: Rule, items: Iterable[Item], moment: str | None = None) -> list[Item]:
    """The items that came after `rule`. Those that it cites never did, whatever their dates.

    Given a `moment`, such as when the rule was dropped, an item must be dated after that second.
    Otherwise it may be undated, or from the last day of the rule's evidence or later.
    """
    cited = rule.cited
    uncited = [item for item in items if item.id not in cited]
    if moment is not None:
        return [item for item in uncited if item.ts[:19] > moment[:19]]
    return [item for item in uncited if not item.ts or item.ts >= last_day(rule)]


def last_day(rule: Rule) -> str:
    """The date of the newest correction that `rule` was learned from, or else its own."""
    return ((rule.evidence and rule.evidence.last) or rule.date).isoformat()

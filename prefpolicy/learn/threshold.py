"""When corrections are enough for a rule. Every miner's candidates come from `judge`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from prefpolicy.learn.candidate import THRESHOLD, Candidate, Status
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.store.item import Item, SharedConversation, count_units
from prefpolicy.text.safe import plural

MAX_EXAMPLES = 5


class ExceptionCount(NamedTuple):
    """How many items speak against one rule, and a few of them."""

    units: int = 0
    examples: tuple[Item, ...] = ()

    def plus(self, other: "ExceptionCount") -> "ExceptionCount":
        examples = (self.examples + other.examples)[:MAX_EXAMPLES]
        return ExceptionCount(self.units + other.units, examples)


class Exceptions:
    """Items that speak against several rules, counted by project so that each rule gets its own."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        projects: dict[str, list[Item]] = defaultdict(list)
        for item in items:
            projects[item.project.casefold()].append(item)
        self._by_project = {
            project: ExceptionCount(count_units(found), tuple(found[:MAX_EXAMPLES]))
            for project, found in projects.items()
        }
        self._everywhere = _total(self._by_project.values())

    def within(self, scope: str) -> ExceptionCount:
        if scope == GLOBAL:
            return self._everywhere
        return _total(filter(None, map(self._by_project.get, (scope.casefold(), ""))))


class Reasons(NamedTuple):
    """How a miner words each status: templates of `count`, `needed`, `total` and `exceptions`."""

    too_few: str = "{count} of {needed} corrections so far"
    outnumbered: str = "only {count} of {total}: {exceptions}"
    ready: str = ""
    #: The word after the number in `exceptions`: singular and plural.
    exception: tuple[str, str] = ("exception", "exceptions")


_PLAIN = Reasons()


def outweighs(count: int, exceptions: int, needed: int = THRESHOLD) -> bool:
    """The threshold itself: enough corrections, and more of them than exceptions."""
    return count >= needed and count > exceptions


def judge(
    rule: Rule,
    support: Sequence[Item],
    *against: Exceptions | ExceptionCount,
    needed: int = THRESHOLD,
    doubt: str = "",
    reasons: Reasons = _PLAIN,
    shared: tuple[SharedConversation, ...] = (),
) -> Candidate:
    """Make `rule` a candidate: watching below `needed` corrections, and otherwise ready.

    It is held instead if exceptions are at least as many, or if the miner gives a `doubt`.
    """
    count = count_units(support) + len(shared)
    exceptions, examples = _total(
        each.within(rule.scope) if isinstance(each, Exceptions) else each for each in against
    )
    figures = {
        "count": count,
        "needed": needed,
        "total": count + exceptions,
        "exceptions": plural(exceptions, *reasons.exception),
    }
    status: Status
    if count < needed:
        status, reason = "watching", reasons.too_few.format_map(figures)
    elif not outweighs(count, exceptions, needed):
        status, reason = "held", reasons.outnumbered.format_map(figures)
    elif doubt:
        status, reason = "held", doubt
    else:
        status = "ready"
        reason = "stated outright" if needed == 1 else reasons.ready.format_map(figures)
    return Candidate(
        rule=rule,
        status=status,
        reason=reason,
        support=tuple(support),
        shared=shared,
        exceptions=exceptions,
        exception_examples=examples,
    )


def _total(parts: Iterable[ExceptionCount]) -> ExceptionCount:
    total = ExceptionCount()
    for part in parts:
        total = total.plus(part)
    return total

"""The times at which an agent could be seen to keep a rule or to break it."""

from collections.abc import Sequence
from typing import NamedTuple

from prefpolicy.measure.report.periods import Periods, weigh
from prefpolicy.policy.rule import Rule
from prefpolicy.store.item import UNCORRECTED, Item


class Occasions(NamedTuple):
    """All that the verdict `working` goes by. Today each is an item that the rule matches."""

    total: int = 0
    broken: int = 0

    @property
    def kept(self) -> int:
        return self.total - self.broken


def occasions_since(rule: Rule, periods: Periods) -> Occasions:
    """The rule's corrections, and the matching items that nobody corrected."""
    left = [item for item in periods.others.after if item.outcome in UNCORRECTED]
    corrected = weigh(periods.corrections.after)
    return Occasions(corrected + weigh(left), corrected + weigh(_disobeyed(rule, left)))


def suppresses_items(rule: Rule) -> bool:
    """Whether an agent that obeys the rule makes no row or call, so that exports show none."""
    return rule.action in ("ignore", "reject")


def _disobeyed(rule: Rule, items: Sequence[Item]) -> Sequence[Item]:
    """Those that show the agent going against the rule. People tire of correcting that."""
    if rule.action == "edit":
        # A call with the arguments that the rule matches still has the value that it changes.
        return items if rule.match.arguments or rule.match.where else []
    if suppresses_items(rule):
        return items
    wanted = (rule.action or "").removeprefix("priority:")
    return [item for item in items if item.priority not in ("", wanted)]

"""When a rule was last of use. At the cap, the rule that has gone unused longest is evicted."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

from prefpolicy.learn.candidate import last_day
from prefpolicy.policy.rule import Rule


class Use(NamedTuple):
    corrections: int
    #: The day of its last correction or praise, or else the rule's own date, as YYYY-MM-DD.
    last: str


#: The use of the active rules by id, as this machine's evidence shows it. Finding that takes
#: mining, so it is called only when something must be evicted.
Usage: TypeAlias = Callable[[], Mapping[str, Use]]


def use_in_file(rule: Rule) -> Use:
    """All that a clone with no evidence knows."""
    return Use(rule.evidence.corrections if rule.evidence else 0, last_day(rule))


def use_of(rule: Rule, usage: Usage) -> Use:
    return usage().get(rule.id) or use_in_file(rule)

"""Find the habits behind the corrections, and the stray corrections that they leave."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from prefpolicy.mine.triage.chance import Background
from prefpolicy.mine.triage.cover import choose, too_broad
from prefpolicy.mine.triage.groups import Choice, Group, Grouping
from prefpolicy.mine.triage.tally import Side, Tally

_MAX_ROUNDS = 4
#: A change in the strays that is too small to be worth another round.
_SETTLED = 0.02
#: Groups corrected this often are left out of the first estimate of the stray rate.
_LIKELY_HABIT = 0.7
#: Counted against the habits found, so that a few small groups do not set the standard.
_PRIOR_MISSES = 20


class Search(NamedTuple):
    """What there is to explain for one action."""

    side: Side
    #: The corrections that no past rule accounts for.
    free: set[int]
    groups: Sequence[Group]
    #: The rows that past rules hit.
    covered: set[int]


class Habits(NamedTuple):
    choices: list[Choice]
    background: Background


def find_habits(searches: Sequence[Search]) -> list[Habits]:
    """Choose groups and estimate the strays in turn, until the choice settles."""
    chosen: list[list[Choice]] = [[] for _ in searches]
    explained = [_rows(filter(_is_likely, search.groups)) | search.covered for search in searches]
    backgrounds = _backgrounds(searches, explained, chosen)
    for _ in range(_MAX_ROUNDS):
        chosen = list(map(_choose, searches, backgrounds))
        explained = [
            _rows(choice.group for choice in choices) | search.covered
            for search, choices in zip(searches, chosen, strict=True)
        ]
        previous, backgrounds = backgrounds, _backgrounds(searches, explained, chosen)
        if all(map(_is_settled, chosen, previous, backgrounds)):
            break
    return list(map(Habits, chosen, backgrounds))


def _is_settled(choices: Sequence[Choice], before: Background, after: Background) -> bool:
    """Whether `choices` leave about the strays that they were made for, and still qualify."""
    moved = len(before.strays ^ after.strays)
    faithful = all(choice.tally.rate >= after.min_rate for choice in choices)
    return faithful and moved <= _SETTLED * len(after.strays)


def _is_likely(group: Group) -> bool:
    too_wide = group.grouping is Grouping.KIND or group.shape.is_loose
    return group.tally.rate >= _LIKELY_HABIT and not too_wide


def _choose(search: Search, background: Background) -> list[Choice]:
    allowed = [group for group in search.groups if not too_broad(group, background)]
    return choose(allowed, background, search.covered)


def _backgrounds(
    searches: Sequence[Search], explained: Sequence[set[int]], chosen: Sequence[Sequence[Choice]]
) -> list[Background]:
    strays = [search.free - rows for search, rows in zip(searches, explained, strict=True)]
    all_strays = set[int]().union(*strays)
    habitual = sum(
        group.grouping is Grouping.SENDER and _is_likely(group)
        for search in searches
        for group in search.groups
    )
    return [
        Background(search.side, all_strays, rows, _usual_rate(search, choices), habitual)
        for search, rows, choices in zip(searches, explained, chosen, strict=True)
    ]


def _rows(groups: Iterable[Group]) -> set[int]:
    return set[int]().union(*(group.hits for group in groups))


def _usual_rate(search: Search, choices: Sequence[Choice]) -> float:
    """How often the person follows a habit, be it chosen now or a rule already."""
    side, covered = search.side, search.covered
    tallies = [side.tally(covered & side.agreeing, covered), *(each.tally for each in choices)]
    count, misses = sum(each.count for each in tallies), sum(each.misses for each in tallies)
    return Tally(count, misses + _PRIOR_MISSES).rate

"""Find the habits behind one action's corrections, and the stray rate that they leave."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from prefpolicy.mine.triage.chance import Background
from prefpolicy.mine.triage.cover import Choice, choose, too_broad
from prefpolicy.mine.triage.groups import Group, Grouping
from prefpolicy.mine.triage.tally import Side, Tally

_MAX_ROUNDS = 4
#: Groups corrected this often are left out of the first estimate of the stray rate.
_LIKELY_HABIT = 0.7


class Habits(NamedTuple):
    choices: list[Choice]
    background: Background


def find_habits(side: Side, free: set[int], groups: Sequence[Group], covered: set[int]) -> Habits:
    """Choose among `groups` and estimate the stray rate in turn, until the choice settles.

    `free` holds the corrections to explain, and `covered` the rows that rules hit already.
    """
    likely = (
        group
        for group in groups
        if group.tally.rate >= _LIKELY_HABIT
        and group.grouping is not Grouping.KIND
        and not (group.shape.vague and group.shape.partial)
    )
    background = Background(side, free, _rows(likely) | covered, usual_rate=0)
    choices: list[Choice] = []
    for round_number in range(_MAX_ROUNDS):
        allowed = [group for group in groups if not too_broad(group, background)]
        previous, choices = choices, choose(allowed, background, covered)
        explained = _rows(choice.group for choice in choices) | covered
        background = Background(side, free, explained, _usual_rate(choices))
        if not groups or (round_number and choices == previous):
            break
    return Habits(choices, background)


def _rows(groups: Iterable[Group]) -> set[int]:
    return set[int]().union(*(group.hits for group in groups))


def _usual_rate(choices: Sequence[Choice]) -> float:
    """How often the person follows a habit, where there is enough to tell."""
    count = sum(choice.tally.count for choice in choices)
    misses = sum(choice.tally.misses for choice in choices)
    # The added misses keep a few small groups from setting the standard.
    return Tally(count, misses + 20).rate

"""Whether people have changed their minds about a kind of call."""

from collections.abc import Sequence
from typing import NamedTuple

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.separation import Split, Totals
from prefpolicy.store.item import Item, count_units, total_weight


class Streak(NamedTuple):
    """The latest calls, which all had one outcome."""

    approved: bool
    items: list[Item]


def latest_streak(rejected: Sequence[Item], approved: Sequence[Item]) -> Streak | None:
    """The calls since the last one with the other outcome, unless chance explains so many."""
    if not rejected or not approved or not all(item.ts for item in (*rejected, *approved)):
        return None
    last_no, last_yes = (max(item.ts for item in each) for each in (rejected, approved))
    is_approved = last_yes > last_no
    same, other = (approved, rejected) if is_approved else (rejected, approved)
    items = [item for item in same if item.ts > min(last_no, last_yes)]
    # One bad afternoon is no change of mind.
    if len({item.ts[:10] for item in items}) < THRESHOLD:
        return None
    totals = Totals(total_weight(same), total_weight(other))
    found = totals.clearest([Split(None, count_units(items), 0)], purity=0, searches=2)
    return Streak(is_approved, items) if found else None

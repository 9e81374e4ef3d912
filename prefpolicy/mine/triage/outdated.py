"""Recent beats old: find where the person changed their mind about a group."""

import heapq
from collections.abc import Collection
from typing import NamedTuple

from prefpolicy.mine.candidate import THRESHOLD
from prefpolicy.mine.separation import Split, Totals
from prefpolicy.mine.triage.exceptions import sample, splits_of
from prefpolicy.mine.triage.groups import ENOUGH_TO_TELL, Group
from prefpolicy.mine.triage.shapes import MOSTLY


class ChangeOfMind(NamedTuple):
    group: Group
    #: The time of the first item that was treated in the new way.
    since: str
    #: The person stopped correcting the group in this way, rather than began to.
    stopped: bool

    @property
    def outdated(self) -> list[int]:
        items = self.group.counts.index.items
        return [row for row in self.group.hits if "" < items[row].ts < self.since]


def change_of_mind(group: Group) -> ChangeOfMind | None:
    counts, index = group.counts, group.counts.index
    if group.tally.misses < THRESHOLD:
        return None
    # Merged look-alikes have no date of their own, and an untouched item may yet be corrected.
    missed = [row for row in counts.missed(group.hits) if index.weights[row] == 1]
    overruled = [row for row in missed if index.outcomes[row] != "seen"]
    if since := _turn(group, overruled, group.own, THRESHOLD, MOSTLY):
        change = ChangeOfMind(group, since, stopped=True)
        earlier = group.within(frozenset(change.outdated))
        later = index.senders_of(row for row in overruled if index.items[row].ts >= since)
        is_same_mail = not later.keys().isdisjoint(index.senders_of(earlier.support))
        was_a_taste = earlier.tally.corrections >= THRESHOLD and earlier.tally.rate > 0.5
        return change if was_a_taste and is_same_mail else None
    # A few corrections in a row are often one sitting, so a new taste needs more.
    if group.tally.rate <= MOSTLY and (
        since := _turn(group, group.own, missed, ENOUGH_TO_TELL, 0.5)
    ):
        change = ChangeOfMind(group, since, stopped=False)
        is_new = group.within(frozenset(change.outdated)).tally.rate < 1 - MOSTLY
        return change if is_new else None
    return None


def _turn(
    group: Group, new: Collection[int], old: Collection[int], least: int, purity: float
) -> str:
    """When `new` rows took over from `old` ones; empty if chance or a trait explains it as well."""
    index = group.counts.index
    if len(new) < least or len(old) < THRESHOLD:
        return ""
    times = index.times
    if heapq.nlargest(least, map(times.__getitem__, new))[-1] <= _median(times, old):
        return ""
    new, old = (sample(sorted(row for row in rows if times[row])) for rows in (new, old))
    newest_first = sorted([(times[row], 1) for row in new] + [(times[row], 0) for row in old])[::-1]
    cuts, count = {}, 0
    for size, (time, is_new) in enumerate(newest_first, 1):
        count += is_new
        cuts[time] = Split(time, count, size - count)
    totals = Totals(len(new), len(old))
    found = totals.clearest(list(cuts.values()), purity)
    if not found or found.wanted < least:
        return ""
    traits = splits_of(index, dict.fromkeys(new, 1), old)
    traits += [Split(key, len(new) - wanted, len(old) - others) for key, wanted, others in traits]
    rival, _ = totals.best([Split("", *each[1:]) for each in traits] + [found])
    return rival.key if rival else ""


def _median(times: list[str], rows: Collection[int]) -> str:
    return sorted(map(times.__getitem__, rows))[len(rows) // 2]

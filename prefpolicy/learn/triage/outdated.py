"""Recent beats old: find where the person changed their mind about a group."""

import heapq
from collections.abc import Collection
from typing import NamedTuple

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.separation import Split, Totals
from prefpolicy.learn.triage.exceptions import sample, splits_of
from prefpolicy.learn.triage.groups import ENOUGH_TO_TELL, Group, Grouping
from prefpolicy.learn.triage.shapes import MOSTLY

#: A run of completed items says less than corrections the other way, and believing it loses a
#: whole rule. So chance must be this many times less likely to explain it.
_CAUTION = 10


class ChangeOfMind(NamedTuple):
    group: Group
    #: The time of the first item that was treated in the new way.
    since: str
    #: The earlier rows that no longer say what the person wants.
    outdated: frozenset[int]
    #: The corrections among those. There are none where the person began to correct the group.
    given_up: frozenset[int] = frozenset()


def change_of_mind(group: Group) -> ChangeOfMind | None:
    counts, index = group.counts, group.counts.index
    # What a whole kind holds shifts with the season, whatever the person wants.
    if group.tally.misses < THRESHOLD or group.grouping is Grouping.KIND:
        return None
    # Merged look-alikes have no date of their own, and an untouched item may yet be corrected.
    missed = [row for row in counts.missed(group.hits) if index.weights[row] == 1]
    overruled = [row for row in missed if index.outcomes[row] != "seen"]
    if since := _turn(group, overruled, group.own, THRESHOLD, MOSTLY):
        return _giving_up(group, since, [row for row in overruled if index.times[row] >= since])
    # A few corrections in a row are often one sitting, so a new taste needs more. It matters only
    # where the earlier items would hold the rule back.
    since = _turn(group, group.own, missed, ENOUGH_TO_TELL, 0.5) if group.tally.rate <= 0.5 else ""
    if not since:
        return None
    earlier = group.within(_before(group, since))
    # Where the export of uncorrected items ends early, every group seems to be corrected more.
    is_visible = max(index.times[index.corrected :], default="") > _median(
        index.times, group.own - earlier.rows
    )
    is_new = is_visible and earlier.tally.rate < 1 - MOSTLY
    return ChangeOfMind(group, since, earlier.rows) if is_new else None


def _before(group: Group, since: str) -> frozenset[int]:
    """Without the corrections that went another way, which may be a taste of their own."""
    index = group.counts.index
    rows = (row for row in group.hits if row >= index.corrected or row in group.own)
    return frozenset(row for row in rows if "" < index.times[row] < since)


def _giving_up(group: Group, since: str, later: list[int]) -> ChangeOfMind | None:
    """None unless the earlier corrections were a taste for this group, and for no narrower one."""
    index, earlier = group.counts.index, group.within(_before(group, since))
    corrected, changed = index.senders_of(earlier.support), index.senders_of(later)
    # These senders have enough for rules of their own, and nothing later speaks against those.
    standing = sum(n for name, n in corrected.items() if n >= THRESHOLD and name not in changed)
    is_narrower = standing * 2 > corrected.total() or (group.spans_senders and len(corrected) < 2)
    was_a_taste = earlier.tally.corrections >= THRESHOLD and earlier.tally.rate > 0.5
    if not was_a_taste or is_narrower or changed.keys().isdisjoint(corrected):
        return None
    return ChangeOfMind(group, since, earlier.rows, earlier.support)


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
    is_corrected = sum(row < index.corrected for row in new) >= THRESHOLD
    found = totals.clearest(list(cuts.values()), purity, 1 if is_corrected else _CAUTION)
    if not found or found.wanted < least:
        return ""
    traits = splits_of(index, dict.fromkeys(new, 1), old)
    traits += [Split(key, len(new) - wanted, len(old) - others) for key, wanted, others in traits]
    rival, _ = totals.best([Split("", *each[1:]) for each in traits] + [found])
    return rival.key if rival else ""


def _median(times: list[str], rows: Collection[int]) -> str:
    return sorted(map(times.__getitem__, rows))[len(rows) // 2]

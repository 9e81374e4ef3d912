"""Corrections that name no item. Each is its own item, unless other rows show that it is not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from prefpolicy.evidence.clock import times_agree
from prefpolicy.evidence.fold import in_order, sender_detail, senders_agree
from prefpolicy.evidence.row import Row
from prefpolicy.policy.match import fold


def without_copies(rows: Sequence[Row]) -> list[Row]:
    """`rows` without those that are another row again, from an export with fewer columns."""
    # By how much they tell: an item, an id, a time. The fuller ones are kept first.
    levels: defaultdict[tuple[bool, bool, bool], list[Row]] = defaultdict(list)
    for row in rows:
        levels[(True,) * 3 if row.item else (False, bool(row.id), bool(row.time))].append(row)
    kept: list[Row] = []
    for (has_item, has_id, dated), level in sorted(levels.items(), reverse=True):
        if has_id and not has_item:
            level = _one_for_each_id(level)
        kept += _unmatched(level, kept, dated) if kept else level
    return kept


def _one_for_each_id(rows: Sequence[Row]) -> list[Row]:
    by_id: defaultdict[str, list[Row]] = defaultdict(list)
    for row in rows:
        by_id[row.id].append(row)
    kept = []
    for twins in by_id.values():
        if len(twins) > 1:
            twins.sort(key=lambda row: (sender_detail(row), row.subject != row.title, row.key))
        while twins:
            kept.append(best := twins.pop())
            twins = [row for row in twins if not _same_event(row, best)]
    return kept


def _unmatched(rows: Sequence[Row], fuller: Sequence[Row], dated: bool) -> list[Row]:
    """The `rows` that are left when each of the `fuller` ones has claimed one copy of itself."""
    waiting: defaultdict[object, list[Row]] = defaultdict(list)
    for row in sorted(rows):
        waiting[row.type, fold(row.sender), int(row.time) if dated else row.subject].append(row)
    for original in sorted({row.identity: row for row in sorted(fuller)}.values()):
        clues = [int(original.time)] if dated else [original.subject, original.title]
        senders = (fold(original.sender), fold(original.name))
        places = [(original.type, sender, clue) for sender in senders for clue in clues]
        for copies in filter(None, map(waiting.get, places)):
            copy = next((row for row in copies if _same_event(row, original)), None)
            if copy:
                copies.remove(copy)
                break
    return [row for copies in waiting.values() for row in copies]


def _same_event(one: Row, other: Row) -> bool:
    if one.type != other.type or not times_agree(one.time, other.time):
        return False
    fields = ("id", "after", "text", "tool", "project")
    pairs = ((getattr(one, name), getattr(other, name)) for name in fields)
    if any(first and second and first != second for first, second in pairs):
        return False
    if not senders_agree(one, other):
        return False
    if one.subject != one.title and other.subject != other.title:
        return one.subject == other.subject
    # Agents retitle items, so an id and a time outweigh a title.
    return one.title == other.title or all((one.id, other.id, one.time, other.time))


def net_of_restores(rows: Sequence[Row]) -> Iterator[Row]:
    """`rows`, where each restore has taken the place of one ignore of the same-looking item."""
    restored = {_appearance(row) for row in rows if row.type == "restored"}
    contested: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        if restored and row.type in ("ignored", "restored") and _appearance(row) in restored:
            contested[_appearance(row)].append(row)
        else:
            yield row
    for alike in contested.values():
        yield from _netted(in_order(alike))


def _appearance(row: Row) -> tuple[str, str]:
    return fold(row.sender), row.subject


def _netted(rows: Sequence[Row]) -> list[Row]:
    ignores = [row for row in rows if row.type == "ignored"]
    restores = [row for row in rows if row.type == "restored"]
    if not all(row.time or row.id for row in rows):  # The order across files is unknown.
        left = ignores[len(restores) :]
        return left if left and rows[-1].type == "ignored" else left + restores[-1:]
    ignores, restores = [], []
    for row in rows:
        undone, done = (restores, ignores) if row.type == "ignored" else (ignores, restores)
        del undone[-1:]
        done.append(row)
    return ignores + restores

"""Corrections that name no item. Each is its own item, unless other rows show that it is not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from prefpolicy.policy.match import fold
from prefpolicy.store.clock import DAY, times_agree
from prefpolicy.store.fold import in_order, sender_detail, senders_agree
from prefpolicy.store.row import Row
from prefpolicy.text.secrets import REDACTED

#: A millisecond, a second, a minute and a day, in microseconds.
_STEPS = (1_000, 1_000_000, 60_000_000, 86_400_000_000)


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
        elif not has_item:
            level = _without_migrated_copies(level)
            level = _at_finest_time(level) if dated else level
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


def _without_migrated_copies(rows: Sequence[Row]) -> list[Row]:
    """A row whose secret only the migration took out has another key when it is read again."""
    redacted = [row for row in rows if REDACTED in "".join(_content(row))]
    again = {(_content(row), row.time) for row in redacted if row.source_id}
    return [row for row in rows if row.source_id or (_content(row), row.time) not in again]


def _content(row: Row) -> tuple[str, ...]:
    return row.type, fold(row.sender), row.subject, row.text, row.before, row.after


def _at_finest_time(rows: Sequence[Row]) -> list[Row]:
    """`rows` without those that another source has too, with more digits in its time."""
    # Each kept row, under its content and each time that it could be cut or rounded to.
    finer: defaultdict[object, list[Row]] = defaultdict(list)
    kept, claimed = [], set[tuple[int, int]]()
    for row in sorted(rows, key=lambda row: (_coarseness(row.time), row.key)):
        micros, content = round(row.time * 1e6), _content(row)
        # A row has at most one copy in each other source.
        originals = (
            (each.key, row.source_id)
            for each in finer.get((content, micros), ())
            if each.source_id != row.source_id and _same_event(row._replace(time=0), each)
        )
        if original := next((each for each in originals if each not in claimed), None):
            claimed.add(original)
            continue
        kept.append(row)
        cut = {micros // step * step for step in _STEPS}
        rounded = {(micros + step // 2) // step * step for step in _STEPS[:-1]}
        for time in (cut | rounded) - {micros}:
            finer[content, time].append(row)
    return kept


def _coarseness(time: float) -> int:
    return sum(round(time * 1e6) % step == 0 for step in _STEPS)


def _unmatched(rows: Sequence[Row], fuller: Sequence[Row], dated: bool) -> list[Row]:
    """The `rows` that are left when each of the `fuller` ones has claimed one copy of itself."""
    waiting: defaultdict[object, list[Row]] = defaultdict(list)
    for row in sorted(rows):
        waiting[row.type, fold(row.sender), int(row.time) if dated else row.subject].append(row)
    for original in sorted({row.identity: row for row in sorted(fuller)}.values()):
        clues: Sequence[object] = (
            _cut_times(original) if dated else [original.subject, original.title]
        )
        senders = (fold(original.sender), fold(original.name))
        places = [(original.type, sender, clue) for sender in senders for clue in clues]
        for copies in filter(None, map(waiting.get, places)):
            copy = next((row for row in copies if _same_event(row, original)), None)
            if copy:
                copies.remove(copy)
                break
    return [row for copies in waiting.values() for row in copies]


def _cut_times(row: Row) -> list[int]:
    """Its time without the fraction, without the seconds, and as a day."""
    return [int(row.time) // step * step for step in (1, 60, DAY)]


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

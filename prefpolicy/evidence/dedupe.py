"""Acts that name no item. Each is an item of its own, unless other rows show that it is not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from prefpolicy.evidence.clock import times_agree
from prefpolicy.evidence.fold import fullest, in_order, senders_agree
from prefpolicy.evidence.row import Act
from prefpolicy.policy.match import fold


def without_copies(acts: Sequence[Act]) -> list[Act]:
    """`acts` without those that are another act again, from an export with fewer columns."""
    levels: defaultdict[tuple[bool, bool, bool], list[Act]] = defaultdict(list)
    for act in acts:
        levels[(True,) * 3 if act.item else (False, bool(act.id), bool(act.time))].append(act)
    kept: list[Act] = []
    for (has_item, has_id, dated), level in sorted(levels.items(), reverse=True):
        if has_id and not has_item:
            level = _one_for_each_id(level)
        kept += _unmatched(level, kept, dated) if kept else level
    return kept


def _one_for_each_id(acts: Sequence[Act]) -> list[Act]:
    by_id: defaultdict[str, list[Act]] = defaultdict(list)
    for act in acts:
        by_id[act.id].append(act)
    kept = []
    for twins in by_id.values():
        if len(twins) > 1:
            twins.sort(key=lambda act: (fullest(act), act.subject != act.title, act.key))
        while twins:
            kept.append(best := twins.pop())
            twins = [act for act in twins if not _same_event(act, best)]
    return kept


def _unmatched(acts: Sequence[Act], fuller: Sequence[Act], dated: bool) -> list[Act]:
    """The `acts` that are left when each of the `fuller` ones has claimed one copy of itself."""
    waiting: defaultdict[object, list[Act]] = defaultdict(list)
    for act in sorted(acts):
        waiting[act.type, fold(act.sender), int(act.time) if dated else act.subject].append(act)
    for original in sorted({act.event: act for act in sorted(fuller)}.values()):
        clues = [int(original.time)] if dated else [original.subject, original.title]
        senders = (fold(original.sender), fold(original.name))
        places = [(original.type, sender, clue) for sender in senders for clue in clues]
        for copies in filter(None, map(waiting.get, places)):
            copy = next((act for act in copies if _same_event(act, original)), None)
            if copy:
                copies.remove(copy)
                break
    return [act for copies in waiting.values() for act in copies]


def _same_event(one: Act, other: Act) -> bool:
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


def net_of_restores(acts: Sequence[Act]) -> Iterator[Act]:
    """`acts`, where each restore has taken the place of one ignore of the same-looking item."""
    restored = {_look(act) for act in acts if act.type == "restored"}
    contested: defaultdict[tuple[str, str], list[Act]] = defaultdict(list)
    for act in acts:
        if restored and act.type in ("ignored", "restored") and _look(act) in restored:
            contested[_look(act)].append(act)
        else:
            yield act
    for rows in contested.values():
        yield from _netted(in_order(rows))


def _look(act: Act) -> tuple[str, str]:
    return fold(act.sender), act.subject


def _netted(rows: Sequence[Act]) -> list[Act]:
    ignores = [act for act in rows if act.type == "ignored"]
    restores = [act for act in rows if act.type == "restored"]
    if not all(act.time or act.id for act in rows):  # The order across files is unknown.
        standing = ignores[len(restores) :]
        return standing if standing and rows[-1].type == "ignored" else standing + restores[-1:]
    ignores, restores = [], []
    for act in rows:
        undone, done = (restores, ignores) if act.type == "ignored" else (ignores, restores)
        del undone[-1:]
        done.append(act)
    return ignores + restores

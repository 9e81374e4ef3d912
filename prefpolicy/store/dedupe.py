"""Corrections that name no item. Each is its own item, unless other events show that it is not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from prefpolicy.policy.match import casefold
from prefpolicy.store.clock import times_agree
from prefpolicy.store.event import Event
from prefpolicy.store.fold import in_order, sender_detail, senders_agree

#: A millisecond, a second, a minute and a day, in microseconds.
_STEPS = (1_000, 1_000_000, 60_000_000, 86_400_000_000)


def without_copies(events: Sequence[Event]) -> list[Event]:
    """`events` without those that are another one again, from an export that tells less."""
    kept: list[Event] = []
    for _, group in groupby(sorted(events, key=_lacks), key=_lacks):
        level = sorted(group, key=lambda event: event.key)
        if level[0].id and not level[0].item_key:
            level = _one_for_each_id(level)
        kept += _unmatched(level, kept) if kept else level
    return kept


def _lacks(event: Event) -> tuple[bool, bool, bool, int]:
    """What it does not tell: its item, its id, its time, and how many steps of that time."""
    if event.item_key:
        return False, False, False, 0
    micros = round(event.time * 1e6)
    coarseness = 0 if event.id or not micros else sum(micros % step == 0 for step in _STEPS)
    return True, not event.id, not event.time, coarseness


def _one_for_each_id(events: Sequence[Event]) -> list[Event]:
    by_id: defaultdict[str, list[Event]] = defaultdict(list)
    for event in events:
        by_id[event.id].append(event)
    kept = []
    for twins in by_id.values():
        twins.sort(key=lambda event: (sender_detail(event), event.subject != event.title))
        while twins:
            kept.append(best := twins.pop())
            twins = [event for event in twins if not _same_event(event, best)]
    return kept


def _unmatched(level: Sequence[Event], fuller: Sequence[Event]) -> list[Event]:
    """The events of `level` that are left when each of the `fuller` ones has claimed one copy."""
    waiting: defaultdict[object, list[Event]] = defaultdict(list)
    for event in level:
        clue = round(event.time * 1e6) or event.subject
        waiting[event.type, casefold(event.sender), clue].append(event)
    for original in {event.identity: event for event in fuller}.values():
        clues = _rounded_times(original) if level[0].time else [original.subject, original.title]
        senders = (casefold(original.sender), casefold(original.name))
        places = [(original.type, sender, clue) for sender in senders for clue in clues]
        for copies in filter(None, map(waiting.get, places)):
            if copy := next((each for each in copies if _is_copy(each, original)), None):
                copies.remove(copy)
                break
    return [event for copies in waiting.values() for event in copies]


def _rounded_times(event: Event) -> Sequence[object]:
    """In microseconds, its time and each that an export may cut or round it to."""
    micros = round(event.time * 1e6)
    rounded = [(micros + step // 2) // step * step for step in _STEPS[:-1]]
    return [micros, *(micros // step * step for step in _STEPS), *rounded]


def _is_copy(event: Event, original: Event) -> bool:
    # Two rows of one file that differ only in their time are two rows.
    if event.source_id == original.source_id and _lacks(event)[:3] == _lacks(original)[:3]:
        return False
    return _same_event(event._replace(time=original.time if event.time else 0), original)


def _same_event(one: Event, other: Event) -> bool:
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


def net_of_restores(events: Sequence[Event]) -> Iterator[Event]:
    """`events`, where each restore has taken the place of one ignore of the same-looking item."""
    restored = {_appearance(event) for event in events if event.type == "restored"}
    contested: defaultdict[tuple[str, str], list[Event]] = defaultdict(list)
    for event in events:
        if restored and event.type in ("ignored", "restored") and _appearance(event) in restored:
            contested[_appearance(event)].append(event)
        else:
            yield event
    for alike in contested.values():
        yield from _netted(in_order(alike))


def _appearance(event: Event) -> tuple[str, str]:
    return casefold(event.sender), event.subject


def _netted(events: Sequence[Event]) -> list[Event]:
    ignores = [event for event in events if event.type == "ignored"]
    restores = [event for event in events if event.type == "restored"]
    if not all(event.time or event.id for event in events):  # The order across files is unknown.
        left = ignores[len(restores) :]
        return left if left and events[-1].type == "ignored" else left + restores[-1:]
    ignores, restores = [], []
    for event in events:
        undone, done = (restores, ignores) if event.type == "ignored" else (ignores, restores)
        del undone[-1:]
        done.append(event)
    return ignores + restores

"""Fold events into items: each item once, in its latest state, in whatever order they came."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

from prefpolicy.policy.match import casefold
from prefpolicy.store.clock import times_agree
from prefpolicy.store.digest import conversation_unit, digest, short_id
from prefpolicy.store.event import BACKGROUND, NEVER, Event
from prefpolicy.store.keys import serial
from prefpolicy.store.tables import to_json

#: Corrections in one thread that follow each other this closely are one bulk action.
BULK_SECONDS = 2
_ID_BITS = (1 << 40) - 1
#: The order of events that nothing else orders. What cancels a correction is taken to be later.
_FIRST_OR_LAST = {"seen": -1, "kept": 1}
#: The fields that any of an item's events can give it.
_DESCRIPTIVE = ("subject", "source", "kind", "tool", "project", "channel", "addressing", "linked")


class Folded(NamedTuple):
    """An item, as the event that decided its outcome, with the blanks filled from the others."""

    id: str
    event: Event
    unit: str = ""
    #: A person corrected it, even if they took that back.
    touched: bool = True


class HasSender(Protocol):
    @property
    def sender(self) -> str: ...
    @property
    def name(self) -> str: ...


@lru_cache(1 << 16)
def sender_hash(sender: str) -> int:
    return digest(casefold(sender))


def item_id(item_key: int, sender: int) -> str:
    """`sender` is a `sender_hash`."""
    return ((item_key ^ sender) & _ID_BITS).to_bytes(5).hex()


def senders_agree(one: HasSender, other: HasSender) -> bool:
    """Whether two events can have one sender. Some exports have only the display name."""
    if one.sender == other.sender or not one.sender or not other.sender:
        return True
    first, second = casefold(one.sender), casefold(other.sender)
    return first in (second, casefold(other.name)) or second == casefold(one.name)


def sender_detail(event: Event) -> tuple[bool, bool, bool]:
    """Ranks an address or id above a bare name."""
    return bool(event.sender), event.sender != event.name, bool(event.name)


def merge_background(into: Event, other: Event) -> None:
    """Make `into` stand for `other` too. The later one's values win, and kept stays kept."""
    is_later = (other.time, serial(other.id)) >= (into.time, serial(into.id))
    for name in (*_DESCRIPTIVE, "priority", "before", "person"):
        if (value := getattr(other, name)) and (is_later or not getattr(into, name)):
            setattr(into, name, value)
    if is_later:
        into.time, into.id = other.time, other.id
    if other.type == "kept":
        into.type = "kept"
    if sender_detail(other) > sender_detail(into):
        into.sender, into.name = other.sender, other.name
    into.created |= other.created
    into.made_at = min(into.made_at or other.made_at, other.made_at or into.made_at)
    into.kept_at = max(into.kept_at, other.kept_at)


def fold_item(events: Sequence[Event]) -> list[Folded]:
    """Takes the events that share an item's id. Two ledgers can each have an item of that id."""
    found: dict[str, Folded] = {}
    for history in _by_ledger(events) if len(events) > 1 else [events]:
        event, touched = history[0], bool(history[0].identity)
        if len(history) > 1:
            touched = any(each.identity for each in history)
            event = _latest_state(history) if touched else _as_one(history)
        name = item_id(event.item_key, sender_hash(event.sender))
        if name in found:
            name = short_id(f"{name}\0{history[0].key}")
        found[name] = Folded(name, event, touched=touched)
    return list(found.values())


def fold_remarks(
    remarks: Iterable[Event], background: Mapping[int, Sequence[Event]]
) -> Iterator[Folded]:
    """Each thing said is one item, however often. Those of one conversation share a unit."""
    remarks = sorted(remarks, key=lambda event: (event.relayed, event.time, event.key))
    # At a conversation's first prompt, a hook knows it only by its run.
    by_run = {digest(e.run): e.item_key for e in remarks if e.item_key not in (0, digest(e.run))}
    said = set()
    for event in remarks:
        about = by_run.get(event.item_key, event.item_key)
        name = remark_id(event, about)
        if name in said:
            continue
        said.add(name)
        if known := [e for e in background.get(event.item_key, ()) if senders_agree(e, event)]:
            event = _with_blanks_filled(event, in_order([*known, event]))
        shared = about or event.thread_key
        unit = conversation_unit(shared, event.project) if shared else ""
        yield Folded(name, event._replace(item_key=0, thread_key=0), unit)


def remark_id(event: Event, about: int) -> str:
    """`about` is the hash of its conversation or item, or 0."""
    if not about:
        return short_id(str(event.identity))
    where = (str(about), event.project, event.type, event.subject)
    return short_id("\0".join((*where, event.text, to_json(event.before), to_json(event.after))))


def bulk_units(thread: Sequence[tuple[float, str]]) -> Iterator[str]:
    """The unit of each of a thread's items. Takes their times and ids, oldest first."""
    unit, previous = "", float("-inf")
    for time, name in thread:
        if time - previous > BULK_SECONDS and len(thread) > 1:
            unit = name
        previous = time
        yield unit


def in_order(events: Sequence[Event]) -> list[Event]:
    """Oldest first: by time, then by the ledger's counter, then as the file had them."""
    dated = all(event.time for event in events)

    def position(event: Event) -> tuple[float, ...]:
        time = event.kept_at if event.kept_at > 0 else event.time
        in_file = (_FIRST_OR_LAST.get(event.type, 0), event.turn, event.type == "restored")
        return time if dated else 0, serial(event.id), *in_file, event.key

    return sorted(events, key=position)


def _by_ledger(events: Sequence[Event]) -> Sequence[Sequence[Event]]:
    """The events of each ledger's item, oldest first."""
    # Beside each history: its corrections by their ids, and under "" its best-known sender.
    found: list[tuple[list[Event], dict[str, Event]]] = []
    for event in in_order(events):
        for history, known in reversed(found):
            if _same_ledger(event, known[""]) and _same_ledger(event, known.get(event.id, event)):
                history.append(event)
                break
        else:
            known = {"": event}
            found.append(([event], known))
        if event.id and event.identity:
            known[event.id] = event
        if sender_detail(event) > sender_detail(known[""]):
            known[""] = event
    return [history for history, _ in found]


def _same_ledger(one: Event, other: Event) -> bool:
    if not senders_agree(one, other):
        return False
    if one.id != other.id or not one.id or one.subject == other.subject:
        return True
    if one.type in BACKGROUND or other.type in BACKGROUND:
        return True
    # A subject that equals the title stands in for a missing one, and agents retitle items.
    both_real = one.subject != one.title and other.subject != other.title
    return times_agree(one.time, other.time) and not both_real


def _as_one(background: Sequence[Event]) -> Event:
    merged = background[0]._replace()
    for event in background[1:]:
        merge_background(merged, event)
    return merged


def _latest_state(history: Sequence[Event]) -> Event:
    decisive = override = None
    priority = ""
    for event in history:
        if not override:  # Later rows repeat the person's priority, not the agent's.
            priority = event.priority or priority
        if event.type == "priority_override":
            decisive = override = event
        elif _replaces(event, decisive):
            decisive = (override or event) if event.type in ("restored", "kept") else event
    state = _with_blanks_filled(decisive or history[-1], history)
    state.priority = priority
    state.time = state.kept_at if state.kept_at > 0 else state.time
    return state


def _replaces(event: Event, decisive: Event | None) -> bool:
    if event.type == "seen":
        return False
    if decisive is None:
        return True
    if event.type == "kept":
        return event.kept_at != NEVER and decisive.type != "edited"
    return event.type != "restored" or decisive.type != "edited"


def _with_blanks_filled(event: Event, history: Sequence[Event]) -> Event:
    """A copy of `event`, whose blank fields are those of the latest event that has them."""
    who = max(event, *history, key=sender_detail)
    filled = event._replace(sender=who.sender, name=who.name)
    for other in reversed(history):
        for name in _DESCRIPTIVE:
            if not getattr(filled, name):
                setattr(filled, name, getattr(other, name))
        filled.created |= other.created
    if event.subject == event.title:
        real = (each.subject for each in history if each.identity and each.subject != each.title)
        filled.subject = next(real, filled.subject)
    filled.thread_key = event.thread_key or max((each.thread_key for each in history), key=abs)
    filled.made_at = min((each.made_at for each in history if each.made_at), default=0)
    return filled

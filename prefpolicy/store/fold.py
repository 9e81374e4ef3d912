"""Rows in, items out: each item once, in its latest state, whatever order the rows came in."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

from prefpolicy.policy.match import fold
from prefpolicy.store.clock import times_agree
from prefpolicy.store.digest import conversation_unit, digest, short_id
from prefpolicy.store.event import BACKGROUND
from prefpolicy.store.row import Row, serial

#: Corrections in one thread that follow each other this closely are one bulk action.
BULK_SECONDS = 2
_ID_BITS = (1 << 40) - 1
#: The order of rows that nothing else orders. What cancels a correction is taken to be later.
_FIRST_OR_LAST = {"seen": -1, "kept": 1}


class Folded(NamedTuple):
    """An item, as the row that decided its outcome with the blanks filled from its other rows."""

    id: str
    row: Row
    unit: str = ""


class HasSender(Protocol):
    @property
    def sender(self) -> str: ...
    @property
    def name(self) -> str: ...


def fold_item(rows: Sequence[Row]) -> list[Folded]:
    """Takes the rows that share an item's id. Two ledgers can each have an item of that id."""
    if len(rows) == 1:
        return [Folded(_item_id(rows[0]), rows[0])]
    found: dict[str, Folded] = {}
    for history in _histories(rows):
        is_untouched = all(each.type in BACKGROUND for each in history)
        row = _as_last_seen(history) if is_untouched else _latest_state(history)
        name = _item_id(row)
        if name in found:
            name = short_id(f"{name}\0{history[0].key}")
        found[name] = Folded(name, row)
    return list(found.values())


def fold_remarks(
    remarks: Iterable[Row], background_of: Callable[[int], Iterable[Row]]
) -> Iterator[Folded]:
    """Each thing said is one item, however often. Those of one conversation share a unit."""
    remarks = sorted(remarks, key=lambda row: (row.relayed, row.time, row.key))
    # At a conversation's first prompt, a hook knows it only by its run.
    by_run = {digest(row.run): row.item for row in remarks if row.item not in (0, digest(row.run))}
    said = set()
    for row in remarks:
        about = by_run.get(row.item, row.item)
        content = (about, row.project, row.type, row.subject, row.text, row.before, row.after)
        name = short_id("\0".join(map(str, content)) if about else str(row.key))
        if name in said:
            continue
        said.add(name)
        if known := [each for each in background_of(row.item) if senders_agree(each, row)]:
            row = _completed(row, in_order([*known, row]))
        shared = about or row.thread
        yield Folded(name, row, conversation_unit(shared, row.project) if shared else "")


def bulk_units(thread: Sequence[tuple[float, str]]) -> Iterator[str]:
    """The unit of each of a thread's items. Takes their times and ids, oldest first."""
    unit, previous = "", float("-inf")
    for time, name in thread:
        if time - previous > BULK_SECONDS and len(thread) > 1:
            unit = name
        previous = time
        yield unit


@lru_cache(1 << 16)
def sender_hash(sender: str) -> int:
    return digest(fold(sender))


def in_order(rows: Sequence[Row]) -> list[Row]:
    """Oldest first: by time, then by the ledger's counter, then as the file had them."""
    dated = all(row.time for row in rows)

    def position(row: Row) -> tuple[float, ...]:
        in_file = (_FIRST_OR_LAST.get(row.type, 0), row.turn, row.type == "restored")
        return row.time if dated else 0, serial(row.id), *in_file, row.key

    return sorted(rows, key=position)


def senders_agree(one: HasSender, other: HasSender) -> bool:
    """Whether two rows can have one sender. Some exports have only the display name."""
    if one.sender == other.sender or not one.sender or not other.sender:
        return True
    first, second = fold(one.sender), fold(other.sender)
    return first in (second, fold(other.name)) or second == fold(one.name)


def sender_detail(row: Row) -> tuple[bool, bool, bool]:
    """Ranks an address or id above a bare name."""
    return bool(row.sender), row.sender != row.name, bool(row.name)


def _item_id(row: Row) -> str:
    return f"{(row.item ^ sender_hash(row.sender)) & _ID_BITS:010x}"


def _histories(rows: Sequence[Row]) -> list[list[Row]]:
    """The rows of each ledger's item, oldest first."""
    # Beside each history: its corrections by their ids, and under "" its best-known sender.
    found: list[tuple[list[Row], dict[str, Row]]] = []
    for row in in_order(rows):
        for history, known in reversed(found):
            if _same_ledger(row, known[""]) and _same_ledger(row, known.get(row.id, row)):
                history.append(row)
                break
        else:
            known = {"": row}
            found.append(([row], known))
        if row.id and row.type not in BACKGROUND:
            known[row.id] = row
        if sender_detail(row) > sender_detail(known[""]):
            known[""] = row
    return [history for history, _ in found]


def _same_ledger(one: Row, other: Row) -> bool:
    if not senders_agree(one, other):
        return False
    if one.id != other.id or not one.id or one.subject == other.subject:
        return True
    if one.type in BACKGROUND or other.type in BACKGROUND:
        return True
    # A subject that equals the title stands in for a missing one, and agents retitle items.
    both_real = one.subject != one.title and other.subject != other.title
    return times_agree(one.time, other.time) and not both_real


def _latest_state(history: Sequence[Row]) -> Row:
    decisive = override = None
    priority = ""
    for row in history:
        if not override:  # Later rows repeat the person's priority, not the agent's.
            priority = row.priority or priority
        if row.type == "priority_override":
            decisive = override = row
        elif _replaces(row, decisive):
            decisive = (override or row) if row.type in ("restored", "kept") else row
    return _completed(decisive or history[-1], history)._replace(priority=priority)


def _as_last_seen(history: Sequence[Row]) -> Row:
    """An item that nobody corrected. Once kept, it stays kept."""
    history = sorted(history, key=lambda row: (row.time, serial(row.id), row.key))
    return _completed(history[-1], history)._replace(
        type="kept" if any(row.type == "kept" for row in history) else "seen",
        priority=_last("priority", history),
        before=_last("before", history),
        person=_last("person", history),
    )


def _replaces(row: Row, decisive: Row | None) -> bool:
    if row.type == "seen":
        return False
    if decisive is None:
        return True
    if row.type == "kept":
        return bool(row.person) and decisive.type != "edited"
    return row.type != "restored" or decisive.type != "edited"


def _completed(row: Row, history: Sequence[Row]) -> Row:
    """`row` with its blanks filled from the latest rows that have the field."""
    who = max(row, *history, key=sender_detail)
    subject = row.subject or _last("subject", history)
    if row.subject == row.title:
        real = (r for r in history if r.type not in BACKGROUND and r.subject != r.title)
        subject = next((each.subject for each in real), subject)
    return row._replace(
        sender=who.sender,
        name=who.name,
        subject=subject,
        source=row.source or _last("source", history),
        kind=row.kind or _last("kind", history),
        tool=row.tool or _last("tool", history),
        project=row.project or _last("project", history),
        channel=row.channel or _last("channel", history),
        addressing=row.addressing or _last("addressing", history),
        linked=row.linked or _last("linked", history),
        thread=row.thread or max((each.thread for each in history), key=abs),
    )


def _last(field: str, history: Sequence[Row]) -> str:
    return next(filter(None, (getattr(row, field) for row in reversed(history))), "")

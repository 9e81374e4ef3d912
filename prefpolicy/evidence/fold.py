"""The rows about one item id, folded into the item's latest state."""

from collections.abc import Iterator, Sequence

from prefpolicy.evidence.batch import BACKGROUND
from prefpolicy.evidence.clock import times_agree
from prefpolicy.evidence.digest import Memo, digest, short_id
from prefpolicy.evidence.labels import Who
from prefpolicy.evidence.row import Act, serial
from prefpolicy.policy.match import fold

ID_BITS = (1 << 40) - 1
#: The order of rows that nothing else orders. What cancels a correction is taken to be later.
_TIES = {"seen": 0, "restored": 2, "kept": 3}
sender_hashes: Memo[str, int] = Memo(lambda sender: digest(fold(sender)))


def item_id(item: int, sender: str) -> str:
    """`Glimpses` works out the same for whole columns."""
    return f"{(item ^ sender_hashes[sender]) & ID_BITS:010x}"


def in_order(rows: Sequence[Act]) -> list[Act]:
    """Oldest first: by time, then by the ledger's counter, then as the file had them."""
    dated = all(row.time for row in rows)

    def position(row: Act) -> tuple[float, ...]:
        time = row.time if dated else 0
        return time, serial(row.id), row.turn, _TIES.get(row.type, 1), row.key

    return sorted(rows, key=position)


def senders_agree(one: Act | Who, other: Act | Who) -> bool:
    """Whether two rows can have one sender. Some exports have only the display name."""
    if one.sender == other.sender or not one.sender or not other.sender:
        return True
    first, second = fold(one.sender), fold(other.sender)
    return first in (second, fold(other.name)) or second == fold(one.name)


def fullest(one: Act | Who) -> tuple[bool, bool, bool]:
    """Ranks an address or id above a bare name."""
    return bool(one.sender), one.sender != one.name, bool(one.name)


def _same_ledger(one: Act, other: Act) -> bool:
    """Whether two rows with one item id are about one item, not two ledgers' item of that id."""
    if not senders_agree(one, other):
        return False
    if one.id != other.id or not one.id or one.subject == other.subject:
        return True
    if one.type in BACKGROUND or other.type in BACKGROUND:
        return True
    both_real = one.subject != one.title and other.subject != other.title
    return times_agree(one.time, other.time) and not both_real


def histories(rows: Sequence[Act]) -> list[list[Act]]:
    """The rows of each item that goes by this id, oldest first."""
    found: list[tuple[list[Act], dict[str, Act]]] = []
    for row in in_order(rows):
        for history, landmarks in reversed(found):
            rivals = (landmarks[""], landmarks.get(row.id, row))
            if _same_ledger(row, rivals[0]) and _same_ledger(row, rivals[1]):
                history.append(row)
                break
        else:
            landmarks = {"": row}
            found.append(([row], landmarks))
        if row.id and row.type not in BACKGROUND:
            landmarks[row.id] = row
        if fullest(row) > fullest(landmarks[""]):
            landmarks[""] = row
    return [history for history, _ in found]


def settled(rows: Sequence[Act]) -> Iterator[tuple[str, Act]]:
    """Each item that goes by one id: its own id, and the row that decided its outcome."""
    taken = set()
    for history in histories(rows):
        act = latest(history)
        name = item_id(act.item, act.sender)
        if name in taken:
            name = short_id(f"{name}\0{history[0].key}")
        taken.add(name)
        yield name, act


def latest(history: Sequence[Act]) -> Act:
    """The row that stands, with what the other rows say about the item filled in."""
    standing = override = None
    priority, overridden = "", False
    for row in history:
        if not overridden:  # Later rows repeat the person's priority, not the agent's.
            priority = row.priority or priority
        if row.type == "priority_override":
            standing = override = row
            overridden = True
        elif _replaces(row, standing):
            standing = (override or row) if row.type in ("restored", "kept") else row
    return completed(standing or history[-1], history)._replace(priority=priority)


def _replaces(row: Act, standing: Act | None) -> bool:
    if row.type == "seen":
        return False
    if standing is None:
        return True
    if row.type == "kept":
        return bool(row.person) and standing.type != "edited"
    return row.type != "restored" or standing.type != "edited"


def completed(act: Act, history: Sequence[Act]) -> Act:
    """`act` with its blanks filled from the latest rows that have the field."""
    who = max(act, *history, key=fullest)
    fields = {"sender": who.sender, "name": who.name}
    for name in ("subject", "source", "kind", "tool", "project"):
        if not getattr(act, name):
            fields[name] = next(filter(None, (getattr(row, name) for row in history[::-1])), "")
    if act.subject == act.title:
        real = (row for row in history if row.type not in BACKGROUND and row.subject != row.title)
        fields["subject"] = next((row.subject for row in real), fields.get("subject", act.subject))
    thread = act.thread or max((row.thread for row in history), key=abs)
    return act._replace(thread=thread, **fields)  # type: ignore[arg-type]

"""An event as the store keeps it, under a key that is the same whenever it is read again.

Keys must keep their values for ever. Otherwise exports count twice and erased rows come back.
"""

import json
import struct
from collections import Counter
from functools import lru_cache
from typing import Any, NamedTuple

from prefpolicy.store.digest import SIGN, digest
from prefpolicy.store.event import BACKGROUND, REMARKS, Event

_encode = json.JSONEncoder(sort_keys=True, ensure_ascii=False).encode
_float_bytes = struct.Struct(">d").pack
_MIXER, _MASK = -0x61C8864680B583EB, (1 << 64) - 1


class Row(NamedTuple):
    """The columns of the `events` table. Fields are as in `Event` unless noted."""

    #: The same for the same row in another export with the same columns.
    key: int
    #: A hash of the item's id. Without one it is 0, or for a background row its own key.
    item: int
    type: str
    id: str
    time: float
    subject: str
    sender: str
    name: str
    source: str
    kind: str
    tool: str
    priority: str
    #: JSON, or empty. So is `after`.
    before: str
    project: str
    person: str
    channel: str
    addressing: str
    linked: str
    source_id: int
    # A background row has none of the rest.
    #: The same for the same row in an export with other columns, as far as that can be told.
    identity: int = 0
    #: A hash of the thread's id, or 0.
    thread: int = 0
    #: How many corrections of the item came earlier in the file. It orders undated rows.
    turn: int = 0
    title: str = ""
    after: str = ""
    text: str = ""
    agent: str = ""
    run: str = ""
    origin: str = ""
    relayed: bool = False
    context: str = ""
    message: str = ""
    alone: bool = False
    path: str = ""


#: The columns that a background row has. SQLite is twice as quick without the others.
BRIEF = Row._fields[: Row._fields.index("identity")]


#: `is_remark` in SQL, for rows that are not background.
IS_REMARK = f"(type IN {REMARKS} OR kind = 'refusal')"


def is_remark(row: Row) -> bool:
    """Remarks accumulate; other events replace the item's state."""
    return row.type in REMARKS or (row.kind == "refusal" and row.type not in BACKGROUND)


def serial(row_id: str) -> int:
    """A row's place in its ledger if its id is a counter, else 0."""
    return int(row_id) if row_id.isdecimal() and len(row_id) < 19 else 0


def erasure_marks(key: int, item: int, time: float) -> tuple[int, ...]:
    """The hashes by which an erased row is known again, in an export with any columns."""
    return (key, digest(f"{item}\0{int(time)}")) if item and time else (key,)


class RowMaker:
    """Turns one file's events into rows."""

    def __init__(self, source_id: int, project: str) -> None:
        self._source_id = source_id
        #: For events that name none. It is no part of a key, so a row stays the same row.
        self._project = project
        #: Identical rows without ids are told apart by how many came before them in the file.
        self._copies: Counter[int] = Counter()
        self._turns: Counter[int] = Counter()

    def row(self, event: Event) -> Row:
        item = digest(event.item) if event.item else 0
        if event.type in BACKGROUND:
            return self._background(event, item)
        return self._correction(event, item)

    def _background(self, event: Event, item: int) -> Row:
        # An agent's report does not show that the person was at work.
        person = "" if event.relayed else event.person
        what = (event.source, event.kind, event.tool, event.priority, _json(event.before))
        number, key = serial(event.id), digest(event.subject)
        for part in (
            number or (digest(event.id) if event.id else 0),
            item,
            int.from_bytes(_float_bytes(event.time)),
            _digest_of(event.sender, event.name),
            _digest_of(event.type, person, *what, event.project),
        ):
            # This wraps around as a signed 64-bit number does.
            key = ((key ^ (key >> 29)) * _MIXER + part + SIGN & _MASK) - SIGN
        if not item and not event.id:
            self._copies[key] += 1
            key ^= self._copies[key] - 1
        head = (key, item or key, event.type, str(number or ""), event.time, event.subject)
        where = (event.project or self._project, person, event.channel, event.addressing)
        return Row(*head, event.sender, event.name, *what, *where, event.linked, self._source_id)

    def _correction(self, event: Event, item: int) -> Row:
        before, after = _json(event.before), _json(event.after)
        if event.unique_id and event.id:
            key = identity = digest(f"unique\0{event.id}")
        else:
            ids = f"{item}\0{event.type}\0{event.id}\0"
            # Not the display name: the next export may give the same row with or without it.
            who = (event.project, event.subject, event.title, event.sender)
            what = (event.source, event.kind, event.tool, event.priority, before, after, event.text)
            key = digest("\0".join((ids, float(event.time).hex(), *who, *what)))
            if not event.id:
                self._copies[key] += 1
                key = digest(f"{key}\0{self._copies[key]}")
            is_named = item and event.id and event.time
            identity = digest(f"{ids}{int(event.time)}") if is_named else key
        fields = event._asdict() | {
            "key": key,
            "source_id": self._source_id,
            "identity": identity,
            "item": item,
            "thread": digest(event.thread) if event.thread else 0,
            "turn": self._turns[item],
            "before": before,
            "after": after,
            "project": event.project or self._project,
        }
        self._turns[item] += 1
        return Row._make(map(fields.__getitem__, Row._fields))


def _json(value: Any) -> str:
    return "" if value is None else _encode(value)


@lru_cache(1 << 16)
def _digest_of(*fields: str) -> int:
    return digest(_encode(fields))

"""The keys by which an event is recognised when it is read again.

Keys must keep their values for ever. Otherwise exports count twice and erased rows come back.
"""

import struct
from collections import Counter
from functools import lru_cache

from prefpolicy.store.digest import SIGN, digest
from prefpolicy.store.event import BACKGROUND, Event
from prefpolicy.store.tables import to_json

_float_bytes = struct.Struct(">d").pack
_MIXER, _MASK = -0x61C8864680B583EB, (1 << 64) - 1


def serial(row_id: str) -> int:
    """A row's place in its ledger if its id is a counter, else 0."""
    return int(row_id) if row_id.isdecimal() and len(row_id) < 19 else 0


class KeyMaker:
    """Gives one file's events their keys."""

    def __init__(self) -> None:
        #: Identical rows without ids are told apart by how many came before them in the file.
        self._copies: Counter[int] = Counter()
        self._turns: Counter[int] = Counter()

    def set_keys(self, event: Event) -> None:
        item = event.item_key = digest(event.item) if event.item else 0
        if event.type not in BACKGROUND:
            event.key, event.identity = self.correction_keys(event)
            event.thread_key = digest(event.thread) if event.thread else 0
            event.turn = self._turns[item]
            self._turns[item] += 1
            return
        if event.relayed:  # An agent's report does not show that the person was at work.
            event.person = ""
        # Most background events are recognised by their item and time, and need no key.
        if not (item and event.time):
            event.key = self._background_key(event)
            event.item_key = item or event.key

    def correction_keys(self, event: Event) -> tuple[int, int]:
        """Its `key` and its `identity`."""
        if event.unique_id and event.id:
            key = digest(f"unique\0{event.id}")
            return key, key
        ids = f"{event.item_key}\0{event.type}\0{event.id}\0"
        # Not the display name: the next export may give the same row with or without it.
        who = (event.project, event.subject, event.title, event.sender)
        what = (event.source, event.kind, event.tool, event.priority)
        change = (to_json(event.before), to_json(event.after), event.text)
        key = digest("\0".join((ids, float(event.time).hex(), *who, *what, *change)))
        if not event.id:
            self._copies[key] += 1
            key = digest(f"{key}\0{self._copies[key]}")
        is_named = event.item_key and event.id and event.time
        return key, digest(f"{ids}{int(event.time)}") if is_named else key

    def _background_key(self, event: Event) -> int:
        what = (event.source, event.kind, event.tool, event.priority, to_json(event.before))
        key = digest(event.subject)
        for part in (
            serial(event.id) or (digest(event.id) if event.id else 0),
            event.item_key,
            int.from_bytes(_float_bytes(event.time)),
            _digest_of(event.sender, event.name),
            _digest_of(event.type, event.person, *what, event.project),
        ):
            # This wraps around as a signed 64-bit number does.
            key = ((key ^ (key >> 29)) * _MIXER + part + SIGN & _MASK) - SIGN
        if not event.item and not event.id:
            self._copies[key] += 1
            key ^= self._copies[key] - 1
        return key


@lru_cache(1 << 16)
def _digest_of(*fields: str) -> int:
    return digest(to_json(fields))

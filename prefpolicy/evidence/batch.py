"""Events held by column, so that a million of them are handled without a million Python calls."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from prefpolicy.evidence.clock import seconds, stamp
from prefpolicy.evidence.event import Event, EventType

#: Rows a batch: enough to spread the overhead, few enough to stay in the processor's cache.
BATCH_ROWS = 2048

#: What a person said or rewrote. These never replace one another.
WORDS = frozenset({"correction", "revision", "feedback"})
CORRECTIONS = WORDS | {"ignored", "priority_override", "rejected", "edited"}
#: Rows that only show that an item exists, or that it was kept.
BACKGROUND = frozenset({"seen", "kept"})


@dataclass(kw_only=True)
class Batch:
    """Columns of equal length, as in `Event` unless noted."""

    type: Sequence[EventType]
    id: Sequence[str]
    #: `Event.ts` in seconds.
    time: Sequence[float]
    item: Sequence[str]
    thread: Sequence[str]
    subject: Sequence[str]
    #: The agent's own name for the item, which a later export may give differently.
    title: Sequence[str]
    sender: Sequence[str]
    name: Sequence[str]
    source: Sequence[str]
    kind: Sequence[str]
    tool: Sequence[str]
    priority: Sequence[str]
    before: Sequence[Any]
    after: Sequence[Any]
    text: Sequence[str]
    project: Sequence[str]
    agent: Sequence[str]
    run: Sequence[str]
    person: Sequence[str]
    relayed: Sequence[bool]
    #: A row's origin is `prefix` and then its `place`.
    place: Sequence[int | str]
    prefix: str = ""

    @classmethod
    def of(cls, events: Sequence[Event]) -> "Batch":
        """One or more events as a batch."""
        columns: dict[str, Any] = dict(zip(Event._fields, zip(*events, strict=True), strict=True))
        time = list(map(seconds, columns.pop("ts")))
        return cls(time=time, title=[""] * len(events), place=columns.pop("origin"), **columns)

    def __len__(self) -> int:
        return len(self.type)

    def events(self) -> Iterator[Event]:
        columns = vars(self) | {
            "ts": map(stamp, self.time),
            "origin": (f"{self.prefix}{place}" for place in self.place),
        }
        return map(Event, *(columns[name] for name in Event._fields))

    def select(self, rows: Sequence[int]) -> "Batch":
        """The given rows, in the given order."""
        columns: dict[str, Any] = {
            name: [column[row] for row in rows]
            for name, column in vars(self).items()
            if name != "prefix"
        }
        return Batch(prefix=self.prefix, **columns)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Rows hold no cycles, and searching a million of them for some doubles the run time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()

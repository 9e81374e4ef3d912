"""Events held by column, so that a million of them are handled without a million Python calls."""

import gc
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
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
    id: list[str]
    #: `Event.ts` in seconds.
    time: Sequence[float]
    item: Sequence[str]
    thread: list[str]
    subject: Sequence[str]
    #: The agent's own name for the item, which a later export may give differently.
    title: list[str]
    sender: Sequence[str]
    name: Sequence[str]
    source: Sequence[str]
    kind: Sequence[str]
    tool: Sequence[str]
    priority: list[str]
    before: list[Any]
    after: list[Any]
    text: list[str]
    project: Sequence[str]
    agent: list[str]
    run: list[str]
    person: Sequence[str]
    relayed: Sequence[bool]
    #: A row's origin is `prefix` and then its `place`.
    place: Sequence[int | str]
    prefix: str = ""
    #: Whether an id names one row in every file, as a UUID does.
    unique_ids: bool = False

    @classmethod
    def of(cls, events: Sequence[Event], *, unique_ids: bool = False) -> "Batch":
        """One or more events as a batch."""
        values = map(list, zip(*events, strict=True))
        columns: dict[str, Any] = dict(zip(Event._fields, values, strict=True))
        columns["time"] = list(map(seconds, columns.pop("ts")))
        columns["place"] = columns.pop("origin")
        return cls(title=[""] * len(events), unique_ids=unique_ids, **columns)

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
            if name not in ("prefix", "unique_ids")
        }
        return replace(self, **columns)

    def expanded(
        self, types: Container[str], expand: Callable[[Event], Iterable[Event]]
    ) -> "Batch":
        """The batch with each row of these types replaced by the events that `expand` makes of it.

        Those may differ from the row in their type, id, item and text.
        """
        chosen = [row for row, kind in enumerate(self.type) if kind in types]
        made = dict(zip(chosen, map(list, map(expand, self.select(chosen).events())), strict=True))
        pairs = [(row, event) for row in range(len(self)) for event in made.get(row, [None])]
        batch = self.select([row for row, _ in pairs])
        for index, (_, event) in enumerate(pairs):
            for name in ("type", "id", "item", "text") if event else ():
                getattr(batch, name)[index] = getattr(event, name)
        return batch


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

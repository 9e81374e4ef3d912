"""Rows held by column, so that a million of them are handled without a million Python calls."""

import gc
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from prefpolicy.evidence.clock import seconds, stamp
from prefpolicy.evidence.event import Event
from prefpolicy.evidence.labels import Labels, Sort, Who

#: Rows a batch: enough to spread the overhead, few enough to stay in the processor's cache.
BATCH_ROWS = 512

#: What a person said or rewrote. These never replace one another.
WORDS = frozenset({"correction", "revision", "feedback"})
CORRECTIONS = WORDS | {"ignored", "priority_override", "rejected", "edited"}
#: Rows that only show that an item exists, or that it was kept.
BACKGROUND = frozenset({"seen", "kept"})

_encode = json.JSONEncoder(sort_keys=True, ensure_ascii=False).encode


def encoded(value: Any) -> str:
    return "" if value is None else _encode(value)


def decoded(text: str) -> Any:
    return json.loads(text) if text else None


@dataclass(kw_only=True)
class Batch:
    """Columns of equal length, as in `Event` unless noted."""

    id: Sequence[str]
    #: `Event.ts` in seconds.
    time: Sequence[float]
    item: Sequence[str]
    subject: Sequence[str]
    #: Keys of `labels`, which one file's batches may share.
    who: Sequence[int]
    sort: Sequence[int]
    labels: Labels
    #: A row's origin is `prefix` and then its `place`.
    place: Sequence[int | str]
    prefix: str = ""
    #: By row, the whole of each that is not background. Only its `ts` may be left to `time`.
    acts: dict[int, list[Event]] = field(default_factory=dict)
    #: Whether an id names one row in every file, as a UUID does.
    unique_ids: bool = False

    @classmethod
    def of(cls, events: Sequence[Event], *, unique_ids: bool = False) -> "Batch":
        labels = Labels()
        return cls(
            id=[event.id for event in events],
            time=[seconds(event.ts) for event in events],
            item=[event.item for event in events],
            subject=[event.subject for event in events],
            who=[labels.add(Who(event.sender, event.name)) for event in events],
            sort=[labels.add(_sort_of(event)) for event in events],
            labels=labels,
            place=[event.origin for event in events],
            acts={row: [each] for row, each in enumerate(events) if each.type not in BACKGROUND},
            unique_ids=unique_ids,
        )

    def __len__(self) -> int:
        return len(self.sort)

    def events(self) -> Iterator[Event]:
        for row, ts in enumerate(map(stamp, self.time)):
            for event in self.acts.get(row) or [self._background(row)]:
                yield event._replace(ts=ts)

    def _background(self, row: int) -> Event:
        who, sort = self.labels.whos[self.who[row]], self.labels.sorts[self.sort[row]]
        return Event(
            id=self.id[row],
            item=self.item[row],
            subject=self.subject[row],
            origin=f"{self.prefix}{self.place[row]}",
            **who._asdict(),
            **sort._replace(before=decoded(sort.before))._asdict(),
        )


def _sort_of(event: Event) -> Sort:
    # An agent's report does not show that the person was at work.
    person = "" if event.relayed else event.person
    what = (event.source, event.kind, event.tool, event.priority)
    before = encoded(event.before) if event.type in BACKGROUND else ""
    return Sort(event.type, person, *what, before, event.project)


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

"""Time the triage miner against one bare `csv.DictReader` pass over the same rows.

Run from the repository's root: python -m benchmarks.triage_speed
"""

import argparse
import csv
import io
import random
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from benchmarks.simulated_user import Inbox, World, export, plant_tastes
from prefpolicy.evidence.batch import BATCH_ROWS, Batch, collector_paused
from prefpolicy.evidence.delivery import Delivery
from prefpolicy.evidence.event import Event
from prefpolicy.evidence.item import Evidence
from prefpolicy.evidence.store import Store
from prefpolicy.mine.triage.miner import mine_triage

#: About one item in ten ends up corrected.
LARGE = World(senders=20_000, strays=0.03)
COLUMNS = ("type", "id", "ts", "item", "subject", "sender", "source", "kind", "after", "person")


def simulate(world: World) -> Iterator[Event]:
    rng = random.Random(1)
    inbox = Inbox(world, rng)
    mail = [inbox.draw() for _ in range(world.items)]
    evidence = export(world, mail, plant_tastes(world, mail[:20_000], rng), rng)
    for item in (*evidence.corrected, *evidence.uncorrected):
        action, _, priority = item.outcome.partition(":")
        yield Event(
            {"ignore": "ignored", "priority": "priority_override"}.get(action, action),  # type: ignore[arg-type]
            id=str(int(item.id, 16)),
            ts="2026-03-02T09:00:00Z",
            item=item.id,
            subject=item.subject,
            sender=item.sender,
            source=item.source,
            kind=item.kind,
            after=priority or None,
            person="" if action == "seen" else "user",
        )


def stored(events: Sequence[Event]) -> Evidence:
    """What the evidence store makes of `events`."""
    delivery = Delivery()
    starts = range(0, len(events), BATCH_ROWS)
    delivery.add_file(Batch.of(events[start : start + BATCH_ROWS]) for start in starts)
    with Store.scratch() as store:
        store.add(delivery)
        return store.evidence()


def as_csv(events: Sequence[Event]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    writer.writerows([getattr(event, name) for name in COLUMNS] for event in events)
    return text.getvalue()


def read_bare(text: str) -> None:
    deque(csv.DictReader(io.StringIO(text)), maxlen=0)


def cpu_seconds(work: Callable[[], object]) -> float:
    """The best of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[250_000, 500_000, 1_000_000])
    print("| Rows | Corrections | Mining, s | DictReader, s | Ratio |\n" + "|---" * 5 + "|")
    for rows in parser.parse_args().rows:
        with collector_paused():
            events = list(simulate(replace(LARGE, items=rows)))
            text, evidence = as_csv(events), stored(events)
            del events
        mining = cpu_seconds(partial(mine_triage, evidence, []))
        reading = cpu_seconds(partial(read_bare, text))
        figures = f"{mining:.2f} | {reading:.2f} | {mining / reading:.2f}"
        print(f"| {rows:,} | {len(evidence.corrected):,} | {figures} |", flush=True)


if __name__ == "__main__":
    main()

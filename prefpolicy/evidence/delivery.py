"""Rows on their way into the store. Reading comes first, so the store is locked only briefly."""

from collections.abc import Iterable, Iterator
from itertools import chain, compress
from typing import TYPE_CHECKING

from prefpolicy.evidence.batch import Batch
from prefpolicy.evidence.clock import QUARTER_HOUR
from prefpolicy.evidence.labels import Labels
from prefpolicy.evidence.messages import Message
from prefpolicy.evidence.row import Act, ActNamer

if TYPE_CHECKING:
    from prefpolicy.evidence.sightings import Sightings


class Delivery:
    """Everything that one command read, to be stored together or not at all."""

    def __init__(self, project: str = "") -> None:
        self.project = project
        self.acts: list[Act] = []
        self.messages: list[Message] = []
        self.has_chat = False
        self.sightings: list[Sightings] = []
        self.labels = Labels()
        #: The quarters of an hour since 1970 in which a person did something.
        self.activity: set[float] = set()

    def add_file(self, batches: Iterable[Batch]) -> None:
        """Take one file's rows. Of a `message` only the time is taken."""
        namer, labels = ActNamer(self.project), dict[int, Labels]()

        def with_background() -> Iterator[Batch]:
            for batch in batches:
                self.acts += namer.acts(batch)
                self._note_activity(batch)
                if len(batch.acts) < len(batch):
                    labels[id(batch.labels)] = batch.labels
                    yield batch

        rest = with_background()
        if first := next(rest, None):
            # Not imported above: it needs NumPy, and recording one correction must be quick.
            from prefpolicy.evidence.sightings import finish_file, in_pages

            pages = list(in_pages(chain([first], rest)))
            for each in labels.values():
                self.labels.update(each)
            finish_file(pages, self.labels, self.project)
            self.sightings += pages

    def _note_activity(self, batch: Batch) -> None:
        personal = {key for key in set(batch.sort) if batch.labels.sorts[key].person}
        times = compress(batch.time, map(personal.__contains__, batch.sort))
        self.activity.update(time // QUARTER_HOUR for time in times if time)

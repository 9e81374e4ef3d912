"""Rows on their way into the store. Reading comes first, so the store is locked only briefly."""

from collections.abc import Iterable
from itertools import compress, repeat
from operator import floordiv, not_

from prefpolicy.evidence.acts import Act, ActNamer
from prefpolicy.evidence.batch import BACKGROUND, Batch
from prefpolicy.evidence.clock import QUARTER_HOUR
from prefpolicy.evidence.sightings import Page, SightingNamer


class Delivery:
    """Everything that one command read, to be stored together or not at all."""

    def __init__(self, project: str = "") -> None:
        self._project = project
        self.acts: list[Act] = []
        self.pages: list[Page] = []
        self.labels: dict[int, str] = {}
        #: The quarters of an hour since 1970 in which a person did something.
        self.activity: set[float] = set()

    def add_file(self, batches: Iterable[Batch]) -> None:
        """Take one file's rows. Of a `message` only the time is taken."""
        acts = ActNamer(project=self._project)
        sightings = SightingNamer(self.labels, project=self._project)
        for batch in batches:
            background = list(map(BACKGROUND.__contains__, batch.type))
            others = compress(range(len(batch)), map(not_, background))
            self.acts += acts.acts(batch, [row for row in others if batch.type[row] != "message"])
            if any(background):
                self.pages.append(sightings.sightings(batch, background).page())
            times = filter(None, compress(batch.time, batch.person))
            if any(batch.relayed):
                rows = zip(batch.time, batch.person, batch.relayed, strict=True)
                times = filter(None, (time for time, who, relayed in rows if who and not relayed))
            self.activity.update(map(floordiv, times, repeat(QUARTER_HOUR)))

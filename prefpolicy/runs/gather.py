"""The evidence for one command: what is stored, and the files that were named."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property

from prefpolicy.git.workspace import Workspace
from prefpolicy.policy.config import Config
from prefpolicy.readers.ingest import Intake, Progress, ingest
from prefpolicy.readers.options import ReadOptions
from prefpolicy.runs.hermes import default_inputs, home_of
from prefpolicy.runs.logs import projects_of, read_logs, remembered
from prefpolicy.runs.view import choose_view
from prefpolicy.store.item import Evidence
from prefpolicy.store.store import Store
from prefpolicy.store.study_log import StudyLog
from prefpolicy.words.engine import WORDS_ONLY, Engine, load_meaning


@dataclass(frozen=True)
class Gathered:
    """The evidence, with the repository that it is for and the ways to tell the user."""

    workspace: Workspace | None
    notify: Callable[[str], None]
    progress: Progress | None
    store: Store
    intake: Intake
    meaning: Engine
    #: The files that were named, and how they and the agents' logs were read.
    files: Sequence[str]
    reading: ReadOptions

    @cached_property
    def evidence(self) -> Evidence:
        return self.store.evidence()

    @property
    def missed_chat(self) -> bool:
        return self.intake.has_chat and not self.store.evidence(["remarks"]).lessons

    @property
    def missed_drafts(self) -> bool:
        return bool(self.intake.corrections and StudyLog(self.store).unread_drafts())


def configured(reading: ReadOptions, config: Config) -> ReadOptions:
    """The config's settings for reading, wherever no flag says otherwise."""
    return replace(
        reading,
        mapping={**config.map, **reading.mapping},
        date_order=reading.date_order or config.date_order,
        reviewers=(*config.reviewers, *reading.reviewers),
    )


@contextmanager
def inputs_for(
    workspace: Workspace | None, files: Sequence[str], reading: ReadOptions, *, keep: bool = False
) -> Iterator[tuple[Sequence[str], ReadOptions]]:
    """What to read, and how.

    With no files and no `--from`, that is a wired assistant's ledger and the remembered logs.
    """
    if workspace:
        start = workspace.repository.top / workspace.repository.start
        reading = replace(reading, start=start, assistant=home_of(workspace.repository))
    if workspace and not reading.agents:
        agents, everywhere = remembered(workspace)
        reading = replace(reading, everywhere=everywhere or reading.everywhere)
        if not files:
            files, reading = default_inputs(workspace), replace(reading, agents=agents)
    reading = configured(reading, workspace.config if workspace else Config())
    with projects_of(workspace, keep=keep, start=reading.start) as projects:
        only_own = bool(projects.own) and not reading.everywhere
        yield files, replace(reading, projects=projects, only_own=only_own)


@contextmanager
def gather(
    workspace: Workspace | None,
    files: Sequence[str],
    reading: ReadOptions,
    *,
    keep: bool = False,
    notify: Callable[[str], None],
    progress: Progress | None = None,
) -> Iterator[Gathered]:
    """Only with `keep` is anything written."""
    config = workspace.config if workspace else Config()
    if workspace and keep:
        workspace.make_private()
        store = Store.open(workspace.store_path)
    else:
        store = Store.scratch(workspace.store_path if workspace else None)

    def tell_of_engine(message: str) -> None:
        # Where a language model groups the remarks, a lesser way to compare them hardly matters.
        if not (reading.for_model and message.startswith(WORDS_ONLY)):
            notify(message)

    with _collector_paused(), store:
        meaning = load_meaning(config.similarity, cache=store, notify=tell_of_engine)
        tell = cache(notify)  # Many files can have the same thing to say.
        with inputs_for(workspace, files, reading, keep=keep) as (files, reading):
            named = ingest(store, files, reading, notify=tell, progress=progress)
            found = read_logs(store, reading, tell, progress)
        choose_view(store, workspace, reading, tell)
        *counts, has_chat = map(sum, zip(named, found, strict=True))
        intake = Intake._make([*counts, bool(has_chat)])
        yield Gathered(workspace, notify, progress, store, intake, meaning, files, reading)


def gather_stored(workspace: Workspace) -> AbstractContextManager[Gathered]:
    """As `gather`, in silence and without reading any agent's logs."""
    return gather(workspace, (), ReadOptions(agents=("none",)), notify=lambda _: None)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Items hold no cycles, and searching them all for some doubles the run time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            # This moves all objects to the oldest generation, or they would be searched at once.
            gc.freeze()
            gc.unfreeze()
            gc.enable()

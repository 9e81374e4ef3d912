"""Read exports into the evidence store, all of them or none."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from prefpolicy.errors import InputError
from prefpolicy.evidence.batch import CORRECTIONS, Batch, collector_paused
from prefpolicy.evidence.delivery import Delivery
from prefpolicy.evidence.event import Event
from prefpolicy.evidence.store import Store
from prefpolicy.readers import registry, scrub
from prefpolicy.readers.context import NotAnExportError, ReadContext
from prefpolicy.readers.fields import label
from prefpolicy.readers.names import Names
from prefpolicy.readers.options import ReadOptions
from prefpolicy.readers.source import STDIN, files_in, opened
from prefpolicy.text.safe import plural

Notify: TypeAlias = Callable[[str], None]
#: Takes a file's name, how much of it is done, and its size if that is known.
Progress: TypeAlias = Callable[[str, int, int | None], None]


class Intake(NamedTuple):
    rows: int = 0
    #: The rows that are a person's corrections, and how many of those the store did not hold.
    corrections: int = 0
    new: int = 0
    #: Bad rows that were left out. They are not among `rows`.
    skipped: int = 0


def ingest(
    store: Store,
    paths: Sequence[str],
    options: ReadOptions,
    *,
    notify: Notify,
    progress: Progress | None = None,
) -> Intake:
    """Read files, folders and "-" for standard input. Bad input leaves the store unchanged."""
    delivery = Delivery(label(options.project or ""))
    rows = skipped = 0
    with collector_paused():
        for reading, batches in _files(paths, options, notify, progress):
            distiller = scrub.Distiller(delivery, for_model=options.for_model)
            delivery.add_file(map(distiller.batch, batches))
            rows, skipped = rows + reading.rows, skipped + reading.skipped
        corrections = sum(act.type in CORRECTIONS for act in delivery.acts)
        return Intake(rows, corrections, store.add(delivery), skipped)


def record(store: Store, event: Event, *, for_model: bool = False) -> bool:
    """Store one event. Returns whether it was, or held, a correction that is new."""
    delivery = Delivery()
    batch = Batch.of([scrub.scrubbed(event)], unique_ids=True)
    delivery.add_file([scrub.Distiller(delivery, for_model=for_model).batch(batch)])
    return store.add(delivery) > 0


def read_events(paths: Sequence[str], options: ReadOptions, *, notify: Notify) -> Iterator[Event]:
    """Each row of the files as an event, without a store."""
    project = label(options.project or "")
    for _, batches in _files(paths, options, notify, None):
        for batch in batches:
            for event in batch.events():
                yield event._replace(project=event.project or project)


def _files(
    paths: Sequence[str], options: ReadOptions, notify: Notify, progress: Progress | None
) -> Iterator[tuple[ReadContext, Iterator[Batch]]]:
    names = Names(options)
    for path in dict.fromkeys(map(str, paths)):
        is_folder = path != STDIN and Path(path).is_dir()
        files = _files_in(path) if is_folder else [path]
        others: list[NotAnExportError] = []
        for file in files:
            reading = ReadContext("stdin" if file == STDIN else file, options, names, notify)
            yield reading, _batches(file, reading, progress, others if is_folder else None)
        if others and len(others) == len(files):
            raise InputError(f"{path}: no file in this folder is an export. {others[0]}")
        if others:
            notify(f"{path}: passed over {plural(len(others), 'file')}, such as {others[0]}")


def _files_in(folder: str) -> list[str]:
    try:
        files = files_in(Path(folder))
    except OSError as error:
        raise InputError(f"{error.filename}: cannot list it: {error.strerror}.") from None
    if not files:
        raise InputError(f"{folder}: this folder holds no CSV, JSON, xlsx, Parquet or SQLite file.")
    return files


def _batches(
    path: str,
    reading: ReadContext,
    progress: Progress | None,
    others: list[NotAnExportError] | None,
) -> Iterator[Batch]:
    """One file's batches. If it is no export, that is an error unless `others` collects those."""
    try:
        with opened(path, reading) as source:
            for batch in registry.batches(source, reading):
                yield batch
                if progress:
                    # A database is read through its own handle, so only its rows can be counted.
                    done = min(source.file.tell(), source.size - 1)
                    progress(reading.name, done or reading.rows, source.size if done else None)
            if progress:
                progress(reading.name, source.size, source.size)
    except NotAnExportError as error:
        if others is None:
            raise
        others.append(error)
    except FileNotFoundError:
        raise reading.error("there is no such file or folder.") from None
    except OSError as error:
        raise reading.error(f"cannot read it: {error.strerror or error}.") from None
    reading.finish()

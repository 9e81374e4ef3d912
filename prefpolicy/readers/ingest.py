"""Read exports into the evidence store, all of them or none."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias

from prefpolicy.errors import InputError
from prefpolicy.evidence.event import Event
from prefpolicy.evidence.messages import Message
from prefpolicy.evidence.store import Store
from prefpolicy.readers import registry
from prefpolicy.readers.chat import RemarkFinder
from prefpolicy.readers.fields import label
from prefpolicy.readers.files import STDIN, files_in, opened
from prefpolicy.readers.names import Names
from prefpolicy.readers.options import ReadOptions
from prefpolicy.readers.source import NotAnExportError, Source
from prefpolicy.text.safe import plural

Notify: TypeAlias = Callable[[str], None]
#: Takes a file's name, how much of it is done, and its size if that is known.
Progress: TypeAlias = Callable[[str, int, int | None], None]

_PROGRESS_ROWS = 512


@dataclass
class Intake:
    rows: int = 0
    #: The rows that are a person's corrections, and how many of those the store did not hold.
    corrections: int = 0
    new: int = 0
    #: Bad rows that were left out. They are not among `rows`.
    skipped: int = 0
    has_chat: bool = False


def ingest(
    store: Store,
    paths: Sequence[str],
    options: ReadOptions,
    *,
    notify: Notify,
    progress: Progress | None = None,
) -> Intake:
    """Read files, folders and "-" for standard input. Bad input leaves the store unchanged."""
    intake = Intake()

    def sources() -> Iterator[tuple[str, Iterator[Event | Message]]]:
        for source, events in _read(paths, options, notify, progress):
            finder = RemarkFinder(for_model=options.for_model)
            path = Path(source.name)
            yield str(path.resolve()) if path.is_file() else "stdin", finder.sift(events)
            intake.rows += source.rows
            intake.skipped += source.skipped
            intake.has_chat |= finder.saw_chat

    # The first is opened before the store is locked, since a pipe can take long to fill.
    rest = sources()
    if first := list(islice(rest, 1)):
        intake.corrections, intake.new = store.add(chain(first, rest), label(options.project or ""))
    return intake


def read_events(paths: Sequence[str], options: ReadOptions, *, notify: Notify) -> Iterator[Event]:
    """Each row of the files as an event, without a store."""
    project = label(options.project or "")
    for _, events in _read(paths, options, notify, None):
        for event in events:
            yield event._replace(project=event.project or project)


def _read(
    paths: Sequence[str], options: ReadOptions, notify: Notify, progress: Progress | None
) -> Iterator[tuple[Source, Iterator[Event]]]:
    """Each file with its events. It stays open until the next is asked for."""
    names = Names(options)
    for path in dict.fromkeys(map(str, paths)):
        is_folder = path != STDIN and Path(path).is_dir()
        files = files_in(path) if is_folder else [path]
        others: list[NotAnExportError] = []
        for file in files:
            with ExitStack() as stack:
                name = "stdin" if file == STDIN else file
                try:
                    source = Source(
                        name, *stack.enter_context(opened(file)), options, names, notify
                    )
                except OSError as error:
                    raise _unreadable(name, error) from None
                yield source, _events(source, progress, others if is_folder else None)
        if others and len(others) == len(files):
            raise InputError(f"{path}: no file in this folder is an export. {others[0]}")
        if others:
            notify(f"{path}: passed over {plural(len(others), 'file')}, such as {others[0]}")


def _events(
    source: Source, progress: Progress | None, others: list[NotAnExportError] | None
) -> Iterator[Event]:
    """If the file is no export, that is an error unless `others` collects those."""
    try:
        for number, event in enumerate(registry.read(source), 1):
            yield event
            if progress and not number % _PROGRESS_ROWS:
                # A database is read through its own handle, so only its rows can be counted.
                done = min(source.file.tell(), source.size - 1)
                progress(source.name, done or source.rows, source.size if done else None)
        if progress:
            progress(source.name, source.size, source.size)
    except NotAnExportError as error:
        if others is None:
            raise
        others.append(error)
    except UnicodeError:
        raise source.error("its UTF-16 text is damaged or cut short. Export it again.") from None
    except OSError as error:
        raise _unreadable(source.name, error) from None
    if source.skipped:
        source.note(f"skipped {plural(source.skipped, 'bad row')}.")


def _unreadable(name: str, error: OSError) -> InputError:
    if isinstance(error, FileNotFoundError):
        return InputError(f"{name}: there is no such file or folder.")
    return InputError(f"{name}: cannot read it: {error.strerror or error}.")

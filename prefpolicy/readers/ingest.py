"""Read exports into the evidence store, all of them or none."""

import json
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, TypeAlias

from prefpolicy import __version__
from prefpolicy.errors import InputError
from prefpolicy.readers import registry
from prefpolicy.readers.chat import RemarkFinder
from prefpolicy.readers.fields import label
from prefpolicy.readers.files import STDIN, files_in, opened
from prefpolicy.readers.json_fields import fingerprint
from prefpolicy.readers.names import Names
from prefpolicy.readers.options import ReadOptions
from prefpolicy.readers.source import NotAnExportError, Source
from prefpolicy.store.event import HISTORY, Event, Message
from prefpolicy.store.sources import Reading, SourceRecord
from prefpolicy.store.store import Store
from prefpolicy.text.safe import plural

Notify: TypeAlias = Callable[[str], None]
#: Takes a file's name, how much of it is done, and its size if that is known.
Progress: TypeAlias = Callable[[str, int, int | None], None]

_PROGRESS_ROWS = 512
_TICK = 0.1


class Intake(NamedTuple):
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
    """Read files, folders and "-" for standard input. Bad input leaves the store unchanged.

    A file that has not changed since it was stored is not parsed again.
    """
    listed = _listed(paths)
    known, records, replaced = store.known_sources(), list[SourceRecord](), list[str]()
    # A reading for a model has kept all that one without would.
    described = repr(options)
    enough = (described, repr(replace(options, for_model=True)))

    def is_unchanged(file: str) -> bool:
        last = known.get(file) or known.get(source_path(file))  # Resolving links is slow.
        if last and last.state and any(last.state == _state(file, each, listed) for each in enough):
            records.append(last)
            return True
        return False

    def readings() -> Iterator[Reading]:
        for source, events in _read(listed, options, notify, progress, is_unchanged):
            record = SourceRecord(
                source_path(source.name), _meaningful_options(options), source.size
            )
            record.state = _state(source.name, described, listed)
            record.digest = source.digest(source.size)
            records.append(record)
            on_replace = partial(replaced.append, source.name)
            yield Reading(record, _with_remarks(events, source, record), source.digest, on_replace)

    # The first is opened before the store is locked, since a pipe can take long to fill.
    rest = readings()
    first = list(islice(rest, 1))
    new = store.add(chain(first, rest), label(options.project or "")) if first else 0
    if replaced:
        more = f" and {plural(len(replaced) - 1, 'other file')}" if replaced[1:] else ""
        notify(f"{replaced[0]}{more}: this reading replaces an earlier one that had other options.")
    return Intake(
        sum(each.rows for each in records),
        sum(each.corrections for each in records),
        new,
        sum(each.skipped for each in records),
        any(each.has_chat for each in records),
    )


def source_path(name: str) -> str:
    """What the store calls a file, a folder or a pipe."""
    if name in (STDIN, "stdin", "/dev/stdin") or name.startswith("/dev/fd/"):
        return "stdin"
    return os.path.realpath(name).encode(errors="replace").decode()


def _meaningful_options(options: ReadOptions) -> str:
    """The options that change what a row says, and not only how much is kept."""
    usual = ReadOptions()
    meant = replace(options, skip_bad=False, for_model=False, only_own=False, found=False)
    meant = replace(meant, projects=usual.projects)  # The store moves rows to a new name.
    meant = replace(meant, assistant=None)
    given = (each.name for each in fields(meant) if each.repr)
    changed = {n: getattr(meant, n) for n in given if getattr(meant, n) != getattr(usual, n)}
    return json.dumps(changed, sort_keys=True, default=repr)


def _state(file: str, options: str, listed: Mapping[str, list[str]]) -> str:
    """As `SourceRecord.state`. A database's newest rows are in the log beside it."""
    parts = [os.stat(name) for name in (file, f"{file}-wal") if os.path.isfile(name)]  # noqa: PTH113, PTH116
    # A file that was written just now could change again within the same tick of its clock.
    if not parts or any(abs(time.time() - each.st_mtime) < _TICK for each in parts):
        return ""
    sizes = [(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in parts]
    # What a history gives depends on the transcripts that are read with it.
    beside = listed if os.path.basename(file) == HISTORY else None  # noqa: PTH119
    return fingerprint(sizes, options, __version__, beside)


def _with_remarks(
    events: Iterator[Event], source: Source, record: SourceRecord
) -> Iterator[Event | Message]:
    finder = RemarkFinder(for_model=source.options.for_model)
    yield from finder.sift(events)
    record.rows, record.skipped, record.has_chat = source.rows, source.skipped, finder.saw_chat
    record.is_table = source.is_table
    # A table without corrections may need a `--map`, which each run should then suggest.
    if not source.is_export or (source.sample and not record.corrections and not record.has_chat):
        record.state = ""


def read_events(paths: Sequence[str], options: ReadOptions, *, notify: Notify) -> Iterator[Event]:
    """Each row of the files as an event, without a store."""
    project = label(options.project or "")
    for _, events in _read(_listed(paths), options, notify, None):
        for event in events:
            yield event._replace(project=event.project or project)


def _listed(paths: Sequence[str]) -> dict[str, list[str]]:
    """The files that each path stands for."""
    return {
        path: files_in(path) if path != STDIN and os.path.isdir(path) else [path]  # noqa: PTH112
        for path in map(str, paths)
    }


def _read(
    listed: Mapping[str, list[str]],
    options: ReadOptions,
    notify: Notify,
    progress: Progress | None,
    skip: Callable[[str], bool] = lambda _: False,
) -> Iterator[tuple[Source, Iterator[Event]]]:
    """Each file with its events. It stays open until the next is asked for."""
    names = Names(options)
    every_file = [file for files in listed.values() for file in files]
    for path, files in listed.items():
        is_folder = files != [path]
        is_named = not is_folder and not options.found
        # Among a folder's or an archive's files, those that are no export are passed over.
        others, count = list[NotAnExportError](), 0
        for file in files:
            if skip(file):
                count += 1
                continue
            try:
                for each in opened(file):
                    count += 1
                    source = Source(*each, options, names, notify, is_named, every_file)
                    yield source, _events(source, progress, others)
            except NotAnExportError as error:
                count += 1
                others.append(error)
            except (OSError, InputError) as error:
                trouble = _unreadable(file, error) if isinstance(error, OSError) else error
                if not options.found:
                    raise trouble from None
                notify(str(trouble))
        if others and len(others) == count:
            none = f"{path}: no file in this folder is a log or a table. {others[0]}"
            raise InputError(none) if is_folder else others[0]
        if others:
            notify(f"{path}: passed over {plural(len(others), 'file')}, such as {others[0]}")


def _events(
    source: Source, progress: Progress | None, others: list[NotAnExportError]
) -> Iterator[Event]:
    """If the file is no export, the reason is added to `others`."""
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
        others.append(error)
        source.is_export = False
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

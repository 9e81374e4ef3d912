"""Tell a file's format from its content, and hand it to that format's reader."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from types import ModuleType
from typing import IO, Any

from prefpolicy.evidence.batch import Batch
from prefpolicy.readers import json_stream, scrub
from prefpolicy.readers.agents import claude_code, codex, review_comments, soat
from prefpolicy.readers.context import ReadContext
from prefpolicy.readers.encoding import as_text
from prefpolicy.readers.json_fields import Record
from prefpolicy.readers.source import Source
from prefpolicy.readers.tables import database, delimited, hermes, parquet, workbook
from prefpolicy.readers.tables import reader as flat
from prefpolicy.readers.tables.header import no_header, runs
from prefpolicy.readers.tables.json_rows import JsonRows
from prefpolicy.text.safe import plural

_BINARY = (database, workbook, parquet)
_AGENTS = (claude_code, codex, soat, review_comments)
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
#: An object or an array, perhaps below a line that is broken or is not JSON.
_JSON = re.compile(
    r'\s*+(?:(?:```|//|#).*+\s++)?(?:\[[\s\[]*[{\]"]|\{\s*(?:["}]|$))|.*\n\{".*\}\n\{"'
)
#: A transcript can open with many records that say nothing about its format.
_RECORDS_TRIED = 200


def batches(source: Source, reading: ReadContext) -> Iterator[Batch]:
    head = source.head(16)
    if head.startswith(_OLD_EXCEL):
        raise reading.unknown("this is an old or encrypted Excel file. Save it as xlsx or CSV.")
    if reader := next((each for each in _BINARY if head.startswith(each.MAGIC)), None):
        yield from flat.batches(reader.chunks(source, reading), reading)
        return
    with as_text(source, reading) as text:
        start = text.read(1 << 16)
        text.seek(0)
        if not start.strip():
            reading.note("is empty.")
        elif _JSON.match(start):
            yield from _json_batches(text, reading)
        else:
            yield from flat.batches(delimited.chunks(source, text, reading), reading)


def _json_batches(text: IO[str], reading: ReadContext) -> Iterator[Batch]:
    values, rows = json_stream.values(text, reading), JsonRows(reading)
    tried = []
    for line, record in islice(values, _RECORDS_TRIED):
        tried.append((line, record))
        if not isinstance(record, dict):
            continue
        everything = chain(tried, values)
        if hermes.is_export(record):
            exports = (each for _, each in _records(everything, reading) if hermes.is_export(each))
            chunks = chain.from_iterable(hermes.export_chunks(each, reading) for each in exports)
            return flat.batches(chunks, reading)
        if reader := next((each for each in _AGENTS if each.recognises(record)), None):
            return _agent_batches(reader, everything, reading)
        if rows.recognises(record):
            return flat.batches(rows.chunks(_records(everything, reading)), reading)
    if not tried:
        return iter(())
    line, first = tried[0]
    if isinstance(first, json_stream.Broken):
        raise reading.error(f"{first.cause}. Fix it, or export the file again.", line)
    if not isinstance(first, dict):
        raise reading.unknown(
            'its rows are not JSON objects. Export each as {"event_type": ...}, or export CSV.'
        )
    raise no_header(first, reading)


def _records(
    values: Iterable[tuple[int, Any]], reading: ReadContext, *, tolerant: bool = False
) -> Iterator[tuple[int, Record]]:
    broken = []
    for line, value in values:
        if isinstance(value, dict):
            yield line, value
        elif tolerant:
            broken.append(line)
        else:
            is_broken = isinstance(value, json_stream.Broken)
            reading.bad_row(line, value.cause if is_broken else "this is not a JSON object")
    if broken:
        reading.skipped += len(broken)
        reading.note(f"passed over {plural(len(broken), 'broken line')}, from line {broken[0]}.")


def _agent_batches(
    reader: ModuleType, values: Iterable[tuple[int, Any]], reading: ReadContext
) -> Iterator[Batch]:
    records = _records(values, reading, tolerant=reader.TOLERATES_BROKEN_LINES)
    for events in runs(reader.events(records, reading)):
        reading.rows += len(events)
        # SOAT reports one id in several states. The others' ids each name one thing said.
        yield Batch.of(list(map(scrub.scrubbed, events)), unique_ids=reader is not soat)

"""Excel workbooks. Every sheet that has an `event_type` column is read."""

import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from prefpolicy.errors import InputError
from prefpolicy.read.limits import MAX_TITLE_ROWS, TOO_COMPRESSED, expands_too_far
from prefpolicy.read.reading import Reading
from prefpolicy.read.source import Source
from prefpolicy.read.table import Chunk, cell, locate, no_header, runs
from prefpolicy.text.safe import one_line

MAGIC = b"PK\x03\x04"
_LAST_ROW = 1 << 20


def chunks(source: Source, reading: Reading) -> Iterator[Chunk]:
    try:
        _check(source, reading)
        yield from _sheets(source, reading)
    except InputError:
        raise
    except Exception as error:  # A damaged workbook makes openpyxl raise almost anything.
        cause = f"the workbook cannot be read ({error}). Save it again, or as CSV."
        raise reading.error(cause) from None


def _check(source: Source, reading: Reading) -> None:
    with zipfile.ZipFile(source.file) as archive:
        members = archive.infolist()
    if not any(member.filename.startswith("xl/workbook") for member in members):
        raise reading.unknown(
            "this is a zip archive but no xlsx workbook. Unzip it or save as CSV."
        )
    if expands_too_far(source.size, sum(member.file_size for member in members)):
        raise reading.error(TOO_COMPRESSED)


def _sheets(source: Source, reading: Reading) -> Iterator[Chunk]:
    import openpyxl

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about styles and extensions.
        book = openpyxl.load_workbook(source.file, read_only=True, data_only=True)
    widest: list[str] = []
    found = False
    with closing(book):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some writers misstate them.
            rows = enumerate(islice(sheet.iter_rows(values_only=True), _LAST_ROW), 1)
            for _, row in islice(rows, MAX_TITLE_ROWS + 1):
                header = list(map(cell, row))
                widest = max(widest, header, key=len)
                if reading.names.is_header(header):
                    found = True
                    yield from _below(header, rows, one_line(sheet.title), reading)
                    break
    if not found:
        raise no_header(widest, reading)


def _below(
    header: list[str], rows: Iterable[tuple[int, Any]], sheet: str, reading: Reading
) -> Iterator[Chunk]:
    positions = locate(header, reading)
    texts = ((number, list(map(cell, row))) for number, row in rows)
    for run in runs(each for each in texts if "".join(each[1]).strip() and each[1] != header):
        yield Chunk(
            {
                ours: [row[index] if index < len(row) else "" for _, row in run]
                for ours, index in positions.items()
            },
            [f"{sheet}!{number}" for number, _ in run],
        )

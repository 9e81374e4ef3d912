"""Excel workbooks. Every sheet that has an `event_type` column is read."""

import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice

from prefpolicy.errors import InputError
from prefpolicy.readers.context import ReadContext
from prefpolicy.readers.limits import MAX_TITLE_ROWS, TOO_COMPRESSED, expands_too_far
from prefpolicy.readers.source import Source
from prefpolicy.readers.tables.header import Chunk, cell, header_row, locate, no_header, runs
from prefpolicy.text.safe import one_line

MAGIC = b"PK\x03\x04"
_LAST_ROW = 1 << 20


def chunks(source: Source, reading: ReadContext) -> Iterator[Chunk]:
    try:
        _check(source, reading)
        unpacked = 0
        for chunk in _sheets(source, reading):
            # The archive holds a repeated text once.
            unpacked += sum(map(len, chain.from_iterable(chunk.columns.values())))
            if expands_too_far(source.size, unpacked):
                raise reading.error(TOO_COMPRESSED)
            yield chunk
    except InputError:
        raise
    except Exception as error:  # A damaged workbook makes openpyxl raise almost anything.
        cause = f"the workbook cannot be read ({error}). Save it again, or as CSV."
        raise reading.error(cause) from None


def _check(source: Source, reading: ReadContext) -> None:
    with zipfile.ZipFile(source.file) as archive:
        members = archive.infolist()
    if not any(member.filename.startswith("xl/workbook") for member in members):
        raise reading.unknown(
            "this is a zip archive but no xlsx workbook. Unzip it or save as CSV."
        )
    if expands_too_far(source.size, sum(member.file_size for member in members)):
        raise reading.error(TOO_COMPRESSED)


def _sheets(source: Source, reading: ReadContext) -> Iterator[Chunk]:
    import openpyxl

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about styles and extensions.
        book = openpyxl.load_workbook(source.file, read_only=True, data_only=True)
    widest: list[str] = []
    found = False
    with closing(book):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some writers misstate them.
            values = islice(sheet.iter_rows(values_only=True), _LAST_ROW)
            rows = (list(map(cell, row)) for row in values)
            top, prefix = list(islice(rows, MAX_TITLE_ROWS + 1)), f"{one_line(sheet.title)}!"
            widest = max([widest, *top], key=len)
            if (index := header_row(top, reading, prefix)) is not None:
                found = True
                below = enumerate(chain(top[index + 1 :], rows), index + 2)
                yield from _below(top[index], below, prefix, reading)
    if not found:
        raise no_header(widest, reading)


def _below(
    header: list[str], rows: Iterable[tuple[int, list[str]]], prefix: str, reading: ReadContext
) -> Iterator[Chunk]:
    positions = locate(header, reading)
    for run in runs(each for each in rows if "".join(each[1]).strip() and each[1] != header):
        yield Chunk(
            {
                ours: [row[index] if index < len(row) else "" for _, row in run]
                for ours, index in positions.items()
            },
            [f"{prefix}{number}" for number, _ in run],
        )

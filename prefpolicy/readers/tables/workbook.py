"""Excel workbooks. Every sheet that has an `event_type` column is read."""

import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice

from prefpolicy.errors import InputError
from prefpolicy.readers.limits import MAX_TITLE_ROWS, TOO_COMPRESSED, expands_too_far
from prefpolicy.readers.source import Source
from prefpolicy.readers.tables.header import (
    SAMPLE_ROWS,
    TableRow,
    cell,
    header_row,
    in_chunks,
    keep_sample,
    locate,
    no_header,
)
from prefpolicy.text.safe import one_line

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_LAST_ROW = 1 << 20


def recognises(source: Source) -> bool:
    return source.head(4) in (_ZIP, _OLD_EXCEL)


@in_chunks
def rows(source: Source) -> Iterator[TableRow]:
    if source.head(4) == _OLD_EXCEL:
        raise source.unknown("this is an old or encrypted Excel file. Save it as xlsx or CSV.")
    try:
        _check(source)
        unpacked = 0
        for place, cells in _sheets(source):
            # The archive holds a repeated text once.
            unpacked += sum(map(len, cells.values()))
            if expands_too_far(source.size, unpacked):
                raise source.error(TOO_COMPRESSED)
            yield place, cells
    except InputError:
        raise
    except Exception as error:  # A damaged workbook makes openpyxl raise almost anything.
        cause = f"the workbook cannot be read ({error}). Save it again, or as CSV."
        raise source.error(cause) from None


def _check(source: Source) -> None:
    with zipfile.ZipFile(source.file) as archive:
        members = archive.infolist()
    if expands_too_far(source.size, sum(member.file_size for member in members)):
        raise source.error(TOO_COMPRESSED)


def _sheets(source: Source) -> Iterator[TableRow]:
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
            lines = (list(map(cell, row)) for row in values)
            top, prefix = list(islice(lines, SAMPLE_ROWS)), f"{one_line(sheet.title)}!"
            index = header_row(top[: MAX_TITLE_ROWS + 1], source, prefix)
            best = max(top, key=lambda row: sum(map(bool, row)), default=[])
            if index is not None or (not found and len(best) > len(widest)):
                widest = best if index is None else top[index]
                keep_sample(widest, top[top.index(widest) + 1 :], source)
            if index is not None:
                found = True
                below = enumerate(chain(top[index + 1 :], lines), index + 2)
                yield from _below(top[index], below, prefix, source)
    if not found:
        raise no_header(widest, source)


def _below(
    header: list[str], lines: Iterable[tuple[int, list[str]]], prefix: str, source: Source
) -> Iterator[TableRow]:
    positions = locate(header, source)
    for number, row in lines:
        if "".join(row).strip() and row != header:
            cells = {ours: row[at] if at < len(row) else "" for ours, at in positions.items()}
            yield f"{prefix}{number}", cells

"""CSV and its relatives, as spreadsheets, `sqlite3` and `psql` write them."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, islice
from typing import IO, Any

from prefpolicy.evidence.batch import BATCH_ROWS
from prefpolicy.readers.context import ReadContext
from prefpolicy.readers.limits import MAX_FIELD, MAX_LINE, MAX_TITLE_ROWS
from prefpolicy.readers.source import Source
from prefpolicy.readers.tables.header import Chunk, header_row, locate, no_header
from prefpolicy.text.safe import plural

_DELIMITERS = ",\t;|│"
_SAMPLE_LINES = 500
#: What database shells print around the rows: rules, a count, a timing and a prompt.
_DECORATION = re.compile(
    r"[-+=|:\s─-╿]*|\(\d+ \w+( affected)?\)"
    r"|\d+ rows?\b.{0,40}|(Run )?Time: .{0,80}|COPY \d+|```|\x1a"
    r"|changes: +\d+ +total_changes: +\d+|sqlite>( \.\w+)?"
)
_SPACED_RULE = re.compile(r"-+(?: +-+)+\s*")


def chunks(source: Source, text: IO[str], reading: ReadContext) -> Iterator[Chunk]:
    _check_line_length(source, reading)
    text.seek(0)
    csv.field_size_limit(MAX_FIELD)
    top = list(islice(text, MAX_TITLE_ROWS + 1))
    line, delimiter, header = _header(top, reading)
    positions = locate(header, reading)
    sample = list(islice(chain(top[line:], text), _SAMPLE_LINES))
    reader = csv.reader(chain(sample, text), **_dialect(delimiter, sample))
    marker = positions.get("event_type", min(positions.values()))
    for rows, places in _runs(reader, line, reading):
        columns = list(zip(*rows, strict=False))
        regular = set(map(len, rows)) == {len(header)}
        if not regular or any(_is_odd(kind, header[marker]) for kind in set(columns[marker])):
            rows, places = _tidied(rows, places, header, marker, reading)
            columns = list(zip(*rows, strict=False))
        if rows:
            yield Chunk({ours: columns[index] for ours, index in positions.items()}, places)


def _check_line_length(source: Source, reading: ReadContext) -> None:
    length = 0
    for block in source.blocks() if source.size > MAX_LINE else ():
        length = 0 if b"\n" in block or b"\r" in block else length + len(block)
        if length > MAX_LINE:
            raise reading.error(f"a line is longer than {MAX_LINE:,} bytes. Leave out long fields.")


def _header(top: list[str], reading: ReadContext) -> tuple[int, str, list[str]]:
    """The header's line number, its delimiter and its cells."""
    splits = [_split(line, reading) for line in top]
    rows = [cells for _, cells in splits]
    index = header_row(rows, reading)
    if index is not None:
        return index + 1, *splits[index]
    if any(map(_SPACED_RULE.fullmatch, top)):
        raise reading.unknown(
            "its columns are lined up with spaces, so they cannot be told apart. "
            "Export it as CSV, as with `sqlite3 -header -csv`."
        )
    widest = max(rows, key=len)
    raise no_header(widest, reading)


def _split(line: str, reading: ReadContext) -> tuple[str, list[str]]:
    """The delimiter that makes a header of the line, else the one that gives the most cells."""
    splits = [(mark, next(csv.reader([line[:100_000]], delimiter=mark))) for mark in _DELIMITERS]
    return max(splits, key=lambda split: (reading.names.is_header(split[1]), len(split[1])))


def _dialect(delimiter: str, sample: list[str]) -> dict[str, Any]:
    """Database shells do not quote, so there a quotation mark is part of the field."""
    dialect = {"delimiter": delimiter, "strict": True, "skipinitialspace": True}
    if delimiter in ",;":
        return dialect
    unquoted = any(re.search(f'(^|[{delimiter}]) *{{"', line) for line in sample)
    reader = csv.reader(sample, delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        list(reader)
    except csv.Error:
        # A full sample can end within a quoted field.
        unquoted |= reader.line_num < _SAMPLE_LINES
    return dialect | {"quoting": csv.QUOTE_NONE} if unquoted else dialect


def _runs(
    reader: Any, above: int, reading: ReadContext
) -> Iterator[tuple[list[list[str]], Sequence[int]]]:
    """Runs of rows, with the line on which each starts."""
    while True:
        first, failure = above + reader.line_num + 1, None
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, BATCH_ROWS))
        except csv.Error as error:
            failure = error
        last = above + reader.line_num
        starts: Sequence[int] = range(first, last + 2)
        if failure or len(starts) != len(rows) + 1:
            starts = list(accumulate(("".join(row).count("\n") + 1 for row in rows), initial=first))
        if rows:
            yield rows, starts[:-1]
        if failure:
            _report(failure, starts[-1], last, reading)
        elif not rows:
            return


def _report(failure: csv.Error, first: int, last: int, reading: ReadContext) -> None:
    if "field limit" in str(failure):
        cause = f"a field is longer than {MAX_FIELD:,} characters, or its quote is never closed"
    else:
        cause = 'a quoted field is not closed, or holds a " that is not doubled'
    if last > first:
        # Where the next row starts is anyone's guess, so this cannot be skipped.
        raise reading.error(f"{cause} (read as far as line {last}). Fix the row.", first)
    reading.bad_row(first, cause)


def _is_odd(kind: str, heading: str) -> bool:
    return kind.lstrip("\ufeff") == heading or bool(_DECORATION.fullmatch(kind))


def _tidied(
    rows: list[list[str]],
    places: Sequence[int],
    header: list[str],
    marker: int,
    reading: ReadContext,
) -> tuple[list[list[str]], list[int]]:
    """The rows without blanks, rules, footers and repeats of the header, all of one width."""
    width, kept, kept_places = len(header), [], []
    named = max(index for index, name in enumerate(header, 1) if name.strip())
    for row, place in zip(rows, places, strict=True):
        if len(row) != width or _is_odd(row[marker], header[marker]):
            if _DECORATION.fullmatch("".join(row).strip()) or _repeats(row, header):
                continue
            if len(row) < named or "".join(row[width:]).strip():
                cause = f"the row has {plural(len(row), 'field')} and the header has {width}"
                reading.bad_row(place, cause)
                continue
            row += [""] * (width - len(row))
        kept.append(row)
        kept_places.append(place)
    return kept, kept_places


def _repeats(row: list[str], header: list[str]) -> bool:
    """Files that were joined end to end each bring their header."""
    return row[1:] == header[1:] and row[0].strip('\ufeff"') == header[0]

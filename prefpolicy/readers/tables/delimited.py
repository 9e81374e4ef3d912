"""CSV and its relatives, as spreadsheets, `sqlite3` and `psql` write them."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from prefpolicy.readers.limits import MAX_FIELD, MAX_LINE, MAX_TITLE_ROWS
from prefpolicy.readers.source import Source
from prefpolicy.readers.tables.header import (
    CHUNK_ROWS,
    SAMPLE_ROWS,
    Chunk,
    header_row,
    keep_sample,
    locate,
)
from prefpolicy.store.tables import batched
from prefpolicy.text.safe import plural

_DELIMITERS = ",\t;|│"
_ESCAPES = {"\\": "\\", "t": "\t", "n": "\n", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0"}
_ESCAPE = re.compile(r"\\([\\tnrbfv0])")
#: What database shells print around the rows: rules, a count, a timing and a prompt.
_DECORATION = re.compile(
    r"[-+=|:\s─-╿]*|\(\d+ \w+( affected)?\)"
    r"|\d+ rows?\b.{0,40}|(Run )?Time: .{0,80}|COPY \d+|\\\.|```|\x1a"
    r"|changes: +\d+ +total_changes: +\d+|sqlite>( \.\w+)?"
)
_SPACED_RULE = re.compile(r"-+(?: +-+)+\s*")


def recognises(source: Source) -> bool:
    return True


def rows(source: Source) -> Iterator[Chunk]:
    _check_line_length(source)
    csv.field_size_limit(MAX_FIELD)
    text = source.text()
    top = list(islice(text, SAMPLE_ROWS))
    if not "".join(top).strip() and not text.read(1):
        return
    line, delimiter, header = _header(top[: MAX_TITLE_ROWS + 1], source)
    sample, dialect = top[line:], _dialect(delimiter, top[line:], len(top) == SAMPLE_ROWS)
    with suppress(csv.Error):
        keep_sample(header, csv.reader(sample, **dialect), source)
    positions = locate(header, source)
    reader = csv.reader(chain(sample, text), **dialect)
    escaped = delimiter == "\t" and _has_escapes("".join(sample), "quoting" in dialect)
    if escaped and _ESCAPE.search("".join(sample)):
        source.note("was read with backslash escapes, as `mysql --batch` and `COPY` write them.")
    marker = positions.get("event_type", min(positions.values()))
    records = _records(reader, line, header, marker, source)
    for some in batched(records, CHUNK_ROWS):
        places, cells = zip(*some, strict=True)
        columns: list[Sequence[str]] = list(zip(*cells, strict=False))  # Some have spare blanks.
        if escaped:
            columns = [[_ESCAPE.sub(_unescaped, each) for each in column] for column in columns]
        yield Chunk(places, {ours: columns[index] for ours, index in positions.items()})


def _records(
    reader: Any, above: int, header: list[str], marker: int, source: Source
) -> Iterator[tuple[int, list[str]]]:
    """Each row of data, with the line on which it starts. `marker` is a column to check."""
    named = max(index for index, name in enumerate(header, 1) if name.strip())
    width, usual = len(header), set[str]()

    def is_record(row: list[str]) -> bool:
        if _DECORATION.fullmatch("".join(row).strip()) or _repeats(row, header):
            return False
        if len(row) < named or "".join(row[width:]).strip():
            cause = f"the row has {plural(len(row), 'field')} and the header has {width}"
            source.bad_row(line, cause)
            return False
        if len(usual) < SAMPLE_ROWS and not _is_odd(row[marker], header[marker]):
            usual.add(row[marker])
        return True

    while True:
        line = above + reader.line_num + 1
        try:
            for row in reader:
                # A whole row with a marker that was seen before needs no other check.
                if (len(row) == width and row[marker] in usual) or is_record(row):
                    yield line, row
                line = above + reader.line_num + 1
            return
        except csv.Error as error:
            _report(error, line, above + reader.line_num, source)


def _check_line_length(source: Source) -> None:
    length = 0
    for block in source.blocks() if source.size > MAX_LINE else ():
        length = 0 if b"\n" in block or b"\r" in block else length + len(block)
        if length > MAX_LINE:
            raise source.error(f"a line is longer than {MAX_LINE:,} bytes. Leave out long fields.")


def _header(top: list[str], source: Source) -> tuple[int, str, list[str]]:
    """The header's line number, its delimiter and its cells. Failing one, the widest line's."""
    splits = [_split(line, source) for line in top]
    lines = [cells for _, cells in splits]
    index = header_row(lines, source)
    if index is not None:
        return index + 1, *splits[index]
    if any(map(_SPACED_RULE.fullmatch, top)):
        raise source.unknown(
            "its columns are lined up with spaces, so they cannot be told apart. "
            "Export it as CSV, as with `sqlite3 -header -csv`."
        )
    widest = max(range(len(lines)), key=lambda index: len(lines[index]))
    return widest + 1, *splits[widest]


def _split(line: str, source: Source) -> tuple[str, list[str]]:
    """The delimiter that makes a header of the line, else the one that gives the most cells."""
    splits = [(mark, next(csv.reader([line[:100_000]], delimiter=mark))) for mark in _DELIMITERS]
    return max(splits, key=lambda split: (source.names.is_header(split[1]), len(split[1])))


def _dialect(delimiter: str, sample: list[str], has_more: bool) -> dict[str, Any]:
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
        unquoted |= not has_more or reader.line_num < len(sample)
    return dialect | {"quoting": csv.QUOTE_NONE} if unquoted else dialect


def _has_escapes(sample: str, is_unquoted: bool) -> bool:
    """Whether a database may have written this: every backslash starts an escape or a NULL."""
    others = _ESCAPE.sub("", sample).replace("\\N", "")
    return "\\" not in others and (is_unquoted or '\t"' not in sample)


def _unescaped(escape: re.Match[str]) -> str:
    return _ESCAPES[escape[1]]


def _report(failure: csv.Error, first: int, last: int, source: Source) -> None:
    if "field limit" in str(failure):
        cause = f"a field is longer than {MAX_FIELD:,} characters, or its quote is never closed"
    else:
        cause = 'a quoted field is not closed, or holds a " that is not doubled'
    if last > first:
        # Where the next row starts is anyone's guess, so this cannot be skipped.
        raise source.error(f"{cause} (read as far as line {last}). Fix the row.", first)
    source.bad_row(first, cause)


def _is_odd(kind: str, heading: str) -> bool:
    return kind.lstrip("\ufeff") == heading or bool(_DECORATION.fullmatch(kind))


def _repeats(row: list[str], header: list[str]) -> bool:
    """Files that were joined end to end each bring their header."""
    return row[1:] == header[1:] and row[0].strip('\ufeff"') == header[0]

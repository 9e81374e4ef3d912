"""Parquet files, through the `parquet` extra. Only the columns that we use are unpacked."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from prefpolicy.readers.limits import TOO_COMPRESSED, expands_too_far
from prefpolicy.readers.source import Source
from prefpolicy.readers.tables.header import TableRow, cell, in_chunks, keep_sample, locate

_BATCH_ROWS = 512


def recognises(source: Source) -> bool:
    return source.head(4) == b"PAR1"


@in_chunks
def rows(source: Source) -> Iterator[TableRow]:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        cause = "reading Parquet needs the `parquet` extra. Add it with: pip install pyarrow"
        raise source.error(cause) from None
    try:
        yield from _rows(parquet.ParquetFile(source.file), source)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise source.error(f"the Parquet file cannot be read ({error}). Export it again.") from None


def _rows(file: Any, source: Source) -> Iterator[TableRow]:
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    if expands_too_far(source.size, sum(group.total_byte_size for group in groups)):
        raise source.error(TOO_COMPRESSED)
    header = file.schema_arrow.names
    if not source.names.is_header(header):
        for batch in islice(file.iter_batches(_BATCH_ROWS), 1):
            keep_sample(header, zip(*map(_values, batch.columns), strict=True), source)
    names = {ours: header[index] for ours, index in locate(header, source).items()}
    done = unpacked = 0
    for batch in file.iter_batches(_BATCH_ROWS, columns=sorted(set(names.values()))):
        # The sizes above count a repeated value once.
        if expands_too_far(source.size, unpacked := unpacked + batch.nbytes):
            raise source.error(TOO_COMPRESSED)
        for row in zip(*(_values(batch.column(name)) for name in names.values()), strict=True):
            yield (done := done + 1), dict(zip(names, map(cell, row), strict=True))


def _values(column: Any) -> list[Any]:
    import pyarrow

    if pyarrow.types.is_timestamp(column.type):
        # Stored as UTC whatever the zone. Python's dates hold no nanoseconds.
        column = column.cast(pyarrow.timestamp("us"), safe=False).cast(pyarrow.string())
    elif pyarrow.types.is_map(column.type):
        return [pairs and dict(pairs) for pairs in column.to_pylist()]
    return list(column.to_pylist())

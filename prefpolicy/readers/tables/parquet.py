"""Parquet files, through the `parquet` extra. Only the columns that we use are unpacked."""

from collections.abc import Iterator, Sequence
from typing import Any

from prefpolicy.evidence.batch import BATCH_ROWS
from prefpolicy.readers.context import ReadContext
from prefpolicy.readers.limits import TOO_COMPRESSED, expands_too_far
from prefpolicy.readers.source import Source
from prefpolicy.readers.tables.header import Chunk, cells, locate

MAGIC = b"PAR1"


def chunks(source: Source, reading: ReadContext) -> Iterator[Chunk]:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        cause = "reading Parquet needs the `parquet` extra. Add it with: pip install pyarrow"
        raise reading.error(cause) from None
    try:
        yield from _chunks(parquet.ParquetFile(source.file), source.size, reading)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise reading.error(
            f"the Parquet file cannot be read ({error}). Export it again."
        ) from None


def _chunks(file: Any, size: int, reading: ReadContext) -> Iterator[Chunk]:
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    if expands_too_far(size, sum(group.total_byte_size for group in groups)):
        raise reading.error(TOO_COMPRESSED)
    header = file.schema_arrow.names
    names = {ours: header[index] for ours, index in locate(header, reading).items()}
    done = unpacked = 0
    for batch in file.iter_batches(BATCH_ROWS, columns=sorted(set(names.values()))):
        # The sizes above count a repeated value once.
        if expands_too_far(size, unpacked := unpacked + batch.nbytes):
            raise reading.error(TOO_COMPRESSED)
        columns = {ours: _texts(batch.column(name)) for ours, name in names.items()}
        yield Chunk(columns, range(done + 1, (done := done + batch.num_rows) + 1))


def _texts(column: Any) -> Sequence[str]:
    import pyarrow

    if pyarrow.types.is_timestamp(column.type):
        # Stored as UTC whatever the zone. Python's dates hold no nanoseconds.
        column = column.cast(pyarrow.timestamp("us"), safe=False).cast(pyarrow.string())
    elif pyarrow.types.is_map(column.type):
        return cells([pairs and dict(pairs) for pairs in column.to_pylist()])
    return cells(column.to_pylist())

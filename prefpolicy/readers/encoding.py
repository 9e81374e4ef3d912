"""Bytes into text: UTF-8, UTF-16 or Windows-1252."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager

from prefpolicy.readers.context import ReadContext
from prefpolicy.readers.source import Source

_FALLBACK = "prefpolicy.windows-1252"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Falling back byte by byte also reads a file that two programs wrote in turn.
codecs.register_error(_FALLBACK, _as_windows_1252)


@contextmanager
def as_text(source: Source, reading: ReadContext) -> Iterator[io.TextIOWrapper]:
    """The source's text, with every line ending as a newline."""
    encoding = _encoding(source.head(4096), reading)
    errors = _FALLBACK if encoding == "utf-8-sig" else "strict"
    if errors == _FALLBACK and not _is_utf8(source):
        reading.note("is not UTF-8, and was read as Windows-1252. If names look wrong, convert it.")
    source.file.seek(0)
    text = io.TextIOWrapper(source.file, encoding, errors)
    try:
        yield text
    except UnicodeError:
        raise reading.error("its UTF-16 text is damaged or cut short. Export it again.") from None
    finally:
        text.detach()


def _encoding(head: bytes, reading: ReadContext) -> str:
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    even, odd = head[:200:2].count(0), head[1:200:2].count(0)
    if max(even, odd) > 4 * min(even, odd) + len(head[:200]) // 4:
        return "utf-16-be" if even > odd else "utf-16-le"
    if head.count(0) > 8:
        raise reading.unknown(
            "this is neither text nor a format that prefpolicy reads. "
            "Export it as CSV, JSON, xlsx or Parquet."
        )
    return "utf-8-sig"


def _is_utf8(source: Source) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for block in source.blocks():
            decoder.decode(block)
    except UnicodeDecodeError:
        return False
    return True

"""Bounds on input, far above real use. `docs/formats.md` lists them."""

#: Characters in one field of a flat export.
MAX_FIELD = 10_000_000
#: Characters in one line of a delimited file.
MAX_LINE = 50_000_000
#: Characters in one line or one top-level value of JSON. A whole `store.json` is one value.
MAX_JSON = 500_000_000
#: Levels of lists and objects in a call's arguments, and of arrays around the records.
MAX_DEPTH = 60
#: Characters kept of a subject, a sender or another one-line field.
MAX_LABEL = 2_000
#: Rows above a table's header.
MAX_TITLE_ROWS = 50

#: Bytes that any archive, xlsx or Parquet file may unpack to.
FREE_EXPANSION = 100_000_000
#: Times its own size that such a file may unpack to, if that is more.
MAX_RATIO = 200


def expands_too_far(compressed: int, expanded: int) -> bool:
    return expanded > max(FREE_EXPANSION, MAX_RATIO * compressed)


TOO_COMPRESSED = (
    f"it expands to more than {MAX_RATIO} times its size. "
    "If it is a real export, unpack it yourself or save it as CSV."
)

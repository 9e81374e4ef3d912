"""One-line fields, made safe to store: decoded, tidied and without secrets."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from email.errors import MessageError
from email.header import decode_header, make_header

from prefpolicy.readers.limits import MAX_LABEL
from prefpolicy.text.safe import one_line
from prefpolicy.text.secrets import redact, redact_lines

_NULLS = frozenset(
    spelling
    for word in ("null", "(null)", "<null>", "[null]", "none", "nil", "n/a", "#n/a", "<na>", "-")
    for spelling in (word, word.upper(), word.title())
) | {"\\N", "NA", "NaN", "nan", "NaT", "undefined", "—", "–"}
_NAME_AND_ADDRESS = re.compile(r"(.*?) ?[<\[](?:mailto:)? ?([^<>\s\[\]]+@[^<>\s\[\]]+) ?[>\]]")
_ADDRESS_AND_NAME = re.compile(r"(?:mailto:)?([^<>\s()]+@[^<>\s()]+)(?: \((.*)\))?")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_PLAIN = bytes(range(32, 127))
_ID_AS_FLOAT = re.compile(r"\d+\.0")


def is_null(text: str) -> bool:
    return not text or text in _NULLS


def uncoloured(text: str) -> str:
    """`text` without a terminal's colour codes or the NULs that pad a fixed-width field."""
    return _COLOURS.sub("", text).replace("\0", "")


def label(value: str) -> str:
    """`value` on one line. Any spelling of NULL is empty."""
    if not value:
        return value
    # A secret that the cut would split must be seen whole first.
    text = one_line(uncoloured(_decoded(value[: 4 * MAX_LABEL])))
    return "" if text in _NULLS else redact(text)[:MAX_LABEL]


def labels(values: Sequence[str]) -> Sequence[str]:
    """The `label` of each value."""
    return redact_lines(_tidied(values)) if any(values) else values


def _tidied(values: Sequence[str]) -> list[str]:
    tidy = list(map(str.strip, values))
    for row in _untidy(tidy):
        tidy[row] = label(tidy[row])
    return tidy


def _untidy(values: Sequence[str]) -> set[int]:
    """The rows that tidying might change. Few have anything, so all are searched at once."""
    joined = "|".join(values)
    unusual = set(
        joined.encode(errors="surrogatepass").translate(None, _PLAIN).decode(errors="surrogatepass")
    )
    signs = [char for char in unusual if one_line(f"a{char}a") != f"a{char}a"]
    signs += [sign for sign in ("  ", "=?") if sign in joined]
    too_long = max(map(len, values), default=0) > MAX_LABEL
    if too_long or len(signs) > 20 or not unicodedata.is_normalized("NFC", joined):
        return set(range(len(values)))
    rows = {row for sign in signs for row, value in enumerate(values) if sign in value}
    if not _NULLS.isdisjoint(values):
        rows.update(row for row, value in enumerate(values) if value in _NULLS)
    return rows


def identifiers(values: Sequence[str]) -> Sequence[str]:
    """Tidied, but not searched for secrets: most ids are only ever hashed."""
    joined = "".join(values)
    if not joined or (joined.isascii() and joined.encode().isalnum() and _NULLS.isdisjoint(values)):
        return values
    ids = _tidied(values)
    if ".0" not in "".join(ids):
        return ids
    # A data frame writes whole numbers as 7.0 if their column has a gap.
    return [each[:-2] if _ID_AS_FLOAT.fullmatch(each) else each for each in ids]


def _decoded(header: str) -> str:
    if "=?" in header:
        with suppress(MessageError, LookupError, ValueError):
            return str(make_header(decode_header(header)))
    return header


def sender_and_name(key: str, shown: str) -> tuple[str, str]:
    """Who a row is from, given its `sender_key` and `sender`. As in `Event`."""
    key, shown = label(key), label(shown)
    (key_address, key_name), (address, name) = _split(key), _split(shown)
    if key_address:
        return key_address, name or key_name
    return key or address or name, name


def _split(text: str) -> tuple[str, str]:
    """The address and the display name in a From header; either may be empty."""
    if "@" not in text:
        return "", text
    if found := _NAME_AND_ADDRESS.fullmatch(text):
        name, address = found.groups()
    elif found := _ADDRESS_AND_NAME.fullmatch(text):
        address, name = found.groups("")
    else:
        return "", text
    name, address = name.strip("\"' "), address.strip("\"'").lower()
    return address, "" if name.lower() == address else name

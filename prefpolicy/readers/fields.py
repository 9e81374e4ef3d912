"""One-line fields, made safe to store: decoded, tidied and without secrets."""

import re
from contextlib import suppress
from email.errors import MessageError
from email.header import decode_header, make_header

from prefpolicy.readers.limits import MAX_LABEL
from prefpolicy.text.safe import one_line
from prefpolicy.text.secrets import redact

_NULLS = frozenset(
    spelling
    for word in ("null", "(null)", "<null>", "[null]", "none", "nil", "n/a", "#n/a", "<na>", "-")
    for spelling in (word, word.upper(), word.title())
) | {"\\N", "NA", "NaN", "nan", "NaT", "undefined", "—", "–"}
_NAME_AND_ADDRESS = re.compile(r"(.*?) ?[<\[](?:mailto:)? ?([^<>\s\[\]]+@[^<>\s\[\]]+) ?[>\]]")
_ADDRESS_AND_NAME = re.compile(r"(?:mailto:)?([^<>\s()]+@[^<>\s()]+)(?: \((.*)\))?")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")


def is_null(text: str) -> bool:
    return not text or text in _NULLS


def uncoloured(text: str) -> str:
    """`text` without a terminal's colour codes or the NULs that pad a fixed-width field."""
    return text if text.isprintable() else _COLOURS.sub("", text).replace("\0", "")


def label(value: str) -> str:
    """`value` on one line. Any spelling of NULL is empty."""
    if not value:
        return value
    # A secret that the cut would split must be seen whole first.
    text = one_line(uncoloured(_decoded(value[: 4 * MAX_LABEL])))
    if text.isdecimal():  # An id, though it may have a card's check digit.
        return text[:MAX_LABEL]
    return "" if text in _NULLS else redact(text)[:MAX_LABEL]


def identifier(value: str) -> str:
    """Tidied, but not searched for secrets unless it is odd: most ids are only ever hashed."""
    text = value.strip()
    if text in _NULLS or len(text) > MAX_LABEL or one_line(text) != text:
        text = label(text)
    # A data frame writes whole numbers as 7.0 if their column has a gap.
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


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

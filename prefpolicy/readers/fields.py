"""One-line fields, made safe to store: decoded, tidied and without secrets."""

import re
from collections.abc import Sequence
from contextlib import suppress
from email.errors import MessageError
from email.header import decode_header, make_header
from functools import lru_cache

from prefpolicy.readers.limits import MAX_LABEL
from prefpolicy.text.safe import one_line
from prefpolicy.text.secrets import redact, suspect_places

_NULLS = frozenset(
    spelling
    for word in ("null", "(null)", "<null>", "[null]", "none", "nil", "n/a", "#n/a", "<na>", "-")
    for spelling in (word, word.upper(), word.title())
) | {"\\N", "NA", "NaN", "nan", "NaT", "undefined", "—", "–"}
_NAME_AND_ADDRESS = re.compile(r"(.*?) ?[<\[](?:mailto:)? ?([^<>\s\[\]]+@[^<>\s\[\]]+) ?[>\]]")
_ADDRESS_AND_NAME = re.compile(r"(?:mailto:)?([^<>\s()]+@[^<>\s()]+)(?: \((.*)\))?")
#: What `label` would change in printable text: spare spaces, and an encoded mail header.
_UNTIDY = [re.compile(re.escape(sign)) for sign in ("  ", "\n ", " \n", "=?")]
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


#: For values that recur.
remembered_label = lru_cache(1 << 16)(label)


def labels(values: Sequence[str]) -> Sequence[str]:
    """The `label` of each value. Most need no change, which is quicker to see for all at once."""
    distinct = set(values)
    plain = set(filter(str.isprintable, filter(str.isascii, distinct)))
    plain.update(each for each in distinct - plain if one_line(each) == each)
    # Two line breaks keep any match from reaching into the next value.
    lines = "\n\n".join(["", *plain, ""])
    untidy = [found.end() - 1 for sign in _UNTIDY for found in sign.finditer(lines)]
    odd = {_line_at(lines, place) for place in (*untidy, *suspect_places(lines))}
    odd |= (distinct - plain) | (distinct & _NULLS)
    if max(map(len, distinct), default=0) > MAX_LABEL:
        odd = distinct
    cleaned = {value: remembered_label(value) for value in odd}
    return list(map(cleaned.get, values, values)) if odd else values


def _line_at(lines: str, place: int) -> str:
    """The line that holds this place, or that ends at it."""
    return lines[lines.rfind("\n", 0, place) + 1 : lines.find("\n", place)]


def identifiers(values: Sequence[str]) -> Sequence[str]:
    """The `identifier` of each value."""
    text = "".join(values)
    is_plain = text.isascii() and text.isprintable() and " " not in text and ".0" not in text
    if is_plain and _NULLS.isdisjoint(values) and max(map(len, values), default=0) <= MAX_LABEL:
        return values
    return list(map(identifier, values))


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
    return split_sender(label(key), label(shown))


def split_sender(key: str, shown: str) -> tuple[str, str]:
    """As `sender_and_name`, for values that are labels already."""
    (key_address, key_name), (address, name) = _split(key), _split(shown)
    if key_address:
        return key_address, name or key_name
    return key or address or name, name


def _split(text: str) -> tuple[str, str]:
    """The address and the display name in a From header; either may be empty."""
    if "@" not in text:
        return "", text
    if text[-1] in ">]" and (found := _NAME_AND_ADDRESS.fullmatch(text)):
        name, address = found.groups()
    elif found := _ADDRESS_AND_NAME.fullmatch(text):
        address, name = found.groups("")
    else:
        return "", text
    name, address = name.strip("\"' "), address.strip("\"'").lower()
    return address, "" if name.lower() == address else name

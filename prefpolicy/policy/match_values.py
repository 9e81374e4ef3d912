"""Read a call's arguments as its tool would: "9000" is a number, and a text may list addresses."""

import re
from collections.abc import Iterator
from typing import Any, TypeGuard

#: The characters that end the host of an address.
AFTER_HOST = "@,;<>()\"' \t\r\n"

_HOST = re.compile(f"@([^{AFTER_HOST}]+)")
_AMOUNT = re.compile(
    r"(?:[$€£¥₹]|[A-Z]{3} ?)?"
    r"([-+]?(?:(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)(?: [A-Z]{3})?"
)
_BOOLEANS = {"true": True, "false": False}


def is_number(value: Any) -> TypeGuard[float]:
    return type(value) in (int, float)


def as_number(value: Any) -> float | None:
    """A number, or the one in a text such as "9000", "$9,000" or "9000.50 EUR"."""
    if isinstance(value, str) and (found := _AMOUNT.fullmatch(value.strip())):
        number = float(found[1].replace(",", ""))
        return int(number) if number.is_integer() else number
    return value if is_number(value) else None


def hosts_in(value: Any) -> Iterator[str]:
    """The host of each address in a text, or in the texts of a list or an object."""
    if isinstance(value, str):
        yield from (host.rstrip(".") for host in _HOST.findall(value))
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from hosts_in(each)


def spellings(value: Any) -> list[Any]:
    """The values that count as `value`. A number or a boolean is the same in quotes."""
    if isinstance(value, str):
        plain = _BOOLEANS.get(value, as_number(value))
        return [value, plain] if plain is not None and _in_quotes(plain) == value else [value]
    return [value, _in_quotes(value)] if isinstance(value, int | float) else [value]


def _in_quotes(value: float) -> str:
    return str(value).lower().removesuffix(".0")


def is_same(given: Any, wanted: Any) -> bool:
    is_boolean = isinstance(given, bool)
    return any(given == each and is_boolean == isinstance(each, bool) for each in spellings(wanted))

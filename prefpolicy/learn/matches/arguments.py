"""Read the arguments of a tool call, as far as a rule may name them."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from prefpolicy.policy.call_text import MAX_VALUE, spell
from prefpolicy.policy.match import Condition, Match, canonical_arguments
from prefpolicy.policy.match_values import as_number, is_number
from prefpolicy.store.item import Item
from prefpolicy.text.safe import invisible_characters
from prefpolicy.text.secrets import REDACTED, redact_value

MAX_NUMBER = 10**15
_MAX_ARGUMENTS, _MAX_DEPTH = 60, 5
#: The last word in the name of a number that stands for a thing or a moment, and is no amount.
_NOT_AMOUNTS = re.compile(
    r"id|number|no|code|phone|zip|ts|timestamp|time|at|date|port|version", re.IGNORECASE
)


class Argument(NamedTuple):
    """One value in a call."""

    #: As `Condition.path`.
    path: str
    #: As JSON, so that it can be hashed.
    spelling: str

    @property
    def value(self) -> Any:
        return json.loads(self.spelling)

    @property
    def is_nested(self) -> bool:
        return "." in self.path


def quotable(name: str, value: Any) -> bool:
    """Whether a rule may hold this named value: it is short, visible and no secret."""
    text = spell(value)
    if max(len(text), len(name)) > MAX_VALUE or REDACTED in name + text:
        return False
    return not invisible_characters(name + text) and redact_value({name: value}) == {name: value}


def arguments_of(call: Item) -> dict[str, Any]:
    return call.before if isinstance(call.before, dict) else {}


def leaves(arguments: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each argument that holds no further ones, with its `Condition.path`."""
    for name, value in arguments.items() if isinstance(arguments, dict) else ():
        if not name or "." in name:
            continue
        if not isinstance(value, dict):
            yield prefix + name, value
        elif prefix.count(".") < _MAX_DEPTH:
            yield from leaves(value, f"{prefix}{name}.")


def values_of(call: Item) -> Iterator[Argument]:
    """Each value that a match can ask for."""
    for path, value in islice(leaves(call.before), _MAX_ARGUMENTS):
        is_plain = isinstance(value, str | bool) or (is_number(value) and abs(value) < MAX_NUMBER)
        if is_plain or "." not in path:
            yield Argument(path, spell(value))


def with_value(match: Match, argument: Argument) -> Match:
    """`match`, asking also for that value."""
    path, value = argument.path, argument.value
    if argument.is_nested:
        return replace(match, where=(*match.where, Condition(path, "is", value)))
    given = json.loads(match.arguments or "{}") | {path: value}
    return replace(match, arguments=canonical_arguments(given))


def amounts_of(call: Item) -> Iterator[tuple[str, float]]:
    """Each number in the call on which a bound would mean something, with its path."""
    for path, value in leaves(call.before):
        number = as_number(value)
        if number is not None and abs(number) < MAX_NUMBER and _is_amount(path):
            yield path, number


@cache
def _is_amount(path: str) -> bool:
    last_word = re.split(r"[._-]|(?<=[a-z\d])(?=[A-Z])", path)[-1]
    return not _NOT_AMOUNTS.fullmatch(last_word) and quotable(path, 0)

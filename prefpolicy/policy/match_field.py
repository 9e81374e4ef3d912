"""Read the `match` of a rule file.

An unknown condition is an error, where an unknown field is skipped: skipping it would widen the
rule. So each new sort of condition gets a name of its own, which older releases refuse.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from prefpolicy.policy.match import (
    BOUNDS,
    MAX_WILDCARDS,
    TESTS,
    TEXT_FIELDS,
    Condition,
    Match,
    canonical_arguments,
)
from prefpolicy.policy.match_values import is_number

_NAMES = (*TEXT_FIELDS, "senders", "arguments", "where")
#: Beyond this, a float cannot hold every whole number.
_MAX_NUMBER = 2**53


class MatchError(ValueError):
    """The message completes "`match` ..." and gives the fix."""


def parse_match(value: Any, text: Callable[[Any], str]) -> Match:
    """`text` checks one line of text."""
    if not isinstance(value, dict):
        raise MatchError("must be a mapping, as in {sender: ci@example.com}.")
    given = dict(value)
    unless = given.pop("unless", [])
    match = _conditions(given, text)
    exceptions = [
        _conditions(each, text) if isinstance(each, dict) else Match()
        for each in (unless if isinstance(unless, list) else [unless])
    ]
    if not all(exceptions):
        raise MatchError('takes `unless` as conditions, as in {subject: "*failed*"}, or a list.')
    if exceptions and not match:
        raise MatchError("has only `unless`. Add the conditions that it is an exception to.")
    return replace(match, unless=tuple(exceptions))


def _conditions(given: dict[Any, Any], text: Callable[[Any], str]) -> Match:
    for name in given:
        if name not in _NAMES:
            raise MatchError(f"cannot test {name!r} there. Use {', '.join(_NAMES)} or one unless.")
    fields = {name: text(given[name]) for name in TEXT_FIELDS if name in given}
    if "senders" in given:
        if "sender" in given or not isinstance(given["senders"], list) or not given["senders"]:
            raise MatchError("takes `senders` as a list, in place of `sender`.")
        fields["sender"] = "\t".join(map(text, given["senders"]))
    if fields.get("subject", "").count("*") > MAX_WILDCARDS:
        raise MatchError(f"has more than {MAX_WILDCARDS} wildcards in its subject. Use fewer.")
    arguments = given.get("arguments", {})
    if not isinstance(arguments, dict):
        raise MatchError("takes `arguments` as a mapping, as in {currency: USD}.")
    try:
        fields["arguments"] = canonical_arguments(arguments)
    except TypeError:
        raise MatchError("takes only JSON values in `arguments`.") from None
    return Match(**fields, where=tuple(_where(given.get("where", {}))), unless=())


def _where(given: Any) -> Iterator[Condition]:
    if not isinstance(given, dict) or not all(isinstance(t, dict) and t for t in given.values()):
        raise MatchError("takes `where` as tests by argument, as in {amount: {above: 500}}.")
    for path, tests in given.items():
        if not isinstance(path, str) or not all(path.split(".")):
            raise MatchError(f"cannot find the argument {path!r}. Write names joined by dots.")
        for test, value in tests.items():
            if test not in TESTS:
                raise MatchError(f"has no test {test!r} in `where`. Use {', '.join(TESTS)}.")
            if needed := _unmet_need(test, value):
                raise MatchError(f"needs {needed} after `{test}` in `where`.")
            yield Condition(path, test, value)


def _unmet_need(test: str, value: Any) -> str:
    number = is_number(value) and abs(value) < _MAX_NUMBER
    if test in BOUNDS:
        return "" if number else "a number of at most 15 digits"
    if test == "is":
        return "" if number or isinstance(value, str | bool) else "text, a number, true or false"
    is_domain = isinstance(value, str) and re.fullmatch(r"[\w-]+(?:\.[\w-]+)*", value)
    return "" if is_domain else "a domain, such as example.com,"

"""What each field of a rule may hold."""

import datetime
import math
import re
from collections.abc import Callable
from typing import Any

from prefpolicy.policy.match import Match
from prefpolicy.policy.match_field import MatchError, parse_match
from prefpolicy.policy.rule import ACTIONS, BASES, GLOBAL, MAX_TEXT, Support, Value, show_value


class FieldError(ValueError):
    """A value that its field cannot hold. The message completes "`name` ..." and gives the fix."""


def parse_date(value: Any) -> datetime.date:
    if not re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", str(value)):
        raise FieldError("must be written YYYY-MM-DD, as in 2026-08-18.")
    try:
        return datetime.date.fromisoformat(str(value))
    except ValueError:
        raise FieldError(f"{value} is not a real day. Correct it.") from None


def is_future(day: datetime.date) -> bool:
    """Whether `day` has not begun anywhere, allowing a day for time zones."""
    return day > datetime.datetime.now(datetime.UTC).date() + datetime.timedelta(days=1)


def _line(value: Any) -> str:
    if not isinstance(value, str):
        raise FieldError("must be text. Put it in quotes.")
    text = value.strip()
    if not text:
        raise FieldError("is empty. Fill it in.")
    if "\n" in text or "\r" in text:
        raise FieldError("must be one line. Join its lines.")
    if len(text) > MAX_TEXT:
        raise FieldError(f"has {len(text)} characters. Shorten it to {MAX_TEXT}.")
    return text


def _name(value: Any) -> str:
    return _line(str(value) if type(value) is int else value)


def _scope(value: Any) -> str:
    name = _name(value)
    return GLOBAL if name.casefold() == GLOBAL else name


def _one_of(choices: tuple[str, ...]) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if value not in choices:
            raise FieldError(f"must be one of {', '.join(choices)}.")
        return str(value)

    return parse


def _names(value: Any) -> tuple[str, ...]:
    return tuple(map(_name, value if isinstance(value, list) else [value]))


def _globs(value: Any) -> tuple[str, ...]:
    globs = _names(value)
    if any("`" in glob for glob in globs):
        raise FieldError("cannot hold a backtick. Write plain globs, as in docs/**.")
    return globs


def _enforced(value: Any) -> bool | str:
    if value == "ask":
        return "ask"
    if not isinstance(value, bool):
        raise FieldError("must be true or false, or ask.")
    return value


def _key(value: Any) -> str:
    if not re.fullmatch(r"[^\s.]+( [^\s.]+)*(\.[^\s.]+( [^\s.]+)*)*", _line(value)):
        raise FieldError("must be names joined by dots, as in writing.tense.")
    return _line(value)


def _value(value: Any) -> Value:
    for each in value if isinstance(value, list) else [value]:
        if not isinstance(each, str | int | float):
            raise FieldError("must be text, a number, true, false or a list of those.")
        if isinstance(each, float) and not math.isfinite(each):
            raise FieldError("is not a finite number. Put it in quotes if it is text.")
    if value != []:
        _line(show_value(value))
    checked: Value = value
    return checked


def _match(value: Any) -> Match:
    try:
        return parse_match(value, _name)
    except MatchError as error:
        raise FieldError(str(error)) from None


def _evidence(value: Any) -> Support:
    try:
        first, last = (value.get(name) and parse_date(value[name]) for name in ("first", "last"))
        return Support(
            corrections=int(value.get("corrections") or 0),
            exceptions=int(value.get("exceptions") or 0),
            first=first or None,
            last=last or None,
            ids=tuple(map(str, value.get("ids") or ())),
            exception_ids=tuple(map(str, value.get("exception_ids") or ())),
        )
    except (AttributeError, TypeError, ValueError, OverflowError):
        raise FieldError(
            "must hold corrections, exceptions, first, last and ids. Fix or remove it."
        ) from None


#: Each field's parser, in the order in which fields are written.
FIELDS: dict[str, Callable[[Any], Any]] = {
    "date": parse_date,
    "text": _line,
    "key": _key,
    "value": _value,
    "scope": _scope,
    "basis": _one_of(BASES),
    "action": _one_of(ACTIONS),
    "match": _match,
    "topics": _names,
    "paths": _globs,
    "distinct_from": _names,
    "enforced": _enforced,
    "worded_by": _name,
    "evidence": _evidence,
}

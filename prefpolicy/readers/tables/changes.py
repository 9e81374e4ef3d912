"""What `before_json` and `after_json` say, which depends on the row's type."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any, NamedTuple

from prefpolicy.readers.fields import is_null
from prefpolicy.readers.limits import MAX_DEPTH
from prefpolicy.readers.names import Names, plain
from prefpolicy.readers.source import BadValueError, quoted

_PRIORITY = re.compile(r"""["']priority\\?["']\s*:\s*\\?["']?([^"'\\,}]+)""", re.I)
_DRAFT_KEYS = ("text", "draft", "content", "body")
_LONGEST_LITERAL = 100_000


class ChangedFields(NamedTuple):
    """As in `Event`."""

    priority: str = ""
    before: Any = None
    after: Any = None
    text: str = ""


def priority_in(field: str, names: Names) -> str:
    """The priority in an agent's row. There are too many of these to parse each."""
    found = _PRIORITY.search(field)
    return names.priority(found[1]) if found else ""


def change(kind: str, before: str, after: str, names: Names) -> ChangedFields:
    if kind == "revision":
        return ChangedFields(before=draft(before), after=draft(after))
    old, new = _value("before_json", before), _value("after_json", after)
    reason = _under(new, "reason", "text")
    text = reason if isinstance(reason, str) else ""
    if kind == "priority_override":
        return ChangedFields(
            _agents_priority(old, names), after=_wanted(new, after, names), text=text
        )
    if kind == "edited":
        return ChangedFields(before=old, after=new)
    if kind == "rejected":
        return ChangedFields(before=old, text=text)
    return ChangedFields(priority_in(before, names), text=text)


def arguments(before: str, after: str) -> Any:
    """The arguments of a call that a person let through."""
    return _value("before_json", before) or _value("after_json", after)


def _agents_priority(old: Any, names: Names) -> str:
    value = _under(old, "priority") if isinstance(old, dict) else old
    return "" if value is None else names.priority(str(value))


def _wanted(new: Any, field: str, names: Names) -> str:
    """The person's priority; empty if they took their override back."""
    value = _under(new, "manual_priority", "priority") if isinstance(new, dict) else new
    if value is None:
        if isinstance(new, dict) and "manual_priority" in new:
            return ""
        raise BadValueError(
            f'an override needs `after_json` like {{"manual_priority": "low"}}, not {quoted(field)}'
        )
    if priority := names.priority(str(value)):
        return priority
    raise BadValueError(
        f"the priority {quoted(str(value))} is not high, medium or low (--map high=THEIRS names it)"
    )


def draft(field: str) -> str | None:
    """A draft is plain text, a JSON string, or an object that holds one."""
    if is_null(field.strip()):
        return None
    with suppress(ValueError, RecursionError):
        value = json.loads(field)
        text = _under(value, *_DRAFT_KEYS) if isinstance(value, dict) else value
        if isinstance(text, str):
            return text
    return field


def approved_draft(before: str, after: str) -> str | None:
    """Such a row may also hold a status, as one word or as JSON, which is no draft."""
    found = draft(after) or draft(before) or ""
    return found if " " in found and not found.lstrip().startswith(("{", "[")) else None


def _under(value: Any, *keys: str) -> Any:
    if not isinstance(value, dict):
        return None
    if not "".join(value).islower():
        value, keys = {plain(key): each for key, each in value.items()}, tuple(map(plain, keys))
    return next((value[key] for key in keys if value.get(key) is not None), None)


def _value(column: str, field: str) -> Any:
    """JSON, JSON within a JSON string, or a bare word such as `low`."""
    value: Any = field.strip()
    if is_null(value):
        return None
    if value.startswith('"'):
        with suppress(ValueError):
            value = json.loads(value)
    if not value.startswith(("{", "[")):
        return value
    try:
        parsed = _parsed(value)
        if value.count("{") + value.count("[") <= MAX_DEPTH or _depth(parsed) <= MAX_DEPTH:
            return parsed
    except RecursionError:
        pass
    except ValueError:
        raise BadValueError(f"`{column}` is not valid JSON: {quoted(field)}") from None
    raise BadValueError(f"`{column}` is nested more than {MAX_DEPTH} levels deep")


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except ValueError:
        # A script that writes a dict to CSV leaves Python's spelling of it.
        if "'" in text and len(text) < _LONGEST_LITERAL:
            with suppress(SyntaxError, TypeError, MemoryError), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return json.loads(json.dumps(ast.literal_eval(text)))
        raise


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)

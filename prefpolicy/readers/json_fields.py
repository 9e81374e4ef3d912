"""Take fields from other programs' JSON, whose shapes change between releases."""

import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TypeAlias

from prefpolicy.store.clock import UNDATED, seconds_of
from prefpolicy.text.safe import one_line

Record: TypeAlias = Mapping[str, Any]


def part(record: Record, name: str) -> Record:
    """The object under `name`, or an empty one."""
    value = record.get(name)
    return value if isinstance(value, Mapping) else {}


def parsed(value: Any) -> Record:
    """An object, or the one that some JSON text spells. Anything else gives an empty one."""
    with suppress(ValueError, RecursionError):
        value = json.loads(value) if isinstance(value, str | bytes) else value
    return value if isinstance(value, Mapping) else {}


def parts(record: Record, name: str) -> list[Record]:
    """The objects in the list under `name`."""
    value = record.get(name)
    return [each for each in value if isinstance(each, Mapping)] if isinstance(value, list) else []


def label(record: Record, *names: str) -> str:
    """The first of `names` that holds text or a whole number, on one line."""
    for name in names:
        value = record.get(name)
        if type(value) in (str, int) and value != "":
            return one_line(str(value))
    return ""


def words(content: Any) -> str:
    """The text of a string or of a list of content blocks."""
    if isinstance(content, list):
        texts = (block.get("text") for block in content if isinstance(block, Mapping))
        return "\n".join(text for text in texts if isinstance(text, str)).strip()
    return content.strip() if isinstance(content, str) else ""


def moment(record: Record, *names: str) -> float:
    """The first of `names` as `Event.time`, to the millisecond. A number is in s or ms."""
    number = next((record[name] for name in names if record.get(name)), None)
    if isinstance(number, int | float):
        seconds = number / 1000 if 1e11 <= number < 1e14 else number
        return round(seconds, 3) if 1e8 < seconds < 1e11 else UNDATED
    try:
        when = datetime.fromisoformat(label(record, *names))
        when = when.astimezone(UTC) if when.tzinfo else when
    except (ValueError, OverflowError):
        return UNDATED
    return seconds_of(when.replace(microsecond=when.microsecond // 1000 * 1000))


def fingerprint(*values: object) -> str:
    import hashlib  # Slow to load, and the hook before a tool call seldom needs it.

    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:20]

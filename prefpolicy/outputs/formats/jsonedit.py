"""Change one member of a JSON object and leave every other byte where it is."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from prefpolicy.outputs.formats.base import FormatError
from prefpolicy.outputs.formats.markdown import newline_of

_FILLER = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class Member(NamedTuple):
    """`text[start:end]` is the whole member; its value starts at `value_start`."""

    name: str
    start: int
    value_start: int
    end: int


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found:
            raise FormatError(f"the key {name!r} is there twice; keep one")
        found[name] = value
    return found


def load_object(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise FormatError(f"it is not valid JSON ({error.msg})", error.lineno) from None
    except (ValueError, RecursionError) as error:
        raise FormatError(str(error)) from None
    if not isinstance(document, dict):
        raise FormatError("it must hold a JSON object")
    return document


def _skip(text: str, index: int) -> int:
    filler = _FILLER.match(text, index)
    return filler.end() if filler else index


def _object(text: str, path: Sequence[str]) -> tuple[int, list[Member], int]:
    """The opening brace, the members and the closing brace of the object at `path`."""
    opening = text.index("{")
    if path:
        _, outer, _ = _object(text, path[:-1])
        opening = next(member.value_start for member in outer if member.name == path[-1])
    members = []
    index = _skip(text, opening + 1)
    while text[index] != "}":
        name, name_end = _DECODER.raw_decode(text, index)
        value_start = _skip(text, name_end)
        _, end = _DECODER.raw_decode(text, value_start)
        members.append(Member(name, index, value_start, end))
        index = _skip(text, end)
    return opening, members, index


def lines_of(text: str, path: Sequence[str]) -> dict[str, int]:
    """The line of each member of the object at `path`."""
    lines, line, counted = {}, 1, 0
    for member in _object(text, path)[1]:
        line += text.count("\n", counted, member.start)
        lines[member.name], counted = line, member.start
    return lines


def set_member(text: str, path: Sequence[str], name: str, value: Any) -> str:
    """Replace a value, or add it at the end, indented like its neighbours."""
    opening, members, closing = _object(text, path)
    newline = newline_of(text)
    lead = text[opening + 1 : members[0].start] if members else newline + "  " * (len(path) + 1)
    on_own_line = "\n" in lead or "\r" in lead
    spelled = json.dumps(value, ensure_ascii=False, indent=2 if on_own_line else None)
    spelled = spelled.replace("\n", lead)
    for member in members:
        if member.name == name:
            return text[: member.value_start] + spelled + text[member.end :]
    added = f"{lead}{json.dumps(name, ensure_ascii=False)}: {spelled}"
    if members:
        return f"{text[: members[-1].end]},{added}{text[members[-1].end :]}"
    return f"{text[: opening + 1]}{added}{newline}{'  ' * len(path)}{text[closing:]}"


def remove_member(text: str, path: Sequence[str], name: str) -> str:
    opening, members, closing = _object(text, path)
    for index, member in enumerate(members):
        if member.name != name:
            continue
        if index:
            return text[: members[index - 1].end] + text[member.end :]
        if len(members) > 1:
            return text[: member.start] + text[members[1].start :]
        return text[: opening + 1] + text[closing:]
    return text

"""What a person changed in a tool call's arguments."""

import json
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from prefpolicy.learn.calls.groups import quotable
from prefpolicy.policy.call_text import code, show, spell
from prefpolicy.policy.match import BOUNDS
from prefpolicy.policy.match_values import as_number

_ABSENT = object()
#: For each change to a limit, the test that the values which it alters meet.
LIMITS = {"at most": "above", "at least": "below"}


class Change(NamedTuple):
    """One way to describe an edit. `old` and `new` are spelled as JSON, or empty for any value."""

    kind: Literal["replace", "at most", "at least", "set", "remove", "append", "drop", "reword"]
    path: tuple[str, ...]
    old: str = ""
    new: str = ""

    def phrase(self) -> str:
        """The change as an instruction."""
        name = code(".".join(self.path))
        old, new = (show(json.loads(side)) if side else "" for side in (self.old, self.new))
        return {
            "replace": f"change {name} from {old} to {new}",
            "set": f"set {name} to {new}",
            "at most": f"keep {name} at most {new}",
            "at least": f"keep {name} at least {new}",
            "remove": f"leave out {name}",
            "append": f"include {new} in {name}",
            "drop": f"leave {old} out of {name}",
            "reword": f"write {new} instead of {old} in {name}",
        }[self.kind]

    def is_due(self, arguments: Any) -> bool:
        """Whether a call with these arguments is one that the change would alter."""
        return any(map(self._would_alter, values_at(self.path, arguments)))

    def _would_alter(self, value: Any) -> bool:
        if self.kind == "set":
            return value is _ABSENT or spell(value) != self.new
        if value is _ABSENT:
            return self.kind == "append"
        if self.kind in LIMITS:
            number = as_number(value)
            return number is not None and BOUNDS[LIMITS[self.kind]](number, json.loads(self.new))
        if self.kind == "replace":
            return spell(value) == self.old
        if self.kind == "reword":
            return f" {json.loads(self.old)} " in f" {' '.join(str(value).split())} "
        if self.kind == "remove":
            return True
        members = list(map(spell, value)) if isinstance(value, list) else []
        return self.old in members if self.kind == "drop" else self.new not in members


def values_at(path: tuple[str, ...], value: Any) -> list[Any]:
    """The values at `path`, where `*` is every row of a list."""
    if not path:
        return [value]
    if path[0] == "*" and isinstance(value, list):
        return [found for row in value for found in values_at(path[1:], row)]
    return values_at(path[1:], value.get(path[0], _ABSENT) if isinstance(value, dict) else _ABSENT)


def changes(before: Any, after: Any) -> list[Change]:
    """Each description of the edit that a rule may quote, the narrower before the wider."""
    if not isinstance(before, dict) or not isinstance(after, dict):
        return []
    return [each for each in dict.fromkeys(_between(before, after, ())) if _may_quote(each)]


def _may_quote(change: Change) -> bool:
    values = [json.loads(side) for side in (change.old, change.new) if side] or [None]
    return all(quotable(".".join(change.path), value) for value in values)


def _between(old: Any, new: Any, path: tuple[str, ...]) -> Iterator[Change]:
    if new is _ABSENT:
        yield Change("remove", path)
    elif isinstance(new, dict) and (isinstance(old, dict) or old is _ABSENT):
        old = {} if old is _ABSENT else old
        for name in sorted({*old, *new}, key=str):
            yield from _between(old.get(name, _ABSENT), new.get(name, _ABSENT), (*path, str(name)))
    elif isinstance(new, list) and (isinstance(old, list) or old is _ABSENT):
        yield from _between_lists(old if isinstance(old, list) else [], new, path)
    elif old is _ABSENT:
        yield Change("set", path, new=spell(new))
    elif spell(old) != spell(new):
        yield Change("replace", path, spell(old), spell(new))
        was, now = as_number(old), as_number(new)
        if was is not None and now is not None and was != now and abs(now) < 10**15:
            yield Change("at most" if was > now else "at least", path, new=spell(now))
        yield Change("set", path, new=spell(new))
        if isinstance(old, str) and isinstance(new, str):
            yield from _between_words(old.split(), new.split(), path)


def _between_lists(old: list[Any], new: list[Any], path: tuple[str, ...]) -> Iterator[Change]:
    if len(old) == len(new) and all(isinstance(each, dict) for each in old + new):
        # Rows, such as an invoice's lines, are edited in place.
        for old_row, new_row in zip(old, new, strict=True):
            yield from _between(old_row, new_row, (*path, "*"))
        return
    had, has = set(map(spell, old)), set(map(spell, new))
    yield from (Change("drop", path, old=member) for member in sorted(had - has))
    yield from (Change("append", path, new=member) for member in sorted(has - had))


def _between_words(old: list[str], new: list[str], path: tuple[str, ...]) -> Iterator[Change]:
    """The one run of words that was swapped for another, as `npm` in a command."""
    start, end, shorter = 0, 0, min(len(old), len(new))
    while start < shorter and old[start] == new[start]:
        start += 1
    while start + end < shorter and old[-1 - end] == new[-1 - end]:
        end += 1
    gone, came = old[start : len(old) - end], new[start : len(new) - end]
    if gone and came and (start or end):
        yield Change("reword", path, spell(" ".join(gone)), spell(" ".join(came)))

"""List the edits that people keep making to a call's arguments before they approve it."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from prefpolicy.learn.candidate import scope_of
from prefpolicy.learn.matches.arguments import quotable
from prefpolicy.learn.matches.table import ItemGroup, Rows, Table
from prefpolicy.policy.call_text import code, show, spell
from prefpolicy.policy.match import BOUNDS, Condition, Match, canonical_arguments, casefold
from prefpolicy.policy.match_values import as_number
from prefpolicy.policy.rule import MAX_TEXT
from prefpolicy.text.safe import listed

_ABSENT = object()
#: For each edit to a limit, the test that the values which it alters meet.
_LIMITS = {"at most": "above", "at least": "below"}
_NARROWEST_FIRST = ("replace", "remove", "drop", "append", *_LIMITS, "set", "reword")
#: Each edit is tried on every call. So a tool's commonest edits are kept: as many as these trials
#: allow, and at least that many.
_MAX_TRIALS, _MIN_EDITS = 100_000, 10


class ArgumentEdit(NamedTuple):
    """One way to describe an edit. `old` and `new` are spelled as JSON, or empty for any value."""

    kind: Literal["replace", "at most", "at least", "set", "remove", "append", "drop", "reword"]
    path: tuple[str, ...]
    old: str = ""
    new: str = ""

    def phrase(self) -> str:
        """The edit as an instruction."""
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
        """Whether a call with these arguments is one that the edit would alter."""
        return any(map(self._would_alter, _values_at(self.path, arguments)))

    def _would_alter(self, value: Any) -> bool:
        if self.kind == "set":
            return value is _ABSENT or spell(value) != self.new
        if value is _ABSENT:
            return self.kind == "append"
        if self.kind in _LIMITS:
            number = as_number(value)
            return number is not None and BOUNDS[_LIMITS[self.kind]](number, json.loads(self.new))
        if self.kind == "replace":
            return spell(value) == self.old
        if self.kind == "reword":
            return f" {json.loads(self.old)} " in f" {' '.join(str(value).split())} "
        if self.kind == "remove":
            return True
        members = list(map(spell, value)) if isinstance(value, list) else []
        return self.old in members if self.kind == "drop" else self.new not in members


@dataclass(frozen=True, eq=False)
class EditGroup(ItemGroup):
    """The calls that an edit would alter. It was made in those that agree."""

    #: That edit, and then those that always came with it.
    edits: tuple[ArgumentEdit, ...] = ()


def edit_groups(table: Table) -> Iterator[EditGroup]:
    """A group for each edit that was made twice, the narrowest first."""
    made = defaultdict(set)
    for row in sorted(table.corrected_to["edit"]):
        for edit in _edits_between(table.items[row].before, table.items[row].after):
            made[edit].add(row)
    repeated = [edit for edit, rows in made.items() if table.count(rows) > 1 and _may_quote(edit)]
    most = max(_MIN_EDITS, _MAX_TRIALS // len(table.items))
    commonest = set(sorted(repeated, key=lambda edit: -len(made[edit]))[:most])
    missed = {each: _missed(table, each, made[each]) for each in repeated if each in commonest}
    for edit in sorted(missed, key=lambda each: (_NARROWEST_FIRST.index(each.kind), each)):
        tool, edits = table.items[min(made[edit])].tool, [edit]
        # A call supports one rule, so edits that always come together share it.
        for other in missed:
            is_new = other.kind in ("append", "drop") or all(other.path != e.path for e in edits)
            goes_along = made[edit] <= made[other] and len(missed[other]) <= len(missed[edit])
            if (
                other != edit
                and is_new
                and goes_along
                and len(edit_sentence(tool, [*edits, other])) <= MAX_TEXT
            ):
                edits.append(other)
        agreeing = frozenset(made[edit])
        rows = agreeing | missed[edit]
        yield EditGroup(_match(tool, edit), "edit", rows, agreeing, edits=tuple(edits))


def _missed(table: Table, edit: ArgumentEdit, made: set[int]) -> Rows:
    """The approved calls that `edit` would alter, and in which it was not made."""
    tool, rows = casefold(table.items[0].tool), []
    for row, call in enumerate(table.items):
        if call.outcome in ("kept", "edit") and row not in made and casefold(call.tool) == tool:
            # A call that does not give its arguments may have needed any edit.
            is_due = edit.is_due(call.before) if isinstance(call.before, dict) else bool(tool)
            rows += [row] * is_due
    return table.within(scope_of(table.items_at(made)), frozenset(rows))


def _match(tool: str, edit: ArgumentEdit) -> Match:
    """The calls that `edit` would alter, as far as a match can tell them."""
    if edit.kind == "replace" and len(edit.path) == 1:
        return Match(tool=tool, arguments=canonical_arguments({edit.path[0]: json.loads(edit.old)}))
    if edit.kind in _LIMITS and all(
        name not in ("", "*") and "." not in name for name in edit.path
    ):
        limit = Condition(".".join(edit.path), _LIMITS[edit.kind], json.loads(edit.new))
        return Match(tool=tool, where=(limit,))
    return Match(tool=tool)


def edit_sentence(tool: str, edits: Sequence[ArgumentEdit]) -> str:
    calls = f"When calling {code(tool)}" if tool else "In tool calls"
    phrases = listed([edit.phrase() for edit in edits])
    return f"{calls}, {phrases}; people keep making this edit before they approve."


def _values_at(path: tuple[str, ...], value: Any) -> list[Any]:
    """The values at `path`, where `*` is every row of a list."""
    if not path:
        return [value]
    if path[0] == "*" and isinstance(value, list):
        return [found for row in value for found in _values_at(path[1:], row)]
    return _values_at(path[1:], value.get(path[0], _ABSENT) if isinstance(value, dict) else _ABSENT)


def _edits_between(before: Any, after: Any) -> list[ArgumentEdit]:
    """Each description of the edit, the narrower before the wider."""
    if not isinstance(before, dict) or not isinstance(after, dict):
        return []
    return list(dict.fromkeys(_between(before, after, ())))


def _may_quote(edit: ArgumentEdit) -> bool:
    values = [json.loads(side) for side in (edit.old, edit.new) if side] or [None]
    return all(quotable(".".join(edit.path), value) for value in values)


def _between(old: Any, new: Any, path: tuple[str, ...]) -> Iterator[ArgumentEdit]:
    if new is _ABSENT:
        yield ArgumentEdit("remove", path)
    elif isinstance(new, dict) and (isinstance(old, dict) or old is _ABSENT):
        old = {} if old is _ABSENT else old
        for name in sorted({*old, *new}, key=str):
            yield from _between(old.get(name, _ABSENT), new.get(name, _ABSENT), (*path, str(name)))
    elif isinstance(new, list) and (isinstance(old, list) or old is _ABSENT):
        yield from _between_lists(old if isinstance(old, list) else [], new, path)
    elif old is _ABSENT:
        yield ArgumentEdit("set", path, new=spell(new))
    elif spell(old) != spell(new):
        yield ArgumentEdit("replace", path, spell(old), spell(new))
        was, now = as_number(old), as_number(new)
        if was is not None and now is not None and was != now and abs(now) < 10**15:
            yield ArgumentEdit("at most" if was > now else "at least", path, new=spell(now))
        yield ArgumentEdit("set", path, new=spell(new))
        if isinstance(old, str) and isinstance(new, str):
            yield from _between_words(old.split(), new.split(), path)


def _between_lists(old: list[Any], new: list[Any], path: tuple[str, ...]) -> Iterator[ArgumentEdit]:
    if len(old) == len(new) and all(isinstance(each, dict) for each in old + new):
        # Rows, such as an invoice's lines, are edited in place.
        for old_row, new_row in zip(old, new, strict=True):
            yield from _between(old_row, new_row, (*path, "*"))
        return
    had, has = set(map(spell, old)), set(map(spell, new))
    yield from (ArgumentEdit("drop", path, old=member) for member in sorted(had - has))
    yield from (ArgumentEdit("append", path, new=member) for member in sorted(has - had))


def _between_words(old: list[str], new: list[str], path: tuple[str, ...]) -> Iterator[ArgumentEdit]:
    """The one run of words that was swapped for another, as `npm` in a command."""
    start, end, shorter = 0, 0, min(len(old), len(new))
    while start < shorter and old[start] == new[start]:
        start += 1
    while start + end < shorter and old[-1 - end] == new[-1 - end]:
        end += 1
    gone, came = old[start : len(old) - end], new[start : len(new) - end]
    if gone and came and (start or end):
        yield ArgumentEdit("reword", path, spell(" ".join(gone)), spell(" ".join(came)))

"""The calls that speak against an argument change, found without trying it on all of them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from prefpolicy.evidence.item import Item
from prefpolicy.mine.calls.changes import Change, values_at
from prefpolicy.mine.calls.groups import spell
from prefpolicy.mine.threshold import MAX_EXAMPLES, ExceptionCount


class Unchanged:
    """One tool's approved and edited calls."""

    def __init__(self, calls: Sequence[Item]) -> None:
        self._calls = [call for call in calls if isinstance(call.before, dict)]
        self._weight = _weight(self._calls)
        # A call that does not give its arguments may have been due for any change.
        unknown = [call for call in calls if not isinstance(call.before, dict)]
        self._unknown = ExceptionCount(_weight(unknown), tuple(unknown[:MAX_EXAMPLES]))
        self._holders: dict[tuple[str, ...], dict[str, list[Item]]] = {}
        self._ids = {call.id for call in self._calls}

    def against(self, change: Change, made: Sequence[Item]) -> ExceptionCount:
        """The calls that `change` would alter, apart from those in which it was `made`."""
        done = {call.id for call in made}
        if change.kind in ("set", "append"):
            # These alter nearly every call, so it is the others that are counted.
            others = {call.id: call for call in made if call.id in self._ids}
            holding = self._holding(change.path, change.new)
            others |= {call.id: call for call in holding if not change.is_due(call.before)}
            due: Iterable[Item] = (call for call in self._calls if call.id not in others)
            weight = self._weight - _weight(others.values())
        else:
            calls = self._shortlist(change)
            due = [call for call in calls if call.id not in done and change.is_due(call.before)]
            weight = _weight(due)
        return ExceptionCount(weight, tuple(islice(due, MAX_EXAMPLES))).plus(self._unknown)

    def _shortlist(self, change: Change) -> Sequence[Item]:
        if change.kind == "remove":
            return self._calls
        keys = json.loads(change.old).split() if change.kind == "reword" else [change.old]
        return min((self._holding(change.path, key) for key in keys), key=len)

    def _holding(self, path: tuple[str, ...], key: str) -> list[Item]:
        if path not in self._holders:
            self._holders[path] = defaultdict(list)
            for call in self._calls:
                for each in set(_keys(values_at(path, call.before))):
                    self._holders[path][each].append(call)
        return self._holders[path][key]


def _keys(values: list[Any]) -> Iterator[str]:
    """Each value, with its members or its words."""
    for value in values:
        yield spell(value)
        if isinstance(value, list):
            yield from map(spell, value)
        elif isinstance(value, str):
            yield from value.split()


def _weight(calls: Iterable[Item]) -> int:
    return sum(call.weight for call in calls)

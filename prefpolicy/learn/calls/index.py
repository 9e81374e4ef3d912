"""Find the calls that fit a match without trying it on all of them."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from prefpolicy.learn.calls.patterns import arguments_of, nested_values
from prefpolicy.policy.call_text import spell
from prefpolicy.policy.match import Match, fold
from prefpolicy.store.item import Item, total_weight


class CallIndex:
    def __init__(self, calls: Sequence[Item]) -> None:
        self.calls = calls

    def matching(self, match: Match) -> list[Item]:
        """The calls that `match` applies to, in their order."""
        shortest = min(self._shortlists(match), key=len)
        places = sorted(shortest)
        return [call for place in places if match.applies_to(call := self.calls[place])]

    def count_with(self, name: str, value: Any) -> int:
        return len(self._places.get(("argument", name, _key(value)), ()))

    @cached_property
    def described_weight(self) -> int:
        """How many calls say what they were."""
        return total_weight(call for call in self.calls if is_described(call))

    @cached_property
    def without_arguments(self) -> list[Item]:
        return [call for call in self.calls if call.before is None]

    def _shortlists(self, match: Match) -> Iterator[Sequence[int]]:
        """Lists of places, each of which holds every call that fits."""
        yield range(len(self.calls))
        subject = fold(match.subject)
        keys: list[tuple[str, ...]] = [
            ("word", w) for w in subject.split(" ") if w and "*" not in w
        ]
        keys += [("sender", fold(match.sender))] if match.sender else []
        keys += [("kind", fold(match.kind))] if match.kind else []
        for name, value in json.loads(match.arguments or "{}").items():
            keys.append(("argument", name, _key(value)))
        keys += [("nested", path, _key(v)) for path, test, v in match.where if test == "is"]
        lists = [self._places.get(key, ()) for key in keys]
        yield from lists
        if start := subject.partition("*")[0]:
            first, last = (
                bisect_left(self._subjects, (start + end,)) for end in ("", "\U0010ffff")
            )
            if all(last - first < len(places) for places in lists):
                yield [place for _, place in self._subjects[first:last]]

    @cached_property
    def _subjects(self) -> list[tuple[str, int]]:
        return sorted((fold(call.subject), place) for place, call in enumerate(self.calls))

    @cached_property
    def _places(self) -> dict[tuple[str, ...], list[int]]:
        places: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for place, call in enumerate(self.calls):
            places["sender", fold(call.sender)].append(place)
            places["kind", fold(call.kind)].append(place)
            for word in set(fold(call.subject).split(" ")):
                places["word", word].append(place)
            for name, value in arguments_of(call).items():
                places["argument", name, _key(value)].append(place)
            for path, _, value in nested_values(call):
                places["nested", path, _key(value)].append(place)
        return places


def _key(value: Any) -> str:
    """Equal for 5 and "5", as they are to a match."""
    return spell(value).strip('"')


def is_described(call: Item) -> bool:
    return bool(call.subject or arguments_of(call))

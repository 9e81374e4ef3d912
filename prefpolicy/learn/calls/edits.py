"""Find the argument changes that people keep making before they approve a call."""

import json
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, islice
from typing import Any

from prefpolicy.learn.calls.changes import LIMITS, Change, changes, values_at
from prefpolicy.learn.calls.groups import by_tool, cover, judge_calls, quotable, within
from prefpolicy.learn.candidate import Candidate, scope_of
from prefpolicy.learn.threshold import MAX_EXAMPLES, ExceptionCount
from prefpolicy.policy.call_text import code, spell
from prefpolicy.policy.match import Condition, Match, canonical_arguments, fold
from prefpolicy.policy.match_values import as_number
from prefpolicy.policy.rule import MAX_TEXT, Rule, make_id
from prefpolicy.store.item import Evidence, Item, count_units, total_weight
from prefpolicy.text.safe import listed

_NARROWEST_FIRST = ("replace", "remove", "drop", "append", *LIMITS, "set", "reword")


def mine_edits(evidence: Evidence) -> Iterator[Candidate]:
    approved = by_tool(
        item
        for item in evidence.uncorrected
        if item.outcome == "kept" and (item.tool or isinstance(item.before, dict))
    )
    for tool, edits in by_tool(i for i in evidence.corrected if i.outcome == "edit").items():
        if quotable("", tool):
            yield from _Edits(edits, approved.get(tool, [])).candidates()


class _Edits:
    """The edited and the approved calls of one tool."""

    def __init__(self, edits: list[Item], approved: list[Item]) -> None:
        self.changes = {item.id: changes(item.before, item.after) for item in edits}
        self.made: dict[Change, list[Item]] = defaultdict(list)
        for item in edits:
            for change in self.changes[item.id]:
                self.made[change].append(item)
        self.exceptions_in = cache(lambda scope: _Exceptions(within(scope, approved + edits)))

    def candidates(self) -> Iterator[Candidate]:
        order = sorted(self.made, key=lambda change: (_NARROWEST_FIRST.index(change.kind), change))
        return cover({change: self.made[change] for change in order}, self._judge)

    def _judge(self, change: Change, support: list[Item]) -> Candidate | None:
        if count_units(support) < 2:
            return None
        tool, scope = support[0].tool, scope_of(support)
        made, exceptions = [change], self.exceptions_in(scope)
        against = exceptions.against(change, self.made[change])
        # An edit supports one rule, so changes that always come together share it.
        for other in self._companions(change, support):
            fits = len(_sentence(tool, [*made, other])) <= MAX_TEXT
            if fits and exceptions.against(other, self.made[other]).units <= against.units:
                made.append(other)
        text = _sentence(tool, made)
        if len(text) > MAX_TEXT:
            return None
        rule = Rule(
            id=make_id(f"{tool} {change.phrase()}", "edit", fold(tool), change),
            text=text,
            scope=scope,
            basis="observed",
            action="edit",
            match=_match(tool, change),
        )
        return judge_calls(rule, support, against)

    def _companions(self, change: Change, support: list[Item]) -> Iterator[Change]:
        described = {change.path}
        shared = set.intersection(*(set(self.changes[item.id]) for item in support)) - {change}
        for other in self.changes[support[0].id]:
            if other in shared and (
                other.path not in described or other.kind in ("append", "drop")
            ):
                described.add(other.path)
                yield other


def _match(tool: str, change: Change) -> Match:
    """The calls that `change` would alter, as far as a match can tell them."""
    if change.kind == "replace" and len(change.path) == 1:
        exact = canonical_arguments({change.path[0]: json.loads(change.old)})
        return Match(tool=tool, arguments=exact)
    if change.kind in LIMITS and all(
        name not in ("", "*") and "." not in name for name in change.path
    ):
        limit = Condition(".".join(change.path), LIMITS[change.kind], json.loads(change.new))
        return Match(tool=tool, where=(limit,))
    return Match(tool=tool)


def _sentence(tool: str, made: list[Change]) -> str:
    calls = f"When calling {code(tool)}" if tool else "In tool calls"
    phrases = listed([change.phrase() for change in made])
    return f"{calls}, {phrases}; people keep making this edit before they approve."


class _Exceptions:
    """Finds the calls that speak against a change, without trying it on all of them."""

    def __init__(self, calls: Sequence[Item]) -> None:
        self._calls = [call for call in calls if isinstance(call.before, dict)]
        self._weight = total_weight(self._calls)
        # A call that does not give its arguments may have needed any change.
        unknown = [call for call in calls if not isinstance(call.before, dict)]
        self._unknown = ExceptionCount(total_weight(unknown), tuple(unknown[:MAX_EXAMPLES]))
        self._holders: dict[tuple[str, ...], dict[str, list[Item]]] = {}
        self._ranked = cache(self._rank)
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
            weight = self._weight - total_weight(others.values())
        elif change.kind in LIMITS:
            # Each edited amount suggests a limit of its own, so these are counted by position.
            sign = 1 if change.kind == "at most" else -1
            numbers, calls_in_order, weights = self._ranked(change.path, sign)
            cut = bisect_right(numbers, sign * json.loads(change.new))
            beyond = map(calls_in_order.__getitem__, range(cut, len(numbers)))
            due = (call for call in beyond if call.id not in done)
            own = (call for call in made if call.id in self._ids and change.is_due(call.before))
            weight = weights[-1] - weights[cut] - total_weight(own)
        else:
            calls = self._shortlist(change)
            due = [call for call in calls if call.id not in done and change.is_due(call.before)]
            weight = total_weight(due)
        return ExceptionCount(weight, tuple(islice(due, MAX_EXAMPLES))).plus(self._unknown)

    def _shortlist(self, change: Change) -> Sequence[Item]:
        if change.kind == "remove":
            return self._calls
        keys = json.loads(change.old).split() if change.kind == "reword" else [change.old]
        return min((self._holding(change.path, key) for key in keys), key=len)

    def _rank(self, path: tuple[str, ...], sign: int) -> tuple[list[float], list[Item], list[int]]:
        """The calls by their greatest number at `path` times `sign`, and their running weight."""
        greatest = {}
        for place, call in enumerate(self._calls):
            found = map(as_number, values_at(path, call.before))
            if numbers := [sign * each for each in found if each is not None]:
                greatest[place] = max(numbers)
        calls = [self._calls[place] for place in sorted(greatest, key=greatest.__getitem__)]
        weights = list(accumulate((call.weight for call in calls), initial=0))
        return sorted(greatest.values()), calls, weights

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

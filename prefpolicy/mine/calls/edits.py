"""Find the argument changes that people keep making before they approve a call."""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from prefpolicy.evidence.item import Evidence, Item, count_units
from prefpolicy.mine.calls.changes import Change, changes
from prefpolicy.mine.calls.groups import by_tool, code, cover, judge_calls, listed, quotable, within
from prefpolicy.mine.calls.unchanged import Unchanged
from prefpolicy.mine.candidate import Candidate, scope_of
from prefpolicy.mine.threshold import ExceptionCount
from prefpolicy.policy.match import Match, canonical_arguments, fold
from prefpolicy.policy.rule import MAX_TEXT, Rule, make_id

_NARROWEST_FIRST = ("replace", "remove", "drop", "append", "set", "reword")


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
        self.unchanged = cache(lambda scope: Unchanged(within(scope, approved + edits)))

    def candidates(self) -> Iterator[Candidate]:
        order = sorted(self.made, key=lambda change: (_NARROWEST_FIRST.index(change.kind), change))
        return cover({change: self.made[change] for change in order}, self._judge)

    def _judge(self, change: Change, support: list[Item]) -> Candidate | None:
        if count_units(support) < 2:
            return None
        tool, scope = support[0].tool, scope_of(support)
        made = [change]
        against = self._exceptions(change, scope)
        # An edit supports one rule, so changes that always come together share it.
        for other in self._companions(change, support):
            fits = len(_sentence(tool, [*made, other])) <= MAX_TEXT
            if fits and self._exceptions(other, scope).units <= against.units:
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
            match=Match(tool=tool, arguments=_condition(change)),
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

    def _exceptions(self, change: Change, scope: str) -> ExceptionCount:
        """Calls that were let through as they were, or changed another way."""
        return self.unchanged(scope).against(change, self.made[change])


def _condition(change: Change) -> str:
    """The argument that a call must have. A match can name only those at the top level."""
    if change.kind != "replace" or len(change.path) > 1:
        return ""
    return canonical_arguments({change.path[0]: json.loads(change.old)})


def _sentence(tool: str, made: list[Change]) -> str:
    calls = f"When calling {code(tool)}" if tool else "In tool calls"
    phrases = listed([change.phrase() for change in made])
    return f"{calls}, {phrases}; people keep making this edit before they approve."

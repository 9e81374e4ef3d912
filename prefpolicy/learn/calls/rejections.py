"""Find the actions that people keep rejecting, and state each as narrowly as they rejected it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from prefpolicy.learn.calls.bounds import find_conditions
from prefpolicy.learn.calls.groups import by_tool, cover, judge_calls, quotable, within
from prefpolicy.learn.calls.index import CallIndex, is_described
from prefpolicy.learn.calls.outdated import latest_streak
from prefpolicy.learn.calls.patterns import arguments_of, is_general, patterns, shared_arguments
from prefpolicy.learn.calls.reasons import mentions, mostly, objects_to, reasons_of, typical_reason
from prefpolicy.learn.calls.stated import INCLUSIVE, stated_conditions, with_stated_bound
from prefpolicy.learn.candidate import THRESHOLD, Candidate, scope_of
from prefpolicy.learn.threshold import ExceptionCount
from prefpolicy.policy.call_text import prohibition, spell
from prefpolicy.policy.match import Condition, Match, canonical_arguments, fold
from prefpolicy.policy.rule import MAX_TEXT, Rule, make_id
from prefpolicy.store.item import Evidence, Item, count_units, total_weight

#: Arguments that say whom or what a call affects, or that override a safeguard.
_TARGET = re.compile(
    r"(?i)(?:^|_)(?:to|cc|bcc|recipients?|channel|env|environment|branch|table|database|path|url"
    r"|host|bucket|cluster|namespace|audience|force|command)$"
)
#: Tools that only show the person a plan, a question or a result. Refusing one is an answer to
#: what it showed, and no objection to the tool. Their names are in lower case, without `_` or `-`.
_ASKS_THE_PERSON = re.compile(
    r"(?:enter|exit)planmode|plan(?:enter|exit|moderespond)|(?:create|update)plan|switchmode"
    r"|(?:ask(?:user|followup)?)?questions?|askuser|requestuserinput|attemptcompletion"
    r"|todowrite|writetodos|updatetodolist"
)
#: A whole tool is ruled out only when rejections outnumber approvals this many times.
_WHOLE_TOOL_ODDS = 3


def mine_rejections(evidence: Evidence) -> Iterator[Candidate]:
    rejected = by_tool(item for item in evidence.corrected if item.outcome == "reject")
    if not rejected:
        return
    allowed = by_tool(
        item
        for item in (*evidence.uncorrected, *evidence.corrected)
        if item.outcome in ("kept", "restored", "edit")
    )
    for tool, items in rejected.items():
        if quotable("", tool) and not _ASKS_THE_PERSON.fullmatch(re.sub("[_-]", "", tool)):
            # A pattern without a tool would apply to every tool's calls.
            others = allowed.get(tool, []) if tool else [i for g in allowed.values() for i in g]
            yield from _Rejections(items, others).candidates()


class _Rejections:
    """The rejected and the allowed calls of one tool."""

    def __init__(self, rejected: list[Item], allowed: list[Item]) -> None:
        self.rejected, self.allowed = rejected, allowed
        self._rejections, self._approvals = CallIndex(rejected), CallIndex(allowed)
        self.tool = min(item.tool for item in rejected)
        self.sources = {item.source for item in rejected + allowed}

    def candidates(self) -> Iterator[Candidate]:
        groups = defaultdict(list)
        for item in self.rejected:
            for pattern in patterns(item):
                groups[pattern.folded()].append(item)
        order = sorted((key for key in groups if len(groups[key]) > 1), key=_narrowest_first)
        choices = {key: groups[key] for key in order}
        if self.tool:
            for condition in self._conditions():
                match = Match(tool=self.tool, where=(condition,))
                choices[match] = self._rejections.matching(match)
            choices[Match(tool=self.tool)] = self.rejected
        return cover(choices, self._judge)

    def _conditions(self) -> Iterator[Condition]:
        """At most one of each test for an argument. A stated bound comes before a guessed one."""
        seen = set()
        for found in find_conditions(self.rejected, self.allowed):
            seen.add(found[:2])
            reasons = reasons_of([call for call in self.rejected if found.holds(call.before)])
            yield with_stated_bound(found, reasons, self.rejected, self.allowed)
        for stated in stated_conditions(self.rejected, self.allowed):
            if stated[:2] not in seen:
                seen.add(stated[:2])
                yield stated

    def _judge(self, pattern: Match, support: list[Item]) -> Candidate | None:
        if count_units(support) < 2:
            return None
        if pattern == Match(tool=self.tool):
            return self._whole_tool(support)
        if pattern.where and pattern.where[0].test != "is":
            # The limit moves as evidence grows, and must not take the id with it.
            where = pattern.where[0]
            sides = (side for side, test in INCLUSIVE.items() if where.test in (side, test))
            named = next((Condition(where.path, side, "a limit") for side in sides), where)
            return self._candidate(replace(pattern, where=(named,)).folded(), pattern, support)
        # Grouping ignores case, but a rule keeps the spelling that the agent used.
        match = next(each for each in patterns(support[0]) if each.folded() == pattern)
        if match.arguments:
            match = replace(match, arguments=self._distinctive_arguments(match, support))
        if match.kind:
            lone = "" if self.allowed else "rejections alone cannot justify a rule for a whole kind"
            return self._candidate(pattern, match, support, lone)
        is_cause = self._is_the_cause(match, support)
        return self._candidate(pattern, match, support) if is_cause else None

    def _distinctive_arguments(self, match: Match, support: list[Item]) -> str:
        """What the rejections share and most approvals lack, as much as a sentence can hold."""
        shared = shared_arguments(support)
        distinctive = {
            name: value
            for name, value in shared.items()
            if quotable(name, value) and not self._is_usual(name, value)
        }
        chosen: dict[str, Any] = {} if distinctive else json.loads(match.arguments)
        for name in sorted(distinctive, key=lambda name: (not _TARGET.search(name), name)):
            wider = canonical_arguments(chosen | {name: distinctive[name]})
            if not chosen or len(prohibition(replace(match, arguments=wider))) < MAX_TEXT - 50:
                chosen[name] = distinctive[name]
        # Values that are each approved often may still be rejected together.
        both = {name: value for name, value in shared.items() if quotable(name, value)}
        return canonical_arguments(chosen if distinctive else both or chosen)

    def _is_usual(self, name: str, value: Any) -> bool:
        return 2 * self._approvals.count_with(name, value) > len(self.allowed)

    def _is_the_cause(self, match: Match, support: list[Item]) -> bool:
        """Whether the pattern is what people object to, and not just something the calls share."""
        reasons = reasons_of(support)
        if match.subject and is_general(self.tool):
            said = [objects_to(reason, match.subject) for reason in reasons]
            return not reasons or mostly(said) or self._contrasts(match, support)
        if match.where:
            said = [mentions(reason, str(match.where[0].value)) for reason in reasons]
            return mostly(said) or self._contrasts(match, support)
        if not match.arguments or self._contrasts(match, support):
            return True
        given = json.loads(match.arguments)
        if len({spell(item.before) for item in support}) == 1 and given == support[0].before:
            return True
        if mostly([mentions(reason, match.arguments) for reason in reasons]):
            return True
        if len(support) < len(self.rejected) / 4:
            return False  # Among many rejections, a few share a value by chance.
        varying = " ".join({name for i in support for name in arguments_of(i)} - set(given))
        return any(map(_TARGET.search, given)) and not mostly(
            [mentions(reason, varying) for reason in reasons]
        )

    def _contrasts(self, match: Match, support: list[Item]) -> bool:
        """Whether approvals show that calls outside the pattern fare better than those in it."""
        approved = self._approvals.matching(match)
        inside = total_weight(approved)
        outside = self._approvals.described_weight - total_weight(
            item for item in approved if is_described(item)
        )
        if not outside:
            return False
        others = len(self.rejected) - len(self._rejections.matching(match))
        return outside * len(support) > 2 * others * (len(support) + inside) or (
            outside > others and len(support) >= THRESHOLD
        )

    def _whole_tool(self, support: list[Item]) -> Candidate | None:
        if is_general(self.tool):
            return None
        reasons, doubt = reasons_of(support), ""
        approvals = total_weight(within(scope_of(support), self.allowed))
        if all(item.kind == "recurrence" for item in support):
            doubt = "recurrences do not say what the call was; add the approvals export"
        elif count_units(support) < _WHOLE_TOOL_ODDS * approvals:
            doubt = "other calls were approved, and no argument tells them apart"
        elif reasons and not mostly([objects_to(reason, self.tool) for reason in reasons]):
            doubt = "the reasons given are not about the tool as a whole"
        elif not reasons and self._share_a_value(support):
            doubt = "the calls share an argument, which may be what people reject"
        whole = Match(tool=self.tool)
        return self._candidate(whole.folded(), whole, support, doubt)

    def _share_a_value(self, support: list[Item]) -> bool:
        return any(isinstance(value, str) for value in shared_arguments(support).values())

    def _candidate(
        self, pattern: Match, match: Match, support: list[Item], doubt: str = ""
    ) -> Candidate | None:
        """The id comes from `pattern`, which stays while further evidence refines `match`."""
        sources = {item.source for item in support}
        if self.tool and len(sources) == 1 and len(self.sources) > 1:
            # Several tools offer an action of this name, and only one is meant.
            match = replace(match, source=sources.pop())
        scope, text = scope_of(support), f"{prohibition(match)}; people keep rejecting it"
        if len(text) >= MAX_TEXT:
            return None
        reason = typical_reason(reasons_of(support), MAX_TEXT - len(text) - len(' ("").'))
        label = re.sub(
            "^Do not (call |run )?(commands that start with )?|set to ", "", prohibition(pattern)
        )
        rule = Rule(
            id=make_id(f"no {label}", "reject", pattern.as_dict()),
            text=f'{text} ("{reason}").' if reason else f"{text}.",
            scope=scope,
            basis="observed",
            action="reject",
            match=match,
        )
        approved = within(scope, self._might_fit(match))
        if streak := latest_streak(support, approved):
            if streak.approved:
                doubt = f"outdated: approved since {min(item.ts for item in streak.items)[:10]}"
            else:
                support, approved = streak.items, []
        against = ExceptionCount(total_weight(approved), tuple(approved))
        return judge_calls(rule, support, against, doubt)

    def _might_fit(self, match: Match) -> list[Item]:
        """An approval that does not give its arguments may have had the very same."""
        unknown = self._approvals.without_arguments if match.arguments or match.where else []
        unknown = [item for item in unknown if fold(item.tool) == fold(match.tool)]
        return self._approvals.matching(match) + unknown


def _narrowest_first(match: Match) -> tuple[object, ...]:
    """Of a whole object and one value in it, the value is the plainer rule."""
    shape, given = match.subject, json.loads(match.arguments or "{}")
    names = [*given, *(each.path.replace(".", "_") for each in match.where)]
    target = any(map(_TARGET.search, names))
    is_object = any(isinstance(value, dict) for value in given.values())
    kind = bool(match.kind)
    return kind, not match.sender, "*" in shape, -len(shape), is_object, not target, repr(match)

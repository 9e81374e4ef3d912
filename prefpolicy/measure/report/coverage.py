"""The time that the evidence covers, in all and for each rule, and the weeks of a report.

Without it, "no correction since" could not be told from "no export since".
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from prefpolicy.learn.remarks.grouping import is_guidance
from prefpolicy.measure.report.evidence import RuleEvidence, has_exact_match
from prefpolicy.measure.report.periods import FAR_FUTURE, time_of
from prefpolicy.policy.rule import TRIAGE
from prefpolicy.store.item import Item

WEEK = 7
MOST_WEEKS = 52


@dataclass(frozen=True)
class ChatMessages:
    """The stored conversations, by who has read them."""

    #: The first and the last message of each conversation. All are searched for corrections.
    read_offline: Sequence[Item]
    read_by_model: Sequence[Item]
    unread: Sequence[Item]
    #: Whether a model is set, which will read the unread messages.
    has_model: bool

    def of_rule(self, evidence: RuleEvidence) -> tuple[list[Item] | None, int]:
        """The messages that could show the rule's corrections, and how many more are unread.

        If a model found the rule's corrections, only the messages that a model has read count.
        """
        rule, found, covers = evidence.rule, evidence.corrections, evidence.past_rule.covers
        if rule.match and rule.action:
            return None, 0
        needs_model = bool(rule.worded_by) or any(item.excerpt for item in found)
        waiting = self.unread if needs_model or self.has_model else ()
        unread = sum(time_of(item) > evidence.since and covers(item.project) for item in waiting)
        read = self.read_by_model if needs_model else self.read_offline
        read = [each for each in read if time_of(each) and covers(each.project)]
        is_chat = any(item.is_chat for item in found) if found else is_guidance(rule)
        return (read if is_chat and (read or needs_model) else None), unread


class TimeSpan(NamedTuple):
    """Two times, as `time_of` gives them. Both are empty when there is no dated item."""

    first: str = ""
    last: str = ""

    @classmethod
    def of(cls, moments: Iterable[str]) -> "TimeSpan":
        dated = list(filter(None, moments))
        return cls(min(dated, default=""), max(dated, default=""))

    @property
    def days(self) -> float:
        if not self.first or self.last <= self.first:
            return 0.0
        first, last = (datetime.fromisoformat(each[:19]) for each in self)
        return (last - first) / timedelta(days=1)


class CoveredTime(NamedTuple):
    """From the first of some rows to the last, less the gaps between them."""

    first: str
    last: str
    #: Each stretch without a row, such as a holiday or a missing export, less its first week.
    gaps: Sequence[TimeSpan]

    @classmethod
    def of(cls, moments: Collection[str]) -> "CoveredTime":
        """`moments` needs only the first, the last and one of each day."""
        days = map(date.fromisoformat, sorted({each[:10] for each in moments}))
        gaps = [
            TimeSpan(f"{day + timedelta(WEEK)}T00:00:00", f"{following}T00:00:00")
            for day, following in pairwise(days)
            if (following - day).days > WEEK
        ]
        return cls(*TimeSpan.of(moments), gaps)

    def days(self, start: str, end: str) -> float:
        """How many of the days between two moments it covers."""
        start, end = max(start, self.first), min(end, self.last)
        missing = (TimeSpan(max(start, gap.first), min(end, gap.last)).days for gap in self.gaps)
        return TimeSpan(start, end).days - sum(missing)


class RuleCoverage(NamedTuple):
    """When the evidence could have shown something about one rule."""

    #: The time covered by items from the rule's sources.
    extent: CoveredTime
    #: The last such item before the rule took effect.
    last_before: str
    #: The time covered by uncorrected items, without which there are no totals.
    untouched: CoveredTime
    #: Messages of the conversations that were read. None if the rule is not about chat.
    messages: Sequence[Item] | None
    #: How many messages since the rule took effect wait for a model.
    unread: int
    #: The people who have been active in those sources since the rule took effect.
    people: frozenset[str]


class _ItemKind(NamedTuple):
    source: str
    project: str
    is_call: bool
    is_untouched: bool
    person: str


class Coverage:
    def __init__(self, items: Sequence[Item], activity: Iterable[str], chat: ChatMessages) -> None:
        self._chat = chat
        moments: dict[_ItemKind, list[str]] = defaultdict(list)
        for item in items:
            if when := time_of(item):
                is_call = bool(item.tool) and not item.sender
                untouched = item.outcome in ("seen", "kept")
                stream = _ItemKind(item.source, item.project, is_call, untouched, item.person)
                moments[stream].append(when)
        self._moments = {key: sorted(times) for key, times in moments.items()}
        self._daily = {key: _one_a_day(times) for key, times in self._moments.items()}
        # Chat that held no correction leaves no item, only the time at which a person was active.
        hours = {item.ts[:13] for item in items if item.person}
        self._active = [ts[:19] for ts in activity if ts[:13] not in hours and ts < FAR_FUTURE]
        ends = [times[end] for times in self._moments.values() for end in (0, -1)]
        self.span = TimeSpan.of([*ends, *self._active])

    def of_rule(self, evidence: RuleEvidence) -> RuleCoverage:
        """Only the rule's own sources count, since chat shows nothing about a rule for mail."""
        sources, since = {item.source for item in evidence.items}, evidence.since
        messages, unread = self._chat.of_rule(evidence)
        rows = [] if has_exact_match(evidence.rule) else list(self._active)
        rows += map(time_of, messages or ())
        for_mail = evidence.rule.action in TRIAGE and not evidence.rule.match.tool
        before, untouched = [when for when in rows if when <= since], []
        people = {each.person for each in messages or () if time_of(each) > since}
        for stream, times in self._moments.items():
            source, project, is_call, is_untouched, person = stream
            related = not source or not sources or not sources.isdisjoint(("", source))
            if related and not (is_call and for_mail) and evidence.past_rule.covers(project):
                rows += self._daily[stream]
                before += times[: bisect_right(times, since)][-1:]
                untouched += self._daily[stream] if is_untouched else []
                if person and times[-1] > since:
                    people.add(person)
        last_before = max(before, default="")
        return RuleCoverage(
            CoveredTime.of(rows),
            last_before,
            CoveredTime.of(untouched),
            messages,
            unread,
            frozenset(people),
        )


def _one_a_day(times: Sequence[str]) -> list[str]:
    """The first of the sorted `times`, and the last of each day."""
    return [times[0], *{when[:10]: when for when in times}.values()]


@dataclass(frozen=True)
class Calendar:
    """The weeks that a report draws: up to a year, ending with the evidence."""

    mondays: tuple[date, ...] = ()

    @classmethod
    def over(cls, span: TimeSpan) -> "Calendar":
        if not span.first:
            return cls()
        first, last = (_monday(date.fromisoformat(each[:10])) for each in span)
        count = min((last - first).days // WEEK + 1, MOST_WEEKS)
        return cls(tuple(last - timedelta(weeks=back) for back in reversed(range(count))))

    def position(self, when: str) -> float:
        """How many weeks after the first Monday a day is. It may lie outside the calendar."""
        return (date.fromisoformat(when[:10]) - self.mondays[0]).days / WEEK

    def count(self, items: Iterable[Item]) -> tuple[int, ...]:
        """The distinct corrections in each week."""
        if not self.mondays:
            return ()
        units: list[set[str]] = [set() for _ in self.mondays]
        for item in items:
            if time_of(item) and 0 <= (week := self.position(item.ts)) < len(units):
                units[int(week)].add(item.unit or item.id)
        return tuple(map(len, units))


def _monday(day: date) -> date:
    return day - timedelta(days=day.weekday())

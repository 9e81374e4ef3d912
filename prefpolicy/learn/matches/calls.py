"""List the groups of rejected calls that a rule could be about."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import dropwhile, takewhile

from prefpolicy.learn.matches.arguments import (
    Argument,
    arguments_of,
    quotable,
    values_of,
    with_value,
)
from prefpolicy.learn.matches.limits import find_limits
from prefpolicy.learn.matches.reasons import mentions, mostly, objects_to, reasons_of
from prefpolicy.learn.matches.splits import given_up_since
from prefpolicy.learn.matches.stated import stated_bounds, with_stated_bound
from prefpolicy.learn.matches.table import Feature, ItemGroup, Rows, Table, sample
from prefpolicy.policy.call_text import FILE_VERBS, SHELLS, prohibition, spell
from prefpolicy.policy.match import Condition, Match, casefold
from prefpolicy.policy.rule import ABOUT_CALLS, MAX_TEXT
from prefpolicy.store.item import Evidence, Item
from prefpolicy.words.chat.corrections import has_pointer

#: Arguments that say whom or what a call affects, or that override a safeguard.
_TARGET = re.compile(
    r"(?i)(?:^|[_.])(?:to|cc|bcc|recipients?|channel|env|environment|branch|table|database|path"
    r"|url|host|bucket|cluster|namespace|audience|force|command)$"
)
#: Tools that only show the person a plan, a question or a result. Refusing one is an answer to
#: what it showed, and no objection to the tool. Their names are in lower case, without `_` or `-`.
_ASKS_THE_PERSON = re.compile(
    r"(?:enter|exit)planmode|plan(?:enter|exit|moderespond)|(?:create|update)plan|switchmode"
    r"|(?:ask(?:user|followup)?)?questions?|askuser|requestuserinput|attemptcompletion"
    r"|todowrite|writetodos|updatetodolist"
)
#: The kinds that readers give to rejections, and which say nothing about the action.
_NOT_KINDS = ("", "refusal", "recurrence")
#: Alone, these programs do too many things to be what a person objects to.
_MULTI_PURPOSE = ("git", "python", "python3", "node", "bash", "sh", "cat", "echo", "make")
#: A pattern has at most this many of a command's first words.
_MAX_WORDS = 6
_FLAG = re.compile(r"--?[A-Za-z][\w-]*")
#: A whole tool is ruled out only when rejections outnumber approvals this many times.
_WHOLE_TOOL_ODDS = 3
#: Patterns are looked for in this many rejections of a tool, and so many of each sort are kept.
_SAMPLE, _MAX_PATTERNS = 2000, 200
#: The side of each bound. A limit moves as evidence grows, and must not take its rule's id along.
_SIDES = {"above": "above", "at_least": "above", "below": "below", "at_most": "below"}


def call_tables(evidence: Evidence, quotes: Mapping[str, str]) -> Iterator[Table]:
    """A table for each tool whose calls were rejected or edited."""
    corrected = _by_tool(each for each in evidence.corrected if each.outcome in ABOUT_CALLS)
    if not corrected:
        return
    allowed = [each for each in evidence.uncorrected if each.outcome != "seen"]
    allowed_by_tool = _by_tool(allowed)
    for tool, calls in corrected.items():
        if quotable("", tool):
            # A rule without a tool would apply to every tool's calls.
            others = allowed_by_tool[tool] if tool else allowed
            yield Table(calls, others, is_mail=False, quotes=quotes)


def _by_tool(calls: Iterable[Item]) -> dict[str, list[Item]]:
    found = defaultdict(list)
    for call in calls:
        found[casefold(call.tool)].append(call)
    return found


class RejectionGroups:
    """Finds the groups with two rejections that no past rule has taken, the narrowest first."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._tool = min(table.items[row].tool for row in table.corrections)
        self._is_general = casefold(self._tool) in (*SHELLS, *FILE_VERBS)
        self._rejected = frozenset(table.corrected_to["reject"] - table.taken)
        self._all = frozenset(range(len(table.items)))
        self._allowed = self._all - table.corrected_to["reject"]
        self._sampled = table.items_at(sample(sorted(self._rejected), _SAMPLE))

    def find(self) -> Iterator[ItemGroup]:
        asks_the_person = _ASKS_THE_PERSON.fullmatch(re.sub("[_-]", "", casefold(self._tool)))
        if len(self._rejected) < 2 or asks_the_person:
            return
        if not self._tool:
            yield from self._shared(Match(sender=call.sender) for call in self._sampled)
        yield from self._subjects()
        yield from self._values()
        if self._tool:
            yield from self.limits()
        yield from (replace(group, feature=Feature.BROAD) for group in self._whole_tool_or_kinds())

    def _whole_tool_or_kinds(self) -> Iterator[ItemGroup]:
        """The whole tool or, for actions that name none, each kind of them."""
        if not self._tool:
            calls = (each for each in self._sampled if each.kind not in _NOT_KINDS)
            yield from self._shared(Match(source=each.source, kind=each.kind) for each in calls)
        elif not self._is_general:  # A shell or an editor has too many uses.
            yield self._group(Match(tool=self._tool), self._all)

    def _group(self, match: Match, rows: Rows, identity: Match | None = None) -> ItemGroup:
        table, identity = self._table, (identity or match).folded()
        if match.arguments or match.where:
            # An approval that does not give its arguments may have had the very same.
            rows |= self._lacking_arguments
        sources = {table.items[row].source for row in rows & self._rejected}
        if self._tool and len(sources) == 1 and len(table.by("source")) > 1 and all(sources):
            # Several systems offer a tool of this name, and only one is meant.
            match = replace(match, source=sources.pop())
            rows = rows.intersection(table.by("source")[casefold(match.source)])
        return replace(table.group(match, "reject", rows), identity=identity)

    @cached_property
    def _lacking_arguments(self) -> Rows:
        calls = ((row, self._table.items[row]) for row in self._allowed)
        return frozenset(
            r
            for r, call in calls
            if call.before is None and casefold(call.tool) == casefold(self._tool)
        )

    def _shared(self, matches: Iterable[Match]) -> Iterator[ItemGroup]:
        """A group for each match that is given twice. It keeps its first spelling."""
        counts, spelling = Counter[Match](), dict[Match, Match]()
        for match in filter(None, matches):
            counts[spelling.setdefault(match.folded(), match)] += 1
        shared = [match for match, count in counts.most_common(_MAX_PATTERNS) if count > 1]
        for match in sorted(shared, key=_narrowest_first):
            if quotable("", match.subject or match.sender):
                yield self._group(match, self._table.matching(match))

    def _subjects(self) -> Iterator[ItemGroup]:
        patterns = (each for call in self._sampled for each in _subject_patterns(call))
        for group in self._shared(Match(tool=self._tool, subject=each) for each in patterns):
            # Three refused commits share `git commit`, yet the objection is usually to the message.
            said = [objects_to(reason, group.match.subject) for reason in self._reasons(group)]
            if not self._is_general or not said or mostly(said) or self._are_others_approved(group):
                yield group

    def _values(self) -> Iterator[ItemGroup]:
        """Each value that rejected calls share, with the other values that set them apart."""
        calls = (call for call in self._sampled if not (call.subject and self._is_general))
        counts = Counter(each for call in calls for each in values_of(call))
        shared = [each for each, count in counts.most_common(_MAX_PATTERNS) if count > 1]
        shared = [each for each in shared if quotable(each.path, each.value)]
        holders = self._holders(sorted(shared, key=_target_first))
        for argument in holders:
            match, rows = Match(tool=self._tool), self._all
            for each in self._distinctive(argument, holders):
                longer = with_value(match, each)
                if not match.arguments or len(prohibition(longer)) < MAX_TEXT - 50:
                    match, rows = longer, rows & holders[each]
            group = self._group(match, rows, with_value(Match(tool=self._tool), argument))
            if self._is_the_cause(group):
                yield group

    def _holders(self, arguments: Sequence[Argument]) -> dict[Argument, Rows]:
        """The rows that have each. To a match, 5 and "5" are the same."""
        rows = {(path, spelling.strip('"')): list[int]() for path, spelling in arguments}
        for row, call in enumerate(self._table.items if arguments else ()):
            for path, spelling in values_of(call):
                rows.get((path, spelling.strip('"')), []).append(row)
        return {each: frozenset(rows[each.path, each.spelling.strip('"')]) for each in arguments}

    def _distinctive(self, argument: Argument, holders: dict[Argument, Rows]) -> list[Argument]:
        """What the rejections with `argument` share, and most approvals lack."""
        if argument.is_nested:
            return [argument]
        rejected = holders[argument] & self._rejected
        shared = [each for each in holders if not each.is_nested and rejected <= holders[each]]
        if _TARGET.search(shared[0].path):
            # A flag that is off is as good as none. Calls that have it on make an exception.
            shared = [each for each in shared if each.spelling != "false"] or shared
        allowed = self._allowed
        rare = [each for each in shared if 2 * len(holders[each] & allowed) <= len(allowed)]
        return rare or shared  # Values that are each approved often may still be rejected together.

    def _is_the_cause(self, group: ItemGroup) -> bool:
        """Whether the values are what people object to, and not just something the calls share."""
        calls = self._table.items_at(sample(sorted(group.agreeing), _SAMPLE))
        given = json.loads(group.match.arguments or "{}")
        given |= {each.path: each.value for each in group.match.where}
        reasons = self._reasons(group)
        if self._are_others_approved(group) or all(call.before == given for call in calls):
            return True
        if mostly([mentions(reason, spell(given)) for reason in reasons]):
            return True
        if len(group.agreeing) < len(self._rejected) / 4:
            return False  # Among many rejections, a few share a value by chance.
        varying = " ".join({name for call in calls for name in arguments_of(call)} - set(given))
        is_about_others = mostly([mentions(reason, varying) for reason in reasons])
        return any(map(_TARGET.search, given)) and not is_about_others

    def _reasons(self, group: ItemGroup) -> list[str]:
        return reasons_of(self._table.items_at(sample(sorted(group.agreeing), _SAMPLE // 10)))

    def _are_others_approved(self, group: ItemGroup) -> bool:
        """Whether approvals show that many calls outside the group are allowed."""
        others = self._allowed - group.rows - self._lacking_arguments
        return 2 * sum(self._table.items[row].weight for row in others) > len(
            self._rejected - group.rows
        )

    def limits(self) -> Iterator[ItemGroup]:
        """One of each side of a bound for an argument, and the domains."""
        rejected, allowed = map(self._table.items_at, (self._rejected, self._allowed))
        groups = {}
        for limit in find_limits(rejected, allowed):
            reasons = reasons_of([call for call in rejected if limit.holds(call.before)])
            group = self._limit(with_stated_bound(limit, reasons, rejected, allowed))
            groups[group.identity] = group
        for group in map(self._limit, stated_bounds(rejected, allowed)):
            if group.identity not in groups or given_up_since(self._table, group):
                groups[group.identity] = group
        # Later approvals can hide a limit that once held. It is found so that they outdate it.
        last = max((call.ts for call in rejected), default="")
        earlier = [call for call in allowed if call.ts <= last]
        if len(earlier) < len(allowed):
            for group in map(self._limit, find_limits(rejected, earlier)):
                if group.identity not in groups and given_up_since(self._table, group):
                    groups[group.identity] = group
        return iter(groups.values())

    def _limit(self, limit: Condition) -> ItemGroup:
        match = Match(tool=self._tool, where=(limit,))
        return self._group(match, self._table.matching(match), without_bounds(match))

    def objection(self, group: ItemGroup, support: Rows) -> str:
        """Why a whole tool or kind may not be ruled out; empty if it may."""
        if not group.is_broad:
            return ""
        if not self._tool:
            reason = "rejections alone cannot justify a rule for a whole kind"
            return "" if self._allowed else reason
        calls = self._table.items_at(support)
        approvals = self._table.exceptions(group)
        reasons = reasons_of(calls)
        if all(call.kind == "recurrence" for call in calls):
            return "recurrences do not say what the call was; add the file that has the calls"
        if self._table.count(support) < _WHOLE_TOOL_ODDS * approvals.units and not group.since:
            return "other calls were approved, and no argument tells them apart"
        # "Never refund that much" names the tool, but objects to one call.
        against = [objects_to(reason, self._tool) and not has_pointer(reason) for reason in reasons]
        if reasons and not mostly(against):
            return "the reasons given are not about the tool as a whole"
        shared = set.intersection(*(set(values_of(call)) for call in calls))
        if not reasons and any(isinstance(each.value, str) for each in shared):
            return "the calls share an argument, which may be what people reject"
        return ""


def without_bounds(match: Match) -> Match:
    """What stays the same when a limit moves: its argument and its side."""
    where = (
        Condition(each.path, _SIDES[each.test], "a limit") if each.test in _SIDES else each
        for each in match.where
    )
    return replace(match, where=tuple(where))


def _narrowest_first(match: Match) -> tuple[object, ...]:
    """A whole subject, then the patterns that spell out the most."""
    return "*" in match.subject, -len(match.subject)


def _target_first(argument: Argument) -> tuple[object, ...]:
    return not _TARGET.search(argument.path), argument.is_nested, argument


def _subject_patterns(call: Item) -> Iterator[str]:
    """The subject, then ever less of it. A literal `*` cannot be told from a wildcard."""
    literal, tool = call.subject[:500].partition("*")[0], casefold(call.tool)
    is_whole = literal == call.subject
    if literal and is_whole:
        yield literal
    if tool in SHELLS:
        yield from _command_patterns(literal.split(" ")[: None if is_whole else -1], call.subject)
    elif tool in FILE_VERBS:
        # The first folders of an absolute path hold everything that the person has.
        folders = literal.split("/")[:-1]
        least = 5 if re.match("/|[A-Za-z]:", literal) else 1
        yield from ("/".join(folders[:n]) + "/*" for n in range(len(folders), least - 1, -1))
    elif is_whole:
        template = re.sub(r"\d(?:[\d.,:/-]*\d)?", "*", literal)
        if 0 < template.count("*") <= 5 and re.search(r"[^\W\d]{3}", template):
            yield template


def _command_patterns(words: list[str], command: str) -> Iterator[str]:
    """Each start of a command, alone and with each flag that stands further on."""
    if not words or words[0] in ("", "cd"):
        return
    least = 2 if words[0] in _MULTI_PURPOSE else 1
    for length in range(min(len(words), _MAX_WORDS), least - 1, -1):
        prefix = " ".join(words[:length])
        if prefix != command:
            yield f"{prefix} *"
        if length > 1:
            yield f"{prefix}*"
    simple = list(takewhile(lambda word: word not in ("&&", "||", "|", ";"), words))
    start = list(takewhile(lambda word: not word.startswith("-"), simple[:_MAX_WORDS]))
    for length in range(least, max(least, len(start)) + 1):
        further = dropwhile(_FLAG.fullmatch, simple[length:])
        for flag in dict.fromkeys(filter(_FLAG.fullmatch, further)):
            yield f"{' '.join(simple[:length])}* {flag}*"

"""Turn a language model's lessons into groups, which are then judged like any other."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import filterfalse

from prefpolicy.learn.candidate import THRESHOLD, PastRule
from prefpolicy.learn.remarks.group import Group, Remark
from prefpolicy.policy.match import casefold
from prefpolicy.policy.rule import identity_of
from prefpolicy.store.item import Item, Lesson, count_units, message_id, oldest_first
from prefpolicy.store.shared import themes_of
from prefpolicy.words.chat.corrections import is_meant_to_last
from prefpolicy.words.tokens import stems_of

_SENTENCE_END = re.compile(r"[.!?](?:\s+|$)|\n")


def lesson_groups(lessons: Sequence[Lesson], past_rules: Sequence[PastRule]) -> list[Group]:
    """A group for each lesson, tied to the past rule that says the same, if there is one."""
    ranked = sorted(past_rules, key=lambda each: each.rank, reverse=True)
    rules = {identity_of(each.rule.id): each for each in ranked}
    named = {each.id: next(filter(None, map(rules.get, themes_of(each))), None) for each in lessons}
    claimed = {each.rule.id for each in named.values() if each}
    free = [each for each in reversed(ranked) if each.rule.id not in claimed]
    groups: list[Group] = []
    for lesson in lessons:
        groups += _within_scope(lesson, named[lesson.id] or _citing_rule(lesson, free))
    return groups


def _citing_rule(lesson: Lesson, past_rules: Sequence[PastRule]) -> PastRule | None:
    """The past rule that cites the same messages and has a like text.

    This catches a rule that the model missed, and lets a fresh clone find its open proposals.
    """
    ids, stems = {item.id for item in lesson.items}, stems_of(lesson.text)
    citing = [each for each in past_rules if len(ids & each.rule.cited) >= min(2, len(ids))]
    best = max(citing, key=lambda each: len(stems & stems_of(each.rule.text)), default=None)
    # One message can hold two wishes, so the texts must share words too.
    shared = len(stems & stems_of(best.rule.text)) if best else 0
    return best if shared >= min(2, len(stems)) else None


def feedback_kind(group: Group) -> str | None:
    """The kind of work, if all of the group is feedback on one."""
    kinds = {casefold(item.kind) if item.outcome == "feedback" else None for item in group.items}
    return kinds.pop() if len(kinds) == 1 else None


def with_lessons(groups: Sequence[Group], lessons: Sequence[Group]) -> list[Group]:
    """Add the lessons to the offline groups, and drop the groups whose remarks a lesson quotes."""
    quotes = defaultdict(list)
    for each in lessons:
        is_judged = each.past_rule or (each.lesson and each.lesson.judged_at)
        for item in each.items:
            quotes[message_id(item)].append((item.text, is_judged))

    def is_quoted(group: Group, item: Item) -> bool:
        # A group that could be proposed gives way only to a lesson that has been judged.
        return any(
            (is_judged or not group.is_enough) and stems_of(text) & stems_of(item.text)
            for text, is_judged in quotes[message_id(item)]
        )

    def is_replaced(group: Group) -> bool:
        quoted = sum(is_quoted(group, item) for item in group.items)
        past = group.past_rule
        # A proposal that a model worded follows its lesson, also into another rule.
        may_go = not past or (past.unedited and bool(past.rule.worded_by))
        return may_go and quoted >= min(2, len(group.items))

    by_rule: defaultdict[str, list[Group]] = defaultdict(list)
    new: list[Group] = []
    for group in (*filterfalse(is_replaced, groups), *lessons):
        (by_rule[group.past_rule.rule.id] if group.past_rule else new).append(group)
    return [*new, *map(_joined, by_rule.values())]


def _within_scope(lesson: Lesson, past: PastRule | None) -> Iterator[Group]:
    """Split a lesson into the remarks that its past rule covers and those from other projects."""
    parts = defaultdict(list)
    for item in lesson.items:
        is_covered = bool(past and (past.status == "proposed" or past.accounts_for(item)))
        parts[is_covered].append(item)
    for is_covered, items in parts.items():
        # What recurs needs no outright statement, and searching for one is slow.
        is_rare = count_units(items) < THRESHOLD
        remarks = (Remark(i, i.text, is_rare and _is_outright(i, lesson)) for i in items)
        yield Group(tuple(remarks), past if is_covered else None, lesson)


def _is_outright(item: Item, lesson: Lesson) -> bool:
    is_own = not item.relayed and item.outcome in ("correction", "feedback")
    return is_own and (message_id(item) in lesson.lasting or is_meant_to_last(_sentence(item)))


def _sentence(item: Item) -> str:
    """A quote with the rest of its sentence, where "always" or "for now" would stand."""
    before, _, after = item.excerpt.partition(item.text)
    rest = "" if item.text.endswith((".", "!", "?")) else _SENTENCE_END.split(after)[0]
    return _SENTENCE_END.split(before)[-1] + item.text + rest


def _joined(groups: Sequence[Group]) -> Group:
    """Merge the groups of one past rule, counting each message once."""
    past = groups[0].past_rule
    if past and past.status == "proposed" and past.rule.worded_by:
        # Count only the model's quotes, as when it was opened, or a rerun would change it.
        groups = [each for each in groups if each.lesson] or groups
    if len(groups) == 1:
        return groups[0]
    remarks: dict[str, Remark] = {}
    for group in groups:
        remarks = {message_id(each.item): each for each in group.remarks} | remarks
    ordered = oldest_first(each.item for each in remarks.values())
    return Group(
        tuple(remarks[message_id(item)] for item in ordered),
        groups[0].past_rule,
        next(filter(None, (each.lesson for each in groups)), None),
    )

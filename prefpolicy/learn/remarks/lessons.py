"""Turn a language model's lessons into groups, which are then judged like any other."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from prefpolicy.learn.candidate import PastRule
from prefpolicy.learn.remarks.group import Group, Remark, rule_id
from prefpolicy.policy.match import casefold
from prefpolicy.policy.rule import identity_of
from prefpolicy.store.item import Item, Lesson, message_id, oldest_first
from prefpolicy.words.chat.corrections import is_meant_to_last
from prefpolicy.words.sentence import says_no_less
from prefpolicy.words.tokens import stems_of

_SENTENCE_END = re.compile(r"[.!?](?:\s+|$)|\n")


def lesson_groups(
    lessons: Sequence[Lesson], past_rules: Sequence[PastRule], *, for_study: bool = False
) -> list[Group]:
    """A group for each lesson, tied to the past rule that says the same, if there is one.

    A study only asks whether a group `is_due`. So with `for_study`, the quotes of a confirmed
    lesson are not searched for an outright statement, which is slow.
    """
    ranked = sorted(past_rules, key=lambda each: each.rank, reverse=True)
    rules = {identity_of(each.rule.id): each for each in ranked}
    named = {
        each.id: rules.get(identity_of(each.id)) or rules.get(identity_of(rule_id(each)))
        for each in lessons
    }
    claimed = {each.rule.id for each in named.values() if each}
    free = [each for each in reversed(ranked) if each.rule.id not in claimed]
    groups: list[Group] = []
    for lesson in lessons:
        past = named[lesson.id] or _citing_rule(lesson, free)
        groups += _within_scope(lesson, past, find_outright=not (for_study and lesson.confirmed))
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


def is_due(group: Group) -> bool:
    """Whether a lesson has enough evidence to be confirmed, and more than when last asked."""
    lesson = group.lesson
    if not lesson or lesson.confirmed or group.past_rule:
        return False
    return group.is_enough and group.count > lesson.judged_at


def feedback_kind(group: Group) -> str | None:
    """The kind of work, if all of the group is feedback on one."""
    kinds = {casefold(item.kind) if item.outcome == "feedback" else None for item in group.items}
    return kinds.pop() if len(kinds) == 1 else None


def with_lessons(groups: Sequence[Group], lessons: Sequence[Group]) -> list[Group]:
    """Add the lessons to the offline groups, and drop the groups whose remarks a lesson quotes."""
    quoted = _quoted_stems(lessons)
    judged = _quoted_stems(
        each for each in lessons if each.past_rule or (each.lesson and each.lesson.judged_at)
    )
    by_rule: defaultdict[str, list[Group]] = defaultdict(list)
    new, replaced = [], []
    for group in groups:
        # A group that could be proposed gives way only to a lesson that has been judged.
        stems = judged if group.is_enough else quoted
        taken = [i for i in group.items if stems and stems[message_id(i)] & stems_of(i.text)]
        if group.past_rule:
            by_rule[group.past_rule.rule.id].append(group)
        elif len(taken) < min(2, len(group.items)):
            new.append(group)
        elif group.recurs:
            replaced.append(group.text)
    new = [each for each in new if not any(says_no_less(each.text, text) for text in replaced)]
    for group in lessons:
        (by_rule[group.past_rule.rule.id] if group.past_rule else new).append(group)
    return [*new, *map(_joined, by_rule.values())]


def _quoted_stems(lessons: Iterable[Group]) -> defaultdict[str, set[str]]:
    """By message id, the stems of the words that the lessons quote."""
    stems: defaultdict[str, set[str]] = defaultdict(set)
    for item in (item for each in lessons for item in each.items):
        stems[message_id(item)] |= stems_of(item.text)
    return stems


def _within_scope(lesson: Lesson, past: PastRule | None, *, find_outright: bool) -> Iterator[Group]:
    """Split a lesson into the remarks that its past rule covers and those from other projects."""
    inside: list[Remark] = []
    outside: list[Remark] = []
    for item in lesson.items:
        covered = past and (past.status == "proposed" or past.accounts_for(item))
        remark = Remark(item, item.text, find_outright and _is_outright(item, lesson))
        (inside if covered else outside).append(remark)
    if inside:
        yield Group(tuple(inside), past, lesson)
    if outside:
        yield Group(tuple(outside), None, lesson)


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

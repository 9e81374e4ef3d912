"""A language model's lessons as groups, so that they are judged like any other remarks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from prefpolicy.evidence.item import Item, Lesson, count_units, message_id, oldest_first
from prefpolicy.language.chat.corrections import is_meant_to_last
from prefpolicy.language.sentence import says_no_less
from prefpolicy.language.tokens import stems_of
from prefpolicy.mine.candidate import THRESHOLD, PastRule
from prefpolicy.mine.words.group import Group, Remark, rule_id
from prefpolicy.policy.match import fold


def lesson_groups(lessons: Sequence[Lesson], past_rules: Sequence[PastRule]) -> list[Group]:
    """A group for each lesson, with the past rule that it is, if any."""
    ranked = sorted(past_rules, key=lambda each: each.rank, reverse=True)
    by_id = {each.rule.id: each for each in ranked}
    named = {each.id: by_id.get(each.id) or by_id.get(rule_id(each)) for each in lessons}
    claimed = {each.rule.id for each in named.values() if each}
    free = [each for each in reversed(ranked) if each.rule.id not in claimed]
    groups: list[Group] = []
    for lesson in lessons:
        groups += _within_scope(lesson, named[lesson.id] or _resting_on(lesson, free))
    return groups


lesson_themes = lesson_groups


def _resting_on(lesson: Lesson, past_rules: Sequence[PastRule]) -> PastRule | None:
    """The past rule that says something like it of the same words, if the model missed that.

    This is also how a machine that remembers nothing finds its own earlier proposals.
    """
    ids, stems = {item.id for item in lesson.items}, stems_of(lesson.text)
    citing = [each for each in past_rules if len(ids & each.rule.cited) >= min(2, len(ids))]
    best = max(citing, key=lambda each: len(stems & stems_of(each.rule.text)), default=None)
    # One sentence can hold two wishes, so the wordings must meet as well.
    shared = len(stems & stems_of(best.rule.text)) if best else 0
    return best if shared >= min(2, len(stems)) else None


def is_due(group: Group) -> bool:
    """Whether a lesson has evidence enough for the strict second reading, and has not had it."""
    lesson, count = group.lesson, count_units(group.items)
    if not lesson or lesson.confirmed or group.past_rule:
        return False
    return count >= group.needed and count > lesson.judged_at


def feedback_kind(group: Group) -> str | None:
    """The kind of work, if all of the group is feedback on one."""
    kinds = {fold(item.kind) if item.outcome == "feedback" else None for item in group.items}
    return kinds.pop() if len(kinds) == 1 else None


def with_lessons(groups: Sequence[Group], lessons: Sequence[Group]) -> list[Group]:
    """Where a model has judged the same words, its lesson stands in place of the group."""
    quoted = _quoted_stems(lessons)
    judged = _quoted_stems(
        each for each in lessons if each.past_rule or (each.lesson and each.lesson.judged_at)
    )
    by_rule: defaultdict[str, list[Group]] = defaultdict(list)
    new, replaced = [], []
    for group in groups:
        # A lesson that has not been judged may never be, and must not hide a candidate.
        stems = judged if count_units(group.items) >= group.needed else quoted
        taken = [i for i in group.items if stems and stems[message_id(i)] & stems_of(i.text)]
        if group.past_rule:
            by_rule[group.past_rule.rule.id].append(group)
        elif len(taken) < min(2, len(group.items)):
            new.append(group)
        elif count_units(group.items) >= THRESHOLD:
            replaced.append(group.text)
    new = [each for each in new if not any(says_no_less(each.text, text) for text in replaced)]
    for group in lessons:
        (by_rule[group.past_rule.rule.id] if group.past_rule else new).append(group)
    return [*new, *map(_joined, by_rule.values())]


def _quoted_stems(lessons: Iterable[Group]) -> defaultdict[str, set[str]]:
    """What was quoted of each message."""
    stems: defaultdict[str, set[str]] = defaultdict(set)
    for item in (item for each in lessons for item in each.items):
        stems[message_id(item)] |= stems_of(item.text)
    return stems


def _within_scope(lesson: Lesson, past: PastRule | None) -> Iterator[Group]:
    """A decision for one project leaves the other projects to make their own case."""
    inside: list[Remark] = []
    outside: list[Remark] = []
    for item in lesson.items:
        covered = past and (past.status == "proposed" or past.speaks_for(item))
        (inside if covered else outside).append(_remark(item))
    if inside:
        yield Group(tuple(inside), past, lesson)
    if outside:
        yield Group(tuple(outside), None, lesson)


def _remark(item: Item) -> Remark:
    is_own = not item.relayed and item.outcome in ("correction", "feedback")
    return Remark(item, item.text, is_own and is_meant_to_last(_sentence(item)))


def _sentence(item: Item) -> str:
    """A quote from the start of its sentence, where "always" or "from now on" would stand."""
    before = item.excerpt.partition(item.text)[0]
    return before[max(map(before.rfind, ".!?\n")) + 1 :] + item.text


def _joined(groups: Sequence[Group]) -> Group:
    """The groups of one past rule as one, in which a message stands once."""
    past = groups[0].past_rule
    if past and past.status == "proposed" and past.rule.worded_by:
        # It was opened on the model's quotes, and the next run must not find more in the same rows.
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

"""Make a candidate of each group: count its exceptions, and find the rule that it contradicts.

What follows from such a contradiction is decided in `proposals/plan/past_rules.py`.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain

from prefpolicy.learn.candidate import Candidate, PastRule, newer_than, scope_of
from prefpolicy.learn.remarks.folders import Folders
from prefpolicy.learn.remarks.group import Group, rule_id
from prefpolicy.learn.remarks.grouping import is_guidance
from prefpolicy.learn.threshold import Exceptions, judge
from prefpolicy.policy.reach import overlap, reaches
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.store.item import Item
from prefpolicy.words.chat.praise import is_praise, praised_in
from prefpolicy.words.index import WordIndex
from prefpolicy.words.meaning import Meaning
from prefpolicy.words.sentence import read_sentence
from prefpolicy.words.tokens import stems_of

#: To keep the work linear, a group is compared with only this many others.
NEIGHBOURS = 8
#: From this similarity on, an active rule is named beside a candidate.
NEAR = 0.3


def judge_groups(
    groups: Sequence[Group],
    past_rules: Sequence[PastRule],
    meaning: Meaning,
    new_rule: Callable[[Group], Rule],
    praise: Sequence[Item] = (),
    everything: Sequence[Item] = (),
) -> list[Candidate]:
    """A candidate for each group. `praise` counts against complaints, unless they are outright.

    `meaning` is only asked for opposites and near rules, which takes no embedding model.
    `everything` is all the evidence, which shows what parts of a repository get attention.
    """
    judging = _Judge(groups, past_rules, meaning, praise, everything)
    return [judging.candidate(group, _past_rule_of(group) or new_rule(group)) for group in groups]


def _past_rule_of(group: Group) -> Rule | None:
    """The group's past rule. An open proposal widens its scope if other projects now share it."""
    past_rule = group.past_rule
    if not past_rule:
        return None
    cited = past_rule.rule.cited
    outgrown = past_rule.status == "proposed" and not all(
        past_rule.covers(item.project) or item.id in cited for item in group.items
    )
    return replace(past_rule.rule, scope=scope_of(group.items)) if outgrown else past_rule.rule


def _equally_global(one: Rule, other: Rule) -> bool:
    """Whether both are global or neither is. Only then can one replace the other."""
    return (one.scope == GLOBAL) == (other.scope == GLOBAL)


def _has_mined_text(past_rule: PastRule) -> bool:
    """Whether it is an open proposal whose text no person or model has worded."""
    return past_rule.unedited and past_rule.rule.learned and not past_rule.rule.worded_by


def _is_praise(item: Item) -> bool:
    return item.outcome == "feedback" and is_praise(item.text)


def _is_unconfirmed(group: Group) -> bool:
    return bool(group.lesson and not group.lesson.confirmed and not group.past_rule)


def _called_opposite(one: Group, other: Group) -> bool:
    """Whether a model said of either that it contradicts the other."""
    return any(
        first.lesson.contradicts in (second.lesson.id, rule_id(second.lesson))
        for first, second in ((one, other), (other, one))
        if first.lesson and first.lesson.contradicts and second.lesson
    )


class _Judge:
    """Holds what every group is weighed against: the other groups, active rules and praise."""

    def __init__(
        self,
        groups: Sequence[Group],
        past_rules: Sequence[PastRule],
        meaning: Meaning,
        praise: Sequence[Item],
        everything: Sequence[Item],
    ) -> None:
        # An unconfirmed lesson does not count against other groups.
        counted = (each for each in groups if not _is_unconfirmed(each))
        self._groups = sorted(counted, key=lambda each: -len(each.remarks))
        self._meaning = meaning
        self._folders = Folders(everything)
        self._active = [
            one for one in past_rules if one.status == "known" and is_guidance(one.rule)
        ]
        self._general_praise: list[Item] = []
        self._praise_by_quality: defaultdict[frozenset[str], list[Item]] = defaultdict(list)
        for item in praise:
            quality = frozenset(stems_of(praised_in(item.text)) - stems_of(item.kind))
            (self._praise_by_quality[quality] if quality else self._general_praise).append(item)
        self._all_praise = Exceptions(self._general_praise)

    def candidate(self, group: Group, rule: Rule) -> Candidate:
        if group.past_rule and group.past_rule.status == "known":
            # Praise for what an active rule keeps is no correction, and `report` must not count it.
            group = replace(
                group, remarks=tuple(r for r in group.remarks if not _is_praise(r.item))
            )
        if not group.is_enough:
            return judge(rule, group.items, self._all_praise, shared=group.shared)
        if group.lesson and _is_unconfirmed(group):
            candidate = judge(rule, group.items, self._all_praise, shared=group.shared)
            refused = group.lesson.judged_at >= group.count_to_judge
            reason = f"the model {'did not' if refused else 'has yet to'} confirm it"
            return replace(candidate, status="watching", reason=reason)
        candidate = self._judged(group, rule)
        if candidate.status != "ready":
            return candidate
        if not group.is_instruction and (not group.past_rule or _has_mined_text(group.past_rule)):
            reason = "not a rule by itself; reword it with `add TEXT --from ID`"
            return replace(candidate, status="held", reason=reason)
        near = not (group.past_rule or candidate.contradicts) and self._near_rule(group)
        return replace(candidate, reason=f"near the rule {near.id}") if near else candidate

    def _judged(self, group: Group, rule: Rule) -> Candidate:
        """Judge the group against its exceptions, and name an active rule that it contradicts."""
        against = self._opposite_remarks(group)
        if rule.learned and (not group.past_rule or group.past_rule.unedited):
            rule = replace(rule, paths=self._folders.paths_for(group.items, against))
        against = [item for item in against if not item.path or reaches(rule.paths, item.path)]
        praise = self._praise_against(group)
        rival = self._contradicted(group, rule)
        # What the active rule was learned from does not count against a change of mind.
        against = newer_than(rival, [*against, *praise]) if rival else [*against, *praise]
        candidate = judge(
            rule, group.items, Exceptions(against), needed=group.needed, shared=group.shared
        )
        return replace(candidate, contradicts=rival.id) if rival else candidate

    def _praise_against(self, group: Group) -> list[Item]:
        """Praise of the whole work, or of the very thing that the group complains of."""
        has_praise = self._general_praise or self._praise_by_quality
        if not has_praise or group.outright or any(map(_is_praise, group.items)):
            return []
        about = frozenset[str]().union(*(stems_of(item.text) for item in group.items))
        named = (items for quality, items in self._praise_by_quality.items() if quality & about)
        return list(chain(self._general_praise, *named))

    def _opposite_remarks(self, group: Group) -> list[Item]:
        """What was said to the contrary, apart from what a later outright statement overrules."""
        others = self._neighbours(group)
        [row] = self._meaning.relate([group.text], [other.text for other in others])
        stated = max((remark.item.ts for remark in group.remarks if remark.outright), default="")
        return [
            item
            for other, relation in zip(others, row, strict=True)
            if relation.kind == "contradiction" or _called_opposite(group, other)
            for item in other.items
            if not item.ts or item.ts >= stated
        ]

    def _contradicted(self, group: Group, rule: Rule) -> Rule | None:
        """The active rule that says the opposite wherever the group comes from, a stated one first.

        One project's rule and a global rule can stand side by side, unless that would let an
        inferred rule override a stated one.
        """
        if group.past_rule and group.past_rule.status == "known":
            return None
        projects = {item.project for item in group.items}
        rules = [each.rule for each in self._active if all(map(each.covers, projects))]
        [row] = self._meaning.relate([group.text], [other.text for other in rules])
        named = group.lesson and group.lesson.contradicts
        opposite = (
            other
            for relation, other in sorted(zip(row, rules, strict=True), key=lambda e: -e[0].score)
            if (relation.kind == "contradiction" or other.id == named)
            and overlap(rule.paths, other.paths)
            and (_equally_global(rule, other) or not (other.learned or group.outright))
        )
        return min(opposite, key=lambda other: other.learned, default=None)

    def _near_rule(self, group: Group) -> Rule | None:
        """The active rule on the same subject, which a reviewer may want to widen instead."""
        rules = [each.rule for each in self._active]
        [row] = self._meaning.relate([group.text], [rule.text for rule in rules])
        scores = [(relation.score, rule) for relation, rule in zip(row, rules, strict=True)]
        score, rule = max(scores, key=lambda pair: pair[0], default=(0, None))
        return rule if score >= NEAR else None

    def _neighbours(self, group: Group) -> list[Group]:
        """The groups that could be its opposite: those with most words in common."""
        near = self._groups
        if len(near) > NEIGHBOURS + 1:
            shared = self._by_term.shared(read_sentence(group.text).terms, near=0)
            near = [self._groups[index] for index, _ in shared.most_common(NEIGHBOURS + 1)]
        named = (each for each in self._groups if group.lesson and _called_opposite(group, each))
        return list({id(each): each for each in (*near, *named) if each is not group}.values())

    @cached_property
    def _by_term(self) -> WordIndex:
        return WordIndex(read_sentence(group.text).terms for group in self._groups)

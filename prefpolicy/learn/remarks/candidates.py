"""Give each group its status, by weighing it against opposite remarks and the active rules."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from prefpolicy.learn.candidate import Candidate, PastRule, newer_than, scope_of
from prefpolicy.learn.remarks.folders import Folders
from prefpolicy.learn.remarks.group import Group, rule_id
from prefpolicy.learn.remarks.grouping import is_guidance
from prefpolicy.learn.threshold import Exceptions, judge, outweighs
from prefpolicy.policy.reach import overlap, reaches
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.store.item import Item, count_units
from prefpolicy.words.engine import Engine
from prefpolicy.words.meaning import Meaning
from prefpolicy.words.tokens import stems_of

#: To keep the work linear, a group is compared with `NEIGHBOURS` others. They are chosen from the
#: `REACH` largest groups that use each of its words.
NEIGHBOURS, REACH = 8, 100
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
    """A candidate for each group. `praise` counts against all but outright statements.

    `everything` is all the evidence, which shows what parts of a repository get attention.
    """
    weigher = _Weigher(groups, past_rules, meaning, praise, everything)
    return [weigher.candidate(group, _own_rule(group) or new_rule(group)) for group in groups]


def _own_rule(group: Group) -> Rule | None:
    """The group's past rule. An open proposal widens its scope if other projects now share it."""
    past_rule = group.past_rule
    if not past_rule:
        return None
    cited = past_rule.rule.cited
    outgrown = past_rule.status == "proposed" and not all(
        past_rule.covers(item.project) or item.id in cited for item in group.items
    )
    return replace(past_rule.rule, scope=scope_of(group.items)) if outgrown else past_rule.rule


def _same_reach(one: Rule, other: Rule) -> bool:
    """Whether both are global or neither is. Only then can one replace the other."""
    return (one.scope == GLOBAL) == (other.scope == GLOBAL)


def _is_mined(past_rule: PastRule) -> bool:
    """Whether it is an open proposal whose text no person or model has worded."""
    return past_rule.unedited and past_rule.rule.learned and not past_rule.rule.worded_by


def _is_unconfirmed(group: Group) -> bool:
    return bool(group.lesson and not group.lesson.confirmed and not group.past_rule)


def _called_opposite(one: Group, other: Group) -> bool:
    """Whether a model said of either that it contradicts the other."""
    return any(
        first.lesson.contradicts in (second.lesson.id, rule_id(second.lesson))
        for first, second in ((one, other), (other, one))
        if first.lesson and first.lesson.contradicts and second.lesson
    )


class _Weigher:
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
        self._groups = [each for each in groups if not _is_unconfirmed(each)]
        self._meaning = meaning
        self._folders = Folders(everything)
        self._active = [
            one for one in past_rules if one.status == "known" and is_guidance(one.rule)
        ]
        self._praise, self._all_praise = praise, Exceptions(praise)

    def candidate(self, group: Group, rule: Rule) -> Candidate:
        if not group.is_enough:
            return judge(rule, group.items, self._all_praise)
        if group.lesson and _is_unconfirmed(group):
            candidate = judge(rule, group.items, self._all_praise)
            refused = group.lesson.judged_at >= candidate.count
            reason = f"the model {'did not' if refused else 'has yet to'} confirm it"
            return replace(candidate, status="watching", reason=reason)
        candidate = self._weighed(group, rule)
        if candidate.status != "ready":
            return candidate
        if not group.is_instruction and (not group.past_rule or _is_mined(group.past_rule)):
            reason = "not a rule by itself; reword it with `add TEXT --from ID`"
            return replace(candidate, status="held", reason=reason, replaces="")
        if group.lesson and group.is_stated:
            candidate = replace(candidate, reason="said to be meant to last")
        if group.past_rule:
            return candidate
        near = not candidate.replaces and self._near(group)
        return replace(candidate, reason=f"near the rule {near.id}") if near else candidate

    def _weighed(self, group: Group, rule: Rule) -> Candidate:
        """Judge the group against its exceptions and any active rule that it contradicts."""
        needed = group.needed
        against = self._opposite_remarks(group)
        if rule.learned and (not group.past_rule or group.past_rule.unedited):
            rule = replace(rule, paths=self._folders.paths_for(group.items, against))
        against = [item for item in against if not item.path or reaches(rule.paths, item.path)]
        praise = Exceptions() if group.outright else self._all_praise
        candidate = judge(rule, group.items, Exceptions(against), praise, needed=needed)
        contradicted = [
            each for each in self._contradicted(group) if overlap(rule.paths, each.paths)
        ]
        for other in contradicted:
            if not other.learned and (_same_reach(rule, other) or not group.outright):
                reason = f"contradicts the stated rule {other.id}"
                return replace(candidate, status="held", reason=reason)
        rival = next((other for other in contradicted if _same_reach(rule, other)), None)
        if not rival:
            return candidate
        if not outweighs(count_units(newer_than(rival, group.items)), 0, needed):
            reason = f"contradicts {rival.id}, and too few corrections are newer than it"
            return replace(candidate, status="held", reason=reason)
        against = newer_than(rival, [*against, *(() if group.outright else self._praise)])
        candidate = judge(rule, group.items, Exceptions(against), needed=needed)
        return replace(candidate, replaces=rival.id) if candidate.status == "ready" else candidate

    def _opposite_remarks(self, group: Group) -> list[Item]:
        """What was said to the contrary, apart from what a later outright statement overrules."""
        others = self._neighbours(group)
        # Chat is compared with chat by its words, so that a new prompt does not load the model.
        meaning = Engine() if group.is_chat else self._meaning
        [row] = meaning.relate([group.text], [other.text for other in others])
        stated = max((remark.item.ts for remark in group.remarks if remark.outright), default="")
        return [
            item
            for other, relation in zip(others, row, strict=True)
            if relation.kind == "contradiction" or _called_opposite(group, other)
            for item in other.items
            if not item.ts or item.ts >= stated
        ]

    def _contradicted(self, group: Group) -> list[Rule]:
        """The active rules that say the opposite, in every project that the group comes from."""
        if group.past_rule and group.past_rule.status == "known":
            return []
        projects = {item.project for item in group.items}
        rules = [each.rule for each in self._active if all(map(each.covers, projects))]
        [row] = self._meaning.relate([group.text], [rule.text for rule in rules])
        ranked = sorted(zip(row, rules, strict=True), key=lambda pair: -pair[0].score)
        named = group.lesson and group.lesson.contradicts
        return [rule for each, rule in ranked if each.kind == "contradiction" or rule.id == named]

    def _near(self, group: Group) -> Rule | None:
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
            shared: Counter[int] = Counter()
            for stem in sorted(stems_of(group.text)):
                shared.update(self._groups_by_stem[stem][:REACH])
            near = [self._groups[index] for index, _ in shared.most_common(NEIGHBOURS + 1)]
        named = (each for each in self._groups if group.lesson and _called_opposite(group, each))
        return list({id(each): each for each in (*near, *named) if each is not group}.values())

    @cached_property
    def _groups_by_stem(self) -> dict[str, list[int]]:
        """The groups that use each stem, largest first."""
        users = defaultdict(list)
        for index, group in sorted(enumerate(self._groups), key=lambda one: -len(one[1].remarks)):
            for stem in stems_of(group.text):
                users[stem].append(index)
        return users

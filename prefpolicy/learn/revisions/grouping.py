"""Decide which rule each cut or replaced word belongs to: a past one, a model's, or a new one."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from prefpolicy.learn.candidate import THRESHOLD, Candidate, PastRule, newer_than
from prefpolicy.learn.revisions.phrases import MARKS
from prefpolicy.learn.revisions.sure import WordFinding
from prefpolicy.learn.threshold import outweighs
from prefpolicy.policy.rule import Rule, identity_of, make_id
from prefpolicy.store.item import change_id, count_units

#: Up to this many words of one sort get a rule each. More share one, which is called a list.
MOST_APART = 3
_LIST_LABELS = {
    "cut": "avoid words",
    "sentence": "avoid sentences",
    "spelling": "spellings",
    "swap": "replace words",
    "grammar": "change grammar",
}


def group_findings(
    findings: Sequence[WordFinding], past_rules: Sequence[PastRule], lessons: Sequence[Candidate]
) -> dict[str, list[WordFinding]]:
    """By the id of their rule. Those that a model's rule covers are left out."""
    past = {identity_of(each.rule.id): each for each in past_rules}
    citing = [(each.rule, each.rule.cited) for each in past_rules] + [
        (each.rule, frozenset(item.id for item in each.support))
        for each in lessons
        if each.status == "ready" or identity_of(each.rule.id) in past
    ]
    groups, sharing = (defaultdict[str, list[WordFinding]](list) for _ in range(2))
    covered = set()
    for finding in findings:
        owner, habit = _owner(finding, past), finding.habit
        others = _model_rules(finding, citing) - {owner.rule.id if owner else ""}
        is_ready = outweighs(count_units(habit.support), count_units(habit.against))
        # A word that a person has ruled on stays apart, to be compared with their rule.
        is_stated = any(_quotes(each.rule, finding) for each in past_rules if not each.rule.learned)
        if owner and not (others and owner.unedited):
            groups[owner.rule.id].append(finding)
        elif others:
            covered.add(finding.sort)
        elif is_ready and _may_share(finding) and not is_stated:
            sharing[finding.sort].append(finding)
        elif finding.sort != "grammar" and (habit.is_ban or not is_stated):
            groups[next(_own_ids(finding))].append(finding)
    for sort, rest in sharing.items():
        if sort == "grammar" and sort in covered:
            continue
        if sort == "grammar" or sum(len(each.habit.phrases) for each in rest) > MOST_APART:
            groups[next(name for name in _list_ids(sort) if identity_of(name) not in past)] = rest
        else:
            groups.update((next(_own_ids(each)), [each]) for each in rest)
    return groups


def _may_share(finding: WordFinding) -> bool:
    """One word for another has a reason of its own. Many for "said" and for "asked" have one."""
    is_lone_swap = finding.sort == "swap" and len(finding.habit.phrases) == 1
    return finding.sort in _LIST_LABELS and not is_lone_swap


def _owner(finding: WordFinding, past: dict[str, PastRule]) -> PastRule | None:
    """The past rule for one of these words, or the list that has one.

    A list also keeps the words that it had no room for, or that a person took out of it.
    """
    owners = [past.get(identity_of(name)) for name in _own_ids(finding)]
    for name in _list_ids(finding.sort) if _may_share(finding) else ():
        if not (shared := past.get(identity_of(name))):
            break
        is_new = count_units(newer_than(shared.rule, finding.habit.support)) >= THRESHOLD
        owners.append(shared if _quotes(shared.rule, finding) or not is_new else None)
    return min(filter(None, owners), key=lambda each: each.rank, default=None)


def _model_rules(finding: WordFinding, citing: Sequence[tuple[Rule, frozenset[str]]]) -> set[str]:
    """The ids of those that cite one of these changes, or that name one of these words."""
    changes = {change_id(each.revision.item, each.spelling) for each in finding.habit.removals}
    return {
        rule.id
        for rule, cited in citing
        if changes & cited or (rule.worded_by and _quotes(rule, finding, finding.detail))
    }


def _quotes(rule: Rule, finding: WordFinding, replacement: str = "") -> bool:
    """Whether the rule quotes `replacement`, or one of these words as one to avoid."""

    def plain(text: str) -> str:
        return re.sub("['‘’“”`]", '"', text.casefold())

    text, words = plain(rule.text), {plain(f'"{e.spelling}"') for e in finding.habit.removals}
    is_avoided = any(word in text and f"{word} instead" not in text for word in words)
    return is_avoided or (bool(replacement) and plain(f'"{replacement}"') in text)


def _own_ids(finding: WordFinding) -> Iterator[str]:
    """The id that a rule for this finding alone gets, and then those that it may have got."""
    sort, habit, detail = finding
    if sort == "ending":
        yield make_id(f"avoid words in {detail}", "ending", detail)
        return
    for phrase in habit.phrases:
        yield make_id(f"avoid {MARKS.get(phrase[0]) or ' '.join(phrase)}", "revision", phrase)


def _list_ids(sort: str) -> Iterator[str]:
    return (make_id(_LIST_LABELS[sort], "revision", sort, number) for number in count())

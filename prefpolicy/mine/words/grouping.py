"""Gather remarks that say the same thing, and find the rule that already speaks for them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prefpolicy.evidence.item import Item
from prefpolicy.language.meaning import Meaning, Relation
from prefpolicy.language.sentence import read_sentence
from prefpolicy.mine.candidate import THRESHOLD, PastRule
from prefpolicy.mine.words.repeats import plain_repeats
from prefpolicy.mine.words.theme import Remark, Theme, spelling
from prefpolicy.policy.rule import Rule

#: Only this many different wordings, the latest, are compared by meaning. An older one is grouped
#: with its exact repeats.
MAX_WORDINGS = 10_000

#: How similar an outright statement must be to a text that is to stand for it.
SAME_STATEMENT = 0.7

_WORDINGS_TRIED = 10
_PROVISO = re.compile(r"[,;(—]? ?\b(?:except|unless|other than|apart from)\b.*", re.I)


class _Group(NamedTuple):
    theme: Theme
    #: The indexes of the rule texts that say the same.
    rules: set[int]
    #: Those of them that surely ask for all that the remarks do.
    covering: set[int]
    is_compared: bool = True


def is_guidance(rule: Rule) -> bool:
    """Whether all that a rule says is in its text."""
    return bool(rule.text) and not (rule.match or rule.is_setting)


def find_themes(
    remarks: Sequence[Remark], past_rules: Sequence[PastRule], meaning: Meaning
) -> list[Theme]:
    """Put each remark in one theme, unless a rule of another sort rests on it already.

    A past_rule has at most one theme.
    """
    ranked = sorted(past_rules, key=lambda each: each.rank)
    cited_by = {id_: each for each in reversed(ranked) for id_ in each.rule.cited}
    spent = {id_ for id_, each in cited_by.items() if not is_guidance(each.rule)}
    remarks = [remark for remark in remarks if remark.item.id not in spent]
    wordings = [(text, each) for each in ranked for text in _wordings(each.rule)]

    themes: dict[str | int, list[Remark]] = defaultdict(list)
    for number, group in enumerate(_groups(remarks, [text for text, _ in wordings], meaning)):
        cited = (cited_by[item.id] for item in group.theme.items if item.id in cited_by)
        citing = list({each.rule.id: each for each in cited}.values())
        alike = [wordings[index][1] for index in sorted(group.rules)]
        # What was turned down stays away in any wording, but `known` is a promise.
        covering = [wordings[index][1] for index in group.covering]
        alike = [each for each in alike if each.status != "known" or each in covering]
        for remark in group.theme.remarks:
            owner = cited_by.get(remark.item.id) or _owner(remark.item, citing, alike)
            themes[owner.rule.id if owner else number].append(remark)

    by_id: dict[str | int, PastRule] = {each.rule.id: each for each in reversed(ranked)}
    order = {remark.item.id: index for index, remark in enumerate(remarks)}
    return [
        Theme(tuple(sorted(members, key=lambda remark: order[remark.item.id])), by_id.get(key))
        for key, members in themes.items()
    ]


def _wordings(rule: Rule) -> list[str]:
    """A rule with a proviso also speaks for corrections that leave the proviso out."""
    if not is_guidance(rule):
        return []
    core = _PROVISO.sub(".", rule.text)
    return [rule.text] if core in (rule.text, ".") else [rule.text, core]


def _owner(item: Item, citing: list[PastRule], alike: list[PastRule]) -> PastRule | None:
    """An open proposal can still widen its scope; a decision holds only where it was made."""
    owners = [each for each in citing if each.status == "proposed" or each.speaks_for(item)]
    owners += [each for each in alike if each.speaks_for(item)]
    return min(owners, key=lambda each: each.rank, default=None)


def _groups(remarks: Sequence[Remark], rule_texts: list[str], meaning: Meaning) -> list[_Group]:
    if not remarks:
        return []
    newest_first = [*rule_texts, *(remark.text for remark in reversed(remarks))]
    texts = {spelling(text): text for text in newest_first}
    keys = list(texts)[:MAX_WORDINGS]
    group_of: dict[str, int | str] = {key: key for key in texts}
    for number, indexes in enumerate(meaning.group([texts[key] for key in keys])):
        group_of.update((keys[index], number) for index in indexes)
    members: dict[int | str, list[Remark]] = defaultdict(list)
    for remark in remarks:
        members[group_of[spelling(remark.text)]].append(remark)
    said: dict[int | str, set[int]] = defaultdict(set)
    for index, text in enumerate(rule_texts):
        said[group_of[spelling(text)]].add(index)
    groups = [
        _Group(theme, set(said[key]), set(), isinstance(key, int))
        for key, found in members.items()
        for repeated in plain_repeats(found)
        for theme in _one_statement_each(repeated, meaning)
    ]
    _check_rules([group for group in groups if group.is_compared], rule_texts, meaning)
    return groups


def _one_statement_each(remarks: list[Remark], meaning: Meaning) -> Iterator[Theme]:
    """A statement counts by itself, so it must not vanish behind another on the same subject."""
    theme = Theme(tuple(remarks))
    stated = list(dict.fromkeys(remark.text for remark in remarks if remark.outright))
    if len(stated) < 2:
        yield theme
        return
    [row] = meaning.relate([theme.text], stated)
    pairs = zip(stated, row, strict=True)
    apart = {spelling(text) for text, each in pairs if not _stands_for(each)}
    parts: dict[str, list[Remark]] = defaultdict(list)
    for remark in remarks:
        parts[key if (key := spelling(remark.text)) in apart else ""].append(remark)
    yield from (Theme(tuple(part)) for part in parts.values())


def _check_rules(groups: list[_Group], rule_texts: list[str], meaning: Meaning) -> None:
    """Add the rule texts that a group repeats, and take away any that it plainly does not.

    A remark or two can fall in with a rule by chance, so they must also resemble it.
    """
    if not rule_texts:
        return
    relations = meaning.relate([group.theme.text for group in groups], rule_texts)
    for group, row in zip(groups, relations, strict=True):
        outright, few = group.theme.outright, len(group.theme.remarks) < THRESHOLD
        for index, relation in enumerate(row):
            if relation.kind == "duplicate":
                group.rules.add(index)
                group.covering.add(index)
                continue
            if outright and _stands_for(relation):
                group.rules.add(index)
            elif (
                outright
                or relation.kind == "contradiction"
                or (few and relation.kind == "distinct")
            ):
                group.rules.discard(index)
            if index in group.rules and _covers(rule_texts[index], group.theme, meaning):
                group.covering.add(index)


def _covers(rule: str, theme: Theme, meaning: Meaning) -> bool:
    """Whether half of the wordings repeat the rule, or only add where it applies."""
    wordings = list(dict.fromkeys(remark.text for remark in theme.remarks))[-_WORDINGS_TRIED:]
    covered = [
        relation.kind == "duplicate" or _narrows(text, rule)
        for text, (relation,) in zip(wordings, meaning.relate(wordings, [rule]), strict=True)
    ]
    return 2 * sum(covered) >= len(covered)


def _narrows(remark: str, rule: str) -> bool:
    """As "never force push to main" does to "never force push"."""
    said, asked = read_sentence(remark).stances, read_sentence(rule).stances
    return len(asked) > 1 and said[: len(asked)] == asked


def _stands_for(relation: Relation) -> bool:
    kind, score = relation
    return kind == "duplicate" or (kind == "similar" and score >= SAME_STATEMENT)

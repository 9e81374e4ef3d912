"""Group the remarks that say the same thing, and find the past rule that already says it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from prefpolicy.learn.candidate import THRESHOLD, PastRule
from prefpolicy.learn.remarks.group import Group, Remark, spelling
from prefpolicy.policy.reach import reaches
from prefpolicy.policy.rule import Rule
from prefpolicy.store.item import Item
from prefpolicy.words.meaning import Meaning, Relation
from prefpolicy.words.sentence import narrows, read_sentence

#: The share of two sentences' words that they must have in common.
CLOSE = 0.5
#: How many different remarks are tried as the centre of a group. This keeps the work linear.
CENTRES = 30

#: Only this many different remarks, the latest, are compared by meaning. An older one is grouped
#: with its exact repeats.
MAX_COMPARED = 10_000

#: From this similarity on, an outright statement and another text count as one.
SAME_STATEMENT = 0.7

_TEXTS_TRIED = 10
_PROVISO = re.compile(r"[,;(—]? ?\b(?:except|unless|other than|apart from)\b.*", re.I)


class _Matched(NamedTuple):
    """A group, and the past rules that it matches."""

    group: Group
    #: The indexes of the rule texts that say the same.
    rules: set[int]
    #: Those of them that surely ask for all that the remarks do.
    covering: set[int]
    #: False for remarks beyond `MAX_COMPARED`.
    is_compared: bool


def is_guidance(rule: Rule) -> bool:
    """Whether all that a rule says is in its text."""
    return bool(rule.text) and not (rule.match or rule.is_setting)


def find_groups(
    remarks: Sequence[Remark], past_rules: Sequence[PastRule], meaning: Meaning
) -> list[Group]:
    """Put each remark in one group. A past rule gets at most one group.

    A remark that a triage, call or setting rule already cites is left out.
    """
    ranked = sorted(past_rules, key=lambda each: each.rank)
    cited_by = {id_: each for each in reversed(ranked) for id_ in each.rule.cited}
    spent = {id_ for id_, each in cited_by.items() if not is_guidance(each.rule)}
    remarks = [remark for remark in remarks if remark.item.id not in spent]
    # A proposal that was made from these remarks is known by its citations. Its text would change
    # how they are clustered, and so give it another count than it was proposed with.
    here = {remark.item.id for remark in remarks}
    by_text = (
        each
        for each in ranked
        if not (each.untouched and each.rule.cited and each.rule.cited <= here)
    )
    rule_texts = [(text, each) for each in by_text for text in _rule_texts(each.rule)]

    groups: dict[str | int, list[Remark]] = defaultdict(list)
    for number, matched in enumerate(_match(remarks, [text for text, _ in rule_texts], meaning)):
        cited = (cited_by[item.id] for item in matched.group.items if item.id in cited_by)
        citing = list({each.rule.id: each for each in cited}.values())
        alike = [rule_texts[index][1] for index in sorted(matched.rules)]
        # Being alike is enough to join a dismissed rule. An active rule must cover the remarks,
        # or the person would be told that the agent knows something which it does not.
        covering = [rule_texts[index][1] for index in matched.covering]
        alike = [each for each in alike if each.status != "known" or each in covering]
        for remark in matched.group.remarks:
            owner = cited_by.get(remark.item.id) or _owner(remark.item, citing, alike)
            groups[owner.rule.id if owner else number].append(remark)

    by_id: dict[str | int, PastRule] = {each.rule.id: each for each in reversed(ranked)}
    order = {remark.item.id: index for index, remark in enumerate(remarks)}
    return [
        Group(tuple(sorted(members, key=lambda remark: order[remark.item.id])), by_id.get(key))
        for key, members in groups.items()
    ]


def _rule_texts(rule: Rule) -> list[str]:
    """The rule's text, and that text without any "except ...", which remarks seldom repeat."""
    if not is_guidance(rule):
        return []
    core = _PROVISO.sub(".", rule.text)
    return [rule.text] if core in (rule.text, ".") else [rule.text, core]


def _owner(item: Item, citing: list[PastRule], alike: list[PastRule]) -> PastRule | None:
    """The past rule that an item belongs to.

    An open proposal can still take in other projects. Any other rule holds only in its scope.
    """
    owners = [each for each in citing if each.status == "proposed" or each.speaks_for(item)]
    owners += [each for each in alike if each.speaks_for(item)]
    if item.path:
        owners = [each for each in owners if each.untouched or reaches(each.rule.paths, item.path)]
    return min(owners, key=lambda each: each.rank, default=None)


def _match(remarks: Sequence[Remark], rule_texts: list[str], meaning: Meaning) -> list[_Matched]:
    """Cluster the remarks together with the texts of the past rules."""
    if not remarks:
        return []
    newest_first = [*rule_texts, *(remark.text for remark in reversed(remarks))]
    texts = {spelling(text): text for text in newest_first}
    keys = list(texts)[:MAX_COMPARED]
    group_of: dict[str, int | str] = {key: key for key in texts}
    for number, indexes in enumerate(meaning.group([texts[key] for key in keys])):
        group_of.update((keys[index], number) for index in indexes)
    members: dict[int | str, list[Remark]] = defaultdict(list)
    for remark in remarks:
        members[group_of[spelling(remark.text)]].append(remark)
    said: dict[int | str, set[int]] = defaultdict(set)
    for index, text in enumerate(rule_texts):
        said[group_of[spelling(text)]].add(index)
    matches = [
        _Matched(group, set(said[key]), set(), isinstance(key, int))
        for key, found in members.items()
        for repeated in _close_repeats(found)
        for group in _one_statement_each(repeated, meaning)
    ]
    _check_rules([each for each in matches if each.is_compared], rule_texts, meaning)
    return matches


def _one_statement_each(remarks: list[Remark], meaning: Meaning) -> Iterator[Group]:
    """Split off the outright statements that differ from the rest, as each is a rule by itself."""
    group = Group(tuple(remarks))
    stated = list(dict.fromkeys(remark.text for remark in remarks if remark.outright))
    if len(stated) < 2:
        yield group
        return
    [row] = meaning.relate([group.text], stated)
    pairs = zip(stated, row, strict=True)
    apart = {spelling(text) for text, each in pairs if not _is_same_statement(each)}
    parts: dict[str, list[Remark]] = defaultdict(list)
    for remark in remarks:
        parts[key if (key := spelling(remark.text)) in apart else ""].append(remark)
    yield from (Group(tuple(part)) for part in parts.values())


def _check_rules(matches: list[_Matched], rule_texts: list[str], meaning: Meaning) -> None:
    """Correct which rules each group matches, by relating its text to theirs.

    Clustering can put one or two remarks beside a rule by chance.
    """
    if not rule_texts:
        return
    relations = meaning.relate([matched.group.text for matched in matches], rule_texts)
    for matched, row in zip(matches, relations, strict=True):
        outright, few = matched.group.outright, len(matched.group.remarks) < THRESHOLD
        for index, relation in enumerate(row):
            if relation.kind == "duplicate":
                matched.rules.add(index)
                matched.covering.add(index)
                continue
            if outright and _is_same_statement(relation):
                matched.rules.add(index)
            elif (
                outright
                or relation.kind == "contradiction"
                or (few and relation.kind == "distinct")
            ):
                matched.rules.discard(index)
            if index in matched.rules and _covers(rule_texts[index], matched.group, meaning):
                matched.covering.add(index)


def _covers(rule: str, group: Group, meaning: Meaning) -> bool:
    """Whether half of the different remarks repeat the rule, or only add where it applies."""
    texts = list(dict.fromkeys(remark.text for remark in group.remarks))[-_TEXTS_TRIED:]
    covered = [
        relation.kind == "duplicate" or narrows(text, rule)
        for text, (relation,) in zip(texts, meaning.relate(texts, [rule]), strict=True)
    ]
    return 2 * sum(covered) >= len(covered)


def _is_same_statement(relation: Relation) -> bool:
    kind, score = relation
    return kind == "duplicate" or (kind == "similar" and score >= SAME_STATEMENT)


def _close_repeats(remarks: Sequence[Remark]) -> Iterator[list[Remark]]:
    """Split a cluster so that the chat in each part shares most of its words.

    Chat may be talk about one task, so a like meaning is not enough. Remarks that were recorded as
    corrections all stay in the first part.
    """
    terms = cache(_terms)
    rest = list(remarks)
    for _ in range(CENTRES):
        if not any(each.is_chat for each in rest):
            break
        repeats = Counter(each.text for each in rest)
        near = (
            {text for text in repeats if text == centre or _are_close(terms(centre), terms(text))}
            for centre in sorted(repeats, key=lambda text: (-repeats[text], text))[:CENTRES]
        )
        core = max(near, key=lambda texts: sum(repeats[text] for text in texts))
        yield [each for each in rest if each.text in core or not each.is_chat]
        rest = [each for each in rest if each.text not in core and each.is_chat]
    if any(each.is_chat for each in rest):
        yield from ([each] for each in rest)
    elif rest:
        yield rest


def _terms(text: str) -> frozenset[str]:
    return frozenset(word.term for word in read_sentence(text).words)


def _are_close(centre: frozenset[str], other: frozenset[str]) -> bool:
    says_it_and_more = len(centre) > 1 and centre <= other
    return says_it_and_more or (bool(centre) and len(centre & other) >= CLOSE * len(centre | other))

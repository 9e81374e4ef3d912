"""Group the remarks that say the same thing, and find the past rule that already says it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from prefpolicy.learn.candidate import THRESHOLD, PastRule
from prefpolicy.learn.remarks.group import Group, Remark, spelling
from prefpolicy.policy.checkable import is_worded_ban
from prefpolicy.policy.reach import reaches
from prefpolicy.policy.rule import Rule
from prefpolicy.store.item import Item
from prefpolicy.words.clusters import plain_repeats
from prefpolicy.words.engine import BY_WORDS, relate_words_first
from prefpolicy.words.meaning import Meaning, Relation
from prefpolicy.words.sentence import narrows

#: Only this many different remarks, the latest, are compared. An older one is grouped with its
#: exact repeats.
MAX_COMPARED = 10_000
#: From this similarity on, an outright statement and another text count as one.
SAME_STATEMENT = 0.7
#: A rule that is less similar than this to a group's text is not compared with its remarks.
UNRELATED = 0.2
#: How many of a group's latest texts are compared with a rule.
TEXTS_TRIED = 10

_PROVISO = r"(?i)[,;(—]? ?\b(?:except|unless|other than|apart from)\b.*"


def is_guidance(rule: Rule) -> bool:
    """Whether all that a rule says is in its text."""
    return bool(rule.text) and not rule.is_setting and (not rule.match or is_worded_ban(rule))


def find_groups(
    remarks: Sequence[Remark], past_rules: Sequence[PastRule], meaning: Meaning
) -> list[Group]:
    """Put each remark in one group. A past rule gets at most one group.

    A remark that a triage, call or setting rule already cites is left out.
    """
    ranked = sorted(past_rules, key=lambda each: each.rank)
    cited_by = {id_: each for each in reversed(ranked) for id_ in each.rule.cited}
    counted_elsewhere = {id_ for id_, each in cited_by.items() if not is_guidance(each.rule)}
    remarks = [remark for remark in remarks if remark.item.id not in counted_elsewhere]
    # A proposal that was made from these remarks is known by its citations. Matching its text too
    # would give it another count than it was proposed with.
    here = {remark.item.id for remark in remarks}
    by_text = (
        each
        for each in ranked
        if not (each.unedited and each.rule.cited and each.rule.cited <= here)
    )
    rule_texts = [(text, each) for each in by_text for text in _rule_texts(each.rule)]

    groups: dict[str | int, list[Remark]] = defaultdict(list)
    for number, group in enumerate(_alike_remarks(remarks, meaning)):
        cited = (cited_by[item.id] for item in group.items if item.id in cited_by)
        citing = list({each.rule.id: each for each in cited}.values())
        alike = _alike_rules(group, rule_texts, meaning)
        for remark in group.remarks:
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
    core = re.sub(_PROVISO, ".", rule.text)
    return [rule.text] if core in (rule.text, ".") else [rule.text, core]


def _owner(item: Item, citing: list[PastRule], alike: list[PastRule]) -> PastRule | None:
    """The past rule that an item belongs to.

    An open proposal can still take in other projects. Any other rule holds only in its scope.
    """
    owners = [each for each in citing if each.status == "proposed" or each.accounts_for(item)]
    owners += [each for each in alike if each.accounts_for(item)]
    if item.path:
        owners = [each for each in owners if each.unedited or reaches(each.rule.paths, item.path)]
    return min(owners, key=lambda each: each.rank, default=None)


def _alike_remarks(remarks: Sequence[Remark], meaning: Meaning) -> Iterator[Group]:
    """Recorded corrections are grouped by meaning, and chat only as plain repeats.

    Chat may be talk about one task, so a like meaning is not enough.
    """
    latest_first = dict.fromkeys(spelling(each.text) for each in reversed(remarks))
    compared = set(islice(latest_first, MAX_COMPARED))
    recent = [each for each in remarks if spelling(each.text) in compared]
    recorded = [each.text for each in recent if not each.is_chat]
    # The text of each group's first remark stands for the group.
    leader = {
        spelling(recorded[index]): recorded[group[0]]
        for group in meaning.group(recorded)
        for index in group
    }
    if len(recorded) < len(recent):
        for group in plain_repeats([each.text for each in recent]):
            keys = [spelling(recent[index].text) for index in group]
            first = next(filter(None, map(leader.get, keys)), recent[group[0]].text)
            leader.update((key, first) for key in keys if key not in leader)
    members = defaultdict(list)
    for remark in remarks:
        members[spelling(leader.get(spelling(remark.text), remark.text))].append(remark)
    for found in members.values():
        yield from _one_statement_each(Group(tuple(found)), meaning)


def _one_statement_each(group: Group, meaning: Meaning) -> list[Group]:
    """Split off the outright statements that differ from the rest, as each is a rule by itself."""
    stated = list(dict.fromkeys(remark.text for remark in group.remarks if remark.outright))
    if len(stated) < 2:
        return [group]
    pairs = zip(stated, meaning.relate([group.text], stated)[0], strict=True)
    apart = {spelling(text) for text, relation in pairs if not _is_same_statement(relation)}
    parts: dict[str, list[Remark]] = defaultdict(list)
    for remark in group.remarks:
        parts[key if (key := spelling(remark.text)) in apart else ""].append(remark)
    return [Group(tuple(part)) for part in parts.values()]


def _is_same_statement(relation: Relation) -> bool:
    kind, score = relation
    return kind == "duplicate" or (kind == "similar" and score >= SAME_STATEMENT)


def _alike_rules(
    group: Group, rule_texts: Sequence[tuple[str, PastRule]], meaning: Meaning
) -> list[PastRule]:
    """The past rules that say what the group says.

    Being alike is enough to join a dismissed rule. An active rule must cover the remarks, or the
    person would be told that the agent knows something which it does not.
    """
    texts = [text for text, _ in rule_texts]
    if group.is_chat and not group.is_enough:
        meaning = BY_WORDS  # Most new prompts end here, and need not wait for the model.
    if group.is_chat and group.is_stated:
        row = relate_words_first(meaning, group.text, texts)
    else:
        [row] = meaning.relate([group.text], texts)
    return [
        past_rule
        for (text, past_rule), relation in zip(rule_texts, row, strict=True)
        if relation.kind == "duplicate"
        or (
            _is_alike(group, text, relation, meaning)
            and (past_rule.status != "known" or _covers(text, group, meaning))
        )
    ]


def _is_alike(group: Group, rule: str, relation: Relation, meaning: Meaning) -> bool:
    """Whether the rule's text could be one of the group's remarks."""
    if group.outright:
        return _is_same_statement(relation)
    if len(group.remarks) < THRESHOLD and relation.kind != "similar":
        return False  # One or two remarks can be near a rule by chance.
    if relation.kind == "contradiction" or relation.score < UNRELATED:
        return False
    # Chat repeats one wording, which stands for it.
    texts = [group.text] if group.is_chat else _latest_texts(group)
    if any(each.kind == "duplicate" for (each,) in meaning.relate(texts, [rule])):
        return True
    with_rule = next(each for each in meaning.group([rule, *texts]) if 0 in each)
    return 2 * (len(with_rule) - 1) >= len(texts)


def _latest_texts(group: Group) -> list[str]:
    return list(dict.fromkeys(remark.text for remark in group.remarks))[-TEXTS_TRIED:]


def _covers(rule: str, group: Group, meaning: Meaning) -> bool:
    """Whether half of the different remarks repeat the rule, or only add where it applies."""
    texts = _latest_texts(group)
    meaning = BY_WORDS if group.is_chat else meaning
    covered = [
        relation.kind == "duplicate" or narrows(text, rule)
        for text, (relation,) in zip(texts, meaning.relate(texts, [rule]), strict=True)
    ]
    return 2 * sum(covered) >= len(covered)

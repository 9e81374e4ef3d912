"""Gather remarks that say the same thing, and find the rule that already speaks for them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from prefpolicy.evidence.item import Item
from prefpolicy.language.chat.substance import clarity
from prefpolicy.language.meaning import Meaning
from prefpolicy.mine.candidate import Precedent
from prefpolicy.policy.rule import Rule, make_id

_STANDINGS = ("known", "proposed", "dismissed", "dropped")
_PROVISO = re.compile(r"[,;(—]? ?\b(?:except|unless|other than|apart from)\b.*", re.I)


class Remark(NamedTuple):
    item: Item
    #: The tidied words by which it is compared.
    text: str
    #: The person stated it as a lasting preference, so it needs no repeat.
    outright: bool = False


@dataclass(frozen=True)
class Theme:
    """Remarks that say one thing, oldest first."""

    remarks: tuple[Remark, ...]
    precedent: Precedent | None = None

    @cached_property
    def items(self) -> tuple[Item, ...]:
        return tuple(remark.item for remark in self.remarks)

    @cached_property
    def outright(self) -> bool:
        return any(remark.outright for remark in self.remarks)

    @cached_property
    def text(self) -> str:
        """The clearest wording. An explicit rule is always worded as it was stated."""
        repeats = Counter(remark.text for remark in self.remarks)
        stated = {remark.text for remark in self.remarks if remark.outright}
        return max(
            repeats,
            key=lambda text: (
                "[REDACTED]" not in text,
                text in stated,
                clarity(text) + repeats[text] / len(self.remarks),
            ),
        )

    def new_id(self, precedents: Sequence[Precedent], topic: str = "") -> str:
        """An id from the oldest remark, which later ones do not change."""
        first = self.remarks[0]
        label, identity = f"{topic} {first.text}", ["remark", topic, spelling(first.text)]
        if any(each.rule.id == make_id(label, *identity) for each in precedents):
            identity.append(first.item.id)  # The same words are a rule in another project.
        return make_id(label, *identity)


def spelling(text: str) -> str:
    """The form in which two remarks count as the same words."""
    return text.casefold().rstrip(".!")


def is_guidance(rule: Rule) -> bool:
    """Whether all that a rule says is in its text."""
    return bool(rule.text) and not (rule.match or rule.is_setting)


def evidence_ids(rule: Rule) -> frozenset[str]:
    return frozenset(rule.evidence.ids if rule.evidence else ())


def find_themes(
    remarks: Sequence[Remark], precedents: Sequence[Precedent], meaning: Meaning
) -> list[Theme]:
    """Put each remark in exactly one theme. A precedent has at most one theme."""
    if not remarks:
        return []
    ranked = sorted(precedents, key=lambda each: _STANDINGS.index(each.status))
    wordings = [
        (text, each) for each in ranked if is_guidance(each.rule) for text in _wordings(each.rule)
    ]
    groups = _group(remarks, [text for text, _ in wordings], meaning)
    _add_duplicates(groups, [text for text, _ in wordings], meaning)
    cited_by = {id_: each for each in reversed(ranked) for id_ in evidence_ids(each.rule)}

    themes: dict[str | int, list[Remark]] = defaultdict(list)
    for number, (theme, said) in enumerate(groups):
        citing = [cited_by[item.id] for item in theme.items if item.id in cited_by]
        citing = [each for each in ranked if each in citing and is_guidance(each.rule)]
        alike = [wordings[index][1] for index in sorted(said)]
        for remark in theme.remarks:
            owner = cited_by.get(remark.item.id) or _owner(remark.item, citing, alike)
            themes[owner.rule.id if owner else number].append(remark)

    by_id: dict[str | int, Precedent] = {each.rule.id: each for each in reversed(ranked)}
    order = {remark.item.id: index for index, remark in enumerate(remarks)}
    return [
        Theme(tuple(sorted(members, key=lambda remark: order[remark.item.id])), by_id.get(key))
        for key, members in themes.items()
    ]


def _wordings(rule: Rule) -> list[str]:
    """A rule with a proviso also speaks for corrections that leave the proviso out."""
    core = _PROVISO.sub(".", rule.text)
    return [rule.text] if core in (rule.text, ".") else [rule.text, core]


def _owner(item: Item, citing: list[Precedent], alike: list[Precedent]) -> Precedent | None:
    """An open proposal can still widen its scope; a decision holds only where it was made."""
    owners = [each for each in citing if each.status == "proposed" or each.covers(item.project)]
    owners += [each for each in alike if each.covers(item.project)]
    return min(owners, key=lambda each: _STANDINGS.index(each.status), default=None)


def _group(
    remarks: Sequence[Remark], rule_texts: list[str], meaning: Meaning
) -> list[tuple[Theme, set[int]]]:
    """Each group of remarks, with the indexes of the rule texts that fall in it."""
    texts: dict[str, str] = {}
    for text in [*(remark.text for remark in remarks), *rule_texts]:
        texts.setdefault(spelling(text), text)
    keys = list(texts)
    group_of = {
        keys[index]: number
        for number, indexes in enumerate(meaning.group(list(texts.values())))
        for index in indexes
    }
    members: dict[int, list[Remark]] = defaultdict(list)
    for remark in remarks:
        members[group_of[spelling(remark.text)]].append(remark)
    said: dict[int, set[int]] = defaultdict(set)
    for index, text in enumerate(rule_texts):
        said[group_of[spelling(text)]].add(index)
    return [(Theme(tuple(group)), said[number]) for number, group in members.items()]


def _add_duplicates(
    groups: list[tuple[Theme, set[int]]], rule_texts: list[str], meaning: Meaning
) -> None:
    """Add the rule texts that a group repeats, and take away any that it contradicts."""
    if not rule_texts:
        return
    relations = meaning.relate([theme.text for theme, _ in groups], rule_texts)
    for (_, said), row in zip(groups, relations, strict=True):
        said |= {index for index, each in enumerate(row) if each.kind == "duplicate"}
        said -= {index for index, each in enumerate(row) if each.kind == "contradiction"}

"""Rules from what a person keeps saying about one kind of work."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from prefpolicy.learn.candidate import Candidate, PastRule, scope_of
from prefpolicy.learn.remarks.advice import AdviceMeaning, advice_for
from prefpolicy.learn.remarks.candidates import judge_groups
from prefpolicy.learn.remarks.group import Group, Remark
from prefpolicy.learn.remarks.grouping import find_groups
from prefpolicy.learn.remarks.lessons import feedback_kind, with_lessons
from prefpolicy.learn.remarks.praise import mine_praise
from prefpolicy.policy.match import casefold
from prefpolicy.policy.rule import Rule
from prefpolicy.store.item import Evidence, Item
from prefpolicy.text.safe import shorten
from prefpolicy.words.chat.corrections import (
    is_one_sentence,
    is_outright,
    own_words,
    statement_in,
)
from prefpolicy.words.chat.outright import Statement
from prefpolicy.words.chat.praise import COMPLAINTS, is_praise
from prefpolicy.words.chat.substance import is_directive, says_something
from prefpolicy.words.chat.tidy import tidy
from prefpolicy.words.engine import BY_WORDS
from prefpolicy.words.meaning import Meaning

_ABOUT_A_PART = re.compile(r"(?i)(?:\w+ ){1,3}(?:is|are|was|were) ((?:\w+ ){0,2}too [\w-]+)\W*")


class _Feedback(NamedTuple):
    words: str
    praise: bool
    outright: bool
    #: What a common complaint asks for.
    advice: str


def mine_feedback(
    evidence: Evidence,
    past_rules: Sequence[PastRule],
    meaning: Meaning,
    lessons: Sequence[Group] = (),
) -> list[Candidate]:
    """A candidate for each complaint and each praised quality of each kind of work."""
    kinds: dict[str, list[Item]] = defaultdict(list)
    for item in evidence.corrected:
        if item.outcome == "feedback":
            kinds[casefold(item.kind)].append(item)
    return [
        candidate
        for kind, items in kinds.items()
        for candidate in _mine_kind(kind, items, past_rules, AdviceMeaning(meaning, kind), lessons)
    ]


def _mine_kind(
    kind: str,
    items: list[Item],
    past_rules: Sequence[PastRule],
    meaning: Meaning,
    lessons: Sequence[Group],
) -> list[Candidate]:
    praise, complaints = [], []
    for item in items:
        said = _read(item.text, item.kind)
        if said.outright and not item.relayed:
            complaints.append(Remark(item, said.words, outright=True))
        elif said.praise:
            praise.append(item)
        elif said.advice or says_something(said.words):
            complaints.append(Remark(item, f"{said.advice}." if said.advice else said.words))
    complaints = _joined_with_bare(complaints)
    relevant = [
        each
        for each in past_rules
        if not each.rule.topics or kind in map(casefold, each.rule.topics)
    ]
    groups = with_lessons(find_groups(complaints, relevant, meaning), lessons)
    groups = [each for each in groups if feedback_kind(each) == kind]
    new_rule = partial(_rule, taken={each.rule.id for each in past_rules})
    # Praise for what an active rule keeps is no correction, and `report` must not count it as one.
    active = {each.rule.id for each in past_rules if each.status == "known"}
    # Praise that a model has put in a lesson is about that lesson alone.
    judged = (each for each in lessons if each.past_rule or (each.lesson and each.lesson.confirmed))
    taught = {item.id for each in judged for item in each.items}
    praise = [item for item in praise if item.id not in taught]
    kept = mine_praise(praise, [each.item for each in complaints])
    return [
        *judge_groups(groups, relevant, AdviceMeaning(BY_WORDS, kind), new_rule, praise),
        *(each for each in kept if each.rule.id not in active),
    ]


def _joined_with_bare(complaints: Sequence[Remark]) -> list[Remark]:
    """Count "the prose is too purple" as "too purple", if that was said too."""
    said, bare = {each.text for each in complaints}, {}
    for remark in (each for each in complaints if not each.outright):
        found = _ABOUT_A_PART.fullmatch(remark.text)
        # The commonest complaints are often about one part only, as in "the intro is too long".
        if found and (advice := advice_for(found[1])) not in COMPLAINTS and f"{advice}." in said:
            bare[remark.text] = f"{advice}."
    return [each._replace(text=bare.get(each.text, each.text)) for each in complaints]


@lru_cache(maxsize=4096)
def _read(text: str, kind: str) -> _Feedback:
    said = own_words(text)
    words = tidy(said)
    return _Feedback(
        words,
        # "I prefer great villains who ..." has a word of praise, and is a statement.
        is_praise(said) and statement_in(said, False) in (Statement.NONE, Statement.AT_HAND),
        is_outright(said, alone=is_one_sentence(text)),
        advice_for(words, kind),
    )


def _rule(group: Group, taken: Collection[str]) -> Rule:
    kind = group.items[0].kind
    return Rule(
        id=group.new_id(taken, casefold(kind)),
        text=_text(group, f" in {shorten(kind, 40)} tasks" if kind else ""),
        scope=scope_of(group.items),
        basis="explicit" if group.is_stated else "feedback",
        topics=(kind,) if kind else (),
        worded_by="model" if group.lesson else None,
    )


def _text(group: Group, where: str) -> str:
    """What to do, with the person's own words as the reason."""
    advised = next(
        (said for item in group.items if (said := _read(item.text, item.kind)).advice), None
    )
    if group.lesson or group.outright or (not advised and is_directive(group.text)):
        return group.text
    if not advised:
        return f'Act on this feedback{where} — the user said "{_quotable(group.text, 200)}".'
    advice = shorten(advised.advice, 100)
    return f'{advice}{where} — the user said "{_quotable(advised.words, 110)}".'


def _quotable(words: str, limit: int) -> str:
    words = shorten(words, limit).rstrip(".")
    return words[0].lower() + words[1:] if words[1:2].islower() else words

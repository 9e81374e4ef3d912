"""Rules from corrections made in words: chat, review comments and reasons for a rejection."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from prefpolicy.learn.candidate import Candidate, PastRule, scope_of
from prefpolicy.learn.remarks.candidates import judge_groups
from prefpolicy.learn.remarks.group import Group, Remark, spelling
from prefpolicy.learn.remarks.grouping import find_groups, is_guidance
from prefpolicy.learn.remarks.lessons import feedback_kind, with_lessons
from prefpolicy.learn.remarks.statements import by_statement
from prefpolicy.learn.threshold import judge
from prefpolicy.policy.rule import Rule
from prefpolicy.store.item import Evidence
from prefpolicy.words.chat.corrections import (
    corrections_in,
    is_outright,
    own_words,
)
from prefpolicy.words.chat.substance import says_something
from prefpolicy.words.chat.tidy import tidy
from prefpolicy.words.engine import BY_WORDS
from prefpolicy.words.meaning import Meaning


def mine_remarks(
    evidence: Evidence,
    past_rules: Sequence[PastRule],
    meaning: Meaning,
    lessons: Sequence[Group] = (),
) -> list[Candidate]:
    """A candidate for each group of remarks, apart from feedback."""
    useful = []
    empty: dict[str, list[Remark]] = defaultdict(list)
    for remark in _remarks(evidence, past_rules):
        if says_something(remark.text):
            useful.append(remark)
        else:
            empty[spelling(remark.text)].append(remark)
    found = find_groups(useful, past_rules, meaning)
    groups = with_lessons([part for each in found for part in by_statement(each)], lessons)
    groups = [each for each in groups if feedback_kind(each) is None]
    everything = [*evidence.corrected, *evidence.uncorrected]
    new_rule = partial(_rule, taken={each.rule.id for each in past_rules})
    return [
        *judge_groups(groups, past_rules, BY_WORDS, new_rule, everything=everything),
        *(_never_ready(Group(tuple(remarks))) for remarks in empty.values()),
    ]


def _remarks(evidence: Evidence, past_rules: Sequence[PastRule]) -> list[Remark]:
    """The remarks in the evidence, apart from our own rule texts pasted back."""
    ours = {spelling(each.rule.sentence) for each in past_rules if _is_composed(each.rule)}
    reviewed = (each.rule for each in past_rules if not each.unedited)
    cited = frozenset[str]().union(*(rule.cited for rule in reviewed))
    remarks = []
    for item in evidence.corrected:
        if item.text and not item.excerpt and item.outcome in ("correction", "reject", "edit"):
            is_chat = item.is_chat or item.kind == "refusal"
            # Readers pick the corrections out of chat, but not out of a refused call's reason.
            sift = is_chat and not item.message and item.id not in cited
            text, outright = _read(item.text, sift, item.alone)
            if text and spelling(text) not in ours:
                remarks.append(Remark(item, text, outright and not item.relayed, is_chat))
    return remarks


def _is_composed(rule: Rule) -> bool:
    return rule.basis == "revision" or not is_guidance(rule)


@lru_cache(maxsize=4096)
def _read(text: str, sift: bool, alone: bool) -> tuple[str, bool]:
    words = " ".join(corrections_in(text)) if sift else own_words(text)
    return tidy(words), is_outright(words, alone=alone)


def _rule(group: Group, taken: Collection[str] = ()) -> Rule:
    return Rule(
        id=group.new_id(taken),
        text=group.text,
        scope=scope_of(group.items),
        basis="explicit" if group.is_stated else "observed",
        worded_by="model" if group.lesson else None,
    )


def _never_ready(group: Group) -> Candidate:
    """A candidate for remarks such as "no" and "not now", which cannot be a rule."""
    reason = "does not say what to do"
    return replace(judge(_rule(group), group.items, doubt=reason), reason=reason)

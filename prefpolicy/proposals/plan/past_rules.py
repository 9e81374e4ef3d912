"""Find the past rule that says the same as a candidate, and settle its contradictions."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from prefpolicy.learn.candidate import THRESHOLD, Candidate, PastRule, newer_than
from prefpolicy.policy.action_words import asks_for
from prefpolicy.policy.conflict import clash, compare, same_scope, statement, topics_of
from prefpolicy.policy.match import casefold
from prefpolicy.policy.reach import overlap, reaches, within
from prefpolicy.policy.rule import GLOBAL, TRIAGE, Rule, identity_of
from prefpolicy.store.item import count_units
from prefpolicy.words.engine import relate_words_first
from prefpolicy.words.meaning import Meaning


class PastRules:
    def __init__(self, past_rules: Sequence[PastRule], meaning: Meaning) -> None:
        self._all = sorted(past_rules, key=lambda each: each.rank)
        self._by_id = {each.rule.id: each for each in self._all}
        self._by_identity = {identity_of(each.rule.id): each for each in reversed(self._all)}
        self._meaning = meaning

    def without(self, past_rule: PastRule) -> Self:
        return type(self)([each for each in self._all if each is not past_rule], self._meaning)

    def equivalent_to(self, candidate: Candidate) -> PastRule | None:
        """The past rule that says what the candidate says. An active one is preferred."""
        found = self._equivalent_to(candidate)
        if not found or found.status != "dropped":
            return found
        # A rule that was merged into another lives on in that one, and shares its fate.
        heirs = (each for each in self._all if found.rule.id in each.rule.merged_from)
        later = [each for each in heirs if each.status == "known" or each.since >= found.since]
        return max(later, key=lambda each: (each.status == "known", each.since), default=found)

    def _equivalent_to(self, candidate: Candidate) -> PastRule | None:
        rule = candidate.rule
        own = self._by_id.get(rule.id) or self._by_identity.get(identity_of(rule.id))
        if candidate.status == "watching" or (own and own.status == "known"):
            return own
        replaced = self._by_id.get(candidate.replaces)
        if replaced and rule.match and compare(rule, replaced.rule) == "duplicate":
            return own  # It adds a proviso, so only its text differs from its earlier versions.
        near = [
            each
            for each in self._all
            if each is own or (_reaches(each, rule) and _covers_its_files(each.rule, candidate))
            if each is not replaced or rule.match  # A rewording is much like the rule it replaces.
        ]
        for each in near:
            other = each.rule
            if (
                each is own
                or _says_the_same(other, candidate)
                or _same_rejections(other, candidate)
            ):
                return each
        return self._in_other_words(rule, near)

    def checked(self, candidate: Candidate) -> Candidate:
        """Hold a ready candidate that contradicts a past rule, or let it replace a learned one."""
        rule = candidate.rule
        if candidate.status != "ready" or candidate.replaces:
            return candidate
        if objection := self._objection(candidate):
            return replace(candidate, status="held", reason=objection)
        rival = self._rival(candidate)
        if not rival:
            return candidate
        needed = THRESHOLD if rule.learned else 1
        if count_units(newer_than(rival, candidate.support)) < needed:
            reason = f"contradicts {rival.id}, and too few corrections are newer than it"
            return replace(candidate, status="held", reason=reason)
        return replace(candidate, replaces=rival.id, reason=f"replaces {rival.id}")

    def _objection(self, candidate: Candidate) -> str:
        """Why it cannot be proposed beside the stated and the open rules; empty if it can."""
        rule = candidate.rule
        for each in self._all:
            other = each.rule
            is_stated = each.status == "known" and not other.learned
            if is_stated and (other.id == candidate.contradicts or _opposes(each, rule)):
                return f"contradicts the stated rule {other.id}"
            if each.status == "known" and _reaches(each, rule) and _names_its_subject(other, rule):
                return f"{other.id} already says something else about this sender"
            if each.status == "proposed" and rule.id not in self._by_id and _opposes(each, rule):
                return f"contradicts the open proposal {other.id}"
        return ""

    def _rival(self, candidate: Candidate) -> Rule | None:
        """The active learned rule in the same scope that says the opposite, or is outgrown."""
        rule = candidate.rule
        active = (each.rule for each in self._all if each.status == "known" and each.rule.learned)
        for other in (other for other in active if not _senders_differ(rule, other)):
            found = "contradiction" if other.id == candidate.contradicts else clash(rule, other)
            if found == "contradiction" or (found and not within(rule.paths, other.paths)):
                return other
        return None

    def _in_other_words(self, rule: Rule, near: Sequence[PastRule]) -> PastRule | None:
        """A past rule with the same meaning. Not for mail rules, which differ only by address."""
        worded = [each for each in near if not each.rule.match and not each.rule.is_sole_value]
        if rule.action in TRIAGE or rule.is_sole_value or not worded:
            return None
        texts = [statement(each.rule) for each in worded]
        pairs = zip(worded, relate_words_first(self._meaning, statement(rule), texts), strict=True)
        return next((each for each, relation in pairs if relation.kind == "duplicate"), None)


def _reaches(past_rule: PastRule, rule: Rule) -> bool:
    """Whether the past rule applies somewhere that `rule` would."""
    other = past_rule.rule
    if _senders_differ(rule, other) or not overlap(rule.paths, other.paths):
        return False
    in_scope = GLOBAL in (other.scope, rule.scope) or same_scope(rule, other)
    return in_scope and (not other.topics or bool(topics_of(rule) & topics_of(other)))


def _opposes(past_rule: PastRule, rule: Rule) -> bool:
    """Whether `rule` says the opposite, and is more than an exception for some topics."""
    other = past_rule.rule
    if other.id == rule.id or (rule.topics and not other.topics) or not _reaches(past_rule, rule):
        return False
    return within(rule.paths, other.paths) and compare(rule, other) == "contradiction"


def _covers_its_files(other: Rule, candidate: Candidate) -> bool:
    return all(reaches(other.paths, item.path) for item in candidate.support if item.path)


def _senders_differ(one: Rule, other: Rule) -> bool:
    first, second = one.match.sender, other.match.sender
    return bool(first and second) and casefold(first) != casefold(second)


def _says_the_same(other: Rule, candidate: Candidate) -> bool:
    rule = candidate.rule
    named = _names_its_subject(other, rule) or _names_its_sender_otherwise(other, candidate)
    if named and asks_for(other.text, str(rule.action)):
        return True
    return compare(rule, other) == "duplicate"


def _names_its_subject(other: Rule, rule: Rule) -> bool:
    """Whether `other`, a sentence with no conditions, names the address that `rule` is about."""
    if other.match or rule.action not in TRIAGE:
        return False
    name = casefold(rule.match.sender if "@" in rule.match.sender else rule.match.domain)
    if not name or name not in casefold(other.text):  # Spares compiling a pattern for each sender.
        return False
    edge = r"(?<![\w.+-])(?<!\w@)"
    return bool(re.search(rf"{edge}{re.escape(name)}(?![\w-]|\.\w)", casefold(other.text)))


def _names_its_sender_otherwise(other: Rule, candidate: Candidate) -> bool:
    """Whether `other` says "from" and the sender's display name or domain, as Hermes does."""
    sender = candidate.rule.match.sender
    if other.match or not sender or candidate.rule.action not in TRIAGE:
        return False
    names = {sender.rpartition("@")[2], *(item.name for item in candidate.support if item.name)}
    if not any(casefold(name) in casefold(other.text) for name in names):
        return False
    either = "|".join(re.escape(casefold(name)) for name in names)
    # A clause must end there: "from Dana Wu" and "from Dana about lunch" are not about all of Dana.
    pattern = rf"""\bfrom (?:anyone at )?["'`“@]?(?:{either})["'`”]?(?:[,;:.]?$|[,;:.] | [—–-] )"""
    return bool(re.search(pattern, casefold(other.text)))


def _same_rejections(other: Rule, candidate: Candidate) -> bool:
    """Whether `other` cites most of these rejections, though it may group them differently."""
    if candidate.rule.action != "reject" or candidate.replaces == other.id:
        return False
    ids = {item.id for item in candidate.support}
    return len(ids & other.cited) * 2 > len(ids)

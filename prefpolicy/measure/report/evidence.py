"""What the evidence holds about each active rule: for it, against it, and neither."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from prefpolicy.learn.candidate import THRESHOLD, Candidate, PastRule
from prefpolicy.learn.remarks.grouping import is_guidance
from prefpolicy.measure.matcher import Matcher
from prefpolicy.policy.match import casefold
from prefpolicy.policy.rule import GLOBAL, TRIAGE, Rule
from prefpolicy.store.item import UNCORRECTED, Item
from prefpolicy.words.meaning import Meaning

#: What can be done with a tool call.
CALLS = ("approve", "reject", "edit")


@dataclass
class RuleEvidence:
    """The items that concern one active rule."""

    past_rule: PastRule
    #: The corrections that the rule is there to prevent.
    corrections: list[Item] = field(default_factory=list)
    #: The items on which a person did the opposite of what it says.
    against: list[Item] = field(default_factory=list)
    #: The other items that it matches.
    others: list[Item] = field(default_factory=list)
    #: The praise for work for which it was in force, oldest first.
    praise: list[Item] = field(default_factory=list)

    @property
    def rule(self) -> Rule:
        return self.past_rule.rule

    @property
    def since(self) -> str:
        """When the rule took effect, to the second."""
        return self.past_rule.since[:19] or f"{self.rule.date}T23:59:59"

    @property
    def items(self) -> list[Item]:
        return [*self.corrections, *self.against, *self.others]


def has_exact_match(rule: Rule) -> bool:
    """Whether `match` and `action` alone say which corrections the rule is about."""
    return bool(rule.match) and rule.action not in (None, "edit") and not is_guidance(rule)


def evidence_by_rule(
    items: Sequence[Item],
    past_rules: Sequence[PastRule],
    candidates: Sequence[Candidate],
    meaning: Meaning,
) -> list[RuleEvidence]:
    """The evidence about each active rule, in the order of `past_rules`."""
    by_rule = {each.rule.id: RuleEvidence(each) for each in past_rules if each.status == "known"}
    _add_matches(by_rule, items)
    in_words = {name: each for name, each in by_rule.items() if not has_exact_match(each.rule)}
    for candidate in candidates:
        if candidate.status == "known" and candidate.rule.id in in_words:
            evidence = in_words[candidate.rule.id]
            evidence.corrections += _corrections(candidate, evidence)
    for evidence, candidate in _opposites(list(in_words.values()), candidates, meaning):
        evidence.against += _corrections(candidate, evidence)
    for evidence in in_words.values():
        evidence.against += _against_named_senders(evidence, items)
        _remove_repeats(evidence)
    return list(by_rule.values())


def _add_matches(by_rule: dict[str, RuleEvidence], items: Iterable[Item]) -> None:
    active = [each.past_rule for each in by_rule.values() if each.rule.match and each.rule.action]
    if not active:
        return
    matcher = Matcher(lambda project: [each.rule for each in active if each.covers(project)])
    for item in items:
        rules = matcher.applying(item)
        for rule in rules:
            # An item that a stronger rule gives another action belongs to that rule alone.
            if rule.action == rules[0].action:
                _list_for(by_rule[rule.id], item).append(item)


def _list_for(evidence: RuleEvidence, item: Item) -> list[Item]:
    rule = evidence.rule
    if item.outcome == rule.action:
        # One call can be edited in many ways; the learner knows which of them a rule is about.
        return evidence.others if rule.action == "edit" and rule.evidence else evidence.corrections
    return evidence.against if _opposes(item, rule) else evidence.others


def _opposes(item: Item, rule: Rule) -> bool:
    action = rule.action or ""
    if item.outcome not in ("kept", "restored"):
        return action != "edit" and item.outcome in (TRIAGE if action in TRIAGE else CALLS)
    if item.outcome == "kept" and not item.person:
        return False
    if action.startswith("priority:"):
        return item.priority not in ("", action.removeprefix("priority:"))
    # An approved call goes against an edit only if it had the value that the edit changes.
    return action != "edit" or bool(rule.match.arguments or rule.match.where)


def _corrections(candidate: Candidate, evidence: RuleEvidence) -> list[Item]:
    covers = evidence.past_rule.covers
    return [i for i in candidate.support if i.outcome not in UNCORRECTED and covers(i.project)]


def _opposites(
    by_rule: Sequence[RuleEvidence], candidates: Sequence[Candidate], meaning: Meaning
) -> Iterator[tuple[RuleEvidence, Candidate]]:
    """The recurring corrections that say the opposite of a rule in words."""
    recurring = [each for each in candidates if each.status != "known" and each.count >= THRESHOLD]
    recurring = [each for each in recurring if each.status != "watching"]  # An unconfirmed lesson.
    yield from ((old, new) for old in by_rule for new in recurring if new.replaces == old.rule.id)
    worded = [each for each in by_rule if is_guidance(each.rule)]
    recurring = [each for each in recurring if is_guidance(each.rule)]
    if not worded or not recurring:
        return
    relations = meaning.relate(
        [new.rule.text for new in recurring], [old.rule.text for old in worded]
    )
    for new, row in zip(recurring, relations, strict=True):
        for old, relation in zip(worded, row, strict=True):
            # One project's wish overrides a global rule there, and leaves it standing elsewhere.
            local = old.rule.scope == GLOBAL and new.rule.scope != GLOBAL
            if relation.kind == "contradiction" and not local:
                yield old, new


def _against_named_senders(evidence: RuleEvidence, items: Sequence[Item]) -> list[Item]:
    """Items against a rule whose text names senders. Its action is that of its corrections."""
    text = casefold(evidence.rule.text)
    named = [item for item in evidence.corrections if item.sender and casefold(item.sender) in text]
    if not is_guidance(evidence.rule) or not named or named[0].outcome not in TRIAGE:
        return []
    rule, senders = replace(evidence.rule, action=named[0].outcome), {item.sender for item in named}
    theirs = (i for i in items if i.sender in senders and evidence.past_rule.covers(i.project))
    against = [item for item in theirs if item.outcome != rule.action and _opposes(item, rule)]
    # If some went against it beforehand too, the sentence may be about only part of their mail.
    return against if all(item.ts[:19] > evidence.since for item in against) else []


def _remove_repeats(evidence: RuleEvidence) -> None:
    """List an item once, although both its fields and its words may have matched."""
    seen: set[str] = set()
    for listed in (evidence.corrections, evidence.against, evidence.others):
        listed[:] = {item.id: item for item in listed if item.id not in seen}.values()
        seen.update(item.id for item in listed)

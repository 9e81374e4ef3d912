"""The commit for a preference that a person states outright."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from ruamel.yaml import YAML

from prefpolicy.errors import InputError, PolicyError
from prefpolicy.policy import yamlio
from prefpolicy.policy.change import rewrite
from prefpolicy.policy.conflict import clash, same_scope, topics_of
from prefpolicy.policy.match import casefold
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.precedence import by_weight
from prefpolicy.policy.rule import (
    Rule,
    Scalar,
    Value,
    exact_scalar,
    is_list_key,
    make_id,
    show_value,
)
from prefpolicy.policy.rulefile import dump_rule, edit_rule
from prefpolicy.proposals.plan.capacity import Capacity, NoRoom
from prefpolicy.proposals.plan.proposal import Proposal, adding, planned


class Contradiction(PolicyError):
    """Two stated entries disagree, and only a person can say which stands."""

    def __init__(self, new: Rule, old: Rule) -> None:
        self.new, self.old = new, old
        super().__init__(
            f'"{new.sentence}" contradicts {old.id}, which says "{old.sentence}". Nothing was '
            f"changed. To put the new one in its place, add --replace {old.id}"
        )


def stated_rule(text: str, scope: str, topics: Sequence[str], paths: Sequence[str] = ()) -> Rule:
    text = " ".join(text.split())
    identity = casefold(text), casefold(scope), sorted(map(casefold, topics)), *sorted(paths)
    rule_id = make_id(text, "stated", *identity)
    return Rule(id=rule_id, text=text, scope=scope, topics=tuple(topics), paths=tuple(paths))


def stated_settings(key: str, value: Value, scope: str, topics: Sequence[str]) -> list[Rule]:
    """One entry, or one for each item under a key that ends in `always` or `never`."""

    def setting(value: Value, *item: str) -> Rule:
        identity = (
            "setting",
            casefold(key),
            *map(casefold, item),
            casefold(scope),
            sorted(map(casefold, topics)),
        )
        rule_id = make_id(" ".join([key, *item]), *identity)
        return Rule(id=rule_id, key=key, value=value, scope=scope, topics=tuple(topics))

    if not is_list_key(key):
        return [setting(value)]
    return [
        setting(each, show_value(each)) for each in (value if isinstance(value, list) else [value])
    ]


def typed_value(words: Sequence[str]) -> Value:
    """What was typed, as a number, a boolean or a list only where that loses nothing."""
    if len(words) > 1:
        return [_scalar(word) for word in words]
    if re.fullmatch(r"\[.*\]", words[0].strip()):
        try:
            items = yamlio.load(words[0])
        except yamlio.YamlError:
            return words[0]
        if all(isinstance(each, str | int | float) for each in items):
            nodes = YAML(typ="safe").compose(words[0]).value
            return [node.value if node.style else _scalar(node.value) for node in nodes]
    return _scalar(words[0])


def _scalar(word: str) -> Scalar:
    if re.fullmatch(r'"[^"]*"', word):
        return word[1:-1]
    return word.lower() == "true" if word.lower() in ("true", "false") else exact_scalar(word)


def checked(rule_id: str, source: str) -> Rule:
    """Parse a rule file that was made from a person's arguments, or report what is wrong."""
    rule, problems = Policy().parse(rule_id, source)
    if rule is None or any(each.code == "secret" for each in problems):
        raise InputError(" ".join(f"[{each.code}] {each.message}" for each in problems))
    return rule


def statement_of(
    rule: Rule,
    policy: Policy,
    *,
    reason: str = "",
    replacing: Collection[str] = (),
    waiting: Collection[Proposal] = (),
    for_review: bool = False,
) -> Proposal | None:
    """The proposal that adds or changes `rule`; None if the policy already has the setting.

    It replaces a learned entry that it contradicts. A stated one must be named in `replacing`.
    """
    checked(rule.id, dump_rule(rule))
    if old := _earlier_version(rule, policy):
        if others := [name for name in replacing if name != old.id]:
            raise InputError(
                f"{old.key} has a value, and a new one replaces only that. Leave out --replace, "
                f"and run `prefpolicy forget {others[0]}`."
            )
        return _new_version(rule, old, policy, reason)
    replaces = list(replacing)
    for other in policy.rules:
        found = None if other.id in replaces else clash(rule, other)
        if found == "duplicate" and rule.is_setting:
            return None
        if found == "duplicate":
            raise PolicyError(
                f'This is a duplicate of {other.id}, which says "{other.sentence}". Nothing was '
                f"changed. To put the new one in its place, add --replace {other.id}"
            )
        if found and not other.learned:
            raise Contradiction(rule, other)
        if found:
            replaces.append(other.id)
    while rule.id in policy.sources:  # That file has been reworded since.
        rule = replace(rule, id=make_id(rule.sentence, rule.id))
    return making_room(rule, policy, replaces, waiting, reason, for_review=for_review)


def making_room(
    rule: Rule,
    policy: Policy,
    replaces: Sequence[str],
    waiting: Collection[Proposal],
    reason: str = "",
    *,
    for_review: bool,
) -> Proposal:
    """The addition of `rule`, with an eviction if its scope is full.

    One that is `for_review` also leaves room for the `waiting` proposals, which may merge first.
    """
    others = [each for each in waiting if each.id != rule.id]
    capacity = Capacity(policy, others)
    if for_review:
        capacity.reserve(*others)
    try:
        removes = capacity.take(rule, replaces)
    except NoRoom as full:
        raise PolicyError(f"Nothing was added: {full}.") from None
    return adding(rule, removes, policy, reason)


def _earlier_version(rule: Rule, policy: Policy) -> Rule | None:
    if rule.key is None or rule.is_list_item:
        return None
    same_key = by_weight(
        [one for one in policy.rules if casefold(one.key or "") == casefold(rule.key)]
    )
    here = (one for one in same_key if same_scope(one, rule) and one.paths == rule.paths)
    return next((one for one in here if topics_of(one) == topics_of(rule)), None)


def _new_version(rule: Rule, old: Rule, policy: Policy, reason: str) -> Proposal | None:
    if json.dumps(old.value) == json.dumps(rule.value) and not old.learned:
        return None
    fields = {"date": rule.date, "value": rule.value, "text": None, "basis": None, "evidence": None}
    source = edit_rule(policy.sources[old.id], **fields)
    new = checked(old.id, source)
    why = reason or f"Stated by a person. It was {show_value(old.value)}."
    proposal_id = make_id(f"set {new.sentence}", old.id, rule.value)
    return planned(proposal_id, rewrite("Change setting", new, source, why), policy)

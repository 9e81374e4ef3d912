"""The commit for a preference that a person states outright."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from prefpolicy.check.rules import kinds_by_meaning
from prefpolicy.errors import InputError, PolicyError
from prefpolicy.policy.change import rewrite
from prefpolicy.policy.conflict import clash, judged_distinct, same_scope, topics_of
from prefpolicy.policy.match import casefold
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.precedence import by_weight
from prefpolicy.policy.rule import (
    Rule,
    Value,
    is_list_key,
    make_id,
    show_value,
)
from prefpolicy.policy.rulefile import edit_rule
from prefpolicy.proposals.plan.capacity import Capacity, NoRoom
from prefpolicy.proposals.plan.proposal import Proposal, adding, planned
from prefpolicy.proposals.plan.use import Usage
from prefpolicy.text.safe import closing_quote
from prefpolicy.words.meaning import Kind, Meaning


@dataclass(frozen=True, kw_only=True)
class StateOptions:
    reason: str = ""
    #: The ids of entries to remove in the same commit.
    replacing: Sequence[str] = ()
    #: Keep it beside entries that only seem to clash with it.
    anyway: bool = False
    for_review: bool = False
    may_evict: bool = True


class Conflict(PolicyError):
    """Two entries clash, and only a person can say which stands."""

    def __init__(self, new: Rule, old: Rule, kind: Kind, way_out: str = "") -> None:
        self.new, self.old = new, old
        #: Their words show it. A comparison by meaning can be wrong.
        self.is_sure = bool(clash(new, old))
        self.verb = "is a duplicate of" if kind == "duplicate" else "contradicts"
        if not self.is_sure:
            self.verb = "seems to repeat" if kind == "duplicate" else "seems to contradict"
        way_out = way_out or f"To put the new one in its place, add --replace {old.id}"
        keep_both = "" if self.is_sure else "To keep both, add --anyway. "
        super().__init__(
            f'"{new.sentence}" {self.verb} {old.id}, which says {closing_quote(old.sentence)} '
            f"Nothing was changed. {keep_both}{way_out}"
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


def checked(rule_id: str, source: str) -> Rule:
    """Parse a rule file that was made from a person's arguments, or report what is wrong."""
    rule, problems = Policy().parse(rule_id, source)
    if rule is None or any(each.code == "secret" for each in problems):
        raise InputError(" ".join(f"[{each.code}] {each.message}" for each in problems))
    return rule


def related_entries(rule: Rule, policy: Policy, meaning: Meaning) -> list[tuple[Rule, Kind]]:
    """The entries beside which `check --semantic` would report `rule`, the sure ones first."""
    others = [each for each in policy.rules if same_scope(rule, each)]
    found: list[tuple[Rule, Kind]] = [(one, kind) for one in others if (kind := clash(rule, one))]
    kinds = kinds_by_meaning([(rule, each) for each in others], meaning)
    return found + [pair for pair in zip(others, kinds, strict=True) if pair[1] != "distinct"]


def statement_of(
    rule: Rule,
    policy: Policy,
    related: Sequence[tuple[Rule, Kind]],
    options: StateOptions,
    waiting: Collection[Proposal],
    usage: Usage,
) -> Proposal | None:
    """The proposal that adds or changes `rule`; None if the policy already has the setting.

    It replaces a learned entry that it surely contradicts. Any other clash is a `Conflict`.
    """
    replaces = list(options.replacing)
    clashes = [(one, kind) for one, kind in related if kind != "similar" and one.id not in replaces]
    if old := _earlier_version(rule, policy):
        return _new_version(rule, old, policy, clashes, options)
    for other, kind in clashes:
        is_sure = clash(rule, other)
        if is_sure and kind == "duplicate" and rule.is_setting:
            return None
        if is_sure and kind == "contradiction" and other.learned:
            replaces.append(other.id)
        elif not is_sure and options.anyway:
            rule = replace(rule, distinct_from=(*rule.distinct_from, other.id))
        else:
            raise Conflict(rule, other, kind)
    while rule.id in policy.sources:  # That file has been reworded since.
        rule = replace(rule, id=make_id(rule.sentence, rule.id))
    return making_room(
        rule, policy, replaces, waiting, usage, options.reason, for_review=options.for_review
    )


def making_room(
    rule: Rule,
    policy: Policy,
    replaces: Sequence[str],
    waiting: Collection[Proposal],
    usage: Usage,
    reason: str = "",
    *,
    for_review: bool,
) -> Proposal:
    """The addition of `rule`, with an eviction if its scope is full.

    One that is `for_review` also leaves room for the `waiting` proposals, which may merge first.
    """
    others = [each for each in waiting if each.id != rule.id]
    capacity = Capacity(policy, others, usage)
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


def _new_version(
    rule: Rule,
    old: Rule,
    policy: Policy,
    clashes: Sequence[tuple[Rule, Kind]],
    options: StateOptions,
) -> Proposal | None:
    if others := [name for name in options.replacing if name != old.id]:
        raise InputError(
            f"{old.key} has a value, and a new one replaces only that. Leave out --replace, "
            f"and run `prefpolicy forget {others[0]}`."
        )
    if json.dumps(old.value) == json.dumps(rule.value) and not old.learned:
        return None
    for other, kind in clashes:
        is_waived = judged_distinct(old, other) or (options.anyway and not clash(rule, other))
        if kind == "contradiction" and not (other.is_sole_value or other.learned or is_waived):
            way_out = f"To drop that, run `prefpolicy forget {other.id}` first."
            raise PolicyError(str(Conflict(rule, other, kind, way_out)))
    fields = {"date": rule.date, "value": rule.value, "text": None, "basis": None, "evidence": None}
    source = edit_rule(policy.sources[old.id], **fields)
    new = checked(old.id, source)
    why = options.reason or f"Stated by a person. It was {show_value(old.value)}."
    proposal_id = make_id(f"set {new.sentence}", old.id, rule.value)
    return planned(proposal_id, rewrite("Change setting", new, source, why), policy)

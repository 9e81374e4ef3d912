"""Check entries against each other: the cap, duplicates and contradictions."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from prefpolicy.policy import yamlio
from prefpolicy.policy.action_words import contradicts_action, describe_drift
from prefpolicy.policy.checkable import WANTED, can_be_a_step, check_of
from prefpolicy.policy.conflict import (
    clash,
    compare,
    judged_distinct,
    section_of,
    statement,
    topics_of,
    where_both_apply,
)
from prefpolicy.policy.guardrail_text import has_drifted, names_another_number
from prefpolicy.policy.match import casefold
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.precedence import cap_of, pool_of
from prefpolicy.policy.problem import Problem
from prefpolicy.policy.reach import overlap
from prefpolicy.policy.rule import Rule
from prefpolicy.text.safe import code_span, shorten

if TYPE_CHECKING:
    from prefpolicy.words.meaning import Kind, Meaning


class LocatedRule(NamedTuple):
    """A rule with its file and line. A problem between two is reported at the later one."""

    rule: Rule
    path: str
    line: int

    def __str__(self) -> str:
        return f'{self.path}:{self.line} ("{shorten(self.rule.sentence, 80)}")'


def check_cap(entries: Sequence[LocatedRule]) -> Iterator[Problem]:
    pools = defaultdict(list)
    for entry in entries:
        pools[pool_of(entry.rule)].append(entry)
    for pool in pools.values():
        rule, path, line = pool[-1]
        if (excess := len(pool) - cap_of(rule)) > 0:
            noun = pool_of(rule)[1]
            message = (
                f"The {rule.scope} scope has {len(pool)} {noun} and the cap is {cap_of(rule)}. "
                f"Remove {excess}; the oldest is {min(pool, key=lambda each: each.rule.date)}."
            )
            yield Problem("cap", path, line, message)


def check_clashes(entries: Sequence[LocatedRule]) -> Iterator[Problem]:
    for index, (rule, path, line) in enumerate(entries):
        for other in entries[:index]:
            found = clash(rule, other.rule)
            if found == "duplicate":
                yield Problem(found, path, line, f"This repeats {other}. Keep one of them.")
                break
            if found:
                # Precedence settles a stated entry against a learned one, so that only warns.
                settled = rule.learned != other.rule.learned
                message = f"This contradicts {other}. Remove one, or give it another scope."
                yield Problem(found, path, line, message, "warning" if settled else "error")


def check_actions(entries: Sequence[LocatedRule]) -> Iterator[Problem]:
    for rule, path, line in entries:
        if contradicts_action(rule):
            message = f"The text does not ask for `action: {rule.action}`. Change one of the two."
            yield Problem("contradiction", path, line, message)


def check_guardrails(entries: Sequence[LocatedRule], changed: Collection[str]) -> Iterator[Problem]:
    """An enforced rule may have its own words. Warn as they are written, or if a bound differs."""
    for rule, path, line in entries:
        if has_drifted(rule) and (path in changed or names_another_number(rule)):
            yield Problem("guardrail", path, line, describe_drift(rule), "warning")
        for kind, pattern in rule.steps.patterns if rule.steps else ():
            if not can_be_a_step(kind, pattern):
                message = f"No step can fit {code_span(pattern)}. Write {WANTED[kind]}."
                yield Problem("guardrail", path, line, message, "warning")
        if rule.steps and rule.has_guardrail:
            message = "A rule with `steps` only reminds. Write `enforced: remind`."
            yield Problem("guardrail", path, line, message, "warning")
        elif rule.enforced == "remind" and not check_of(rule):
            message = "No hook can remind of this. Give it `steps`, or a ban on Bash or Edit."
            yield Problem("guardrail", path, line, message, "warning")


def _needs_meaning(rule: Rule, other: Rule) -> bool:
    """Whether only their meaning can tell how these two relate."""
    apart = rule.topics and other.topics and not topics_of(rule) & topics_of(other)
    apart = apart or not overlap(rule.paths, other.paths)
    apart = apart or len({section_of(rule.key), section_of(other.key)} - {""}) > 1
    exact = rule.match and other.match and rule.action and other.action
    settled = apart or exact or judged_distinct(rule, other) or clash(rule, other)
    return not settled


def kinds_by_meaning(pairs: Sequence[tuple[Rule, Rule]], meaning: "Meaning") -> list["Kind"]:
    """How each pair of one scope relates in other words. It is `distinct` if `clash` can tell."""
    unsettled = [pair if _needs_meaning(*pair) else None for pair in pairs]
    worded = [pair for pair in unsettled if pair and not any(each.is_sole_value for each in pair)]
    texts, others = (list({statement(pair[side]): 0 for pair in worded}) for side in (0, 1))
    rows = zip(texts, meaning.relate(texts, others) if worded else [], strict=True)
    relations = {text: dict(zip(others, row, strict=True)) for text, row in rows}

    def kind_of(rule: Rule, other: Rule) -> "Kind":
        kind: Kind | None
        if rule.is_sole_value or other.is_sole_value:
            kind = compare(_as_sentence(rule), _as_sentence(other))
        else:
            kind = relations[statement(rule)][statement(other)].kind
        if kind in ("duplicate", "contradiction"):
            kind = where_both_apply(rule, kind, other)
        return kind or "distinct"

    return [kind_of(*pair) if pair else "distinct" for pair in unsettled]


def _as_sentence(rule: Rule) -> Rule:
    """`writing.never: past tense` as a sentence, which can then be compared with `tense`."""
    return replace(rule, text=statement(rule), key=None, value=None) if rule.is_list_item else rule


def check_meaning(entries: Sequence[LocatedRule], meaning: "Meaning") -> Iterator[Problem]:
    """Pairs of one scope that repeat or oppose each other in other words."""
    pairs = [(entry, other) for at, entry in enumerate(entries) for other in entries[:at]]
    kinds = kinds_by_meaning([(entry.rule, other.rule) for entry, other in pairs], meaning)
    for ((_, path, line), other), kind in zip(pairs, kinds, strict=True):
        waiver = ""
        if other.path != path:
            waiver = f" If they differ, add `distinct_from: [{other.rule.id}]`."
        match kind:
            case "duplicate":
                message = f"This says the same as {other}. Keep one of them.{waiver}"
                yield Problem("duplicate", path, line, message)
            case "similar":
                message = f"This is close to {other}. Consider keeping one.{waiver}"
                yield Problem("similar", path, line, message, "warning")
            case "contradiction":
                message = f"This may contradict {other}. Consider removing one.{waiver}"
                yield Problem("contradiction", path, line, message, "warning")


def check_entries(entries: Sequence[LocatedRule], meaning: "Meaning | None") -> list[Problem]:
    scopes = defaultdict(list)
    for entry in entries:
        scopes[casefold(entry.rule.scope)].append(entry)
    problems = list(check_cap(entries))
    for scope in scopes.values():
        problems += [*check_clashes(scope), *(check_meaning(scope, meaning) if meaning else ())]
    return problems


def check_policy(
    policy: Policy,
    changed: Mapping[str, Collection[int]] | None = None,
    meaning: "Meaning | None" = None,
) -> list[Problem]:
    """Every problem. One that involves a `changed` path is shown there, on one of its new lines."""
    changed = changed or {}
    entries = []
    for rule in reversed(policy.rules):
        path = policy.path(rule.id)
        line = yamlio.line_of(policy.sources[rule.id], "key" if rule.is_setting else "text")
        added = changed.get(path, ())
        entries.append(LocatedRule(rule, path, line if line in added else min(added, default=line)))
    entries.sort(key=lambda entry: entry.path in changed)
    in_files = (
        replace(each, level="error") if each.code == "secret" and each.path in changed else each
        for each in policy.file_problems
    )
    alone = [*in_files, *check_actions(entries), *check_guardrails(entries, changed)]
    return [*alone, *check_entries(entries, meaning)]


def errors_from(policy: Policy, changed: Mapping[str, str | None]) -> list[Problem]:
    """The errors that writing these rule files, or removing them by None, would bring."""
    written = {policy.path(name): () for name, text in changed.items() if text is not None}
    after = policy.with_sources(changed)
    # Rewording an entry of a scope that is already too full does not make it fuller.
    grown = Counter(map(pool_of, after.rules)) - Counter(map(pool_of, policy.rules))
    return [
        problem
        for problem in check_policy(after, written)
        if problem.level == "error" and problem.path in written and (grown or problem.code != "cap")
    ]

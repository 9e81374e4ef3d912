"""Let a model word a rule about mail or calls, and suggest a condition, from people's reasons.

The model sees the rule and the reasons. Its condition is used only if the reasons name it and the
evidence agrees. Its answer is cached, so that a run without the model gives the same rule.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from msgspec import Struct

from prefpolicy.learn.candidate import THRESHOLD, Candidate, in_scope
from prefpolicy.learn.matches.arguments import leaves
from prefpolicy.learn.matches.candidates import UNSEEN_EXCEPTION
from prefpolicy.learn.matches.reasons import reasons_of
from prefpolicy.learn.matches.wording import with_unless
from prefpolicy.learn.threshold import MAX_EXAMPLES, outweighs
from prefpolicy.llm.cache import key_of
from prefpolicy.llm.model import Model
from prefpolicy.llm.protocol import Request, asked_as, read_as
from prefpolicy.llm.study.adviser import Adviser
from prefpolicy.llm.study.request import make_request
from prefpolicy.llm.study.rule_text import fault_in
from prefpolicy.policy.call_text import prohibition
from prefpolicy.policy.fields import parse_field
from prefpolicy.policy.guardrail_text import text_from_match
from prefpolicy.policy.match import BOUNDS, Match, casefold
from prefpolicy.policy.rule import MAX_TEXT, TRIAGE, Rule, make_id
from prefpolicy.store.item import Evidence, Item, count_units, total_weight
from prefpolicy.text.safe import plural, shorten
from prefpolicy.text.secrets import redact
from prefpolicy.words.lexicon import CONDITIONS
from prefpolicy.words.sentence import read_sentence

#: How many rules one run asks about, and how many reasons it sends for each.
_MOST_RULES, _MOST_REASONS = 10, 8
_TESTS = ("unless_subject", *BOUNDS, "domain", "outside")
_INSTRUCTIONS = f"""
The first of RULES was drafted for an AI agent from a person's corrections, and REASONS are what \
they said at the time. If the reasons limit the rule, give the limit as `test`, one of \
{", ".join(_TESTS)}. For unless_subject, `value` is the start of one word that marks the messages \
to spare. For the others, `argument` is one of ARGUMENTS and `value` a number or a domain, and the \
test picks out the calls that the person rejects. Otherwise those three are null. As `text`, write \
the rule as one instruction that gives the person's reason and keeps every name and address in it.
"""


class _Suggestion(Struct):
    text: str = ""
    test: Annotated[str | None, asked_as(enum=[*_TESTS, None])] = None
    argument: str | None = None
    value: Annotated[Any, asked_as(type=["string", "null"])] = None


class Reviser:
    def __init__(
        self, evidence: Evidence, model: Model | None, notify: Callable[[str], None]
    ) -> None:
        self._evidence, self._adviser = evidence, Adviser(model, notify, limit=_MOST_RULES)
        #: Whether a result has depended on a model's answer, or on the lack of one.
        self.was_used = False

    def revise(self, candidate: Candidate) -> Candidate:
        rule = candidate.rule
        is_ours = rule.action in (*TRIAGE, "reject") and rule.basis == "observed" and rule.match
        if not is_ours or rule.worded_by or candidate.status == "watching":
            return candidate
        reasons = reasons_of(candidate.support)
        if len(reasons) < THRESHOLD:
            return candidate
        self.was_used, sent = True, reasons[-_MOST_REASONS:]
        given = self._adviser.ask(
            _request(candidate, sent),
            f"a rule and {plural(len(sent), 'reason')}",
            partial(read_as, _Suggestion),
            # The oldest reasons stay as more arrive, so a proposal's wording does not drift.
            key=key_of("reasons", rule.id, *reasons[:THRESHOLD]),
        )
        if not given:
            return candidate
        return _reworded(self._narrowed(candidate, given, reasons), given, reasons)

    def _narrowed(
        self, candidate: Candidate, answer: _Suggestion, reasons: Sequence[str]
    ) -> Candidate:
        """With the suggested condition, if it keeps every correction and spares an exception."""
        rule = _with_condition(candidate.rule, answer, reasons)
        if not rule or not all(map(rule.match.applies_to, candidate.support)):
            return candidate
        items = in_scope(rule.scope, (*self._evidence.corrected, *self._evidence.uncorrected))
        opposed = ("kept", "restored", *(TRIAGE if rule.action in TRIAGE else ("edit",)))
        before = [
            item
            for item in items
            if item.outcome in opposed
            and rule.action not in (item.outcome, f"priority:{item.priority}")
            and candidate.rule.match.applies_to(item)
        ]
        against = list(filter(rule.match.applies_to, before))
        if before and len(against) == len(before):
            return candidate
        count = total_weight(against)
        candidate = replace(
            candidate, rule=rule, exceptions=count, exception_examples=tuple(against[:MAX_EXAMPLES])
        )
        was_too_wide = rule.action == "reject" or candidate.reason == UNSEEN_EXCEPTION
        if was_too_wide and outweighs(count_units(candidate.support), count):
            return replace(candidate, status="ready", reason="a model suggested its condition")
        return candidate


def _request(candidate: Candidate, reasons: Sequence[str]) -> Request:
    return make_request(
        "reasons",
        _INSTRUCTIONS,
        '{"text": "...", "test": "above", "argument": "amount", "value": "500"}',
        _Suggestion,
        rules=[{"text": candidate.rule.text}],
        reasons=[{"text": redact(shorten(reason, MAX_TEXT))} for reason in reasons],
        arguments=_argument_names(candidate.support[-1]),
    )


def _argument_names(item: Item) -> list[str]:
    return [shorten(path, 100) for path, _ in leaves(item.before)][:30] if item.tool else []


def _with_condition(rule: Rule, answer: _Suggestion, reasons: Sequence[str]) -> Rule | None:
    """None unless the answer has a condition that suits the rule and that a reason names."""
    test, value, match = answer.test or "", str(answer.value or ""), rule.match
    said = casefold(" ".join(reasons)).replace(",", "")
    end = r"(?!\.?\d)" if test in BOUNDS else ""
    if not re.fullmatch(r"[\w.-]+", value) or not re.search(
        rf"\b{re.escape(casefold(value))}{end}", said
    ):
        return None
    if test == "unless_subject":
        suits = rule.action in TRIAGE and not match.unless and len(value) > 2
        return with_unless(rule, Match(subject=f"*{value}*")) if suits else None
    if rule.action != "reject" or not match.tool or match.where or test not in _TESTS:
        return None
    try:
        limit = (float(value) if "." in value else int(value)) if test in BOUNDS else value
        where = parse_field("match", {"where": {answer.argument: {test: limit}}}).where
    except ValueError:
        return None
    match = replace(match, where=where)
    name = make_id(f"no {match.tool} {where[0].path} {test}", rule.id, where[0].path, test)
    text = f"{prohibition(match)}; people keep rejecting it."
    return replace(rule, id=name, match=match, text=text) if len(text) <= MAX_TEXT else None


def _reworded(candidate: Candidate, answer: _Suggestion, reasons: Sequence[str]) -> Candidate:
    """With the model's text, if that names all that the rule matches and adds no exception."""
    old, text = candidate.rule, answer.text.strip()
    new = replace(old, text=text, worded_by="model")
    values = [str(each.value) for each in old.match.where]
    for match in (old.match, *old.match.unless):
        values += [*match.senders, match.domain, match.tool, match.channel, match.addressing]
        values += match.subject.split("*")
        values += map(str, match.as_dict().get("arguments", {}).values())
    values += [item.name for item in candidate.support if item.name in old.text]
    is_whole = all(casefold(value.strip()) in casefold(text) for value in values)
    if not is_whole or fault_in(text, [old.text, *reasons]) or _adds_a_condition(text, old):
        return candidate
    return replace(candidate, rule=new)


def _adds_a_condition(text: str, drafted: Rule) -> bool:
    """Whether `text` makes an exception, or names a number or a day, that `drafted` does not."""
    new, old = read_sentence(text), read_sentence(text_from_match(drafted))
    if not CONDITIONS.isdisjoint(new.tokens) and not drafted.match.unless:
        return True
    kinds = ("number", "day")
    return any({*new.names.get(kind, ())} - {*old.names.get(kind, ())} for kind in kinds)

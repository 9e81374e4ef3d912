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
from prefpolicy.learn.matches.provisos import provisos_in, quoted_by, with_provisos, without_quotes
from prefpolicy.learn.matches.reasons import reasons_of
from prefpolicy.learn.matches.wording import with_unless
from prefpolicy.learn.threshold import MAX_EXAMPLES, outweighs
from prefpolicy.llm.cache import Cache, key_of
from prefpolicy.llm.model import Model
from prefpolicy.llm.protocol import Request, asked_as, read_as
from prefpolicy.llm.study.adviser import Adviser
from prefpolicy.llm.study.provisos import read_provisos, reasons_to_read
from prefpolicy.llm.study.request import make_request
from prefpolicy.llm.study.rule_text import fault_in
from prefpolicy.policy.call_text import prohibition
from prefpolicy.policy.fields import parse_field
from prefpolicy.policy.guardrail_text import text_from_match
from prefpolicy.policy.match import BOUNDS, Match, casefold
from prefpolicy.policy.proviso import provisos_of
from prefpolicy.policy.rule import MAX_TEXT, TRIAGE, Rule, make_id
from prefpolicy.policy.stems import stems_in
from prefpolicy.store.item import Evidence, Item, count_units, total_weight
from prefpolicy.text.safe import plural, shorten
from prefpolicy.text.secrets import redact
from prefpolicy.words.lexicon import CONDITIONS
from prefpolicy.words.sentence import read_sentence

#: How many rules one run asks about, and how many reasons it sends for each.
_MOST_RULES, _MOST_REASONS = 10, 8
#: How many requests one run makes to find provisos.
_MOST_READINGS = 2
_TESTS = ("unless_subject", *BOUNDS, "domain", "outside")
_INSTRUCTIONS = f"""
The first of RULES was drafted for an AI agent from a person's corrections, and REASONS are what \
they said at the time. If the reasons limit the rule, give the limit as `test`, one of \
{", ".join(_TESTS)}. For unless_subject, `value` is the start of one word that marks the messages \
to spare. For the others, `argument` is one of ARGUMENTS and `value` a number or a domain, and the \
test picks out the calls that the person rejects. Otherwise those three are null. As `text`, write \
the rule as one instruction that gives the person's reason and keeps every name and address in it. \
Keep any proviso, such as "unless a person is named", in the person's own words.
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
        self._reader, self._cache = Adviser(model, notify, limit=_MOST_READINGS), Cache(notify)
        #: Whether a result has depended on a model's answer, or on the lack of one.
        self.was_used = False

    def provisos(self, candidates: Sequence[Candidate]) -> dict[str, str]:
        """What a model finds in these candidates' reasons, as `read_provisos` gives it."""
        reasons = reasons_to_read(candidates)
        self.was_used |= bool(reasons)
        return read_provisos(reasons, self._reader, self._cache) if reasons else {}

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
        rule = _with_condition(without_quotes(candidate.rule), answer, reasons)
        if not rule or not all(map(rule.match.applies_to, candidate.support)):
            return candidate
        rule = with_provisos(rule, quoted_by(candidate.rule))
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
        count = total_weight(against)
        is_enough = outweighs(count_units(candidate.support), count)
        # A condition takes the place of a proviso only if the rule then needs no excuse.
        needs_proviso = not is_enough and provisos_of(candidate.rule) and not provisos_of(rule)
        if (before and len(against) == len(before)) or needs_proviso or len(rule.text) > MAX_TEXT:
            return candidate
        candidate = replace(
            candidate, rule=rule, exceptions=count, exception_examples=tuple(against[:MAX_EXAMPLES])
        )
        if rule.action == "reject" and is_enough:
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
    """With the model's text, if that names all that the rule matches and adds no exception.

    The person's provisos are quoted after a text that lacks them.
    """
    old, text = candidate.rule, answer.text.strip()
    new = replace(old, text=text, worded_by="model")
    values = [str(each.value) for each in old.match.where]
    for match in (old.match, *old.match.unless):
        values += [*match.senders, match.domain, match.tool, match.channel, match.addressing]
        values += match.subject.split("*")
        values += map(str, match.as_dict().get("arguments", {}).values())
    values += [item.name for item in candidate.support if item.name in old.text]
    is_whole = all(casefold(value.strip()) in casefold(text) for value in values)
    if not is_whole or fault_in(text, [old.text, *reasons]) or _adds_a_condition(new, old):
        return candidate
    new = with_provisos(new, quoted_by(old))
    return replace(candidate, rule=new) if len(new.text) <= MAX_TEXT else candidate


def _adds_a_condition(worded: Rule, drafted: Rule) -> bool:
    """Whether `worded` makes an exception, or names a number or a day, that `drafted` does not."""
    given = " ".join(provisos_of(drafted))
    new, old = read_sentence(worded.text), read_sentence(f"{text_from_match(drafted)} {given}")
    if provisos := provisos_of(worded):
        clauses = (each.clause for words in provisos for each in provisos_in(words, {words: words}))
        known = f"{given} {[each.as_dict() for each in drafted.match.unless]}"
        if not set(stems_in(" ".join(clauses))) <= set(stems_in(known)):
            return True
    elif not CONDITIONS.isdisjoint(new.tokens) and not drafted.match.unless:
        return True
    kinds = ("number", "day")
    return any({*new.names.get(kind, ())} - {*old.names.get(kind, ())} for kind in kinds)

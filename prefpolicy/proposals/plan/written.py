"""Compare a rule with the instructions that people wrote by hand."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from prefpolicy.learn.candidate import Candidate, Instruction
from prefpolicy.policy.conflict import same_scope, statement
from prefpolicy.policy.reach import overlap, reaches, within
from prefpolicy.policy.rule import GLOBAL, TRIAGE, Rule
from prefpolicy.words.chat.substance import may_be_order
from prefpolicy.words.engine import relate_words_first
from prefpolicy.words.index import WordIndex
from prefpolicy.words.meaning import Kind, Meaning
from prefpolicy.words.sentence import WANTED, narrows, read_sentence
from prefpolicy.words.tokens import terms_of

#: A file has hundreds of sentences. A rule is compared with those that share most of its words.
_COMPARED = 8
#: From this similarity on, an instruction can be near a rule or against it.
_NEAR = 0.55
_LABEL = re.compile(r"^(?!(?:in|for|on|when|if) )(?:[^\s:]+ ){0,2}[^\s:]+: ", re.IGNORECASE)
_CLAUSE_END = re.compile(r"; | [—–-]{1,2} |—|,? because |, (?:as|since|so) ")
_CONDITION = re.compile(r"\b(?:except|unless|if|when)\b", re.IGNORECASE)
_USE = re.compile(r"(?:always |only |we )?use ", re.IGNORECASE)
_ONE_MORE = re.compile(r",? (?:and|or) [\w`.-]+")


class InstructionIndex:
    def __init__(self, written: Sequence[Instruction], meaning: Meaning) -> None:
        self._written, self._meaning = written, meaning

    def settle(self, candidate: Candidate, opposite: str = "") -> Candidate:
        """Mark the candidate known if an instruction says it, or warn of one that contradicts it.

        `opposite` is the id of one that a language model found to contradict it.
        """
        is_lone = candidate.status == "watching" and candidate.count < 2
        if is_lone or candidate.status in ("known", "dismissed", "dropped"):
            return candidate
        found = list(self.related(candidate.rule))
        found += [("contradiction", each) for each in self._written if each.rule.id == opposite]
        for kind, each in found:
            if kind == "duplicate" and not candidate.replaces and _applied_to_all(each, candidate):
                if candidate.status == "proposed":
                    return replace(candidate, doubt=f"it is {each.reason}")
                return replace(candidate, rule=each.rule, status="known", reason=each.reason)
        if against := next((each for kind, each in found if kind == "contradiction"), None):
            other = against if against.is_committed else "an instruction that is not committed"
            candidate = replace(
                candidate, warnings=(*candidate.warnings, f"It contradicts {other}.")
            )
        if found and candidate.status == "ready":
            note = f"contradicts {against.place}" if against else f"near {found[0][1].place}"
            return replace(candidate, reason="; ".join(filter(None, (candidate.reason, note))))
        return candidate

    def warnings_on(self, rule: Rule) -> list[str]:
        """What a person should know before `rule` stands beside the hand-written instructions."""
        return [
            f"It {'repeats' if kind == 'duplicate' else 'contradicts'} {each}."
            for kind, each in self.related(rule)
            if kind == "contradiction"
            or (kind == "duplicate" and within(rule.paths, each.rule.paths))
        ]

    def related(self, rule: Rule) -> Iterator[tuple[Kind, Instruction]]:
        """The instructions that say the same, nearly that or the opposite, the closest first."""
        if not self._written or rule.action in TRIAGE:
            return
        text = statement(rule)
        shared = self._by_term.shared(terms_of(text))
        ranked = sorted(shared, key=lambda at: (-shared[at], len(self._written[at].rule.text), at))
        near = [self._written[at] for at in ranked if _apply_together(rule, self._written[at].rule)]
        for each in near[:_COMPARED]:
            if (kind := self._relation(text, each.rule.text)) != "distinct":
                yield kind, each

    def _relation(self, text: str, written: str) -> Kind:
        """How `text` relates to a sentence. Only an order, not a description, can oppose it."""
        parts = _orders_in(written)
        relations, kinds = relate_words_first(self._meaning, text, parts), set()
        for part, (kind, score) in zip(parts, relations, strict=True):
            # "Never push" covers "never push to main". "Run the tests" does not say when to.
            is_wider_ban = read_sentence(part).refusals and narrows(text, part)
            if kind == "duplicate" or (is_wider_ban and may_be_order(part)):
                return "duplicate"
            if score >= _NEAR and may_be_order(part):
                kinds.add(kind)
        if "contradiction" in kinds or any(_rules_out(part, text) for part in parts):
            return "contradiction"
        return "similar" if "similar" in kinds else "distinct"

    @cached_property
    def _by_term(self) -> WordIndex:
        return WordIndex(terms_of(each.rule.text) for each in self._written)


def _rules_out(written: str, text: str) -> bool:
    """Whether both name a tool to use, as "use uv, never pip" and "use pip to install" do."""
    if not (_USE.match(written) and _USE.match(text)):
        return False
    wanted = read_sentence(text).stances
    return any(
        not limit and [(term, WANTED) for term in terms] == wanted[: len(terms)]
        for terms, limit in read_sentence(written).refusals
    )


def _orders_in(text: str) -> list[str]:
    """The sentence, and the orders in it without their label, their reason or a further item.

    "Tests: run them and lint before pushing — CI is slow" says "run them before pushing".
    """
    clauses = _CLAUSE_END.split(_LABEL.sub("", text))
    if _CONDITION.search(" ".join(clauses[1:])):
        return [text]
    clauses = clauses[:1] if _CONDITION.search(clauses[0]) else clauses
    shorter = (_ONE_MORE.sub("", each) for each in clauses)
    return list(dict.fromkeys(filter(None, (text, *clauses, *shorter))))


def _apply_together(rule: Rule, written: Rule) -> bool:
    in_scope = GLOBAL in (rule.scope, written.scope) or same_scope(rule, written)
    return in_scope and overlap(rule.paths, written.paths)


def _applied_to_all(written: Instruction, candidate: Candidate) -> bool:
    """Whether the agent was given the instruction wherever these corrections were made."""
    return all(
        written.covers(item.project) and reaches(written.rule.paths, item.path or "**")
        for item in candidate.support
    )

"""Decide whether two rules are duplicates, similar, contradictory or distinct.

Similarity only picks the pairs to look at, because opposites often score highest.
"""

import re
from collections.abc import Callable
from itertools import pairwise, permutations
from typing import NamedTuple

from prefpolicy.words import guards, lexicon
from prefpolicy.words.meaning import Kind, Relation
from prefpolicy.words.polarity import alternatives, opposed, undone
from prefpolicy.words.sentence import REFUSED, WANTED, Sentence

#: How likely it is that the first text implies the second; None without a model to ask.
Entailment = Callable[[str, str], float | None]

#: Pairs that are less similar than this are not looked at.
NEAR = 0.35
#: A pair's likeness is its similarity, less this much of the distance between swapped words.
SWAP_WEIGHT = 0.9
#: The similarity and the likeness that together are worth a warning; or this similarity alone.
SIMILAR, ALIKE, VERY_SIMILAR = 0.45, 0.15, 0.75
#: The entailment model is asked only from this likeness on, so most runs never load it.
WORTH_ASKING = 0.5
#: A duplicate's likeness plus `ENTAILMENT_WEIGHT` times its weaker entailment reaches `SURE`.
SURE = 0.75
ENTAILMENT_WEIGHT = 0.3
#: Below this in either direction, one rule says more than the other.
LEAST_ENTAILMENT = 0.05
#: Opposites that also differ in other words are worth a warning from this similarity on.
NEARLY_OPPOSITE = 0.57
#: Kinds of name that a paraphrase often leaves out.
_LOOSE_KINDS = {"quotation", "code"}
_AMOUNT = re.compile(r"[$€£¥]\s?\d|\d\s?(?:%|(?!(?:in|on|of|to|is|for|and|from|with)\b)[^\W\d])")


class Models(NamedTuple):
    """The questions that need a model. The defaults answer for an engine that has none."""

    closeness: guards.Closeness = lambda first, second, english: 0.0
    entailment: Entailment = lambda premise, hypothesis: None


def relation_of(first: Sentence, second: Sentence, score: float, models: Models) -> Relation:
    if first.identity == second.identity:
        return Relation("duplicate", 1.0)
    score = round(min(1.0, max(0.0, score)), 4)
    return Relation("distinct" if score < NEAR else _kind(first, second, score, models), score)


def _kind(first: Sentence, second: Sentence, score: float, models: Models) -> Kind:
    if kinds := guards.differing_names(first, second):
        return _about_other_names(first, second, kinds)
    if opposed(first, second):
        return _about_opposites(first, second, score)
    if _same_words(first, second):
        return "duplicate"
    likeness = score - SWAP_WEIGHT * guards.substitution(first, second, models.closeness)
    if likeness >= WORTH_ASKING and not _one_is_more_exact(first, second):
        entailment = _entailment(first, second, models)
        if entailment >= LEAST_ENTAILMENT and likeness + ENTAILMENT_WEIGHT * entailment >= SURE:
            return "duplicate"
    is_close = score >= VERY_SIMILAR or (score >= SIMILAR and likeness >= ALIKE)
    return "similar" if is_close else "distinct"


def _entailment(first: Sentence, second: Sentence, models: Models) -> float:
    """The weaker of the two directions."""
    ways = permutations((first.text, second.text))
    return min(models.entailment(premise, hypothesis) or 0.0 for premise, hypothesis in ways)


def _about_other_names(first: Sentence, second: Sentence, kinds: set[str]) -> Kind:
    """Another amount for the same thing is a contradiction. Another person or file is not."""
    own = first.words_not_in(second) + second.words_not_in(first)
    roles = [{word.role for word in one.words if word.term[0].isdigit()} for one in (first, second)]
    if kinds == {"name"} and alternatives(first, second):
        return _about_opposites(first, second, 0)
    if (
        kinds != {"number"}
        or roles[0] != roles[1]
        or not all(word.term[0].isdigit() or word.side for word in own)
    ):
        return "distinct"
    is_amount = _AMOUNT.search(first.text) or _AMOUNT.search(" ".join(first.tokens))
    return "contradiction" if is_amount else "distinct"


def _about_opposites(first: Sentence, second: Sentence, score: float) -> Kind:
    """Opposites contradict each other only if they are about the same thing."""
    rivals = alternatives(first, second) + undone(first, second)
    if any(our.stance == their.stance == REFUSED for our, their in rivals):
        return "distinct"
    sides = {word for pair in rivals for word in pair}
    removals = [word for word in first.words + second.words if word.spelling in lexicon.REMOVALS]
    sides |= {word for word in removals if word.stance != REFUSED}
    ours, theirs = set(first.words_not_in(second)) - sides, set(second.words_not_in(first)) - sides
    if not ours or not theirs:
        return "contradiction"
    return "similar" if score >= NEARLY_OPPOSITE else "distinct"


def _same_words(first: Sentence, second: Sentence) -> bool:
    """Whether they ask for and turn down the same terms, with the same qualifications."""

    def essence(sentence: Sentence) -> tuple[object, ...]:
        terms = {word.term for word in sentence.words}
        refused = {word.term for word in sentence.words if word.stance != WANTED}
        roles = {word.role for word in sentence.words if word.term[0].isdigit()}
        qualifiers = lexicon.QUALIFIERS.intersection(sentence.tokens)
        literal = [set(sentence.names.get(kind, ())) for kind in ("path", "symbol", "code")]
        return terms, refused, roles, qualifiers, literal

    return bool(first.words) and essence(first) == essence(second)


def _one_is_more_exact(first: Sentence, second: Sentence) -> bool:
    """Whether only one has an exception or a choice, or names a number, day, file or person."""
    return any(
        ("except" in one.tokens and "except" not in other.tokens)
        or ("or" in one.tokens and "and" in other.tokens and "or" not in other.tokens)
        or _is_about_a_part(one, other)
        or any(guards.names_another(kind, one, other) for kind in one.names.keys() - _LOOSE_KINDS)
        for one, other in ((first, second), (second, first))
    )


def _is_about_a_part(one: Sentence, other: Sentence) -> bool:
    """Whether it is like "keep email subjects short" beside "keep emails short"."""
    own = one.words_not_in(other)
    if not own or other.words_not_in(one) or one.words[-1] in own or one.words[0] in own:
        return False
    before = one.words[one.words.index(own[0]) - 1]
    return (before.spelling, own[0].spelling) in pairwise(one.tokens)

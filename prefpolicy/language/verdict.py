"""How two rules relate. Similarity only picks the pairs to look at: opposites score highest."""

import re
from collections.abc import Callable
from itertools import permutations
from statistics import fmean
from typing import Literal, NamedTuple

from prefpolicy.language import guards, lexicon
from prefpolicy.language.meaning import Relation
from prefpolicy.language.polarity import alternatives, opposed
from prefpolicy.language.sentence import WANTED, Sentence
from prefpolicy.language.words import identity

Kind = Literal["duplicate", "similar", "contradiction", "distinct"]
#: How likely it is that the first text implies the second; None without a model to ask.
Entailment = Callable[[str, str], float | None]

#: Pairs that are less similar than this are not looked at.
NEAR = 0.35
#: From here on a pair is worth a warning on its similarity alone, unless a thing was swapped.
SIMILAR = 0.57
VERY_SIMILAR = 0.75
#: A duplicate's similarity plus `ENTAILMENT_WEIGHT` times its mean entailment reaches `SURE`.
SURE = 0.86
ENTAILMENT_WEIGHT = 0.3
#: Below this in either direction, one rule says more than the other.
LEAST_ENTAILMENT = 0.15
#: The mean entailment that makes a pair worth a warning.
SOME_ENTAILMENT = 0.3
_AMOUNT = re.compile(r"[$€£¥]\s?\d|\d\s?(?:%|(?!(?:in|on|of|to|is|for|and|from|with)\b)[^\W\d])")


class Evidence(NamedTuple):
    """What an engine can find out beyond the words."""

    synonymous: guards.Synonymous
    entailment: Entailment


def judge(first: Sentence, second: Sentence, score: float, evidence: Evidence) -> Relation:
    if identity(first.text) == identity(second.text):
        return Relation("duplicate", 1.0)
    score = round(min(1.0, max(0.0, score)), 4)
    return Relation("distinct" if score < NEAR else _kind(first, second, score, evidence), score)


def _kind(first: Sentence, second: Sentence, score: float, evidence: Evidence) -> Kind:
    if kinds := guards.differing_names(first, second):
        return _about_other_names(first, second, kinds)
    if opposed(first, second):
        return _about_opposites(first, second, score)
    if _same_words(first, second):
        return "duplicate"
    if guards.substituted(first, second, evidence.synonymous):
        is_close = score >= VERY_SIMILAR or (
            score >= SIMILAR and _entailment(first, second, evidence) >= SOME_ENTAILMENT
        )
        return "similar" if is_close else "distinct"
    entailment = _entailment(first, second, evidence)
    is_sure = entailment > 0 and score + ENTAILMENT_WEIGHT * entailment >= SURE
    if is_sure and not _one_is_more_exact(first, second):
        return "duplicate"
    return "similar" if entailment >= SOME_ENTAILMENT or score >= SIMILAR else "distinct"


def _entailment(first: Sentence, second: Sentence, evidence: Evidence) -> float:
    """The mean of both directions, or 0 if either fails."""
    ways = []
    for premise, hypothesis in permutations(sorted((first.text, second.text))):
        ways.append(evidence.entailment(premise, hypothesis) or 0.0)
        if ways[-1] < LEAST_ENTAILMENT:
            return 0.0
    return fmean(ways)


def _about_other_names(first: Sentence, second: Sentence, kinds: set[str]) -> Kind:
    """Another amount for the same thing is a contradiction. Another person or file is not."""
    own = first.words_not_in(second) + second.words_not_in(first)
    roles = [{word.role for word in one.words if word.term[0].isdigit()} for one in (first, second)]
    if (
        kinds != {"number"}
        or roles[0] != roles[1]
        or not all(word.term[0].isdigit() or word.side for word in own)
    ):
        return "distinct"
    return "contradiction" if _AMOUNT.search(first.text) else "distinct"


def _about_opposites(first: Sentence, second: Sentence, score: float) -> Kind:
    """Opposites contradict each other only if they are about the same thing."""
    sides = {word for pair in alternatives(first, second) for word in pair}
    sides |= {word for word in first.words + second.words if word.spelling in lexicon.REMOVALS}
    ours, theirs = set(first.words_not_in(second)) - sides, set(second.words_not_in(first)) - sides
    if not ours or not theirs:
        return "contradiction"
    return "similar" if score >= SIMILAR else "distinct"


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
    """Whether only one has an exception, or names a particular number, day, file or person."""
    return ("except" in first.tokens) != ("except" in second.tokens) or any(
        guards.names_another(kind, one, other)
        for one, other in ((first, second), (second, first))
        for kind in one.names.keys() - {"quotation", "code"}
    )

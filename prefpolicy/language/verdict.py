"""How two rules relate. Similarity only picks the pairs to look at: opposites score highest."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from prefpolicy.language import guards
from prefpolicy.language.meaning import Relation
from prefpolicy.language.sentence import Sentence
from prefpolicy.language.words import identity

Kind = Literal["duplicate", "similar", "contradiction", "distinct"]
#: How likely it is that the first text implies the second; None without a model to ask.
Entailment = Callable[[str, str], float | None]

NEAR = 0.35
SIMILAR = 0.55
SURE = 0.5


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
    if guards.differing_names(first, second):
        return "distinct"
    if guards.opposed(first, second) or guards.take_other_sides(first, second):
        return "contradiction"
    if not guards.must_stay_apart(first, second, evidence.synonymous):
        both = (
            evidence.entailment(first.text, second.text),
            evidence.entailment(second.text, first.text),
        )
        if all((way or 0) >= SURE for way in both):
            return "duplicate"
    return "similar" if score >= SIMILAR else "distinct"

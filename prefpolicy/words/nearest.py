"""Find the rules that may make one point. These are hints for a person, and block nothing."""

from collections.abc import Iterable, Iterator, Sequence

from prefpolicy.policy.conflict import judged_distinct, same_scope, statement, topics_of
from prefpolicy.policy.reach import overlap
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.words import guards
from prefpolicy.words.engine import Engine
from prefpolicy.words.meaning import Relation
from prefpolicy.words.sentence import read_sentence

#: The similarity from which a rule is shown beside a proposal, with a model and by words alone.
NEAR_BY_MODEL, NEAR_BY_WORDS = 0.4, 0.33
#: The similarity from which a person is asked about two active rules.
TWINS_BY_MODEL, TWINS_BY_WORDS = 0.55, 0.6


def nearest(rule: Rule, others: Iterable[Rule], engine: Engine) -> Rule | None:
    """The one of `others` that a reviewer of `rule` should see beside it, if any."""
    scores = [(relation.score, other) for other, relation in _relations(rule, others, engine)]
    score, other = max(scores, key=lambda pair: pair[0], default=(0, None))
    return (
        other if other and score >= (NEAR_BY_MODEL if engine.has_model else NEAR_BY_WORDS) else None
    )


def twins(rules: Sequence[Rule], engine: Engine) -> list[tuple[Rule, Rule]]:
    """The pairs that seem to make one point, the most alike first."""
    found = [
        (relation.score, rule, other)
        for at, rule in enumerate(rules)
        for other, relation in _relations(rule, rules[at + 1 :], engine)
        if relation.kind in ("duplicate", "similar")
        and relation.score >= (TWINS_BY_MODEL if engine.has_model else TWINS_BY_WORDS)
    ]
    return [(rule, other) for _, rule, other in sorted(found, key=lambda each: -each[0])]


def _relations(
    rule: Rule, others: Iterable[Rule], engine: Engine
) -> Iterator[tuple[Rule, Relation]]:
    others = [each for each in others if _may_be_twins(rule, each)]
    [row] = engine.relate([statement(rule)], list(map(statement, others)))
    return zip(others, row, strict=True)


def _may_be_twins(rule: Rule, other: Rule) -> bool:
    """Whether they can apply to the same thing, and name no other sender, limit or file."""
    if rule.is_sole_value or other.is_sole_value or judged_distinct(rule, other):
        return False
    if rule.match and other.match and rule.match.folded() != other.match.folded():
        return False
    if rule.topics and other.topics and not topics_of(rule) & topics_of(other):
        return False
    return (
        (GLOBAL in (rule.scope, other.scope) or same_scope(rule, other))
        and overlap(rule.paths, other.paths)
        and not guards.differing_names(*(read_sentence(statement(e)) for e in (rule, other)))
    )

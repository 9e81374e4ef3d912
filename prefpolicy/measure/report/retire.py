"""The learned rules that the person now acts against."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from prefpolicy.learn.candidate import THRESHOLD, Candidate, PastRule
from prefpolicy.measure.report.evidence import RuleEvidence, evidence_by_rule
from prefpolicy.measure.report.periods import contradiction, count_items, divide, unexplained
from prefpolicy.policy.rule import Rule
from prefpolicy.store.item import Evidence, Item
from prefpolicy.words.meaning import Meaning


def contradicted_rules(
    evidence: Evidence,
    past_rules: Sequence[PastRule],
    candidates: Sequence[Candidate],
    meaning: Meaning,
    timeline: Callable[[], Iterable[Item]] | None = None,
) -> list[tuple[Rule, str]]:
    """The learned active rules whose verdict is `contradicted`, each with the reason.

    In a large store `evidence` merges kept look-alikes across days. `timeline` is called only when
    their dates could decide a verdict; without it, each such group counts as one item.
    """
    if not any(each.status == "known" and each.rule.learned for each in past_rules):
        return []

    def learned(items: Iterable[Item]) -> list[RuleEvidence]:
        by_rule = evidence_by_rule(list(items), past_rules, candidates, meaning)
        return [
            each for each in by_rule if each.rule.learned and count_items(each.against) >= THRESHOLD
        ]

    suspects = learned(chain(evidence.corrected, evidence.uncorrected))
    if timeline and any(_depends_on_merged_dates(each, past_rules) for each in suspects):
        suspects = learned(timeline())
    else:
        for each in suspects:
            each.against = [item._replace(weight=1) for item in each.against]
    divided = ((each.rule, divide(each, past_rules)) for each in suspects)
    return [(rule, contradiction(periods)) for rule, periods in divided if periods.is_contradicted]


def _depends_on_merged_dates(evidence: RuleEvidence, past_rules: Sequence[PastRule]) -> bool:
    """Whether the rule would be contradicted if every merged look-alike were recent."""
    merged = [item for item in unexplained(evidence.rule, evidence.against) if item.weight > 1]
    if not merged:
        return False
    periods = divide(evidence, past_rules)
    periods.unexplained[:] = [item for item in periods.unexplained if item.weight == 1] + merged
    return periods.is_contradicted

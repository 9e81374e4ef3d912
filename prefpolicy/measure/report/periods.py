"""Which of a rule's items came before it, and which since."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from prefpolicy.learn.candidate import PastRule
from prefpolicy.learn.threshold import outweighs
from prefpolicy.measure.report.evidence import RuleEvidence
from prefpolicy.policy.proviso import may_explain, provisos_of
from prefpolicy.policy.rule import Rule
from prefpolicy.store.item import UNCORRECTED, Item, count_units
from prefpolicy.text.safe import plural

#: Databases write "never" as a date in a far century.
FAR_FUTURE = "2200"


@dataclass
class ByPeriod:
    before: list[Item] = field(default_factory=list)
    after: list[Item] = field(default_factory=list)
    #: These could be from either period.
    undated: list[Item] = field(default_factory=list)


@dataclass(frozen=True)
class Periods:
    """A rule's evidence, divided at the moment when the rule took effect."""

    corrections: ByPeriod
    against: ByPeriod
    others: ByPeriod
    #: Those of `against.after` that no proviso of the rule may explain.
    unexplained: list[Item]

    @property
    def is_contradicted(self) -> bool:
        return outweighs(count_items(self.unexplained), count_items(self.corrections.after))


def time_of(item: Item) -> str:
    """The item's time to the second. Empty if it has no real date."""
    return item.ts[:19] if item.ts < FAR_FUTURE else ""


def count_items(items: Sequence[Item]) -> int:
    """A bulk action counts once, and an item that stands for several counts as that many."""
    return count_units(items) + sum(item.weight - 1 for item in items)


def contradiction(periods: Periods) -> str:
    """Why a rule is contradicted, in counts alone."""
    against = periods.unexplained
    outcomes = sorted(
        {item.outcome if item.outcome in UNCORRECTED else "reversed" for item in against}
    )
    agreeing = count_items(periods.corrections.after)
    return (
        f"Since it took effect, {plural(count_items(against), 'item')} went against it "
        f"({', '.join(outcomes)}) and {agreeing or 'none'} bore it out."
    )


def backdate_earlier_items(evidence: RuleEvidence, made_at: Mapping[str, str]) -> None:
    """If the agent made an item before the rule and it was corrected later, use the first date."""

    def dated(item: Item) -> Item:
        made = made_at.get(item.id, item.ts)
        return item._replace(ts=made) if made[:19] <= evidence.since < time_of(item) else item

    evidence.corrections = list(map(dated, evidence.corrections))
    evidence.others = list(map(dated, evidence.others))


def divide(evidence: RuleEvidence, past_rules: Sequence[PastRule]) -> Periods:
    against = _against(evidence)
    return Periods(
        _corrections(evidence, past_rules),
        against,
        _by_time(evidence.others, evidence.since),
        unexplained(evidence.rule, against.after),
    )


def unexplained(rule: Rule, against: Sequence[Item]) -> list[Item]:
    has_proviso = bool(provisos_of(rule))
    return [
        item for item in against if not (has_proviso and may_explain(rule.action, item.outcome))
    ]


def _by_time(items: Iterable[Item], since: str) -> ByPeriod:
    split = ByPeriod()
    for item in items:
        when = time_of(item)
        side = split.after if when > since else split.before
        (side if when else split.undated).append(item)
    return split


def _corrections(evidence: RuleEvidence, past_rules: Sequence[PastRule]) -> ByPeriod:
    """Corrections that the rule cites or counts are before it, whatever their dates.

    Undated ones beyond the count in its file are after it.
    """
    rule, cited = evidence.rule, evidence.rule.cited
    split = _by_time((i for i in evidence.corrections if i.id not in cited), evidence.since)
    split.before += [item for item in evidence.corrections if item.id in cited]
    if not rule.evidence or not rule.evidence.corrections:
        return split
    rivals = [each.rule for each in past_rules if each.rule.id != rule.id]
    shared = [other.match for other in rivals if other.action == rule.action]
    undated, split.undated = split.undated, []
    own: list[Item] = []
    for item in undated:
        # An item that another rule matches may have been counted there, so it stays undated.
        (split.undated if any(match.applies_to(item) for match in shared) else own).append(item)
    # The file lists only the oldest of the corrections that it counts.
    last = str(rule.evidence.last or "")
    uncertain = [item for item in split.after if item.ts[:10] <= last] + own
    recorded = _already_counted(split.before, uncertain, rule.evidence.corrections)
    split.before += [item for item in uncertain if item.id in recorded]
    split.after = [item for item in split.after + own if item.id not in recorded]
    return split


def _against(evidence: RuleEvidence) -> ByPeriod:
    """Undated reversals beyond the exceptions in the rule's file are after it."""
    split, record = _by_time(evidence.against, evidence.since), evidence.rule.evidence
    if record and record.corrections:
        reversals = [item for item in split.undated if item.outcome != "kept"]
        split.undated = [item for item in split.undated if item.outcome == "kept"]
        recorded = _already_counted(split.before, reversals, record.exceptions)
        for item in reversals:
            (split.before if item.id in recorded else split.after).append(item)
    return split


def _already_counted(known: Sequence[Item], uncertain: Sequence[Item], count: int) -> set[str]:
    """The ids of the first of `uncertain` that, with `known`, amount to `count` corrections."""
    units = {item.unit or item.id for item in known}
    for item in uncertain:
        if len(units) < count:
            units.add(item.unit or item.id)
    return {item.id for item in uncertain if (item.unit or item.id) in units}

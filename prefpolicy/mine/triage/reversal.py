"""Notice when a person has come to correct the opposite of what an active rule says."""

from dataclasses import replace

from prefpolicy.mine.candidate import THRESHOLD, Candidate
from prefpolicy.mine.triage.chance import RARE
from prefpolicy.mine.triage.groups import MIN_RATE
from prefpolicy.mine.triage.past_rules import Claim
from prefpolicy.mine.triage.tally import Side
from prefpolicy.mine.triage.verdict import judge
from prefpolicy.policy.rule import Rule, Support


def reverse(old: Claim, rule: Rule, side: Side, rows: set[int]) -> tuple[Candidate, set[int]]:
    """Judge `rule` as the replacement of `old`, on those of `rows` that are newer than it.

    Returns those rows too.
    """
    if not old.rule.learned:
        support = rows.intersection(old.hits)
        objection = f"contradicts {old.rule.id}, which a person stated"
        return judge(rule, side, support, old.hits, objection=objection), support
    newer = _newer(old, side)
    support = rows.intersection(newer)
    rare = side.tally(support, newer).rate < MIN_RATE
    doubt = RARE if rare else ""
    candidate = judge(rule, side, support, newer, doubt=doubt)
    return replace(candidate, replaces=old.rule.id), support


def is_an_exception(old: Claim, side: Side, support: set[int]) -> bool:
    """Whether `support` is about one of the several senders that `old` speaks for."""
    index = side.index
    if old.rule.match.sender or not old.rule.learned or index.count(support) < THRESHOLD:
        return False
    senders = index.senders_of(support)
    return len(senders) == 1 and index.senders_of(old.hits) != senders


def _newer(old: Claim, side: Side) -> list[int]:
    """The rows that `old` hits and that did not yet exist when it was learned."""
    items, corrected = side.index.items, side.index.corrected
    evidence = old.rule.evidence or Support()
    day = (evidence.last or old.rule.date).isoformat()
    own_times = (items[row].ts for row in old.support if items[row].ts[:10] == day)
    # On the rule's last day, only what follows its own corrections can be newer.
    moment = max(own_times, default=f"{day}T24")
    cited = old.rule.cited
    newer, unsure = [], []
    for row in sorted(old.hits):
        item = items[row]
        if item.ts[:10] > day or (row >= corrected and (not item.ts or item.weight > 1)):
            newer.append(row)
        elif row < corrected and item.id not in cited and (not item.ts or item.ts > moment):
            unsure.append(row)
    return newer + _beyond_the_record(old, side, unsure)


def _beyond_the_record(old: Claim, side: Side, unsure: list[int]) -> list[int]:
    """Of corrections with no telling date, those that the rule's own counts leave over."""
    evidence = old.rule.evidence
    agreeing = [row for row in unsure if side.index.items[row].outcome == old.action]
    contrary = [row for row in unsure if side.index.items[row].outcome != old.action]
    if not evidence:
        return contrary
    added = max(0, side.index.count(old.support) - evidence.corrections)
    uncorrected = (side.index.items[row] for row in old.hits if row >= side.index.corrected)
    kept = sum(item.weight for item in uncorrected if item.outcome != "seen")
    return agreeing[::-1][:added] + contrary[max(0, evidence.exceptions - kept) :]

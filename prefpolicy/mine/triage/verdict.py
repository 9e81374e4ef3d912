"""Turn rows into a candidate, with the counts that a reviewer sees."""

import heapq
from collections.abc import Collection, Sequence
from dataclasses import replace

from prefpolicy.mine import threshold
from prefpolicy.mine.candidate import Candidate
from prefpolicy.mine.triage.tally import Side
from prefpolicy.policy.rule import Rule

_REASONS = threshold.Reasons(
    too_few="{count} of the {needed} corrections needed",
    outnumbered="only {count:,} of {total:,} corrected this way; "
    "{exceptions} kept or corrected another way",
    exception=("was", "were"),
)


def judge(
    rule: Rule,
    side: Side,
    support: Collection[int],
    hits: Sequence[int],
    *,
    doubt: str = "",
    objection: str = "",
) -> Candidate:
    """`rule` is held for a `doubt` about its counts, or for an `objection` whatever they are."""
    index = side.index
    against = side.exceptions(hits)
    exceptions = side.count_exceptions(against) if against else 0
    if doubt and (misses := side.weigh(hits)):
        count = index.count(support)
        doubt = f"{count:,} of {count + misses:,}: {doubt}"
    found = threshold.ExceptionCount(exceptions, index.take(heapq.nsmallest(3, against)))
    candidate = threshold.judge(rule, index.take(support), found, doubt=doubt, reasons=_REASONS)
    if objection and candidate.status != "watching":
        candidate = replace(candidate, status="held", reason=objection)
    return candidate if exceptions or index.untouched else replace(candidate, exceptions=None)

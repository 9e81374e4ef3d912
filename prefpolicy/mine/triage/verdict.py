"""Turn rows into a candidate, with the counts that a reviewer sees."""

import heapq
from collections.abc import Collection, Sequence

from prefpolicy.mine.candidate import THRESHOLD, Candidate, Status
from prefpolicy.mine.triage.tally import Side
from prefpolicy.policy.rule import Rule
from prefpolicy.text.safe import plural

_COUNTEREXAMPLES = 3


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
    count = index.count(support)
    against = side.exceptions(hits)
    exceptions = side.count_exceptions(against) if against else 0
    status: Status = "held"
    if count < THRESHOLD:
        status, reason = "watching", f"{count} of the {THRESHOLD} corrections needed"
    elif objection:
        reason = objection
    elif count <= exceptions:
        kept = plural(exceptions, "was", "were") + " kept or corrected another way"
        reason = f"only {count:,} of {count + exceptions:,} corrected this way; {kept}"
    elif doubt:
        misses = side.weigh(hits)
        reason = f"{count:,} of {count + misses:,}: {doubt}" if misses else doubt
    else:
        status, reason = "ready", ""
    return Candidate(
        rule=rule,
        status=status,
        reason=reason,
        support=index.take(support),
        exceptions=exceptions if exceptions or index.untouched else None,
        counterexamples=index.take(heapq.nsmallest(_COUNTEREXAMPLES, against)),
    )

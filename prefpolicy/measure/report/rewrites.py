"""The kinds of work whose drafts a person keeps rewriting."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from prefpolicy.learn.revisions.diff import Revision, Text
from prefpolicy.learn.threshold import outweighs
from prefpolicy.measure.report.coverage import TimeSpan
from prefpolicy.measure.report.periods import time_of
from prefpolicy.policy.match import casefold
from prefpolicy.store.item import Evidence, Item, oldest_first

#: How many of a kind's latest drafts are looked at.
RECENT = 10


class RewrittenWork(NamedTuple):
    kind: str
    project: str
    #: Of its recent `drafts`, how many were rewritten, and when.
    rewritten: int
    drafts: int
    span: TimeSpan


def rewritten_work(evidence: Evidence) -> tuple[RewrittenWork, ...]:
    """`evidence` has only revisions. The kind with the most rewrites comes first."""
    kinds: dict[tuple[str, str], list[Item]] = defaultdict(list)
    for item in oldest_first([*evidence.corrected, *evidence.approved]):
        kinds[item.kind, casefold(item.project)].append(item)
    found = (each for drafts in kinds.values() for each in _judged(drafts))
    return tuple(sorted(found, key=lambda each: (-each.rewritten, each.kind, each.project)))


def _judged(items: Sequence[Item]) -> Iterator[RewrittenWork]:
    drafts = _by_draft(items)[-RECENT:]
    rewrites = [found for rows in drafts if (found := next(filter(_is_rewrite, rows), None))]
    if outweighs(len(rewrites), len(drafts) - len(rewrites)):
        span = TimeSpan.of(map(time_of, rewrites))
        yield RewrittenWork(items[0].kind, items[0].project, len(rewrites), len(drafts), span)


def _by_draft(items: Iterable[Item]) -> list[list[Item]]:
    """The rows about each draft, in the order of their last."""
    drafts: dict[str, list[Item]] = {}
    for item in items:
        name = item.unit or item.id
        drafts[name] = [*drafts.pop(name, []), item]
    return list(drafts.values())


def _is_rewrite(item: Item) -> bool:
    if item.outcome != "revision" or not (item.before and item.after):
        return False
    return Revision(item, Text(item.before), Text(item.after)).is_rewrite

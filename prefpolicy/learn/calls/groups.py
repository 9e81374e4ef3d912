"""What the two miners of tool calls share: choosing groups, judging them and wording them."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from prefpolicy.learn.candidate import Candidate
from prefpolicy.learn.threshold import ExceptionCount, Reasons, judge
from prefpolicy.policy.call_text import MAX_VALUE, spell
from prefpolicy.policy.match import fold
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.store.item import Item, count_units
from prefpolicy.text.safe import invisible_characters
from prefpolicy.text.secrets import REDACTED, redact_value

Key = TypeVar("Key")


def quotable(name: str, value: Any) -> bool:
    """Whether a rule may hold this named value: it is short, visible and no secret."""
    text = spell(value)
    if max(len(text), len(name)) > MAX_VALUE or REDACTED in name + text:
        return False
    return not invisible_characters(name + text) and redact_value({name: value}) == {name: value}


def by_tool(items: Iterable[Item]) -> dict[str, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[fold(item.tool)].append(item)
    return groups


def within(scope: str, items: Iterable[Item]) -> list[Item]:
    """The items that a rule of `scope` would speak for."""
    return [item for item in items if scope == GLOBAL or item.project in ("", scope)]


def cover(
    groups: dict[Key, list[Item]], evaluate: Callable[[Key, list[Item]], Candidate | None]
) -> Iterator[Candidate]:
    """Give each item to one candidate. Ready ones choose first, then larger, then earlier ones."""
    taken: set[str] = set()
    keys = list(groups)
    # An entry ranks as high as it might. At the front, it is judged on the items still free.
    queue = [(0, -count_units(groups[key]), index) for index, key in enumerate(keys)]
    heapq.heapify(queue)
    while queue:
        entry = heapq.heappop(queue)
        key = keys[entry[2]]
        free = [item for item in groups[key] if item.id not in taken]
        candidate = evaluate(key, free) if free else None
        if not candidate:
            continue
        rank = (int(candidate.status != "ready"), -candidate.count, entry[2])
        if rank > entry:
            heapq.heappush(queue, rank)
        else:
            taken.update(item.id for item in candidate.support)
            yield candidate


def judge_calls(
    rule: Rule, support: list[Item], against: ExceptionCount, doubt: str = ""
) -> Candidate:
    """`judge`, with reasons that speak of rejected or changed calls."""
    share = "{count} of {total} were " + ("rejected" if rule.action == "reject" else "changed")
    reasons = Reasons(outnumbered=f"only {share}", ready=share)
    against = ExceptionCount(against.units, against.examples[:3])
    return judge(rule, support, against, doubt=doubt, reasons=reasons)

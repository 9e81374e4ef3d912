"""Find a bound on a number, or a domain of addresses, that tells rejections from approvals."""

import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from prefpolicy.learn.calls.groups import quotable
from prefpolicy.learn.calls.patterns import leaves
from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.domains import organisations
from prefpolicy.learn.separation import Split, Totals
from prefpolicy.policy.match import Condition, fold
from prefpolicy.policy.match_values import as_number, hosts_in
from prefpolicy.store.item import Item
from prefpolicy.words.lexicon import word_set

#: Numbers that name a thing or a moment. A bound on them means nothing.
_NO_AMOUNTS = word_set("id number no code phone zip ts timestamp time at date port version")
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)+")
#: How many of the commonest domains are tried.
_MAX_DOMAINS = 10
_MAX_CUTS = 1000
_MAX_NUMBER = 10**15

#: An argument's values, each with the weight of its call.
Values = list[tuple[Any, int]]


def find_conditions(rejected: Sequence[Item], allowed: Sequence[Item]) -> Iterator[Condition]:
    """At most one of each test for an argument."""
    if len(rejected) < THRESHOLD or not allowed:
        return
    refused, approved = _by_path(rejected), _by_path(allowed)
    paths = [p for p in refused if len(refused[p]) >= THRESHOLD and approved[p] and quotable(p, 0)]
    amounts = [p for p in paths if is_amount(p) and _numbers(refused[p])]
    addresses = [p for p in paths if any(_hosts(value) for value, _ in refused[p])]
    for path in amounts:
        # A ceiling is the usual limit, so a floor is the second guess and needs more evidence.
        yield from _bound(path, "above", refused[path], approved[path], len(amounts))
        yield from _bound(path, "below", refused[path], approved[path], 2 * len(amounts))
    for path in addresses:
        yield from _domain(path, "domain", refused[path], approved[path], len(addresses))
        yield from _domain(path, "outside", refused[path], approved[path], len(addresses))


def _by_path(calls: Sequence[Item]) -> dict[str, Values]:
    values: dict[str, Values] = defaultdict(list)
    for call in calls:
        for path, value in leaves(call.before):
            values[path].append((value, call.weight))
    return values


def is_amount(path: str) -> bool:
    return re.split(r"[._-]|(?<=[a-z\d])(?=[A-Z])", path)[-1].lower() not in _NO_AMOUNTS


def _numbers(values: Values) -> list[tuple[float, int]]:
    read = ((as_number(value), weight) for value, weight in values)
    return [(n, weight) for n, weight in read if n is not None and abs(n) < _MAX_NUMBER]


def _bound(
    path: str, test: str, refused: Values, approved: Values, searches: int
) -> Iterator[Condition]:
    """A floor is found as a ceiling on the negated numbers."""
    sign = 1 if test == "above" else -1
    bad, good = (
        sorted((sign * number, weight) for number, weight in _numbers(side))
        for side in (refused, approved)
    )
    numbers = sorted({value for value, _ in (*bad, *good)})
    below = [0, *accumulate(weight for _, weight in good)]
    totals = Totals(len(bad), below[-1])
    # With many numbers, the best cut is near enough to one of some thousand.
    step = len(numbers) // _MAX_CUTS + 1
    splits = [
        Split(at, len(bad) - bisect_left(bad, (v,)), below[-1] - below[bisect_left(good, (v,))])
        for at, v in enumerate(numbers)
        if at and not at % step
    ]
    if found := totals.clearest(splits, 0.5, searches):
        limit = _roundest(numbers[found.key - 1], numbers[found.key])
        yield Condition(path, test, sign * limit)


def _roundest(low: float, high: float) -> float:
    """From `low` up to but without `high`, the number that a person would likeliest choose."""
    if low <= 0 < high:
        return 0
    largest = math.floor(math.log10(max(abs(low), abs(high))))
    for step in (digit * 10**power for power in range(largest, -7, -1) for digit in (5, 1)):
        middle = round((low + high) / 2 / step)
        for multiple in (middle, middle - 1, middle + 1):
            number: float = round(multiple * step, 6)
            if low <= number < high:
                return number
    return low


def _hosts(value: Any) -> frozenset[str]:
    """Empty for prose, such as the body of a mail, that only mentions an address."""
    if isinstance(value, str) and "@" not in "".join(value.split()[-1:]):
        return frozenset()
    return frozenset(fold(host) for host in hosts_in(value) if _HOST.fullmatch(host))


def _domain(
    path: str, test: str, refused: Values, approved: Values, searches: int
) -> Iterator[Condition]:
    """Rejected calls name the domain to stay out of, and approved ones the domain to stay in."""
    bad, good = Counter[frozenset[str]](), Counter[frozenset[str]]()
    for counts, values in ((bad, refused), (good, approved)):
        for value, weight in values:
            counts[_hosts(value)] += weight
    domains = Counter[str]()
    for hosts, count in (bad if test == "domain" else good).most_common(_MAX_DOMAINS**2):
        domains.update({(organisations(host) or [host])[-1]: count for host in sorted(hosts)})

    def meeting(condition: Condition, counts: Counter[frozenset[str]]) -> int:
        calls = (({"to": [f"@{host}" for host in hosts]}, n) for hosts, n in counts.items())
        return sum(n for call, n in calls if condition.holds(call))

    tried = (Condition("to", test, domain) for domain, _ in domains.most_common(_MAX_DOMAINS))
    splits = [Split(each, meeting(each, bad), meeting(each, good)) for each in tried]
    if found := Totals(bad.total(), good.total()).clearest(splits, 0.5, searches):
        yield found.key._replace(path=path)

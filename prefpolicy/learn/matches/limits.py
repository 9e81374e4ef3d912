"""Find a bound on a number, or a domain of addresses, that tells rejections from approvals."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TypeVar

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.domains import organisations
from prefpolicy.learn.matches.arguments import amounts_of, leaves, quotable
from prefpolicy.learn.odds import Tally, clearest_part
from prefpolicy.policy.match import Condition, casefold, is_within
from prefpolicy.policy.match_values import hosts_in
from prefpolicy.store.item import Item

_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)+")
#: How many of the commonest domains are tried.
_MAX_DOMAINS = 10

Value = TypeVar("Value")
#: How often one argument had each value: in the rejected calls, and in the allowed ones.
Counts = tuple[Counter[Value], Counter[Value]]


def find_limits(rejected: Sequence[Item], allowed: Sequence[Item]) -> Iterator[Condition]:
    """At most one of each test for an argument."""
    if len(rejected) < THRESHOLD or not allowed:
        return
    amounts = _count(amounts_of, rejected, allowed)
    for path, numbers in amounts.items():
        # A ceiling is the usual limit, so a floor is the second guess and needs more evidence.
        yield from _bound(path, "above", numbers, len(amounts))
        yield from _bound(path, "below", numbers, 2 * len(amounts))
    addresses = _count(_hosts_of, rejected, allowed)
    for path, hosts in addresses.items():
        yield from _domain(path, "domain", hosts, len(addresses))
        yield from _domain(path, "outside", hosts, len(addresses))


def _count(
    read: Callable[[Item], Iterable[tuple[str, Value]]],
    rejected: Sequence[Item],
    allowed: Sequence[Item],
) -> dict[str, Counts[Value]]:
    """For each argument that `read` finds in calls of both outcomes."""
    counts: dict[str, Counts[Value]] = defaultdict(lambda: (Counter(), Counter()))
    for side, calls in enumerate((rejected, allowed)):
        for call in calls:
            for path, value in read(call):
                counts[path][side][value] += call.weight
    return {path: sides for path, sides in counts.items() if all(sides)}


def _bound(path: str, test: str, counts: Counts[float], searches: int) -> Iterator[Condition]:
    rejected, allowed = counts
    numbers = sorted({*rejected, *allowed}, reverse=test == "above")
    cuts, beyond = [], Tally(0, 0)
    for number, following in pairwise(numbers):
        beyond = Tally(beyond.hits + rejected[number], beyond.misses + allowed[number])
        if rejected[number] and allowed[following]:
            cuts.append(((number, following), beyond))
    whole = Tally(rejected.total(), allowed.total())
    if found := clearest_part(cuts, whole, searches * len(cuts), 0.5):
        sign = 1 if test == "above" else -1  # A floor is a ceiling on the negated numbers.
        yield Condition(path, test, sign * _roundest(sign * found[1], sign * found[0]))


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


def _hosts_of(call: Item) -> Iterator[tuple[str, frozenset[str]]]:
    """Prose that only mentions an address, such as the body of a mail, has none."""
    for path, value in leaves(call.before):
        if not isinstance(value, str) or "@" in "".join(value.split()[-1:]):
            hosts = frozenset(casefold(host) for host in hosts_in(value) if _HOST.fullmatch(host))
            if hosts:
                yield path, hosts


def _domain(
    path: str, test: str, counts: Counts[frozenset[str]], searches: int
) -> Iterator[Condition]:
    """Rejected calls name the domain to stay out of, and allowed ones the domain to stay in."""
    rejected, allowed = counts
    is_inside, domains = test == "domain", Counter[str]()
    for hosts, count in (rejected if is_inside else allowed).most_common(_MAX_DOMAINS**2):
        domains.update({(organisations(host) or [host])[-1]: count for host in sorted(hosts)})

    def meeting(domain: str, side: Counter[frozenset[str]]) -> int:
        return sum(
            count
            for hosts, count in side.items()
            if any(is_within(host, domain) == is_inside for host in hosts)
        )

    parts = [
        (domain, Tally(meeting(domain, rejected), meeting(domain, allowed)))
        for domain, _ in domains.most_common(_MAX_DOMAINS)
    ]
    tried = searches * sum(sum(part) >= THRESHOLD for _, part in parts)
    found = clearest_part(parts, Tally(rejected.total(), allowed.total()), tried, 0.5)
    if found and quotable(path, found):
        yield Condition(path, test, found)

"""Rates with 95% intervals."""

from math import sqrt
from typing import NamedTuple

_Z = 1.959964


class Rate(NamedTuple):
    value: float
    low: float
    high: float


def share(count: int, total: int) -> Rate:
    """`count` of `total`, with Wilson's score interval."""
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    margin = _Z * sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return Rate(count / total, max(0.0, centre - margin), min(1.0, centre + margin))


def frequency(count: int, periods: float) -> Rate:
    """`count` events in so many periods, with Byar's approximation of the Poisson interval."""

    def bound(events: int, z: float) -> float:
        return events * (1 - 1 / (9 * events) + z / (3 * sqrt(events))) ** 3 if events else 0.0

    return Rate(count / periods, bound(count, -_Z) / periods, bound(count + 1, _Z) / periods)

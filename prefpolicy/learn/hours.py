"""The hours of the day in which a person is active."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, tzinfo
from math import comb, exp, log

from prefpolicy.learn.candidate import Candidate
from prefpolicy.learn.threshold import Exceptions, judge
from prefpolicy.policy.rule import ACTIVE_HOURS, Rule, make_id
from prefpolicy.store.item import Evidence, Item

MIN_DAYS = 5
MIN_QUARTER_HOURS = 20
#: Habits change, so activity this long before the latest is left out.
HORIZON = timedelta(days=90)
#: The share of activity that a window holds, and how many hours wide it may be.
COVERAGE = 0.9
NARROWEST, WIDEST = 2, 18
#: Activity round the clock may fall into a window as clearly as this by chance, at the most.
MAX_CHANCE = 0.05


def mine_hours(evidence: Evidence, timezone: tzinfo | None) -> list[Candidate]:
    """The setting for the person's active hours, if the evidence shows a clear window.

    With no `timezone`, they are by this machine's clock.
    """
    moments = _recent(evidence.activity, timezone)
    if len(moments) < MIN_QUARTER_HOURS:
        return []
    days_by_hour = Counter(hour for _, hour in {(each.date(), each.hour) for each in moments})
    hours = _window(days_by_hour)
    if not NARROWEST <= len(hours) <= WIDEST or _chance(hours, days_by_hour) > MAX_CHANCE:
        return []
    inside, outside = _days(moments, hours)
    if len(inside) < MIN_DAYS:
        return []
    rule = Rule(
        id=make_id(ACTIVE_HOURS, "setting", ACTIVE_HOURS),
        basis="observed",
        key=ACTIVE_HOURS,
        value=f"{hours[0]:02}:00-{(hours[-1] + 1) % 24:02}:00",
    )
    reason = f"active mostly within these hours on {len(inside)} of {len(inside + outside)} days"
    return [replace(judge(rule, inside, Exceptions(outside)), reason=reason)]


def _recent(activity: Sequence[str], zone: tzinfo | None) -> list[datetime]:
    # Placeholder dates such as year 1 and year 9999 are nobody's activity.
    moments = sorted(datetime.fromisoformat(ts) for ts in set(activity) if "1971" < ts < "9000")
    return [each.astimezone(zone) for each in moments if moments[-1] - each <= HORIZON]


def _window(days_by_hour: Counter[int]) -> list[int]:
    """The shortest run of hours that holds most activity, with its well-used neighbours."""

    def activity(hours: list[int]) -> int:
        return sum(days_by_hour[hour] for hour in hours)

    hours: list[int] = []
    while activity(hours) < COVERAGE * days_by_hour.total():
        runs = ([(start + n) % 24 for n in range(len(hours) + 1)] for start in range(24))
        hours = max(runs, key=activity)
    well_used = max(2, activity(hours) / len(hours) / 3)
    while len(hours) < 24 and days_by_hour[(hours[0] - 1) % 24] >= well_used:
        hours.insert(0, (hours[0] - 1) % 24)
    while len(hours) < 24 and days_by_hour[(hours[-1] + 1) % 24] >= well_used:
        hours.append((hours[-1] + 1) % 24)
    return hours


def _chance(hours: list[int], days_by_hour: Counter[int]) -> float:
    """That activity at random hours would leave so little outside some window of this width."""
    total, share = days_by_hour.total(), len(hours) / 24
    outside = total - sum(days_by_hour[hour] for hour in hours)
    logs = (
        log(comb(total, n)) + n * log(1 - share) + (total - n) * log(share)
        for n in range(outside + 1)
    )
    return 24 * sum(map(exp, logs))


def _days(moments: list[datetime], hours: list[int]) -> tuple[list[Item], list[Item]]:
    """An item for each day spent mostly inside the window, and one for each other day."""
    days: dict[date, list[datetime]] = {}
    # A day starts in the middle of the quiet hours, so that a night's work is one day.
    start = (hours[0] - (24 - len(hours)) // 2) if 0 in hours[1:] else 0
    for moment in moments:
        days.setdefault((moment - timedelta(hours=start)).date(), []).append(moment)
    inside: list[Item] = []
    outside: list[Item] = []
    for day, active in days.items():
        fits = 2 * sum(moment.hour in hours for moment in active) >= len(active)
        (inside if fits else outside).append(_item(day, active))
    return inside, outside


def _item(day: date, active: list[datetime]) -> Item:
    id_ = hashlib.sha256(f"{ACTIVE_HOURS} {day}".encode()).hexdigest()[:10]
    end = active[-1] + timedelta(minutes=15)
    return Item(
        id=id_,
        outcome="seen",
        row=id_,
        ts=f"{active[0].astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        subject=f"Active from {active[0]:%H:%M} to {end:%H:%M}",
    )

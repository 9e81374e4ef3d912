"""The bounds that people state, as in "never refund more than 250", where the calls agree."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.matches.arguments import amounts_of
from prefpolicy.learn.matches.reasons import mentions
from prefpolicy.policy.match import BOUNDS, Condition
from prefpolicy.policy.match_values import as_number
from prefpolicy.store.item import Item, count_units

#: Each test that leaves the bound itself alone, and the one that catches it too.
_INCLUSIVE = {"above": "at_least", "below": "at_most"}

_NUMBER = re.compile(
    r"(?P<cue>(?:\b(?:(?:less )?than|over|above|beyond|exceed\w*|under|below|up to|most|least"
    r"|max(?:imum)?|min(?:imum)?|limit|cap)(?::| is| of)?|[<>]=?|[≤≥]) ?)?[$€£¥₹]?(?<![\w.,#-])"
    r"(?P<digits>-?(?:\d{1,3}(?:,\d{3}){1,3}|\d{1,12})(?:\.\d+)?)(?P<thousands>k)?(?![.,]?\w)"
    r"(?P<unit> ?%|[ -](?:second|minute|hour|day|week|month|year|time|item|percent))?",
    re.IGNORECASE,
)
#: A ceiling is the usual limit, so a floor needs one of these words.
_FLOOR = re.compile("less|under|below|least|min|[<≤]")
#: The distance between two numbers of which one is about twenty times the other.
_FAR = 0.9
#: How many different numbers are tried.
_MAX_TRIED = 5


def with_stated_bound(
    condition: Condition, texts: Sequence[str], rejected: Sequence[Item], allowed: Sequence[Item]
) -> Condition:
    """With a number from `texts`, if that misses no rejection and catches no further approval."""
    if condition.test not in BOUNDS:
        return condition
    stated = [list(_numbers_in(text, condition.path)) for text in texts]
    counts = Counter(number for each in stated for number in dict(each))
    cued = {number for each in stated for number, cue in each if cue}
    inclusive = _INCLUSIVE.get(condition.test, condition.test)
    tried = []
    for number, count in counts.most_common(_MAX_TRIED):
        # Said once, "700 is too much" is about that call. Said most times, it is the bound.
        if 2 * count > len(texts):
            tried += [(condition.test, number), (inclusive, number)]
        elif number in cued:
            tried.append((condition.test, number))
    for test, number in tried:
        new = Condition(condition.path, test, number)
        keeps_all = set() < _caught(condition, rejected) <= _caught(new, rejected)
        if keeps_all and _caught(new, allowed) <= _caught(condition, allowed):
            return new
    return condition


def stated_bounds(rejected: Sequence[Item], allowed: Sequence[Item]) -> Iterator[Condition]:
    """The bounds that three reasons state. These need no approvals to show where the line is."""
    groups = defaultdict(list)
    for call in rejected:
        for found in _NUMBER.finditer(call.text[:500]):
            if found["cue"]:
                groups[_value(found)].append(call)
    for calls in sorted(groups.values(), key=len, reverse=True)[:_MAX_TRIED]:
        # A bound that approvals go beyond is found too, so that they count against it.
        bound = bound_in(calls[0].text, calls, allowed) or bound_in(calls[0].text, calls, ())
        if bound and count_units(calls) >= THRESHOLD:
            yield bound


def bound_in(text: str, rejected: Sequence[Item], allowed: Sequence[Item]) -> Condition | None:
    """A bound in `text` that catches every rejection and no approval.

    Of several arguments, it is on the one that `text` names, or else the one nearest to it.
    """
    fitting = {}
    for path, given in amounts_of(rejected[0]) if rejected else ():
        is_named = mentions(text, path)
        for number, cue in _numbers_in(text, path):
            bound = Condition(path, "above" if given > number else "below", number)
            catches_all = cue and all(bound.holds(call.before) for call in rejected)
            if not catches_all or _caught(bound, allowed):
                continue
            # A number far from the bound, such as a customer's, lies beyond it by chance.
            distance = _distance(given, number)
            is_ceiling = given > number and (is_named or distance < _FAR)
            if is_ceiling or (given < number and _FLOOR.match(cue)):
                fitting[bound] = not is_named, distance
    return min(fitting, key=fitting.__getitem__, default=None)


def states_only(text: str, bound: Condition) -> bool:
    """Whether the bound is the one number in `text`."""
    numbers = [number for number, _ in _numbers_in(text, bound.path)]
    return numbers == [bound.value] and len(_NUMBER.findall(text)) == 1


def states_another(text: str, bound: Condition) -> bool:
    """Whether a number in `text` could be taken for a different bound on the same argument."""
    return bound.test in BOUNDS and any(
        number != bound.value and (cue or _distance(number, float(bound.value)) < _FAR)
        for number, cue in _numbers_in(text, bound.path)
    )


def _distance(one: float, other: float) -> float:
    return abs(one - other) / (abs(one) + abs(other))


def _numbers_in(text: str, path: str) -> Iterator[tuple[float, str]]:
    """Each that could be a value of `path`, with the word before it if that is one like "over"."""
    for found in _NUMBER.finditer(text[:500]):
        unit = (found["unit"] or "").strip(" -").lower().replace("%", "percent")
        if unit in path.lower():
            yield _value(found), (found["cue"] or "").lower()


def _value(found: re.Match[str]) -> float:
    return as_number(found["digits"] + ("e3" if found["thousands"] else "")) or 0


def _caught(condition: Condition, calls: Sequence[Item]) -> set[str]:
    return {call.id for call in calls if condition.holds(call.before)}

"""Tell a habit from strays when the export holds corrections alone.

Such an export does not say how much mail a group has: ten corrections may be ten items out of
twelve or out of three hundred. What it does show is that a busy group collects a share of all the
strays, and that strays go every way where a habit goes one way.
"""

import math
from collections import Counter
from collections.abc import Collection

from prefpolicy.mine.candidate import THRESHOLD
from prefpolicy.mine.triage.groups import Group
from prefpolicy.mine.triage.shapes import conversation_of, share_a_template
from prefpolicy.mine.triage.tally import Side

#: With no more strays than this, three alike are not put down to chance.
FEW_STRAYS = 12
#: The same for one sender with next to no exceptions.
SOME_STRAYS = 30
#: The share of all mail that a busy group of each sort is expected to have.
_TEMPLATE_SHARE, _SENDER_SHARE, _WIDE_SHARE = 0.012, 0.05, 0.12
#: The share of a habit's corrections that go its own way.
_PURITY = 0.97
#: The natural log of the odds that a habit must have against strays. It rises with the number of
#: regular senders beyond the usual, since each is another chance of a fluke.
_ODDS, _USUAL_SENDERS = 6.0, 50
#: Added for a group of several senders, which hits more mail when it is wrong.
_CAUTION = 1.5
_MOST_COMPARED = 40
#: The share of a group's strays that may fall in a thread that has one already.
_THREADED_FOR_A_SENDER, _THREADED_AMONG_MANY = 0.05, 0.25


class Strays:
    """The corrections of any action that no rule explains."""

    def __init__(self, side: Side, rows: set[int]) -> None:
        self._side = side
        self._index = side.index
        self._rows = rows
        self._alike = len(rows & side.agreeing)
        self._senders = self._by_sender(rows)
        self.are_many = len(rows) > SOME_STRAYS
        self._recurring = _recurring(self._senders)
        self._odds = _ODDS + math.log(max(1, self._index.regular_senders / _USUAL_SENDERS))

    def are_outdone_by(self, group: Group, support: Collection[int]) -> bool:
        """Whether `support` is more than `group` would collect in strays if it were busy."""
        inside = self._rows.intersection(group.hits)
        others = len(self._rows) - len(inside)
        plain = not group.spans_senders and group.exceptions < 2
        if others <= (SOME_STRAYS if plain else FEW_STRAYS) or self._nothing_else_recurs(inside):
            return True
        count = self._index.count(support)
        alike = len(inside & self._side.agreeing)
        usual = (self._alike - alike + 1) / (others + 1)
        needed = self._odds - _one_sidedness(count, len(inside) - alike, usual)
        needed += _CAUTION * group.spans_senders
        if _surplus(count, others * _TEMPLATE_SHARE) <= needed:
            return False
        share = self._expected_share(group, support)
        if _surplus(count, others * share) > needed:
            return True
        return self._follows_threads(group, support) or self._is_template(group, support)

    def _nothing_else_recurs(self, inside: set[int]) -> bool:
        """Whether every other stray has a sender of its own, so that none looks busy."""
        repeats = len(self._rows) - len(self._senders)
        if repeats > len(inside):
            return False
        own = self._by_sender(inside)
        return repeats == sum(min(own[sender], self._senders[sender] - 1) for sender in own)

    def _follows_threads(self, group: Group, support: Collection[int]) -> bool:
        """Whether the same threads are corrected again and again, as strays seldom are."""
        threads = Counter(conversation_of(item.subject) for item in self._index.take(support))
        repeats = [count - 1 for thread, count in threads.items() if thread and count > 1]
        by_chance = _THREADED_AMONG_MANY if group.spans_senders else _THREADED_FOR_A_SENDER
        return len(repeats) > 1 and sum(repeats) >= THRESHOLD + by_chance * len(support)

    def _is_template(self, group: Group, support: Collection[int]) -> bool:
        some = self._index.take(support)[:_MOST_COMPARED]
        return group.shape.is_template or share_a_template([item.subject for item in some])

    def _by_sender(self, rows: Collection[int]) -> Counter[str]:
        return Counter(map(self._index.column("sender").__getitem__, rows))

    def _expected_share(self, group: Group, support: Collection[int]) -> float:
        if not group.spans_senders:
            return _SENDER_SHARE
        # One domain or list can hold half of all mail, but then its strays are spread as thinly
        # over senders as any others, where a habit hits the same senders again and again.
        dense = _recurring(self._by_sender(support)) > (1 + self._recurring) / 2
        return _SENDER_SHARE if dense else _WIDE_SHARE


def _recurring(senders: Counter[str]) -> float:
    """The share of `senders` that were counted more than once."""
    return sum(count > 1 for count in senders.values()) / (len(senders) or 1)


def _surplus(count: int, expected: float) -> float:
    """The log odds against `count` strays or more, where their number is geometric."""
    return count * math.log1p(1 / expected)


def _one_sidedness(count: int, contrary: int, usual: float) -> float:
    """The log odds that a habit, not strays that go this way at the `usual` rate, split so."""
    if usual >= _PURITY:
        return 0
    return count * math.log(_PURITY / usual) + contrary * math.log((1 - _PURITY) / (1 - usual))

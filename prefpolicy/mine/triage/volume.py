"""Tell a habit from strays when the export holds corrections alone.

Such an export does not say how much mail a group has: ten corrections may be ten items out of
twelve or out of three hundred. What it does show is that a busy group collects a share of all the
strays, and that strays go every way where a habit goes one way.
"""

import math
from collections import Counter
from collections.abc import Collection

from prefpolicy.mine.triage.groups import Group, Grouping
from prefpolicy.mine.triage.shapes import template_of
from prefpolicy.mine.triage.tally import Side

#: With no more strays than this elsewhere, a group is taken at face value.
_FEW_FOR_A_SENDER, _FEW_FOR_A_WIDER_GROUP = 30, 12
#: The share of all mail that a busy group of each sort is expected to have.
_TEMPLATE_SHARE, _SENDER_SHARE, _WIDE_SHARE = 0.012, 0.04, 0.25
#: The share of a habit's corrections that go its own way.
_PURITY = 0.97
#: The natural log of the odds that a habit must have against strays.
_ODDS = 6.0
_MOSTLY = 0.75
_MOST_COMPARED = 40


class Strays:
    """The corrections of any action that no rule explains."""

    def __init__(self, side: Side, rows: set[int]) -> None:
        self._side = side
        self._index = side.index
        self._rows = rows
        self._alike = len(rows & side.agreeing)
        self._senders = Counter(map(self._index.column("sender").__getitem__, rows))

    def are_outdone_by(self, group: Group, support: Collection[int]) -> bool:
        """Whether `support` is more than `group` would collect in strays if it were busy."""
        inside = self._rows.intersection(group.hits)
        others = len(self._rows) - len(inside)
        if others <= (_FEW_FOR_A_WIDER_GROUP if group.spans_senders else _FEW_FOR_A_SENDER):
            return True
        own = Counter(map(self._index.column("sender").__getitem__, inside))
        senders = len(self._senders) - sum(self._senders[each] == own[each] for each in own)
        if senders == others:  # Nothing else recurs, so there is no sign of busy senders.
            return True
        count = self._index.count(support)
        contrary = len(inside - self._side.agreeing)
        share = self._expected_share(group, support, others / senders)
        by_size = count * math.log1p(1 / (share * others))
        usual = (self._alike - (len(inside) - contrary) + 1) / (others + 1)
        return by_size + _one_sidedness(count, contrary, usual) > _ODDS

    def _expected_share(self, group: Group, support: Collection[int], per_sender: float) -> float:
        if group.shape.is_template or self._is_one_template(support):
            return _TEMPLATE_SHARE
        if not group.spans_senders:
            return _SENDER_SHARE
        # One domain or list can hold half of all mail, but then its strays are spread as thinly
        # over senders as any others, where a habit hits the same senders again and again.
        dense = len(support) / len(self._index.senders_of(support)) >= 2 * per_sender
        return _SENDER_SHARE if dense and group.grouping is not Grouping.KIND else _WIDE_SHARE

    def _is_one_template(self, support: Collection[int]) -> bool:
        some = sorted(support)[:_MOST_COMPARED]
        templates = (template_of(self._index.items[row].subject) for row in some)
        [(template, commonest)] = Counter(templates).most_common(1)
        return bool(template) and commonest >= _MOSTLY * len(some)


def _one_sidedness(count: int, contrary: int, usual: float) -> float:
    """The log odds that a habit, not strays that go this way at the `usual` rate, split so."""
    if usual >= _PURITY:
        return 0
    return count * math.log(_PURITY / usual) + contrary * math.log((1 - _PURITY) / (1 - usual))

"""The noise, which is the corrections that no rule explains, and how a group compares with it.

People also make corrections for no lasting reason, and in a long export three of those share a
sender by chance. So a habit must explain a group better than the noise does. The odds that it needs
grow with the number of senders, and are higher for a subject or a kind than for a sender.

If the export has uncorrected items, the group must be corrected clearly more often than the rest.
If it has only corrections of mail, rates are unknown. The group's corrections must then go one way
more than the noise does, and be more than a busy sender or list would collect by chance.
"""

from collections.abc import Sequence
from functools import cached_property
from math import inf, log, log1p

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.matches.table import Feature, ItemGroup, Rows, Table
from prefpolicy.learn.odds import Tally, odds_against

#: What is expected of noise, as if this had been seen already.
_NOISE = Tally(0.3, 20)
#: The odds that a rule needs. Likelier rules need less.
_COSTS = {
    Feature.SENDER: 1.5,
    Feature.CALL: 1.5,
    Feature.DOMAIN: 2.5,
    Feature.TAG: 2.6,
    Feature.CHANNEL: 2.7,
    Feature.TEMPLATE: 3.0,
    Feature.SENDER_PART: 3.8,
    Feature.BROAD: 4.5,
    Feature.PHRASE: 5.5,
}
#: An exception makes a rule speak for sorts of item that nobody has seen.
_EXCEPTION_COST = 3.0

# What is assumed of an export of corrections alone.
#: Beyond this many corrections, each doubling of them doubles the odds that a rule needs.
_SHORT_EXPORT = 12
#: Nearly all of a habit's corrections go one way.
_ONE_WAY = Tally(300, 1)
#: An item under a habit is corrected this many times as often as another.
_HABIT_LIFT = 25
#: At least this share of all corrections is noise, and a busy group has this share of the mail.
_LEAST_NOISE, _BUSY_SHARE = 0.15, 0.03
#: The noise to expect in a group: at least, for each of its corrections that another rule
#: explains, and for each beyond the first that went another way.
_LEAST_EXPECTED, _PER_EXPLAINED, _PER_MISS = 0.02, 0.15, 1.5
#: The most to expect of a sender, for each time that another sender recurs in the noise.
_PER_REPEAT = 0.3
#: A sender is suspected of writing most of the mail only from eight unexplained corrections on,
#: among 30 in all. If other rules hint at it, more than eight of the sender's own will do.
_SOME_NOISE, _LONG_EXPORT = 8, 30


def complexity(group: ItemGroup) -> float:
    return _COSTS[group.feature] + _EXCEPTION_COST * len(group.match.unless)


class Noise:
    """The corrections that no past rule and none of `habits` explains, and tests against them.

    `tried` is the number of chances that a group had to look like a habit.
    """

    def __init__(self, table: Table, habits: Sequence[ItemGroup], tried: int) -> None:
        self._table = table
        explained = table.taken.union(*(group.rows for group in habits))
        self._rows = frozenset(table.corrections) - explained
        self._counts = {
            action: table.count(self._rows & rows) for action, rows in table.corrected_to.items()
        }
        self._total = sum(self._counts.values())
        #: Whether the export shows enough of what was left alone for rates to mean something.
        self.has_rates = table.untouched >= max(1, self._total / 2)
        #: Mail is then tested in another way. Calls are not: few are rejected for no reason.
        self.lacks_rates = table.is_mail and not self.has_rates
        self._rates: dict[str, float] = {}
        for action, hits in self._counts.items():
            # One edit is no noise for another.
            if self.has_rates and table.corrected_to[action] and action != "edit":
                misses = sum(table.weights(action)) - table.weight(action, explained) - hits
                self._rates[action] = Tally(hits + _NOISE.hits, misses + _NOISE.misses).rate
        # The more senders are a habit, the easier that is to believe of another.
        senders = sum(group.feature is Feature.SENDER for group in habits)
        self._sender_cost = log(max(1, (tried - senders + 1) / (senders + 1)))
        self._other_cost = log(tried or 1)
        if self.lacks_rates:  # Most senders are unseen, and a longer export has had more.
            self._sender_cost += log(max(1, len(table.corrections) / _SHORT_EXPORT))
            self._other_cost = self._sender_cost

    def cost(self, group: ItemGroup) -> float:
        """The odds that the group needs."""
        is_sender = group.feature is Feature.SENDER
        return complexity(group) + (self._sender_cost if is_sender else self._other_cost)

    def rank(self, group: ItemGroup, rows: Rows) -> float:
        """The odds by rate alone, less the cost. A group that explains more ranks higher."""
        tally, rate = self._table.tally(group, rows), self._rates.get(group.action, _NOISE.rate)
        if tally.hits < THRESHOLD or tally.rate <= rate:
            return -inf
        return odds_against(tally, rate) - self.cost(group)

    def is_habit(self, group: ItemGroup, rows: Rows) -> bool:
        if self.rank(group, rows) <= 0:
            return False
        # If the group is the whole of a short export, there is no noise to compare it with.
        is_everything = len(group.rows) == len(self._table.items) <= _SHORT_EXPORT
        return not self.lacks_rates or is_everything or self.odds(group, rows) > self.cost(group)

    def odds(self, group: ItemGroup, rows: Rows, shared: Rows = frozenset()) -> float:
        """That `rows` of the group are a habit. Another rule could explain the `shared` ones."""
        if self.lacks_rates:
            return self._odds_without_rates(group, rows, shared)
        rate = self._rates.get(group.action, _NOISE.rate)
        return odds_against(self._table.tally(group, rows), rate)

    def _odds_without_rates(self, group: ItemGroup, rows: Rows, shared: Rows) -> float:
        """Ten corrections may be ten items of twelve, or of three hundred. Two things still tell.

        Noise goes every way, where a habit goes one way. And even a busy sender or list collects
        only a share of the noise.
        """
        table = self._table
        own = table.tally(group, rows - shared)
        explained = len(group.rows) - len(rows - shared)
        # The noise outside the group, and how much of that went the group's way.
        others = self._total - table.count(self._rows & group.rows)
        agreeing = self._counts[group.action] - table.count(self._rows & group.agreeing)
        if self._may_dominate(group, own.hits, explained, others):
            expected, usual = own.hits, (agreeing + 1) / (others + 1)
        else:
            expected = self._if_busy(group, others) + _PER_EXPLAINED * explained
            expected += _PER_MISS * max(0, own.misses - 1)
            usual = (agreeing + 1.5) / (others + 2)
        # Going other ways more often than the noise does is no sign of a habit.
        tally = table.tally(group, rows)
        one_way = odds_against(tally, min(usual, tally.rate or usual, 0.99), _ONE_WAY)
        if group.rows <= shared:
            return one_way
        as_habit = _log_geometric(own.hits, _HABIT_LIFT * expected)
        return one_way + as_habit - _log_geometric(own.hits, expected)

    def _may_dominate(self, group: ItemGroup, hits: float, explained: int, others: int) -> bool:
        """Whether a sender could have written most of the mail, and so have most of the noise."""
        if group.feature is not Feature.SENDER:
            return False
        if explained >= THRESHOLD and hits > max(others, _SOME_NOISE):
            return True  # Other rules show that they write many sorts of mail.
        total = len(self._table.corrections)
        return total >= _LONG_EXPORT and others >= _SOME_NOISE and total / 3 <= hits < 3 * others

    def _if_busy(self, group: ItemGroup, others: int) -> float:
        """How much noise the group would collect, if it had much mail and were no habit."""
        expected = _BUSY_SHARE * max(others, _LEAST_NOISE * len(self._table.corrections))
        if group.feature is Feature.SENDER:  # Where no other sender recurs, nobody is busy.
            repeats = self._repeats - self._repeats_in(self._rows & group.rows)
            expected = min(expected, _PER_REPEAT * repeats)
        return _LEAST_EXPECTED + expected

    @cached_property
    def _repeats(self) -> int:
        return self._repeats_in(self._rows)

    def _repeats_in(self, rows: Rows) -> int:
        return len(rows) - len(self._table.senders_of(rows))


def _log_geometric(count: float, mean: float) -> float:
    """The chance of `count`, where large counts are rare but possible."""
    return -count * log1p(1 / mean) - log1p(mean)

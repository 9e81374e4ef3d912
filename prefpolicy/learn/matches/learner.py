"""Choose the groups that become rules: take the best, remove its items, and repeat."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from math import inf, log
from typing import NamedTuple

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.matches.odds import SHORT_EXPORT, Noise
from prefpolicy.learn.matches.splits import before, begun_since, given_up_since, with_exceptions
from prefpolicy.learn.matches.table import ItemGroup, Rows, Sort, Table
from prefpolicy.learn.threshold import ExceptionCount, outweighs

#: The share of a group's items that must be corrected: for a new rule, and for a past one.
_MIN_RATE, LEAST_RATE = 0.3, 0.2
#: The log odds that any rule needs, and how much more each sort does. Likelier sorts need less.
_RULE_COST = 1.5
_COSTS = {
    Sort.SENDER: 0.0,
    Sort.CALL: 0.0,
    Sort.DOMAIN: 1.0,
    Sort.TAG: 1.1,
    Sort.CHANNEL: 1.2,
    Sort.TEMPLATE: 1.5,
    Sort.SENDER_PART: 2.3,
    Sort.BROAD: 3.0,
    Sort.PHRASE: 4.0,
}
#: An exception makes a rule speak for sorts of item that nobody has seen.
_EXCEPTION_COST = 3.0
#: Without rates, a group needs odds by volume too: this share of its cost, and this much more.
_VOLUME_SHARE, _VOLUME_COST = 0.75, 1.4
#: A group is compared with this many of those that share its corrections.
_MAX_RIVALS = 30
_ROUNDS = 3

RARE = "too few of its items were corrected"
OUTDATED = "outdated"
SETTLED = "most of what it would cover is settled by other rules"
_UNREMARKABLE = "not corrected clearly more often than the rest"
_CHANCE = "could be chance among this many corrections; export uncorrected items too"


class Finding(NamedTuple):
    """What the evidence says of a group."""

    group: ItemGroup
    #: The corrections that it accounts for.
    support: Rows
    exceptions: ExceptionCount
    #: Why it is held even if it has enough corrections, and more of them than exceptions.
    doubt: str = ""
    #: The same, but shown before any other reason.
    objection: str = ""


#: Given a group and its support, why it may not be a rule; empty if it may.
Objector = Callable[[ItemGroup, Rows], str]


def assess(table: Table, group: ItemGroup, support: Rows) -> Finding:
    """The finding for a group that is not compared with the noise, such as a past rule's."""
    if _may_split(table, group) and (since := given_up_since(table, group)):
        return _outdate(table, group, support, since)
    group = with_beginning(table, group)
    rows = group.rows - table.outdated - _earlier(table, group)
    doubt = RARE if table.tally(group, rows).rate < LEAST_RATE else ""
    return Finding(group, support, table.exceptions(rows.intersection(table.missed(group))), doubt)


def with_beginning(table: Table, group: ItemGroup) -> ItemGroup:
    """`group` with its `since`, if earlier items are all that hold it back."""
    if not _may_split(table, group) or table.tally(group, group.rows).rate > 0.5:
        return group
    return replace(group, since=begun_since(table, group))


def _may_split(table: Table, group: ItemGroup) -> bool:
    """What a whole kind of mail holds shifts with the season, whatever the person wants."""
    return group.action != "edit" and not (table.is_mail and group.is_broad)


def _earlier(table: Table, group: ItemGroup) -> Rows:
    return before(table, group, group.since) if group.since else frozenset()


def _outdate(table: Table, group: ItemGroup, support: Rows, since: str) -> Finding:
    earlier = before(table, group, since)
    exceptions = table.exceptions(row for row in table.missed(group) if row not in earlier)
    # Earlier corrections that went another way may be a habit of their own.
    table.outdated |= {r for r in earlier if r in group.agreeing or r not in table.corrections}
    table.taken |= table.outdated | support
    how = "treated otherwise" if table.is_mail else "approved"
    return Finding(group, support, exceptions, objection=f"{OUTDATED}: {how} since {since[:10]}")


class Learner:
    """Chooses among `groups`, and adds the rows of each choice to `table.taken`."""

    def __init__(self, table: Table, groups: Iterable[ItemGroup], objector: Objector) -> None:
        self._table, self._objector = table, objector
        self.groups = list(groups)
        self._places = {group: -place for place, group in enumerate(self.groups)}
        self._estimate_noise()

    def _estimate_noise(self) -> None:
        """Noise is what no habit explains, and a habit stands out from it. So take turns."""
        table = self._table
        weights = table.weights("")
        senders = table.by("sender").values() if table.is_mail else ()
        regular = sum(
            sum(map(weights.__getitem__, rows[:THRESHOLD])) >= THRESHOLD for rows in senders
        )
        habits = [g for g in self.groups if not g.is_broad and self._rate(g) >= _MIN_RATE]
        for _ in range(_ROUNDS + 1):
            self.noise = Noise(table, table.taken.union(*(group.rows for group in habits)))
            # The more senders there are, the more of them look like a habit by chance. The more
            # of them are one, the easier that is to believe of another.
            liked = sum(group.sort is Sort.SENDER for group in habits)
            self._chances = log((regular if table.is_mail else len(self.groups)) or 1)
            self._sender_chances = log(max(1, (regular - liked + 1) / (liked + 1)))
            remaining = [group for group in habits if self._is_habit(group, self._free(group))]
            if len(remaining) == len(habits):
                break
            habits = remaining

    def _free(self, group: ItemGroup) -> Rows:
        rows = group.rows - self._table.taken
        return rows - _earlier(self._table, group) if group.since else rows

    def _rate(self, group: ItemGroup) -> float:
        return self._table.tally(group, self._free(group)).rate

    def _cost(self, group: ItemGroup) -> float:
        chances = self._sender_chances if group.sort is Sort.SENDER else self._chances
        return _RULE_COST + _COSTS[group.sort] + _EXCEPTION_COST * len(group.match.unless) + chances

    def _score(self, group: ItemGroup, rows: Rows | None = None) -> float:
        """The odds of a habit among `rows`, by default the free ones, less the odds it needs."""
        tally = self._table.tally(group, self._free(group) if rows is None else rows)
        if tally.hits < THRESHOLD:
            return -inf
        return self.noise.odds_by_rate(group, tally) - self._cost(group)

    @property
    def _lacks_rates(self) -> bool:
        """Calls need no rates: people seldom reject one for no reason."""
        return self._table.is_mail and not self.noise.has_rates

    def _is_habit(self, group: ItemGroup, rows: Rows, strictness: float = 1) -> bool:
        if self._score(group, rows) <= 0:
            return False
        if not self._lacks_rates:
            return True
        cost = _VOLUME_COST + _VOLUME_SHARE * (_RULE_COST + _COSTS[group.sort] + self._chances)
        return self.noise.odds_by_volume(group, self._table.tally(group, rows)) > strictness * cost

    def judge(self, group: ItemGroup) -> Finding:
        """The finding for the group's free corrections."""
        table, rows = self._table, self._free(group)
        support = group.agreeing & rows
        earlier = _earlier(table, group)
        exceptions = table.exceptions(row for row in table.missed(group) if row not in earlier)
        doubt = ""
        if table.tally(group, rows).rate < (0.5 if group.is_broad else _MIN_RATE):
            doubt = RARE
        elif not self._is_habit(group, rows):
            doubt = _UNREMARKABLE if self.noise.has_rates else _CHANCE
        return Finding(group, support, exceptions, doubt, self._objector(group, support))

    def explain(self, group: ItemGroup) -> Finding:
        """The finding for a group that was not chosen, which says why."""
        found = self.judge(group)
        return found._replace(objection=SETTLED) if self._is_ready(found) else found

    def choose_broad(self) -> Iterator[Finding]:
        """The whole kinds that are mostly corrected, without comparing them with the noise."""
        for group in self.groups:
            found = self.judge(group)
            if group.is_broad and found.doubt != RARE and self._is_ready(found._replace(doubt="")):
                self._table.cover(group)
                yield found._replace(doubt="")

    def _is_ready(self, found: Finding) -> bool:
        is_enough = outweighs(self._table.count(found.support), found.exceptions.units)
        return is_enough and not found.doubt and not found.objection

    def choose(self) -> Iterator[Finding]:
        """The ready groups and the outdated ones."""
        table = self._table
        # A group that failed may pass once another has taken the items that spoke against it.
        free_when_tried: dict[ItemGroup, int] = {}
        for _ in range(_ROUNDS):
            changed = [g for g in self.groups if free_when_tried.get(g) != len(self._free(g))]
            yield from self._cover(changed, free_when_tried)
        # A narrower rule comes before a change of mind, so new habits are looked for last.
        left = (g for g in self.groups if len(g.agreeing - table.taken) >= THRESHOLD)
        begun = [group for each in left if (group := with_beginning(table, each)).since]
        self._places |= {group: -place for place, group in enumerate(begun)}
        yield from self._cover(begun, {})

    def _cover(self, groups: Sequence[ItemGroup], tried: dict[ItemGroup, int]) -> Iterator[Finding]:
        table = self._table
        scores = [self._score(group) for group in groups]
        queue = [(-score, place) for place, score in enumerate(scores)]
        heapq.heapify(queue)
        holders = defaultdict(list)
        for group, score in zip(groups, scores, strict=True):
            for row in group.agreeing if score > 0 else ():
                holders[row].append(group)
        done = set()
        while queue:
            _, place = heapq.heappop(queue)
            group = groups[place]
            entry = (-self._score(group), place)
            if table.count(group.agreeing - table.taken) < THRESHOLD:
                continue
            if queue and entry > queue[0]:  # Another group has taken some of its rows.
                heapq.heappush(queue, entry)
                continue
            done.add(group)
            tried[group] = len(self._free(group))
            sharing = {other for row in group.agreeing - table.taken for other in holders[row]}
            if found := self._try(group, sharing - done):
                yield found

    def _try(self, group: ItemGroup, others: set[ItemGroup]) -> Finding | None:
        """`others` share some of its corrections, and have not had their turn."""
        table = self._table
        # Neither an exception nor a change of mind would save a group with so few corrections.
        overall = table.tally(group, group.rows - table.outdated - _earlier(table, group))
        if min(overall.rate, self._rate(group)) < LEAST_RATE:
            return None
        if _may_split(table, group):
            group = with_exceptions(table, group)
            if since := given_up_since(table, group):
                return self._given_up(group, since, self._rivals(others))
        found = self.judge(group)
        if not self._is_ready(found) or self._gives_way(group, self._rivals(others)):
            return None
        table.cover(group)
        return found

    def _rivals(self, groups: set[ItemGroup]) -> list[ItemGroup]:
        """Those that are ready, the best first."""
        best = heapq.nlargest(_MAX_RIVALS, groups, key=lambda g: (self._score(g), self._places[g]))
        return [group for group in best if self._is_ready(self.judge(group))]

    def _given_up(
        self, group: ItemGroup, since: str, rivals: Sequence[ItemGroup]
    ) -> Finding | None:
        """None unless there was a habit, beyond the narrower ones that go on."""
        table = self._table
        earlier = before(table, group, since)
        later = set(table.missed(group)) - earlier
        going_on = (each.rows for each in rivals if each.rows.isdisjoint(later))
        if self._score(group, earlier.difference(table.taken, *going_on)) <= 0:
            return None
        return _outdate(table, group, group.agreeing - table.taken, since)

    def _gives_way(self, group: ItemGroup, rivals: Sequence[ItemGroup]) -> bool:
        """Whether other groups explain this one's corrections better."""
        if not rivals:
            return False
        rows = self._free(group)
        beyond = (group.agreeing & rows).difference(*self._narrower(group, rivals))
        if self._table.count(beyond) < THRESHOLD:
            return True
        if self._lacks_rates:
            return self._is_busy(group, rows, rivals)
        lost, left = 0.0, rows
        for rival in rivals:
            own = self._free(rival) - (rows - left)
            if (score := self._score(rival, own)) > 0:
                lost += score - max(0, self._score(rival, own - rows))
                left -= own
        return lost > self._score(group, rows) and not self._is_habit(group, left)

    def _narrower(self, group: ItemGroup, rivals: Sequence[ItemGroup]) -> list[Rows]:
        """The rows beyond which a wide group needs three corrections of its own."""
        inside = [each.rows for each in rivals if not each.is_broad and each.rows <= group.rows]
        if group.is_broad or any(each.sender for each in group.match.unless):
            return inside
        if group.match.unless:
            return inside[:1]
        sorts = (Sort.SENDER, Sort.SENDER_PART) if self._lacks_rates else (Sort.SENDER,)
        senders = [each.rows for each in rivals if each.sort in sorts]
        return [] if group.match.sender else senders[:1]

    def _is_busy(self, group: ItemGroup, rows: Rows, rivals: Sequence[ItemGroup]) -> bool:
        """Without rates: whether the group's corrections are other habits, and noise."""
        table, support, match = self._table, group.agreeing & rows, group.match
        crossing, inside = [], []
        for rival in rivals:
            shared = len(rival.agreeing & rows)
            if shared < 0.8 * len(rival.agreeing - table.taken):
                crossing.append(rival)
            elif shared < len(support) or rival.sort is Sort.SENDER_PART:
                inside.append(rival)
        # A subject is the same habit whoever sends it.
        inside = [
            each for each in inside if not match.subject or each.match.subject != match.subject
        ]
        if group.sort is Sort.TEMPLATE:  # Its commonest variants are no other habits.
            inside = [each for each in inside if each.match.sender or not each.match.subject]
        subjects = [
            each
            for each in inside
            if each.match.subject and each.match.sender in ("", match.sender)
        ][:3]
        # A robot has several templates too, but only a busy sender also collects noise. Where all
        # went one way, three corrections beyond the commonest template speak for the whole sender.
        if (
            match.sender
            and len(support) == len(group.rows)
            and all(e.match.sender for e in subjects)
        ):
            subjects = [each for each in subjects[:1] if len(support - each.rows) < THRESHOLD]
            inside = []
        if len(support.difference(*(each.rows for each in subjects))) < 0.2 * len(support):
            return True
        # In a short export, too little would be left to judge by.
        explaining = crossing + (inside[:2] if len(table.corrections) > SHORT_EXPORT else [])
        left = rows.difference(*(each.rows for each in explaining + subjects * bool(match.sender)))
        # What is left of a domain or a list is its senders with few corrections, so it needs less.
        return left != rows and not self._is_habit(group, left, 1 if match.sender else 0.5)

"""Choose the groups that become rules: take the best, remove its items, and repeat.

So each correction supports one rule. A group waits while others that share its corrections explain
them better, and it needs three corrections beyond a simpler rule within it. Otherwise the fewest
rules win: ignoring two senders at one company can make a rule about its whole domain, unless the
export shows other mail from there.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.matches.noise import Noise, complexity
from prefpolicy.learn.matches.reasons import mentions
from prefpolicy.learn.matches.splits import given_up_since, since_it_began, with_exceptions
from prefpolicy.learn.matches.table import Feature, ItemGroup, Rows, Table
from prefpolicy.learn.threshold import ExceptionCount, outweighs

#: The share of a group's items that must be corrected: for a new rule, and for a past one.
_MIN_RATE, MIN_PAST_RATE = 0.3, 0.2
#: A group is compared with this many of those that share its corrections.
_MAX_RIVALS = 30
_ROUNDS = 3
#: Odds that differ by less than this are equal.
_TIE = 1e-9

RARE = "too few of its items were corrected"
OUTDATED = "outdated"
SETTLED = "most of what it would cover is settled by other rules"
_UNREMARKABLE = "not corrected clearly more often than the rest"
_CHANCE = "could be chance among this many corrections; add uncorrected items too"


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
    if since := given_up_since(table, group):
        return _outdate(table, group, support, since)
    group = since_it_began(table, group)
    doubt = RARE if table.tally(group, group.rows - table.outdated).rate < MIN_PAST_RATE else ""
    return Finding(group, support, table.exceptions(group), doubt)


def _outdate(table: Table, group: ItemGroup, support: Rows, since: str) -> Finding:
    earlier = table.before(since, group.rows)
    exceptions = table.exceptions(group.only(group.rows - earlier))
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
        self.noise = self._estimate_noise()

    def _estimate_noise(self) -> Noise:
        """Start with every group as a habit, and drop those that do not stand out from the rest."""
        table = self._table
        tried = len(self.groups)
        if table.is_mail:  # Any sender with three items could have had three corrections.
            senders = table.by("sender").values()
            tried = sum(len(r) >= THRESHOLD or table.weight("", r) >= THRESHOLD for r in senders)
        habits = [g for g in self.groups if not g.is_broad and self._rate(g) >= _MIN_RATE]
        for _ in range(_ROUNDS + 1):
            noise = Noise(table, habits, tried)
            remaining = [group for group in habits if noise.is_habit(group, self._free(group))]
            if len(remaining) == len(habits):
                break
            habits = remaining
        return noise

    def choose(self) -> Iterator[Finding]:
        """The ready groups and the outdated ones."""
        # A group that failed may pass once another has taken the items that spoke against it.
        for _ in range(_ROUNDS):
            yield from (found := list(self._cover(self._unexplained())))
            if not found:
                break
        # A narrower rule comes before a proviso or a change of mind, so those are looked for last.
        excused = map(self._under_proviso, self._unexplained())
        yield from self._cover([group for group in excused if group.excused])
        begun = (since_it_began(self._table, group) for group in self._unexplained())
        yield from self._cover([group for group in begun if group.since])

    def choose_broad(self) -> Iterator[Finding]:
        """The whole kinds that are mostly corrected, without comparing them with the noise."""
        for group in (each for each in self.groups if each.is_broad):
            found = self.judge(group)
            if found.doubt != RARE and self._is_ready(found := found._replace(doubt="")):
                self._table.take(group)
                yield found

    def judge(self, group: ItemGroup) -> Finding:
        """The finding for those of the group's corrections that no other rule has taken."""
        support, doubt = group.agreeing - self._table.taken, ""
        if self._rate(group) < (0.5 if group.is_broad else _MIN_RATE):
            doubt = RARE
        elif not self.noise.is_habit(group, self._free(group)):
            doubt = _UNREMARKABLE if self.noise.has_rates else _CHANCE
        objection = self._objector(group, support)
        return Finding(group, support, self._table.exceptions(group), doubt, objection)

    def explain(self, group: ItemGroup) -> Finding:
        """The finding for a group that was not chosen, which says why."""
        found = self.judge(group)
        return found._replace(objection=SETTLED) if self._is_ready(found) else found

    def _under_proviso(self, group: ItemGroup) -> ItemGroup:
        """`group` without the items that its provisos may explain, if it is a habit at all.

        Either its rate shows that, or most reasons give a proviso and so speak of the next time.
        Calls share values by chance, so the reasons must then name those too.
        """
        table, match = self._table, group.match
        if not (rows := table.explained(group)):
            return group
        given = table.items_at(table.with_proviso(group.agreeing))
        values = match.arguments + " ".join(str(e.value) for e in match.where if e.test == "is")
        naming = [item for item in given if not values or mentions(item.text, values)]
        is_stated = 2 * len(naming) > len(group.agreeing)
        return group.excusing(rows) if is_stated or not self.judge(group).doubt else group

    def _free(self, group: ItemGroup) -> Rows:
        return group.rows - self._table.taken

    def _rate(self, group: ItemGroup) -> float:
        return self._table.tally(group, self._free(group)).rate

    def _rank(self, group: ItemGroup) -> float:
        return self.noise.rank(group, self._free(group))

    def _has_enough(self, rows: Rows) -> bool:
        return self._table.count(rows - self._table.taken) >= THRESHOLD

    def _unexplained(self) -> list[ItemGroup]:
        return [group for group in self.groups if self._has_enough(group.agreeing)]

    def _is_ready(self, found: Finding) -> bool:
        is_enough = outweighs(self._table.count(found.support), found.exceptions.units)
        return is_enough and not found.doubt and not found.objection

    def _cover(self, groups: Sequence[ItemGroup]) -> Iterator[Finding]:
        """Try each group once, the best first. Of equals, the one that was listed first."""
        queue = sorted((-self._rank(group), place) for place, group in enumerate(groups))
        holders = defaultdict(list)
        for negated_rank, place in queue:
            for row in groups[place].agreeing if negated_rank < 0 else ():
                holders[row].append(place)
        tried = set()
        while queue:
            _, place = heapq.heappop(queue)
            group = groups[place]
            if not self._has_enough(group.agreeing):
                continue
            entry = (-self._rank(group), place)
            if queue and entry > queue[0]:  # Another group has taken some of its rows.
                heapq.heappush(queue, entry)
                continue
            tried.add(place)
            support = group.agreeing - self._table.taken
            sharing = set[int]().union(*map(holders.__getitem__, support))
            if found := self._try(group, [groups[each] for each in sorted(sharing - tried)]):
                yield found

    def _try(self, group: ItemGroup, others: Sequence[ItemGroup]) -> Finding | None:
        """`others` share some of its corrections, and have not been tried yet."""
        table = self._table
        # Neither an exception nor a change of mind would save a group with so few corrections.
        overall = table.tally(group, group.rows - table.outdated)
        if min(overall.rate, self._rate(group)) < MIN_PAST_RATE:
            return None
        group = with_exceptions(table, group)
        if since := given_up_since(table, group):
            return self._given_up(group, since, self._rivals(others))
        found = self.judge(group)
        if not self._is_ready(found) or (others and self._is_outdone(group, self._rivals(others))):
            return None
        table.take(group)
        return found

    def _rivals(self, groups: Sequence[ItemGroup]) -> list[ItemGroup]:
        """Those that are ready, the best first."""
        best = heapq.nlargest(_MAX_RIVALS, groups, key=self._rank)
        return [group for group in best if self._is_ready(self.judge(group))]

    def _given_up(
        self, group: ItemGroup, since: str, rivals: Sequence[ItemGroup]
    ) -> Finding | None:
        """The group as outdated, if it was a habit beyond the narrower ones that go on."""
        table = self._table
        earlier = table.before(since, group.rows)
        later = set(table.missed(group)) - earlier
        going_on = (each.rows for each in rivals if each.rows.isdisjoint(later))
        if self.noise.rank(group, (earlier - table.taken).difference(*going_on)) <= 0:
            return None
        return _outdate(table, group, group.agreeing - table.taken, since)

    def _is_outdone(self, group: ItemGroup, rivals: Sequence[ItemGroup]) -> bool:
        """Whether the rivals explain the group's corrections better, and so should choose first.

        This compares the total odds, less costs, of the two orders. A group that is outdone is
        tried again on what the rivals leave.
        """
        noise, rows = self.noise, self._free(group)
        if not self._adds_enough(group, rivals):
            return True
        lost, shared = 0.0, Rows()
        for rival in rivals:
            own = self._free(rival) - shared
            if noise.is_habit(rival, own):
                # After the group, the rival is either no rule, or a rule for what is left of it.
                cost, outside = noise.cost(rival), own - rows
                # Without rates, the group gets no credit for sparing a rule that is needed: one
                # with corrections of its own, or one that leaves out some of the sender's mail.
                is_part = (group.feature, rival.feature) == (Feature.SENDER, Feature.SENDER_PART)
                is_needed = noise.lacks_rates and (is_part or bool(rival.agreeing & outside))
                after = max(noise.odds(rival, outside) - cost, -cost if is_needed else 0)
                lost += noise.odds(rival, own, shared=rows) - cost - after
                shared |= own
        return bool(shared) and lost > noise.odds(group, rows, shared) - noise.cost(group) + _TIE

    def _adds_enough(self, group: ItemGroup, rivals: Sequence[ItemGroup]) -> bool:
        """Whether it has three corrections beyond the best of the simpler groups within it.

        A whole kind, or "everyone but this sender", needs three beyond all of them.
        """
        simpler = (each for each in rivals if complexity(each) < complexity(group))
        inside = [each.rows for each in simpler if self._free(each) <= group.rows]
        is_sweeping = group.is_broad or any(each.sender for each in group.match.unless)
        return self._has_enough(group.agreeing.difference(*(inside if is_sweeping else inside[:1])))

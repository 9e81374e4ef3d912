"""Choose the fewest groups that explain the corrections without hitting what was left alone."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from prefpolicy.mine.candidate import THRESHOLD
from prefpolicy.mine.triage.chance import Background
from prefpolicy.mine.triage.groups import Choice, Group, Grouping
from prefpolicy.mine.triage.shapes import MOSTLY
from prefpolicy.mine.triage.tally import Tally
from prefpolicy.mine.triage.width import is_too_wide

_MAX_RIVALS = 60
#: Senders that a kind must span before it may stand in for their own rules.
_KIND_SENDERS = 5


def too_broad(group: Group, background: Background) -> bool:
    """Whether only mail that was left alone could justify `group`, and the export has none."""
    if group.grouping is Grouping.KIND:
        elsewhere = group.side.index.untouched - group.untouched
        return not background.has_rates or elsewhere < THRESHOLD
    return group.spans_senders and group.shape.is_loose and not background.has_rates


def choose(groups: Sequence[Group], background: Background, covered: set[int]) -> list[Choice]:
    """A greedy cover by weight of evidence. Rules that exist already hit the rows in `covered`."""
    if not background.has_rates:  # Then a part of a group is never more telling than the whole.
        groups = [each for each in groups if not background.doubt(each, each.own, each.tally)]
    cover = _Cover(groups, background, covered)
    first = [group for group in groups if not _waits(group, background)]
    outbid = cover.extend(first)
    cover.extend([*outbid, *(set_aside for set_aside in groups if _waits(set_aside, background))])
    if cover.drop_redundant(covered):
        cover.extend(first)
    return cover.chosen


def _waits(group: Group, background: Background) -> bool:
    """Whether `group` says so little that it gets only what no other group explains."""
    if group.grouping is Grouping.KIND:
        return len(group.side.index.senders_of(group.own)) < _KIND_SENDERS
    return group.spans_senders and group.shape.vague and not background.has_rates


def _surely_above(tally: Tally) -> float:
    """A rate that the true one exceeds with about 95% confidence."""
    rate = (tally.count + 1) / (tally.total + 2)
    return rate - 1.65 * math.sqrt(rate * (1 - rate) / (tally.total + 3))


def _choice(group: Group, rows: frozenset[int]) -> Choice:
    support = group.own & rows
    return Choice(group, rows, support, group.side.tally(support, rows))


class _Cover:
    def __init__(self, groups: Sequence[Group], background: Background, covered: set[int]) -> None:
        self.background = background
        self.index = background.side.index
        self.taken = set(covered)
        self.chosen: list[Choice] = []
        self.groups_of: dict[int, list[Group]] = defaultdict(list)
        for group in groups:
            for row in group.own:
                self.groups_of[row].append(group)

    def extend(self, groups: Sequence[Group]) -> list[Group]:
        """Take the best of `groups` while any qualifies; return those that narrower ones beat."""
        outbid = []
        queue = [(-math.inf, order) for order in range(len(groups))]
        while queue:
            _, order = heapq.heappop(queue)
            choice = self._remainder(groups[order])
            if choice.tally.count < THRESHOLD:
                continue
            entry = (-self.background.score(choice.group, choice.tally), order)
            if queue and entry > queue[0]:
                heapq.heappush(queue, entry)
            elif not self._qualifies(choice) or self._is_outbid(choice):
                outbid.append(choice.group)
            else:
                self._take(choice)
        return outbid

    def drop_redundant(self, covered: set[int]) -> bool:
        """Drop early choices that later ones made needless, and say whether there were any."""
        groups = [choice.group for choice in self.chosen]
        times_hit = Counter(row for group in groups for row in group.rows)
        for group in reversed(groups.copy()):
            alone = frozenset(row for row in group.rows if times_hit[row] == 1) - covered
            if not self._qualifies(_choice(group, alone)):
                groups.remove(group)
                times_hit.subtract(group.rows)
        if len(groups) == len(self.chosen):
            return False
        self.taken, self.chosen = set(covered), []
        for group in groups:
            self._take(self._remainder(group))
        return True

    def _take(self, choice: Choice) -> None:
        self.chosen.append(choice)
        self.taken |= choice.rows

    def _remainder(self, group: Group) -> Choice:
        return _choice(group, group.rows - self.taken)

    def _qualifies(self, choice: Choice) -> bool:
        group, _, support, tally = choice
        if tally.count < THRESHOLD or tally.count <= group.exceptions:
            return False
        if group.grouping is Grouping.DOMAIN and len(self.index.senders_of(support)) < 2:
            return False
        return not self.background.doubt(group, support, tally)

    def _is_outbid(self, choice: Choice) -> bool:
        """Whether the group owes its corrections to other groups, and should yield to them."""
        rows = choice.rows
        shared = Counter(rival for row in sorted(choice.support) for rival in self.groups_of[row])
        del shared[choice.group]
        if self._lives_on_others(choice, shared):
            return True
        parts = [_choice(rival, rival.rows & rows) for rival in self._rivals(shared)]
        parts = [part for part in parts if part.tally.count >= THRESHOLD]
        if is_too_wide(choice, parts, self.background):
            return True
        purer = [part for part in parts if part.tally.rate > choice.tally.rate]
        whole = self.background.score(choice.group, choice.tally)
        by_size = sorted(purer, key=lambda part: -self.background.score(part.group, part.tally))
        by_purity = sorted(purer, key=lambda part: -_surely_above(part.tally))
        return any(self._score_of_split(split, rows) > whole for split in (by_size, by_purity))

    def _lives_on_others(self, choice: Choice, shared: Counter[Group]) -> bool:
        """Whether it would not qualify without the senders and domains that it cuts across.

        A shape leaves to them only what they need in order to reach three.
        """
        group, rows = choice.group, set(choice.rows)
        if group.grouping not in (Grouping.SHAPE, Grouping.KIND):
            return False
        for rival, count in shared.items():
            if rival.grouping in (Grouping.SENDER, Grouping.DOMAIN):
                own = len(rival.own - self.taken)
                stranded = own - count < THRESHOLD and count < MOSTLY * own
                if (stranded or group.match.kind) and self._qualifies(self._remainder(rival)):
                    rows -= rival.rows
        rest = _choice(group, frozenset(rows))
        if rest.tally.count < THRESHOLD:
            return True
        if group.match.kind:
            return rest.tally.rate <= 0.5 < choice.tally.rate
        return rest.tally.count < choice.tally.count / 2

    def _rivals(self, shared: Counter[Group]) -> Iterable[Group]:
        """The qualifying groups with the most corrections in `shared`."""
        for rival, count in shared.most_common(_MAX_RIVALS):
            if count >= THRESHOLD and self._qualifies(self._remainder(rival)):
                yield rival

    def _score_of_split(self, parts: Sequence[Choice], rows: frozenset[int]) -> float:
        """What `parts` score together, with the rest of `rows` put down to strays.

        Parts after the first come at half price: a needless rule does less harm than a wrong one.
        """
        scores: list[float] = []
        for group in (part.group for part in parts):
            tally = _choice(group, group.rows & rows).tally
            cost = self.background.cost(group) / (2 if scores else 1)
            score = self.background.evidence(tally) - cost
            if tally.count >= THRESHOLD and score > 0:
                scores.append(score)
                rows -= group.rows
        return sum(scores) if scores else -math.inf

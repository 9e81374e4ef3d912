"""Choose the fewest groups that explain the corrections without hitting what was left alone."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.threshold import outweighs
from prefpolicy.learn.triage.counts import ActionCounts, Tally
from prefpolicy.learn.triage.groups import Group, Grouping, Subgroup
from prefpolicy.learn.triage.noise import Noise
from prefpolicy.learn.triage.shapes import MOSTLY
from prefpolicy.learn.triage.width import is_too_wide, too_broad

_MAX_ROUNDS = 4
#: A change in the noise that is too small to be worth another round.
_SETTLED = 0.02
#: Groups corrected this often are left out of the first estimate of the noise.
_CONSISTENT = 0.7
_MAX_RIVALS = 60


class Search(NamedTuple):
    """What there is to explain for one action."""

    counts: ActionCounts
    #: The corrections that no past rule accounts for.
    unexplained: set[int]
    groups: Sequence[Group]
    #: The rows that past rules hit.
    covered: set[int]


class Cover(NamedTuple):
    """The groups chosen for one action, each without the rows of earlier ones, and the rest."""

    chosen: Sequence[Subgroup]
    noise: Noise


def find_covers(searches: Sequence[Search]) -> list[Cover]:
    """What is chosen depends on the noise, which is what is not chosen. Repeat until it settles."""
    likely = [[group for group in each.groups if _is_consistent(group)] for each in searches]
    senders = sum(group.grouping is Grouping.SENDER for groups in likely for group in groups)

    def estimate(groups: Sequence[list[Group]], chosen: Sequence[list[Subgroup]]) -> list[Cover]:
        hit = [
            s.covered.union(*(g.hits for g in gs)) for s, gs in zip(searches, groups, strict=True)
        ]
        rest = set[int]().union(*(s.unexplained - h for s, h in zip(searches, hit, strict=True)))
        return [
            Cover(parts, Noise(search.counts, rest, rows, _usual_rate(search, parts), senders))
            for search, rows, parts in zip(searches, hit, chosen, strict=True)
        ]

    covers = estimate(likely, [[] for _ in searches])
    for _ in range(_MAX_ROUNDS):
        before = [cover.noise for cover in covers]
        chosen = list(map(_choose, searches, before))
        covers = estimate([[part.group for part in parts] for parts in chosen], chosen)
        if all(map(_is_settled, covers, before)):
            break
    return covers


def _is_consistent(group: Group) -> bool:
    too_wide = group.grouping is Grouping.KIND or group.shape.is_loose
    return group.tally.rate >= _CONSISTENT and not too_wide


def _is_settled(cover: Cover, before: Noise) -> bool:
    """Whether the groups leave about the noise that they were chosen for, and still qualify."""
    chosen, noise = cover
    qualify = all(part.tally.rate >= noise.min_rate for part in chosen)
    return qualify and len(before.rows ^ noise.rows) <= _SETTLED * len(noise.rows)


def _usual_rate(search: Search, chosen: Iterable[Subgroup]) -> float:
    """How often the person acts as the past rules and the chosen groups say."""
    counts, covered = search.counts, search.covered
    tallies = [counts.tally(covered & counts.agreeing, covered), *(part.tally for part in chosen)]
    return Tally(*map(sum, zip(*tallies, strict=True))).rate


def _choose(search: Search, noise: Noise) -> list[Subgroup]:
    groups = [group for group in search.groups if not too_broad(group, noise)]
    if not noise.has_rates:  # Then if a group is in doubt, so is any part of it.
        groups = [each for each in groups if not noise.doubt(each, each.own, each.tally)]
    greedy = _Greedy(groups, noise, search.covered)
    passed_over = greedy.extend(groups)
    greedy.extend(passed_over)  # They may still explain what the chosen groups left.
    if greedy.drop_redundant():
        greedy.extend(groups)
    return greedy.chosen


class _Greedy:
    """A greedy set cover, by weight of evidence."""

    def __init__(self, groups: Sequence[Group], noise: Noise, covered: set[int]) -> None:
        self.noise = noise
        self.covered = covered
        self.taken = set(covered)
        self.chosen: list[Subgroup] = []
        self.groups_of: dict[int, list[Group]] = defaultdict(list)
        for group in groups:
            for row in group.own:
                self.groups_of[row].append(group)

    def extend(self, groups: Sequence[Group]) -> list[Group]:
        """Take the best of `groups` while any qualifies, and return those passed over."""
        passed_over = []
        # A score is only brought up to date when its group reaches the front of the queue.
        queue = [(-math.inf, order) for order in range(len(groups))]
        while queue:
            _, order = heapq.heappop(queue)
            part = self._remainder(groups[order])
            if part.tally.corrections < THRESHOLD:
                continue
            entry = (-self._score(part), order)
            if queue and entry > queue[0]:
                heapq.heappush(queue, entry)
            elif not self._qualifies(part) or self._yields(part):
                passed_over.append(part.group)
            else:
                self._take(part)
        return passed_over

    def drop_redundant(self) -> bool:
        """Drop early groups that later ones made needless, and say whether there were any."""
        groups = [part.group for part in self.chosen]
        times_hit = Counter(row for group in groups for row in group.rows)
        for group in reversed(groups.copy()):
            alone = frozenset(row for row in group.rows if times_hit[row] == 1) - self.covered
            if not self._qualifies(group.within(alone)):
                groups.remove(group)
                times_hit.subtract(group.rows)
        if len(groups) == len(self.chosen):
            return False
        self.taken, self.chosen = set(self.covered), []
        for group in groups:
            self._take(self._remainder(group))
        return True

    def _take(self, part: Subgroup) -> None:
        self.chosen.append(part)
        self.taken |= part.rows

    def _remainder(self, group: Group) -> Subgroup:
        return group.within(group.rows - self.taken)

    def _score(self, part: Subgroup) -> float:
        return self.noise.evidence(part.tally) - self.noise.cost(part.group)

    def _qualifies(self, part: Subgroup) -> bool:
        group, _, support, tally = part
        if not outweighs(tally.corrections, group.exceptions):
            return False
        is_shared = group.grouping in (Grouping.DOMAIN, Grouping.CHANNEL)
        if is_shared and len(group.counts.index.senders_of(support)) < 2:
            return False
        return not self.noise.doubt(group, support, tally)

    def _yields(self, whole: Subgroup) -> bool:
        """Whether other groups explain its corrections better."""
        shared = Counter(rival for row in sorted(whole.support) for rival in self.groups_of[row])
        del shared[whole.group]
        if self._depends_on_senders(whole, shared):
            return True
        parts = [
            rival.within(rival.rows & whole.rows)
            for rival, count in shared.most_common(_MAX_RIVALS)
            if count >= THRESHOLD and self._qualifies(self._remainder(rival))
        ]
        parts = [part for part in parts if part.tally.corrections >= THRESHOLD]
        if is_too_wide(whole, parts, self.noise):
            return True
        purer = [part for part in parts if part.tally.rate > whole.tally.rate]
        purer.sort(key=self._score, reverse=True)
        return self._score_of_split(purer, whole.rows) > self._score(whole)

    def _depends_on_senders(self, whole: Subgroup, shared: Counter[Group]) -> bool:
        """Whether a subject or a kind would fail without the senders and domains that it crosses.

        A subject gives up only those that it would otherwise leave short of their three.
        """
        group, rows = whole.group, set(whole.rows)
        is_kind = group.grouping is Grouping.KIND
        if not is_kind and group.grouping is not Grouping.SHAPE:
            return False
        for rival, count in shared.items():
            if rival.grouping in (Grouping.SENDER, Grouping.DOMAIN, Grouping.CHANNEL):
                own = len(rival.own - self.taken)
                left_short = own - count < THRESHOLD and count < MOSTLY * own
                if (left_short or is_kind) and self._qualifies(self._remainder(rival)):
                    rows -= rival.rows
        rest = group.within(frozenset(rows)).tally
        if rest.corrections < THRESHOLD:
            return True
        if is_kind:
            return rest.rate <= 0.5 < whole.tally.rate
        return rest.corrections < whole.tally.corrections / 2

    def _score_of_split(self, parts: Sequence[Subgroup], rows: frozenset[int]) -> float:
        """What `parts` score together, with the rest of `rows` put down to noise.

        Parts after the first cost half: a needless rule does less harm than a wrong one.
        """
        scores: list[float] = []
        for group in (part.group for part in parts):
            tally = group.within(group.rows & rows).tally
            score = self.noise.evidence(tally) - self.noise.cost(group) / (2 if scores else 1)
            if tally.corrections >= THRESHOLD and score > 0:
                scores.append(score)
                rows -= group.rows
        return sum(scores) if scores else -math.inf

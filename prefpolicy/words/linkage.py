"""Average-linkage clustering that looks only at near neighbours and honours a veto."""

import heapq
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import product
from typing import Protocol

#: How many members stand for a large group, unless it has more profiles than this.
SAMPLE = 16
#: Each round looks at near neighbours only, so a large group takes several to come together.
ROUNDS = 6
Pairs = Sequence[tuple[int, int]]


class Space(Protocol):
    """Groups of texts, each known by the index of one member."""

    def near_pairs(self, groups: Sequence[int]) -> Iterable[tuple[int, int]]:
        """Each of `groups` with the few others that are nearest to it."""

    def similarity(self, first: int, second: int) -> float:
        """The mean similarity of one group's members to the other's."""

    def merge(self, kept: int, absorbed: int) -> None: ...


class Linkage:
    """Merges the most similar groups first, unless `may_join` refuses their pairs of members.

    Only a sample of a large group is shown to `may_join`. `profiles` has a value for each text, and
    the sample holds at least one text of each value.
    """

    def __init__(
        self, space: Space, profiles: Sequence[Hashable], may_join: Callable[[Pairs], bool]
    ) -> None:
        self._space, self._profiles, self._may_join = space, profiles, may_join
        self._members = {index: [index] for index in range(len(profiles))}
        self._samples = {index: [index] for index in self._members}
        self._group_of = list(self._members)
        self._vetoed: set[tuple[int, int]] = set()

    def groups(self, threshold: float) -> list[list[int]]:
        changed = list(self._members)
        for _ in range(ROUNDS):
            sizes = {group: len(members) for group, members in self._members.items()}
            self._merge_pairs(self._space.near_pairs(changed), threshold)
            changed = [group for group, now in self._members.items() if len(now) > sizes[group]]
        return list(self._members.values())

    def _merge_pairs(self, pairs: Iterable[tuple[int, int]], threshold: float) -> None:
        queue = [self._entry(*pair) for pair in {(min(pair), max(pair)) for pair in pairs}]
        heapq.heapify(queue)
        while queue and -queue[0][0] >= threshold:
            entry = heapq.heappop(queue)
            first, second = sorted(self._group_of[index] for index in entry[1:])
            if first == second or (first, second) in self._vetoed:
                continue
            current = self._entry(first, second)
            if current[0] > entry[0]:
                heapq.heappush(queue, current)
            elif self._may_join([*product(self._samples[first], self._samples[second])]):
                self._merge(first, second)
            else:
                self._vetoed.add((first, second))

    def _entry(self, first: int, second: int) -> tuple[float, int, int]:
        return -self._space.similarity(first, second), first, second

    def _merge(self, kept: int, absorbed: int) -> None:
        for index in self._members[absorbed]:
            self._group_of[index] = kept
        self._members[kept] += self._members.pop(absorbed)
        both = self._samples[kept] + self._samples.pop(absorbed)
        unlike = list({self._profiles[index]: index for index in both}.values())
        self._samples[kept] = list(dict.fromkeys(unlike + both))[: max(SAMPLE, len(unlike))]
        self._space.merge(kept, absorbed)

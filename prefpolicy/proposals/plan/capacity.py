"""Room under the cap. Each proposal reserves its own place, so they can merge in any order."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from prefpolicy.policy.change import Removal
from prefpolicy.policy.match import casefold
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.precedence import by_weight, cap_of, pool_of
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.proposals.plan.proposal import Proposal


class NoRoom(Exception):
    """The scope is full, and nothing in it may be evicted."""

    def __init__(self, rule: Rule) -> None:
        noun = pool_of(rule)[1]
        super().__init__(
            f"the {rule.scope} scope is at its cap of {cap_of(rule)} {noun}, and none can be "
            "evicted; make room with `prefpolicy forget ID`"
        )


class Capacity:
    def __init__(self, policy: Policy, others: Iterable[Proposal] = ()) -> None:
        """`others` are the open proposals. An entry that one of them touches is evicted last."""
        self._policy = policy
        self._used = Counter(map(self._pool, policy.rules))
        #: Active entries that some proposal removes or changes.
        self.claimed: set[str] = set()
        self.evict_last = {name for each in others for name in each.before}
        #: By id, the day of an entry's latest praise. It is called only to choose an eviction.
        self.last_praised: Callable[[], Mapping[str, str]] = dict

    def _pool(self, rule: Rule) -> tuple[str, str]:
        shares = casefold(rule.scope) == casefold(self._policy.project or GLOBAL)
        return (GLOBAL, pool_of(rule)[1]) if shares else pool_of(rule)

    def has_room(self, rule: Rule) -> bool:
        return self._used[self._pool(rule)] < cap_of(rule)

    def excess(self, passed_over: Collection[str] = ()) -> list[Rule]:
        """The entries beyond each scope's cap, which no agent reads."""
        over = Counter(map(self._pool, self._policy.rules))
        found = []
        for rule in reversed(by_weight(self._policy.rules)):
            if over[self._pool(rule)] > cap_of(rule) and rule.id not in passed_over:
                over[self._pool(rule)] -= 1
                found.append(rule)
        return found

    def reserve(self, *proposals: Proposal) -> None:
        """Count what these add and remove, exactly as they stand."""
        for each in proposals:
            self._reserve(each.added, each.before)

    def _reserve(self, added: Rule | None, removed: Collection[str]) -> None:
        active = [self._policy.by_id[name] for name in removed if name in self._policy.by_id]
        if added and not any(self._makes_room_for(added, rule) for rule in active):
            self._used[self._pool(added)] += 1
        self.claimed.update(removed)

    def take(
        self,
        rule: Rule,
        replaces: Sequence[str] = (),
        evicted: Sequence[str] = (),
        *,
        room_is_reserved: bool = False,
    ) -> list[Removal]:
        """Reserve a place for `rule`, and return the entries that it must remove.

        `evicted` is what its proposal chose before, and is preferred. With `room_is_reserved`,
        other proposals need the free places, so that entry is evicted although there is room.
        """
        active = self._policy.by_id
        removes = [Removal(active[name], "replaces") for name in replaces if name in active]
        learned = [each for each in reversed(self._policy.rules) if each.learned]
        oldest_first = [each for each in learned if self._makes_room_for(rule, each)]
        fits = self.has_room(rule) or any(self._makes_room_for(rule, gone) for gone, _ in removes)
        if not fits or (room_is_reserved and any(each.id in evicted for each in oldest_first)):
            if not oldest_first:
                raise NoRoom(rule)
            chosen = [each for each in oldest_first if each.id in evicted]
            victim = chosen[0] if chosen else self._least_used(oldest_first)
            removes.append(Removal(victim, "evicts"))
        self._reserve(rule, [gone.id for gone, _ in removes])
        return removes

    def _least_used(self, oldest_first: Sequence[Rule]) -> Rule:
        """The entry that was learned or praised longest ago."""
        praised = self.last_praised()

        def rank(rule: Rule) -> tuple[bool, str]:
            return rule.id in self.evict_last, max(str(rule.date), praised.get(rule.id, ""))

        return min(oldest_first, key=rank)

    def _makes_room_for(self, rule: Rule, gone: Rule) -> bool:
        return self._pool(gone) == self._pool(rule) and gone.id not in self.claimed

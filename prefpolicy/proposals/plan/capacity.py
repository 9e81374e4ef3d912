"""Room under the cap. Each proposal reserves its own place, so they can merge in any order."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from prefpolicy.errors import InputError
from prefpolicy.policy.change import Removal
from prefpolicy.policy.match import casefold
from prefpolicy.policy.policy import Policy
from prefpolicy.policy.precedence import cap_of, pool_of
from prefpolicy.policy.rule import GLOBAL, Rule
from prefpolicy.proposals.plan.proposal import Proposal
from prefpolicy.proposals.plan.use import Usage, use_in_file, use_of


class NoRoom(Exception):
    """The scope is full, and nothing in it may be evicted."""

    def __init__(self, rule: Rule) -> None:
        noun = pool_of(rule)[1]
        super().__init__(
            f"the {rule.scope} scope is at its cap of {cap_of(rule)} {noun}, and none can be "
            "evicted; make room with `prefpolicy forget ID`"
        )


class Capacity:
    def __init__(
        self, policy: Policy, others: Iterable[Proposal] = (), usage: Usage = dict
    ) -> None:
        """`others` are the open proposals. An entry that one of them touches is evicted last."""
        self._policy, self._usage = policy, usage
        self._used = Counter(map(self._pool, policy.rules))
        #: Active entries that some proposal removes or changes.
        self.claimed: set[str] = set()
        self.evict_last = {name for each in others for name in each.before}

    def _pool(self, rule: Rule) -> tuple[str, str]:
        shares = casefold(rule.scope) == casefold(self._policy.project or GLOBAL)
        return (GLOBAL, pool_of(rule)[1]) if shares else pool_of(rule)

    def has_room(self, rule: Rule) -> bool:
        return self._used[self._pool(rule)] < cap_of(rule)

    def eviction_order(self, rule: Rule) -> list[Rule]:
        """The entries under the cap of `rule`, longest unused first. Stated ones come last."""

        def rank(each: Rule) -> tuple[bool, str, int]:
            use = use_of(each, self._usage)
            return not each.learned, use.last, use.corrections

        rules = reversed(self._policy.rules)
        return sorted((each for each in rules if self._pool(each) == self._pool(rule)), key=rank)

    def excess(self, passed_over: Collection[str] = ()) -> list[Rule]:
        """The entries that must go to bring each scope back within its cap."""
        found: list[Rule] = []
        sizes = Counter(map(self._pool, self._policy.rules))
        for pool, rule in {self._pool(each): each for each in self._policy.rules}.items():
            if (over := sizes[pool] - cap_of(rule)) > 0:
                found += [e for e in self.eviction_order(rule) if e.id not in passed_over][:over]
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
        chosen: Rule | None = None,
        is_published: bool = False,
    ) -> list[Removal]:
        """Reserve a place for `rule`, and return the entries that it must remove.

        `evicted` is what its proposal chose before, and is preferred. With `room_is_reserved`,
        other proposals need the free places, so that entry is evicted although there is room.
        `chosen` is the entry that a person wants evicted.

        The choice of a proposal that `is_published` only moves on to an entry that its file shows
        to be newer. Otherwise two clones, each sparing what recurs there, would swap it for ever.
        """
        active = self._policy.by_id
        removes = [Removal(active[name], "replaces") for name in replaces if name in active]
        learned = [e for e in active.values() if e.learned and self._makes_room_for(rule, e)]
        earlier = next((each for each in learned if each.id in evicted), None)
        if earlier and is_published:
            by_files = Capacity(self._policy).eviction_order(rule)
            learned = [each for each in by_files[by_files.index(earlier) :] if each in learned]
        fits = self.has_room(rule) or any(self._makes_room_for(rule, gone) for gone, _ in removes)
        if chosen and not self._makes_room_for(rule, chosen):
            scope, noun = self._pool(chosen)
            raise InputError(
                f"Nothing was changed: {chosen.id} counts among the {noun} of the {scope} scope, "
                f"so evicting it makes no room. Name one of the {pool_of(rule)[1]} of the "
                f"{rule.scope} scope."
            )
        if not fits or (room_is_reserved and earlier):
            if not (chosen or learned):
                raise NoRoom(rule)
            removes.append(Removal(chosen or self._victim(rule, learned, earlier), "evicts"))
        self._reserve(rule, [gone.id for gone, _ in removes])
        return removes

    def _victim(self, rule: Rule, learned: Sequence[Rule], earlier: Rule | None) -> Rule:
        """The first of `learned` in the order of eviction that no other proposal touches.

        An `earlier` choice stands unless it has recurred here, as another clone may know more.
        """
        order = [each for each in self.eviction_order(rule) if each in learned]
        first = min(order, key=lambda each: each.id in self.evict_last and each != earlier)
        if earlier:
            last = use_of(earlier, self._usage).last
            if last <= max(use_in_file(earlier).last, use_of(first, self._usage).last):
                return earlier
            self.evict_last.discard(earlier.id)
        return first

    def _makes_room_for(self, rule: Rule, gone: Rule) -> bool:
        return self._pool(gone) == self._pool(rule) and gone.id not in self.claimed

"""How often a coding agent's logs show it keeping or breaking a rule."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from prefpolicy.policy.steps import Ban, Steps
from prefpolicy.steps.evaluator import Counted
from prefpolicy.store.clock import DAY, seconds
from prefpolicy.text.safe import plural

_MOST_PLACES = 3


class Occasions(NamedTuple):
    """The matching items, or the steps, at which an agent could keep or break a rule."""

    total: int = 0
    broken: int = 0
    #: How many of `total` could not be judged.
    unknown: int = 0

    @classmethod
    def of(cls, found: Iterable[Counted]) -> "Occasions":
        verdicts = Counter(each.verdict for each in found)
        return cls(verdicts.total(), verdicts["broken"], verdicts["unknown"])

    @property
    def judged(self) -> int:
        return self.total - self.unknown

    @property
    def kept(self) -> int:
        return self.judged - self.broken


class Replayed(NamedTuple):
    """An active rule's occasions, oldest first, and what git says of the rule."""

    check: Steps | Ban
    found: Sequence[Counted]
    #: When its first version was merged, as `Event.ts`.
    merged: str
    #: Its last change was to enforce it.
    is_graduated: bool


class Conduct(NamedTuple):
    """A rule's occasions, divided at the moment when it took effect as it now stands."""

    check: Steps | Ban
    before: Occasions
    after: Occasions
    #: Those of `before` that came after the rule's first merge.
    between: Occasions
    #: What `after` starts at, in words that follow "since".
    start: str
    #: From then to the last occasion that could be judged.
    days: float
    #: Where it was last broken since its first merge, newest first.
    latest: Sequence[Counted]

    def share(self, period: Occasions) -> str:
        """As in "55 of 121 commits"."""
        return f"{period.broken:,} of {plural(period.total, *self.check.noun)}"

    @property
    def summary(self) -> str:
        """The share since comes first: an earlier one may be from before the command existed."""
        nouns = self.check.noun[1]
        if not self.before.total and not self.after.total:
            return (
                f"No {nouns} that it applies to were seen. If the agent's logs were not read, "
                "pass `--from all` or name their files."
            )
        since = f"since {self.start}"
        now = self._broken(self.after, since) or f"No {nouns} were seen {since}."
        earlier = self._broken(self.between, "from its merge until then")
        return f"{now} {earlier or self._broken(self.before, 'before that')}".strip()

    def _broken(self, period: Occasions, when: str) -> str:
        unknown = f" ({period.unknown:,} could not be judged)" if period.unknown else ""
        return f"Broken in {self.share(period)} {when}{unknown}." if period.total else ""


def conduct_of(replayed: Replayed, since: str) -> Conduct:
    start, merged = seconds(since), seconds(replayed.merged)
    before = [each for each in replayed.found if 0 < each.time <= start]
    after = [each for each in replayed.found if each.time > start]
    between = [each for each in before if each.time > merged]
    event = "merged" if start == merged else "enforced" if replayed.is_graduated else "last changed"
    return Conduct(
        replayed.check,
        *(Occasions.of(before), Occasions.of(after), Occasions.of(between)),
        start="its date" if start < merged else f"it was {event}",
        days=max((e.time - start for e in after if e.verdict != "unknown"), default=0) / DAY,
        latest=[each for each in reversed(between + after) if each.place][:_MOST_PLACES],
    )

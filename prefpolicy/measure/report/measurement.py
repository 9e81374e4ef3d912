"""All that is known about one rule, and how many corrections were due without it."""

from collections.abc import Sequence
from dataclasses import dataclass

from prefpolicy.learn.candidate import THRESHOLD, PastRule
from prefpolicy.measure.report.chat import Chat
from prefpolicy.measure.report.coverage import WEEK, Coverage, RuleCoverage
from prefpolicy.measure.report.figures import (
    Figures,
    figures_after,
    figures_before,
    own_figures_before,
)
from prefpolicy.measure.report.ledger import Ledger
from prefpolicy.measure.report.occasions import Occasions, occasions_since, suppresses_items
from prefpolicy.measure.report.periods import Periods, divide, weigh


@dataclass(frozen=True, kw_only=True)
class Measurement:
    ledger: Ledger
    periods: Periods
    covered: RuleCoverage
    before: Figures
    after: Figures
    #: As `before`, but only from the rows at hand of the people who have been active since.
    baseline: Figures
    #: Those since the rule took effect.
    occasions: Occasions
    #: How many messages since then wait for a model.
    unread: int

    @property
    def undated(self) -> int:
        return weigh(self.periods.corrections.undated)

    @property
    def lacks_own_baseline(self) -> bool:
        """Whether the earlier rate may be another person's."""
        return self.baseline.corrections < min(THRESHOLD, self.before.corrections)

    @property
    def due(self) -> float | None:
        """The corrections that the time since would have brought, had nothing changed.

        None if there is no earlier rate to go by.
        """
        before, after = self.baseline, self.after
        if before.corrections < THRESHOLD:
            return None
        if after.conversations:
            rate = before.per_conversation
            return rate.value * after.conversations.read if rate else None
        if not before.per_week or after.days is None:
            return None
        by_pace = before.per_week.value * after.days / WEEK
        if after.total is None or suppresses_items(self.ledger.rule):
            return by_pace
        return before.share.value * after.total if before.share else min(by_pace, after.total)


def measure(
    ledger: Ledger, past_rules: Sequence[PastRule], coverage: Coverage, chat: Chat
) -> Measurement:
    periods, (read, unread) = divide(ledger, past_rules), chat.of_rule(ledger)
    covered = coverage.of_rule(ledger, read)
    return Measurement(
        ledger=ledger,
        periods=periods,
        covered=covered,
        before=figures_before(ledger, periods, covered),
        after=figures_after(ledger, periods, covered),
        baseline=own_figures_before(ledger, periods, covered),
        occasions=occasions_since(ledger.rule, periods),
        unread=unread,
    )
